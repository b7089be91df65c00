"""Small caches that let a hook skip TOML, SQLite and git. marshal is the one format that needs no import."""

import marshal

from dreamhooks import __version__
from dreamhooks._core.files import replace_file
from dreamhooks._core.secrets.rules_version import RULES_VERSION

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_VERSION = (__version__, RULES_VERSION)


def load_cache(path: str, key: object) -> "Any":
    """What was saved under this key by this version, or None."""
    try:
        with open(path, "rb") as file:
            version, saved_key, value = marshal.loads(file.read())
    except (OSError, EOFError, ValueError, TypeError):
        return None
    return value if (version, saved_key) == (_VERSION, key) else None


def save_cache(path: str, key: "Any", value: "Any") -> None:
    try:
        replace_file(path, marshal.dumps((_VERSION, key, value)), durable=False)
    except OSError:
        pass  # on a read-only or full disk the caller just works it out again
