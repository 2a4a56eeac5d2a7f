"""A tour's steps, and the TOML file that holds them. docs/teaching.md gives the format."""

import os
import tomllib
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Self

from pydantic import ValidationError, model_validator

from qviz.dashboard import PAGES
from qviz.ui.settings import Frozen

BUILT_IN = Path(__file__).with_name("tour.toml")
VERSION = 1


class Step(Frozen):
    title: str
    question: str
    choices: tuple[str, ...]
    answer: str
    result: str = ""
    why: str
    page: str = ""
    settings: dict[str, Any] = {}  # noqa: RUF012 (pydantic copies a default)
    """The page's settings while the question stands, over those that it opens with."""
    then: dict[str, Any] = {}  # noqa: RUF012
    """What the reveal changes."""
    covered: bool = False
    """Whether the page is hidden until the reveal."""
    diagrams: bool = False

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.answer not in self.choices:
            raise ValueError(f"The answer {self.answer!r:.60} is not one of the choices")
        if (self.page or self.settings or self.then) and self.page not in PAGES:
            raise ValueError(f"There is no page {self.page!r:.60}. Choose from {', '.join(PAGES)}")
        return self

    def check_settings(self) -> None:
        """Raise ValueError if the page would refuse the settings. That imports the page."""
        if not self.page:
            return
        page = resolve_name(PAGES[self.page].page_class)
        settings = page.settings_type()
        for changes in (self.settings, self.then):
            settings = page.checked(settings.replace(**changes))


def served_tour() -> list[Step]:
    """Return the steps of `qviz --tour FILE`, whose settings were checked at launch, or the built-in ones."""
    return read_tour(os.environ.get("QVIZ_TOUR", BUILT_IN), check_settings=False)


def read_tour(path: str | os.PathLike[str], check_settings: bool = True) -> list[Step]:
    """Return the steps in a file, or raise a ValueError that names the file, the step and the mistake."""
    name = Path(path).name
    try:
        content = tomllib.loads(Path(path).read_text("utf-8-sig"))
    except UnicodeDecodeError:
        raise ValueError(f"{name} is not UTF-8 text. Save it again with that encoding.") from None
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f"{name} is not valid TOML: {error}.") from None
    if content.pop("version", None) != VERSION:
        raise ValueError(f"{name} must start with the line `version = {VERSION}`.")
    entries = content.pop("step", None)
    if content or not entries or not isinstance(entries, list):
        stray = f" {min(content)!r:.60} is outside any step." if content else ""
        raise ValueError(f"{name} must hold steps, each under a line `[[step]]`.{stray}")
    steps = []
    for number, entry in enumerate(entries, 1):
        try:
            steps.append(Step.model_validate(entry))
            if check_settings:
                steps[-1].check_settings()
        except ValidationError as error:
            raise ValueError(f"{name}, step {number}: {' '.join(map(_explain, error.errors()))}") from None
        except ValueError as error:
            raise ValueError(f"{name}, step {number}: {error}") from None
    return steps


def _explain(problem: Any) -> str:
    key = ".".join(map(str, problem["loc"]))
    if problem["type"] == "missing":
        return f"`{key}` is missing."
    if problem["type"] == "extra_forbidden":
        return f"A step has no `{key}`; it may have {', '.join(Step.model_fields)}."
    reason = problem["msg"].removeprefix("Value error, ").replace("tuple", "list")
    return f"`{key}`: {reason}." if key else f"{reason}."
