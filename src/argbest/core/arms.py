"""A list of arms, with features but no means."""

from collections import Counter
from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from argbest.core.space import Space
from argbest.errors import InputError, listed
from argbest.exact import LARGEST

if TYPE_CHECKING:
    from argbest.core.assumption import Assumption

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

MAX_ARMS = 1_000_000
NO_ARM = -1


class Arms(Space):
    """Options to choose among, with no means.

    Args:
        arms: Their names, no two of which may print alike.
        features: Numbers that describe them, one row per arm, for the shaped classes.
        blocks: The names of what paired trials share, such as questions or plots.

    Examples:
        >>> Arms(["low", "mid", "high"], features=[10, 20, 40]).features.shape
        (3, 1)
    """

    is_listed = True
    has_truths = False

    def __init__(
        self,
        arms: Iterable[Hashable],
        *,
        features: ArrayLike | None = None,
        blocks: Iterable[Hashable] | None = None,
    ) -> None:
        self.blocks = None if blocks is None else distinct_names(blocks, "block")
        self.arms = distinct_names(arms, "arm")
        if not self.arms:
            raise InputError("There are no arms to choose among.")
        if len(self.arms) > MAX_ARMS:
            raise InputError(f"There are {len(self.arms):,} arms, and the limit is {MAX_ARMS:,}.")
        self.features = None if features is None else _checked_features(features, len(self.arms))

    def names(self) -> tuple[Any, ...]:
        return self.arms

    def mean_range(self) -> tuple[float, float] | None:
        return None

    def assumption(self, stated: "Assumption | str | None", *, paired: bool) -> "Assumption":
        from argbest.core.assumption import to_assumption  # It needs this module's types.

        usual = "table" if self.has_truths and not paired else "nothing"
        assumption = to_assumption(usual if stated is None else stated)
        if assumption.uses_rows and not self.has_truths:
            raise InputError(
                f"`assume='{assumption}'` needs a table of means, and this is only a list of arms. "
                "Give a table, or use `assume='nothing'`."
            )
        return assumption

    def __repr__(self) -> str:
        return f"Arms({listed(self.arms)})"


def distinct_names(names: Iterable[Any], kind: str) -> tuple[Any, ...]:
    """Return the names as given, refusing two that would print alike."""
    if isinstance(names, str) or not isinstance(names, Iterable):
        raise InputError(f"Give the {kind}s as a list of names, not {names!r}.")
    if has_labels(names) and np.asarray(names).dtype.kind in "fiu":
        raise InputError(
            f"This Series has labels and numbers, and either could name the {kind}s. Give "
            "series.index or series.tolist(); or Table(series), if the numbers are mean rewards."
        )
    if np.ma.is_masked(names):
        raise InputError(f"Some {kind}s' names are masked. Give names.compressed().")
    kept = tuple(name.item() if isinstance(name, np.generic) else name for name in names)
    if twice := [name for name, count in Counter(map(str, kept)).items() if count > 1]:
        raise InputError(f"Each {kind} needs its own name, but these repeat: {listed(twice)}.")
    return kept


def has_labels(frame: Any) -> bool:
    """Say whether a pandas frame or series has an index that is more than row numbers."""
    names = getattr(index := getattr(frame, "index", None), "names", None)
    return names is not None and (any(n is not None for n in names) or index.dtype.kind not in "iu")  # type: ignore[union-attr]


def unmasked(values: Any) -> Any:
    """Put NaN in the masked cells of an array or of its rows, whose masks NumPy would drop."""
    if isinstance(values, np.ma.MaskedArray):
        kind = np.float64 if values.dtype.kind in "fiub" else object
        return np.where(np.ma.getmaskarray(values), np.nan, values.data.astype(kind))[()]
    if isinstance(values, list | tuple):
        nested = (list, tuple, np.ma.MaskedArray)
        return [unmasked(part) if isinstance(part, nested) else part for part in values]
    return values


def frozen(array: NDArray[Any]) -> NDArray[Any]:
    """Return a read-only, C-ordered view. Learners' constants are shared between threads so."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


def _checked_features(features: ArrayLike, arms: int) -> Floats:
    try:
        values = np.array(unmasked(features), dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError("Features must be numbers, the same count for every arm.") from None
    if values.ndim == 1:
        values = values[:, None]
    if values.ndim != 2 or len(values) != arms or values.size == 0:
        raise InputError(f"Features need one row for each of {arms} arms, not {values.shape}.")
    if not (np.abs(values) <= LARGEST).all():
        raise InputError("Features must be finite numbers.")
    return frozen(values)
