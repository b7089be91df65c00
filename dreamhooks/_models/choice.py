"""Picks the back end, and with it who pays.

A back end is a module `backend_NAME.py` in this package, with:

    RANK                        its place in the order in which `auto` considers back ends
    suits(options) -> bool      whether `auto` should pick it
    create(options) -> Backend  cheap; raises a ModelError with a remedy if it cannot work
"""

import difflib
import importlib
import pkgutil
from types import ModuleType

import dreamhooks._models
from dreamhooks._core.errors import UsageError
from dreamhooks._models.options import BackendOptions
from dreamhooks._models.protocol import Backend

_PREFIX = "backend_"


def backend_names() -> list[str]:
    return ["auto", *_modules(), "none"]


def check_backend_name(name: str) -> None:
    names = backend_names()
    if name.strip().lower() not in names:
        close = difflib.get_close_matches(name.lower(), names, n=1)
        guess = f"Did you mean {close[0]!r}? " if close else ""
        raise UsageError(f"There is no back end {name!r}.", f"{guess}Choose from {', '.join(names)}.")


def choose_backend(name: str, *, folder: str = ".", quick: bool = False, **given: str) -> Backend | None:
    """The back end that the settings lead to, if any.

    `given` is the rest of BackendOptions. `quick` is for reports, and rarely has to start the client.
    """
    values = {option: value.strip() for option, value in given.items()}
    return _choose(name, BackendOptions(**values, folder=folder, quick=quick))


def _choose(name: str, options: BackendOptions) -> Backend | None:
    name = name.strip().lower()
    if name == "none":
        return None
    modules = _modules()
    if name == "auto":
        return next((module.create(options) for module in modules.values() if module.suits(options)), None)
    check_backend_name(name)
    backend: Backend = modules[name].create(options)
    return backend


def _modules() -> dict[str, ModuleType]:
    modules = {
        found.name.removeprefix(_PREFIX): importlib.import_module(f"dreamhooks._models.{found.name}")
        for found in pkgutil.iter_modules(dreamhooks._models.__path__)
        if found.name.startswith(_PREFIX)
    }
    return dict(sorted(modules.items(), key=lambda entry: entry[1].RANK))
