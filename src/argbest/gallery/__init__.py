"""The papers' classes. On the command line, `gallery:tree,depth=6` is `gallery.tree(depth=6)`."""

from argbest.classes.arms import Arms
from argbest.classes.implicit import ImplicitClass
from argbest.errors import unknown
from argbest.gallery._all_functions import all_functions, f1
from argbest.gallery._breadcrumbs import breadcrumbs
from argbest.gallery._harmonic import harmonic
from argbest.gallery._informative import informative
from argbest.gallery._lipschitz_cube import lipschitz_cube
from argbest.gallery._lock import lock
from argbest.gallery._needle import needle
from argbest.gallery._noisy_sat import noisy_sat
from argbest.gallery._sat import sat
from argbest.gallery._singletons import f2, singletons
from argbest.gallery._sphere import sphere
from argbest.gallery._tree import tree
from argbest.options import check_options, split_options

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
    """Build a class from its spelling, such as "tree,depth=6"."""
    name, options = split_options(text.removeprefix("gallery:"))
    makers = {key.replace("_", "-"): globals()[key] for key in __all__ if key != "load"}
    if name not in makers:
        raise unknown("gallery class", name, makers)
    check_options(makers[name], options, f"gallery:{name}")
    return makers[name](**options)
