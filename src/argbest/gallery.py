"""The papers' classes. On the command line, `gallery:tree,depth=6` is `gallery.tree(depth=6)`."""

from argbest.core.arms import Arms
from argbest.core.implicit import ImplicitClass
from argbest.errors import unknown
from argbest.options import check_options, split_options
from argbest.papers.gallery.infinite import (
    all_functions,
    f1,
    f2,
    harmonic,
    lipschitz_cube,
    singletons,
    sphere,
)
from argbest.papers.gallery.sat import noisy_sat, sat
from argbest.papers.gallery.tables import breadcrumbs, informative, lock, needle, tree

__all__ = [
    "all_functions",
    "breadcrumbs",
    "f1",
    "f2",
    "harmonic",
    "informative",
    "lipschitz_cube",
    "load",
    "lock",
    "needle",
    "noisy_sat",
    "sat",
    "singletons",
    "sphere",
    "tree",
]


def load(text: str) -> Arms | ImplicitClass:
    """Build a class from its spelling, such as "tree,depth=6".

    Args:
        text: A name and its options, with or without "gallery:" before them.

    Examples:
        >>> load("tree,depth=2").shape
        (4, 7)
    """
    name, options = split_options(text.removeprefix("gallery:"))
    makers = {key.replace("_", "-"): globals()[key] for key in __all__ if key != "load"}
    if name not in makers:
        raise unknown("gallery class", name, makers)
    check_options(makers[name], options, f"gallery:{name}")
    return makers[name](**options)
