"""An arm of a space of factors."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from argbest.core.factor import Factor

JOINER = " / "


class Combination(Mapping[str, Any]):
    """A mapping from each factor's name to its level or number. `str` gives the arm's name.

    It equals that name, and also a dict of the same levels. A factor that does not exist in it
    has the entry NaN, and is left out.
    """

    __slots__ = ("_entries", "_factors", "_name")
    is_name = True
    """JSON shows it as its name."""

    def __init__(
        self, factors: Mapping[str, Factor], entries: Sequence[float], name: str | None = None
    ) -> None:
        pairs = zip(factors, entries, strict=True)
        self._factors, self._entries = factors, {key: x for key, x in pairs if not math.isnan(x)}
        self._name = JOINER.join(self.labels().values()) if name is None else name

    def labels(self) -> dict[str, str]:
        """Return each level as the user wrote it."""
        return {name: self._factors[name].label(entry) for name, entry in self._entries.items()}

    def absent(self) -> list[str]:
        """Name the conditional factors that do not exist in it."""
        return [name for name in self._factors if name not in self._entries]

    def __getitem__(self, name: str) -> Any:
        return self._factors[name].value(self._entries[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Combination | str):
            return self._name == str(other)
        return super().__eq__(other)

    def __hash__(self) -> int:
        return hash(self._name)

    def __format__(self, style: str) -> str:
        return format(self._name, style)

    def __str__(self) -> str:
        return self._name

    def __repr__(self) -> str:
        return repr(dict(self))
