"""The folder that holds our dependencies, because the client installs none.

Every command asks whether it is ready, so the code that builds it is imported only when it is not.
"""

import os
import sys
import zlib

from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.files import read_small

MARKER = "ready"
REQUIRED_MODULES = (
    "anthropic",
    "cronsim",
    "filelock",
    "flask",
    "orjson",
    "platformdirs",
    "pydantic",
    "rich",
    "tomlkit",
    "typer",
    "waitress",
)


class Environment:
    """A virtual environment for one lock file and one interpreter. `modules` must import from it."""

    def __init__(self, cache: str, lock_file: str, modules: tuple[str, ...]) -> None:
        self.lock_file = lock_file
        self.modules = modules
        self.folder = os.path.join(cache, "environments", _name(lock_file))
        self.marker = os.path.join(self.folder, MARKER)
        self.programs = os.path.join(self.folder, "Scripts" if os.name == "nt" else "bin")
        self.python = os.path.join(self.programs, "python.exe" if os.name == "nt" else "python")
        self.chosen_python = os.path.join(cache, "python")  # the file in which the launcher remembers one

    @property
    def packages(self) -> str:
        """The site-packages folder, which the marker names. Empty until the build has finished."""
        relative = read_small(self.marker)
        return os.path.join(self.folder, relative) if relative else ""

    def is_ready(self) -> bool:
        """Whether the environment is complete.

        The marker alone is not enough: cache cleaners delete files and leave folders.
        """
        packages = self.packages
        return bool(packages) and all(
            os.path.isfile(os.path.join(packages, module, "__init__.py")) for module in self.modules
        )

    def ensure(self) -> bool:
        """Builds the environment unless it is ready, and returns whether this call did."""
        if not self.is_ready():
            from dreamhooks._install import build

            return build(self)
        try:
            os.utime(self.marker)  # an environment in use is not pruned
        except OSError:
            pass
        return False


def lock_file(name: str) -> str:
    """The path of the pinned requirements. Only a checkout has these; a pip install does not."""
    return os.path.join(os.path.dirname(os.path.dirname(__file__)), "requirements", f"{name}.txt")


def _name(lock_file: str) -> str:
    try:
        with open(lock_file, "rb") as file:
            pins = file.read()
    except OSError as error:
        raise DreamhooksError(
            f"Cannot read {lock_file}: {error.strerror}.", "Install dreamhooks again."
        ) from error
    interpreter = os.fsencode(os.path.realpath(sys.executable))
    return f"{sys.implementation.cache_tag}-{zlib.crc32(interpreter):08x}-{zlib.crc32(pins):08x}"
