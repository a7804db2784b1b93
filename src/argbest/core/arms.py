"""A list of arms, with no means, and the geometry of their features."""

import operator
from collections import Counter
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from argbest.core.space import Space
from argbest.errors import InputError, listed
from argbest.exact import LARGEST

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

MAX_ARMS = 1_000_000
NO_ARM = -1
_RANK_SLACK = 64 * np.finfo(np.float64).eps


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

    def __init__(
        self,
        arms: Iterable[Hashable],
        *,
        features: ArrayLike | None = None,
        blocks: Iterable[Hashable] | None = None,
    ) -> None:
        self.blocks = None if blocks is None else distinct_names(blocks, "block")
        _require_few(operator.length_hint(arms))
        self.arms = distinct_names(arms, "option")
        if not self.arms:
            raise InputError("There are no options to choose among.")
        _require_few(len(self.arms))
        self.features = None if features is None else _checked_features(features, len(self.arms))

    def names(self) -> tuple[Any, ...]:
        return self.arms

    def mean_range(self) -> tuple[float, float] | None:
        return None

    def __repr__(self) -> str:
        return f"Arms({listed(self.arms)})"


def _require_few(count: int) -> None:
    if count > MAX_ARMS:
        raise InputError(f"There are {count:,} options, and the limit is {MAX_ARMS:,}.")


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
    kept = tuple(names)
    if any(issubclass(each, np.generic) for each in set(map(type, kept))):
        kept = tuple(name.item() if isinstance(name, np.generic) else name for name in kept)
    if len(set(map(str, kept))) < len(kept):
        twice = [name for name, count in Counter(map(str, kept)).items() if count > 1]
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
        raise InputError("Features must be numbers, the same count for every option.") from None
    if values.ndim == 1:
        values = values[:, None]
    if values.ndim != 2 or len(values) != arms or values.size == 0:
        raise InputError(f"Features need one row for each of {arms} options, not {values.shape}.")
    if not (np.abs(values) <= LARGEST).all():
        raise InputError("Features must be finite numbers.")
    return frozen(values)


def span(features: Floats, *, intercept: bool) -> Floats:
    """Return orthogonal columns, of mean square 1, with the same span as the features.

    Features are scaled before their rank is judged, so their units do not matter. A direction
    that only rounding sets apart from the others is left out. Equal arms stay exactly equal.
    """
    columns = features - features[0] if intercept else features
    sizes = np.abs(columns).max(axis=0)
    columns = columns[:, sizes > 0] / sizes[sizes > 0]
    if intercept:
        columns = np.column_stack([np.ones(len(columns)), columns])
    if not columns.size:
        return columns
    distinct, which = np.unique(columns, axis=0, return_inverse=True)
    repeats = np.sqrt(np.bincount(which.ravel()))[:, None]
    left, values, _ = np.linalg.svd(distinct * repeats, full_matrices=False)
    kept = values > values[0] * _RANK_SLACK * columns.shape[1] ** 0.5
    return (left[:, kept] / repeats * len(columns) ** 0.5)[which.ravel()]


def spanning_arms(points: Floats) -> Ints:
    """Return one arm per column, each the furthest from the span of those before it."""
    rest, chosen = points.copy(), []
    for _ in range(points.shape[1]):
        lengths = np.sum(rest**2, axis=1)
        chosen.append(int(np.argmax(lengths >= lengths.max() * (1 - 1e-9))))
        rest -= np.outer(rest @ rest[chosen[-1]], rest[chosen[-1]] / lengths[chosen[-1]])
    return np.array(chosen, dtype=np.int64)


def scattered(count: int) -> Ints:
    """Order indices so that every stretch of the order is spread over all of them."""
    return np.argsort(np.arange(count) * (5**0.5 - 1) / 2 % 1, kind="stable")


def varying(features: Floats) -> Floats:
    """Return the features that are not the same for all arms."""
    return features[:, np.ptp(features, axis=0) > 0]
