"""Whether what a memory cites is still in this checkout. With nothing changed, it costs a stat per file."""

import os
import stat
import time

from dreamhooks._core.cache import load_cache, save_cache
from dreamhooks._core.project import Project
from dreamhooks._freshness.checkout import is_relative, read_source
from dreamhooks._store.location import store_signature

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from typing import Any

    from dreamhooks._freshness.code import Code
    from dreamhooks._freshness.moves import History


_MAX_RENAMES = 20
_MAX_CACHED = 2_000
# File times are coarse: a file this young could change again and keep its signature.
_SETTLED_NS = 2_000_000_000
_LITTER = frozenset(("__pycache__", "node_modules", ".DS_Store"))


class Freshness:
    """The verdicts of one pass over one checkout. `patience` is the seconds that git may take in all."""

    def __init__(self, project: Project, patience: float = 2, *, heeds_disputes: bool = True) -> None:
        self.renames: dict[str, str] = {}  # those that were followed
        self._project = project
        self._patience = patience
        self._cache_path = project.checkout_cache("freshness")
        saved = load_cache(self._cache_path, project.root)
        self._verdicts: dict[tuple[str, str, str], tuple[object, str]] = saved[0] if saved else {}
        self._answers: dict[object, tuple[object, object]] = saved[1] if saved else {}
        self._has_news = False
        self._codes: dict[str, tuple[object, Code | None]] = {}
        self._history: History | None = None
        self._disputes: Any = None if heeds_disputes else ()

    def problem(self, anchors: "Sequence[tuple[str, str, str]]", text: str = "") -> str:
        """Why the memory is stale, or "". The reason never repeats the old value.

        Given the memory's text, a symbol may move to another file if the text does not name its file.
        """
        for path, symbol, value in anchors:
            if not is_relative(path):
                continue
            today = self.locate(path)
            if today and today != path.rstrip("/"):
                self.renames[path] = today
            verdict = self._verdict(today, symbol, value) if today and symbol else ""
            if today and not verdict:
                continue
            may_move = bool(symbol and text) and path.rpartition("/")[2] not in text
            if may_move and self._moved(today or path, symbol, value):
                continue
            if symbol.startswith("/") and self._is_mounted(today or path, symbol, may_move):
                continue
            if today and value and text and self._is_renamed(today, symbol, value, text):
                continue
            if not today:
                return f"{path} is gone"
            name = symbol.removeprefix("import ").rstrip(":")
            if not name.lstrip("_-$@")[:1].isalpha() or any(mark in name for mark in " (='\""):
                name = "a cited value"
            return f"{name} in {today} {verdict}"
        return self._dispute(anchors[0], text) if anchors and text else ""

    def locate(self, path: str) -> str | None:
        """The path today, after the renames that git knows, or None if it is gone."""
        if not is_relative(path):
            return None
        path = path.rstrip("/")
        for _ in range(_MAX_RENAMES):
            if _exists(f"{self._project.root}/{path}") or self._git().is_left_out(path):
                return path
            path = self._git().renamed(path)
            if not path:
                break
        return None

    def save(self) -> None:
        if self._has_news or (self._history and self._history.has_news):
            newest = [dict(list(known.items())[-_MAX_CACHED:]) for known in (self._verdicts, self._answers)]
            save_cache(self._cache_path, self._project.root, newest)
            self._has_news = False

    def _dispute(self, anchor: tuple[str, str, str], text: str) -> str:
        if self._disputes is None:
            self._disputes = self._open_disputes()
        if not self._disputes:
            return ""
        from dreamhooks._freshness.disputes import disputing_proposal

        number = disputing_proposal(self._disputes, self._project.root, anchor, text)
        return f"the code contradicts it, see proposal {number}" if number else ""

    def _open_disputes(self) -> object:
        """The open disputes.

        The store is opened only if it has changed. While it is locked, the last answer stands.
        """
        state = store_signature(self._project)
        asked_in, disputes = self._answers.get("disputes", ((), ()))
        if asked_in != state:
            from dreamhooks._freshness.disputes import open_disputes

            if (found := open_disputes(self._project) if state else []) is not None:
                self._answers["disputes"], self._has_news = (state, found), True
                return found
        return disputes

    def _verdict(self, path: str, symbol: str, value: str) -> str:
        version = self._version(path)
        known = self._verdicts.get((path, symbol, value))
        if known and known[0] == version:
            return known[1]
        code = self._code(path, version)
        verdict = code.verdict(symbol, value) if code else ""
        if version and abs(time.time_ns() - version[0]) > _SETTLED_NS:
            self._verdicts[path, symbol, value] = (version, verdict)
            self._has_news = True
        return verdict

    def _is_renamed(self, path: str, symbol: str, value: str, text: str) -> bool:
        """Whether only the symbol's name changed.

        A memory that gives a value but not its name stays true when only the name changes.
        """
        code = None if symbol.rpartition(".")[2] in text else self._code(path, self._version(path))
        return bool(code and not code.contains(symbol) and code.has_under_another_name(symbol, value))

    def _moved(self, path: str, symbol: str, value: str) -> bool:
        """Whether a symbol that left its file holds in another."""
        from dreamhooks._freshness.syntax import DATA, lists_python_packages

        left = self._code(path, self._version(path))
        if left and left.assignments(symbol):
            return False
        block, _, name = symbol.rpartition(".")
        if name.lower().endswith("port") and value.isdigit():  # elsewhere it may be a flag or a mapping
            block, name, symbol, value = "", value, value, ""
        for other, code in self._elsewhere(path, symbol, value):
            # [tool.ruff] needs no heading in ruff.toml.
            is_its_file = value and block.rpartition(".")[2] in other.rpartition("/")[2]
            # A plain word occurs in many files by chance.
            is_meant = value or not (symbol.isalpha() and symbol.islower()) or code.language in DATA
            is_meant = is_meant or lists_python_packages(other)
            if (is_meant or code.defines(symbol)) and not code.verdict(
                name if is_its_file else symbol, value
            ):
                return True
        return False

    def _is_mounted(self, path: str, route: str, may_move: bool, *, is_prefix: bool = False) -> bool:
        """Whether the route is still there in parts, as /orders on a router with the prefix /api."""
        own = self._code(path, self._version(path))

        def is_there(part: str) -> bool:
            if own and own.has_route(part, is_prefix=is_prefix):
                return True
            others = self._elsewhere(path, part) if may_move else ()
            return any(code.has_route(part, is_prefix=is_prefix) for _, code in others)

        # The longest end that is there decides, which keeps the searches few.
        cuts = (at for at, char in enumerate(route) if char == "/")
        cut = next((at for at in cuts if (at or is_prefix) and is_there(route[at:])), None)
        return cut is not None and (not cut or self._is_mounted(path, route[:cut], True, is_prefix=True))

    def _elsewhere(self, path: str, symbol: str, value: str = "") -> "Iterator[tuple[str, Code]]":
        """The other files that may have taken over the symbol."""
        from dreamhooks._freshness.code import is_piece
        from dreamhooks._freshness.moves import possible_files
        from dreamhooks._freshness.syntax import can_back, is_test, lists_python_packages

        holders = possible_files(path, symbol, value)
        word = symbol.rpartition(".")[2]
        if is_piece(symbol):
            word = max(
                "".join(c if c.isalnum() or c == "_" else " " for c in symbol).split() or [""], key=len
            )
        loosely = lists_python_packages(path)
        if loosely:
            word = max(word.replace("_", "-").split("-"), key=len)
        for other in (
            self._git().files_with(word, holders, self._version(path), loosely=loosely) if holders else ()
        ):
            is_proof = other != path and can_back(other) and (is_test(path) or not is_test(other))
            if is_proof and (code := self._code(other, self._version(other))):
                yield other, code

    def _version(self, path: str) -> tuple[int, ...]:
        try:
            status = os.stat(f"{self._project.root}/{path}")
        except (OSError, ValueError):
            return ()
        return (status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_ino)

    def _code(self, path: str, version: object) -> "Code | None":
        from dreamhooks._freshness.code import Code

        if path not in self._codes or self._codes[path][0] != version:
            text = read_source(self._project.root, path)
            self._codes[path] = (version, None if text is None else Code(path, text))
        return self._codes[path][1]

    def _git(self) -> "History":
        if not self._history:
            from dreamhooks._freshness.moves import History

            self._history = History(self._project, self._answers, self._patience)
        return self._history


def _exists(path: str) -> bool:
    """Whether the path exists.

    git leaves a moved directory behind if it holds ignored files, so litter does not count.
    """
    try:
        if not stat.S_ISDIR(os.lstat(path).st_mode):
            return True
        with os.scandir(path) as entries:
            return any(entry.name not in _LITTER for entry in entries)
    except (FileNotFoundError, NotADirectoryError):
        return False
    except (OSError, ValueError):
        return True  # doubt withholds nothing
