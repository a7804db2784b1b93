"""What can be tried: a list of arms, with or without means, or a class known through a sampler."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any


class Space(ABC):
    """A problem's source. `Arms`, `Table` and `ImplicitClass` are the kinds."""

    blocks: tuple[Any, ...] | None = None
    """What paired trials share, such as questions or plots."""
    cost: Any = None
    """What trials cost, if its file said so, in a form that `Problem` takes."""
    known: Any = None
    """Likewise, scores that are already in hand."""
    columns: Mapping[str, Any] = MappingProxyType({})
    """Likewise, what is known of each arm that a limit may be on, such as a price, by name."""
    filters: tuple[Any, ...] = ()
    """The limits on what is known that have left arms out. A later arm must meet them too."""
    outcomes: Mapping[str, Any] = MappingProxyType({})
    """Likewise, the true means of what trials measure besides the reward, by row and arm."""
    outcome_lines: Mapping[str, Any] = MappingProxyType({})
    """The same outcomes as they were read, with a value for each of a table's replicates."""
    arm_columns: tuple[str, ...] = ()
    """The columns of a long file whose cells, joined, are the arms' names."""
    value_column: str = ""
    """The column of a long file that holds the results."""

    @property
    @abstractmethod
    def is_listed(self) -> bool:
        """Whether it has a list of `arms`, which sheets and studies need."""

    @abstractmethod
    def names(self) -> tuple[Any, ...]:
        """Return the arms' names, or refuse if they cannot be listed."""

    @abstractmethod
    def mean_range(self) -> tuple[float, float] | None:
        """Return the least and largest of the means that it knows, if it knows any."""
