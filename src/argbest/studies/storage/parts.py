"""The optional parts of the format. A study lists those that it uses, and needs them all."""

from collections.abc import Iterable

from argbest.errors import ArgbestError, listed

SUPPORTED: frozenset[str] = frozenset(
    {"question", "known_cells", "costs", "columns", "space", "totals", "outcomes"}
    | {
        "changed_arms",
        "changed_levels",
        "changed_limits",
        "restart",
        "partial_results",
        "compressed",
    }
    | {"space_terms", "changed_ranges", "strays", "corrected_earlier", "reopened"}
    | {"split", "beside_totals", "counted"}
)
"""The parts that this release acts on. docs/reference/study-format.md lays them out."""


class NeedsUpgrade(ArgbestError):
    """The study is whole, but a later release wrote it."""

    def __init__(self, what: str) -> None:
        super().__init__(
            f"This study uses what this release of argbest lacks ({what}). It was left as it is. "
            "Upgrade argbest to open it."
        )


def require_supported(parts: Iterable[str]) -> None:
    """Refuse a study that would be misread."""
    if lacking := set(parts) - SUPPORTED:
        raise NeedsUpgrade(listed(sorted(lacking)))
