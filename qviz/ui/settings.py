"""Settings: one field definition drives a control, the link and the saved file."""

import json
from collections.abc import Mapping
from typing import Any, ClassVar, Literal, Self, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator


def knob(
    default: Any,
    label: str,
    help: str = "",
    *,
    group: str = "",
    folded: bool = False,
    low: float | None = None,
    high: float | None = None,
    **control: Any,
) -> Any:
    """Define a setting.

    Its type picks the control: a number with `low` and `high` gets a slider, a bool a check box, a Literal
    a menu and a tuple a row of check boxes. `control` may hold `step`, `log`, `choices` (value → label),
    `marks` (label → value to jump to), `play`, `slider=False`, `kind="text"`, `note`, `hidden`
    and `empty` (what None means, if not "auto").
    """
    control |= {"label": label, "help": help, "group": group, "folded": folded, "low": low, "high": high}
    return Field(default, title=label, description=help, ge=low, le=high, json_schema_extra=control)


class Frozen(BaseModel):
    """Immutable state, validated where it enters."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> Self:
        """Validate `values`; the error names each bad field by its label."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            if error.error_count() > 1000:  # listing them would take gigabytes
                raise ValueError(f"{error.error_count():,} values are of the wrong kind.") from None
            raise ValueError(" ".join(map(cls._explain, error.errors()[:3]))) from None

    @classmethod
    def _explain(cls, problem: Any) -> str:
        reason = problem["msg"].removeprefix("Value error, ").rstrip(".")
        if not problem["loc"]:
            return f"{reason}."
        name = problem["loc"][0]
        if name not in cls.model_fields:
            return f"There is no setting {name!r:.60}."
        label, bounds = cls.model_fields[name].title or name, problem.get("ctx", {})
        if problem["input"] is None:
            return f"{label} needs a value."
        if "le" in bounds:
            reason = f"The most is {bounds['le']:,.10g}"
        elif "ge" in bounds:
            reason = f"The least is {bounds['ge']:,.10g}"
        return f"{label} cannot be {problem['input']!r:.60}. {reason.replace('Input should', 'It must')}."

    def replace(self, **changes: Any) -> Self:
        """Return a validated copy with `changes`."""
        return self.of(dict(self) | changes)


class Settings(Frozen):
    """What a page's controls hold and its link carries."""

    before: ClassVar[dict[str, Any]] = {}
    """For settings that an earlier release lacked, the values that its links and saved work mean."""

    view: str = ""

    def ranges(self) -> dict[str, tuple[float, float]]:
        """Return the ranges that depend on other fields."""
        return {}

    def follow(self, changes: dict[str, Any]) -> dict[str, Any]:
        """Return the further changes that `changes`, each valid alone, bring with them."""
        return {}

    @model_validator(mode="after")
    def _check_ranges(self, info: Any) -> Self:
        if info.context == "draft":
            return self
        for name, (low, high) in self.ranges().items():
            if not low <= getattr(self, name) <= high:
                label = type(self).model_fields[name].title
                raise ValueError(f"{label} must lie between {low:g} and {high:g}")
        return self

    def replace(self, **changes: Any) -> Self:
        """Return a validated copy with `changes`. Other fields follow, and move into their new ranges."""
        try:
            draft = self.model_validate(dict(self) | changes, context="draft")
        except ValidationError:
            return super().replace(**changes)  # which raises the error in words
        changes = {name: getattr(draft, name) for name in changes}
        draft = draft.model_copy(update=self.follow(changes) | changes)
        clipped = {
            name: min(max(getattr(draft, name), low), high) for name, (low, high) in draft.ranges().items()
        }
        return self.of(dict(draft) | clipped | changes)

    def control(self, name: str) -> dict[str, Any]:
        """Describe a field's control."""
        field = type(self).model_fields[name]
        control: dict[str, Any] = dict(field.json_schema_extra)  # type: ignore[arg-type]
        kind, many = field.annotation, get_origin(field.annotation) is tuple
        if many:
            kind = get_args(kind)[0]
        if get_origin(kind) is Literal:
            control.setdefault("choices", {value: str(value) for value in get_args(kind)})
        if name in (ranges := self.ranges()):
            control["low"], control["high"] = ranges[name]
        if many:
            return control | {"kind": "many"}
        if kind is bool:
            return control | {"kind": "switch"}
        if kind is str or "choices" in control:
            return {"kind": "menu"} | control
        return control | {"kind": "number", "whole": int in (kind, *get_args(kind))}

    def to_query(self) -> dict[str, str]:
        """Return every setting as text. Defaults are included, so a link outlives a change of default."""
        return {
            name: value if self._is_text(name) else json.dumps(value, separators=(",", ":"))
            for name, value in self
        }

    def with_query(self, query: Mapping[str, str]) -> Self:
        """Return these settings with a link's values applied."""
        values = dict(self.before) if query else {}
        for name, text in query.items():
            try:
                values[name] = text if self._is_text(name) else json.loads(text)
            except (ValueError, RecursionError):
                values[name] = text
        return self.replace(**values)

    @classmethod
    def _is_text(cls, name: str) -> bool:
        return name not in cls.model_fields or isinstance(cls.model_fields[name].default, str)
