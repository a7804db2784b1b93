"""Public names that load on first use, so that importing a package costs nothing."""

import importlib
from collections.abc import Callable
from typing import Any


def loader(package: str, homes: dict[str, tuple[str, ...]]) -> Callable[[str], Any]:
    """Return a package's `__getattr__`. `homes` maps a module to its names; "" to submodules."""

    def load(name: str) -> Any:
        if name in homes.get("", ()):
            return importlib.import_module(f"{package}.{name}")
        for home, names in homes.items():
            if name in names:
                return getattr(importlib.import_module(f"{package}.{home}"), name)
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return load
