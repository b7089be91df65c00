"""Finds and loads our own modules by their names. Python's general way would be half of a hook's work."""

import builtins
import marshal
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec, SourceFileLoader
    from typing import Any
else:  # importing importlib would cost what this saves
    ModuleSpec, SourceFileLoader = type(__spec__), type(__spec__.loader)

_PREFIX = "dreamhooks."
_FOLDER = os.path.dirname(__file__) + os.sep


class _Finder:
    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        """Returns None for a module that is not ours, which is left to Python."""
        if not name.startswith(_PREFIX):
            return None
        stem = _FOLDER + name.removeprefix(_PREFIX).replace(".", os.sep)
        is_package = not os.access(f"{stem}.py", os.F_OK)
        source = f"{stem}{os.sep}__init__.py" if is_package else f"{stem}.py"
        if is_package and not os.access(source, os.F_OK):
            require_own_folder()
            return None
        spec = ModuleSpec(name, SourceFileLoader(name, source), origin=source)
        spec.has_location, spec.cached = True, ""  # the loader works out the bytecode's path anyway
        spec.submodule_search_locations = [stem] if is_package else None
        return spec


def require_own_folder() -> None:
    """Raises if our code was moved or removed while this process ran, as an update of the plugin does."""
    errors = sys.modules.get("dreamhooks._core.errors")  # it is too late to import it
    if errors and not os.access(__file__, os.F_OK):
        raise errors.DreamhooksError(
            f"dreamhooks was moved, updated or removed while it ran: {_FOLDER} is gone.",
            "Nothing is lost. Run the command again, or restart Claude Code.",
        )


def install() -> None:
    sys.meta_path.insert(0, _Finder())


def load_directly() -> None:
    """Makes `import` run our cached bytecode without specs, locks or loaders. Only for a hook, which has one thread."""
    usual = builtins.__import__

    def import_(
        name: str, scope: "Any" = None, own: "Any" = None, fromlist: "Any" = (), level: int = 0
    ) -> "Any":
        if name not in sys.modules and name.startswith(_PREFIX):
            _run_bytecode(name)
        return usual(name, scope, own, fromlist, level)

    builtins.__import__ = import_  # type: ignore[assignment]


def _run_bytecode(name: str) -> None:
    """Loads the module if its bytecode is current. Otherwise the usual import follows, and renews that."""
    parent, _, last = name.rpartition(".")
    if parent not in sys.modules:
        _run_bytecode(parent)
    stem = _FOLDER + name.removeprefix(_PREFIX).replace(".", os.sep)
    is_package = not os.access(f"{stem}.py", os.F_OK)
    folder, file = (stem, "__init__") if is_package else (stem[: -len(last) - 1], last)
    source = f"{folder}{os.sep}{file}.py"
    try:
        stat = os.stat(source)
        with open(
            f"{folder}/__pycache__/{file}.{sys.implementation.cache_tag}.pyc", "rb", buffering=0
        ) as cached:
            data = cached.read()
    except OSError:
        return
    # PEP 552: the magic number, no flags, and the source's time and size.
    stamp = (int(stat.st_mtime) & 0xFFFFFFFF | stat.st_size << 32).to_bytes(8, "little")
    magic = getattr(sys.modules[SourceFileLoader.__module__], "MAGIC_NUMBER", b"")
    if parent not in sys.modules or data[:16] != magic + bytes(4) + stamp:
        return
    module = sys.modules[name] = type(sys)(name)
    module.__file__ = source
    if is_package:
        module.__path__ = [stem]
    try:
        exec(marshal.loads(data[16:]), module.__dict__)
    except BaseException:
        del sys.modules[name]
        raise
    setattr(sys.modules[parent], last, module)
