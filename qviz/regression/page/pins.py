"""The regression page's work: pinned runs, each of which the browser keeps in a slot of its own."""

import json
import time
from collections.abc import Mapping
from contextlib import suppress
from secrets import token_hex
from typing import Any, Self
from zlib import crc32

from pydantic import Field, field_validator

from qviz.regression.page.settings import DATA, RegressionSettings
from qviz.ui.settings import Frozen

_SLOT = "qviz-pin-1:"


class Pin(Frozen):
    """A finished comparison, kept in the history."""

    key: str = Field(pattern=r"^[0-9]{16}-[0-9a-f]{8}$")
    """When it was pinned, which orders the pins, and a part that tells two tabs' pins apart."""
    settings: RegressionSettings
    file: str = ""
    """The name of the user's own table, if it has one."""
    rows: str = ""
    """A checksum of the user's own rows, which tells two uploads apart."""
    summary: tuple[dict[str, float | str | None], ...]

    @field_validator("settings", mode="before")
    @classmethod
    def _as_before(cls, settings: Any) -> Any:
        return RegressionSettings.before | settings if isinstance(settings, dict) else settings

    @property
    def table(self) -> str:
        name = self.file or DATA[self.settings.data]
        return f"{name} ({self.rows})" if self.rows else name

    def is_of(self, settings: RegressionSettings) -> bool:
        return self.settings.without_unused() == settings.without_unused()

    def repeats(self, other: Self) -> bool:
        """Say whether both are the same run, however long each took."""
        return self.rows == other.rows and self._scores() == other._scores() and self.is_of(other.settings)

    def _scores(self) -> list[dict[str, Any]]:
        # The pins of release 0.1.0 do not count their test rows.
        return [row | {"seconds": None, "test_rows": None} for row in self.summary]


class RegressionWork(Frozen):
    pins: tuple[Pin, ...] = Field((), title="The pins", max_length=2000)

    @field_validator("pins", mode="before")
    @classmethod
    def _give_keys(cls, pins: Any) -> Any:
        """Saved work of format 1 has no keys. Its pins get the same ones whenever it is opened."""
        if not isinstance(pins, list):
            return pins
        return [
            {"key": f"{place:016d}-{crc32(json.dumps(pin).encode()):08x}"} | pin
            if isinstance(pin, dict)
            else pin
            for place, pin in enumerate(pins)
        ]

    def next_key(self) -> str:
        """Return a key that comes after all the others, even if the clock has been put back."""
        latest = max((int(pin.key[:16]) for pin in self.pins), default=0)
        return f"{max(time.time_ns() // 1000, latest + 1):016d}-{token_hex(4)}"

    def with_pins(self, *pins: Pin) -> Self:
        by_key = {pin.key: pin for pin in (*pins, *self.pins)}
        return self.replace(pins=tuple(by_key[key] for key in sorted(by_key)))

    def slots(self) -> dict[str, str]:
        return {_SLOT + pin.key: pin.model_dump_json() for pin in self.pins}

    def with_slots(self, slots: Mapping[str, str | None]) -> Self:
        """Return this work with the pins in `slots`, and without those whose slot is None."""
        found = []
        for slot, text in slots.items():
            if slot.startswith(_SLOT) and text:
                with suppress(ValueError):  # A damaged slot stays in the browser, and spoils no other.
                    found.append(Pin.model_validate_json(text))
        kept = tuple(pin for pin in self.pins if slots.get(_SLOT + pin.key, "") is not None)
        return self.replace(pins=kept).with_pins(*found)
