"""Finds the units of a package, so that adding one takes one new file."""

import importlib
import os
from typing import Any

from dreamhooks._finder import require_own_folder


def discover(package: str, attribute: str, *, only: str = "") -> list[Any]:
    """That attribute of every module in the package that has it, or of `ONLY.py` alone."""
    require_own_folder()
    (folder,) = importlib.import_module(package).__path__
    names = sorted(name[:-3] for name in os.listdir(folder) if name.endswith(".py") and name[0].isalpha())
    if only:
        names = [name for name in names if name.removesuffix("_") == only]
    modules = (importlib.import_module(f"{package}.{name}") for name in names)
    return [getattr(module, attribute) for module in modules if hasattr(module, attribute)]
