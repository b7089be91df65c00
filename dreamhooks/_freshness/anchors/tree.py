"""The files of a checkout, listed once and searched within bounds."""

import os
import re
from collections import defaultdict
from functools import cached_property, lru_cache

from dreamhooks._core.git import run_git
from dreamhooks._core.paths import is_within
from dreamhooks._core.project import Project
from dreamhooks._freshness.checkout import is_relative, read_source
from dreamhooks._freshness.code import Code
from dreamhooks._freshness.syntax import can_back, is_test

MAX_FILES = 100_000
MAX_SEARCHED_FILES = 10_000
MAX_SEARCHED_CHARS = 40_000_000

# Indexing costs about as much as this many scans, so one `remember` scans and a long run indexes.
_SCANS_BEFORE_INDEX = 50
_NOT_WORD = {code: " " for code in range(128) if not re.match(r"\w", chr(code))}
_NOT_OURS = frozenset(("node_modules", "__pycache__", "venv", "vendor", "third_party"))
_BUILD_OUTPUT = frozenset(("dist", "build", "target"))


class Tree:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._scans = 0
        self._hits: dict[str, list[str]] = {}
        self.code = lru_cache(maxsize=500)(self._read_code)

    def matches(self, written: str) -> list[str]:
        """The files and directories that a path, or the end of one, could mean."""
        path = written.replace("\\", "/")
        if os.path.isabs(path):
            # People write /api for a folder of the project.
            path = self._below_root(path) or ("" if os.path.lexists(path) else path[1:])
        path = re.sub(r"^(?:@|\./)+|/?[^/]*\*.*|/+$", "", path)
        if not is_relative(path):
            return []
        named = self._by_name.get(path.rpartition("/")[2], [])
        if path in named:
            return [path]
        if written.startswith(("./", self._project.root)):
            return []
        # Something of the same name in a fixture is a coincidence.
        return [
            found for found in named if found.endswith(f"/{path}") and (is_test(path) or not is_test(found))
        ]

    def named(self, name: str) -> list[str]:
        """The project's own files of that name, nearest the root first."""
        paths = self._by_name.get(name, [])
        return [path for path in paths if not is_test(path) and _NOT_OURS.isdisjoint(path.split("/"))]

    def files_with(self, symbol: str) -> list[str]:
        """Code files that may contain the symbol, judging by the longest word in its last part."""
        word = max(symbol.rpartition(".")[2].translate(_NOT_WORD).split(), key=len, default="")
        if not word:
            return []
        if word not in self._hits:
            self._scans += 1
            if self._scans > _SCANS_BEFORE_INDEX:
                return self._index.get(word, [])
            whole = re.compile(rf"{re.escape(word)}(?!\w)(?<!\w{re.escape(word)})")
            self._hits[word] = [
                path for path, text in self._texts.items() if word in text and whole.search(text)
            ]
        return self._hits[word]

    def source(self, path: str) -> str | None:
        return read_source(self._project.root, path) if can_back(path) else None

    def _read_code(self, path: str) -> Code | None:
        text = self.source(path)
        return None if text is None else Code(path, text)

    def _below_root(self, path: str) -> str:
        real = "" if "\0" in path else os.path.realpath(path)
        for root in (self._project.root, self._project.main_root):
            if is_within(real, root):
                return real[len(root) + 1 :].replace(os.sep, "/")
        return ""

    @cached_property
    def _files(self) -> list[str]:
        """The checkout's files, without what git ignores: that differs between worktrees and proves nothing."""
        root = self._project.root
        args = ("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        listed = run_git(root, *args) if self._project.git_dir else None
        paths = _walk(root) if listed is None else listed.split("\0")[:-1]
        return sorted({path.rstrip("/") for path in paths}, key=_nearest_first)[:MAX_FILES]

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        named: dict[str, list[str]] = defaultdict(list)
        seen = set()
        for path in self._files:
            while path and path not in seen:
                seen.add(path)
                parent, _, name = path.rpartition("/")
                named[name].append(path)
                path = parent
        return named

    @cached_property
    def _texts(self) -> dict[str, str]:
        texts = {}
        room = MAX_SEARCHED_CHARS
        ours = [path for path in self._files if can_back(path) and _NOT_OURS.isdisjoint(path.split("/"))]
        for path in ours[:MAX_SEARCHED_FILES]:
            texts[path] = read_source(self._project.root, path) or ""
            room -= len(texts[path])
            if room < 0:
                break
        return texts

    @cached_property
    def _index(self) -> dict[str, list[str]]:
        index: dict[str, list[str]] = defaultdict(list)
        for path, text in self._texts.items():
            for word in set(text.translate(_NOT_WORD).split()):
                index[word].append(path)
        return index


def _nearest_first(path: str) -> tuple[bool, int, str]:
    return is_test(path), path.count("/"), path


def _walk(root: str) -> list[str]:
    """The files below a folder, breadth first, because a folder without git may be somebody's whole home."""
    files: list[str] = []
    folders = [""]
    for folder in folders:
        if len(files) + len(folders) > MAX_SEARCHED_FILES:
            break
        try:
            with os.scandir(os.path.join(root, folder)) as entries:
                for entry in entries:
                    if not entry.is_dir(follow_symlinks=False):
                        files.append(folder + entry.name)
                    elif not entry.name.startswith(".") and entry.name not in _NOT_OURS | _BUILD_OUTPUT:
                        folders.append(f"{folder}{entry.name}/")
        except OSError:
            continue
    return files
