"""Finds our own modules by their names. Searching sys.path for the prompt hook's takes a fifth of a Python start."""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec, SourceFileLoader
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
