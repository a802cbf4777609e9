"""Importing a package's names on first use, so that a command loads only what it needs."""

from collections.abc import Callable, Mapping
from importlib import import_module


def import_on_use(package: str, names_by_module: Mapping[str, str]) -> Callable[[str], object]:
    """The package's `__getattr__`. Hide it from type checkers, or they accept any misspelt name."""
    modules = {name: module for module, names in names_by_module.items() for name in names.split()}

    def find(name: str) -> object:
        if name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(f"{package}.{modules[name]}"), name)

    return find
