"""The tour: a card above the explorer's page that asks, takes a prediction, reveals and explains."""

from collections.abc import Callable

import traitlets

from qviz.dashboard.steps import Step, served_tour
from qviz.ui import link
from qviz.ui.bridge import Bridge, script, static
from qviz.ui.page import Page


class Tour(Bridge):
    """`open_page` shows a page by name, and `complain` shows a message."""

    _esm = script("terms.js", "sketch_svg.js", "tour_diagrams.js", "tour.js")
    _css = static("tour.css")
    card = traitlets.Dict().tag(sync=True)
    """What the browser shows. It is empty outside the tour, and lacks the answer until the reveal."""

    def __init__(self, open_page: Callable[[str], Page], complain: Callable[[str], None]) -> None:
        super().__init__()
        self._open_page, self._complain = open_page, complain
        self.steps: list[Step] = []
        self.number = 1
        self.predictions: dict[int, int] = {}
        """By step number, the index of the choice that was made."""

    def follow_link(self) -> None:
        """Open the step that the link names. After a reload, the page keeps the settings in the link."""
        number, prediction = link.tour()
        if number is None or not self._read():
            return
        if number not in [str(each) for each in range(1, len(self.steps) + 1)]:
            return self._complain(f"The link names step {number!r:.20}, but the tour has {len(self.steps)}.")
        self.number = int(number)
        if prediction and prediction in [str(each) for each in range(len(self.step.choices))]:
            self.predictions[self.number] = int(prediction)
        self.show(set_page=prediction is None)

    @property
    def step(self) -> Step:
        return self.steps[self.number - 1]

    def start(self) -> None:
        """Open the tour, at the step where it was left."""
        if self._read():
            self.show()

    def show(self, set_page: bool = True) -> None:
        """Show the present step's card and, with `set_page`, its page with the step's settings."""
        step, prediction = self.step, self.predictions.get(self.number)
        revealed = prediction is not None
        shown = {"title", "question", "choices", "diagrams"}
        if revealed:
            shown |= {"answer", "result", "why"}
        card = step.model_dump(include=shown) | {
            "number": self.number,
            "titles": [each.title for each in self.steps],
            "prediction": prediction,
            "hasPage": bool(step.page),
            "covers": not step.page or (step.covered and not revealed),
            "keepsLink": link.served(),
        }
        # A page is covered before it takes settings that give the answer away, and uncovered after.
        if card["covers"]:
            self.card = card
        if step.page and set_page:
            page = self._open_page(step.page)
            with page.action():
                page.choose("Reset")
                page.update(**{"view": ""} | step.settings)
                if revealed:
                    page.update(**step.then)
        self.card = card

    def leave(self) -> None:
        self.card = {}

    def _read(self) -> bool:
        try:
            self.steps = self.steps or served_tour()
        except (ValueError, OSError) as error:
            self._complain(f"The tour could not be read. {error}")
        return bool(self.steps)

    def _on_go(self, number: int) -> None:
        self.number = min(max(number, 1), len(self.steps))
        self.show()

    def _on_reveal(self, number: int, prediction: int) -> None:
        self.predictions.setdefault(number, prediction)
        self.show()

    def _on_leave(self) -> None:
        self.leave()
