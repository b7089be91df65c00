"""Which project a folder belongs to, found without starting git."""

import os

from dreamhooks.core._files import read_small
from dreamhooks.core._paths import data_dir


class Project:
    """One checkout of a repository, or a folder without git. Worktrees share a `key` and so a store."""

    def __init__(self, root: str, git_dir: str = "", common_dir: str = "") -> None:
        self.root = root
        self.git_dir = git_dir
        self.common_dir = common_dir
        self.identity = common_dir or root
        self._key = ""

    @property
    def main_root(self) -> str:
        """The main checkout, which outlives its worktrees."""
        parent, name = os.path.split(self.identity)
        return parent if name == ".git" else self.identity

    @property
    def name(self) -> str:
        return os.path.basename(self.main_root) or "root"

    @property
    def key(self) -> str:
        if not self._key:  # every private path needs it, and hooks cannot afford functools
            label = "".join(c if c.isascii() and c.isalnum() else "-" for c in self.name[:40])
            self._key = f"{label}-{_fnv1a(os.fsencode(os.path.normcase(self.identity))):016x}"
        return self._key

    @property
    def off_marker(self) -> str:
        return os.path.join(data_dir(), "off", f"{self.key}.off")

    @property
    def is_off(self) -> bool:
        """By the `off` command. `why_off` also knows of a disabled plugin, whose hooks never run."""
        return os.access(self.off_marker, os.F_OK)

    def state_path(self, *names: str) -> str:
        """A path in this project's private folder."""
        return os.path.join(data_dir(), "projects", self.key, *names)

    def checkout_cache(self, name: str) -> str:
        """The path of a cache that each worktree keeps for itself."""
        is_linked = self.git_dir != self.common_dir
        return self.state_path("cache", f"{name}-{os.path.basename(self.git_dir)}" if is_linked else name)


def find_project(folder: str) -> Project:
    start = current = os.path.realpath(folder)
    while True:
        git_dir = _git_dir(current)
        if git_dir:
            shared = read_small(os.path.join(git_dir, "commondir")).strip()
            return Project(current, git_dir, os.path.realpath(os.path.join(git_dir, shared)))
        parent = os.path.dirname(current)
        if parent == current:
            return Project(start)
        current = parent


def _git_dir(folder: str) -> str:
    marker = os.path.join(folder, ".git")
    if os.path.isdir(marker):
        return marker
    pointer = read_small(marker)
    return os.path.join(folder, pointer[7:].strip()) if pointer.startswith("gitdir:") else ""


def _fnv1a(data: bytes) -> int:
    """hashlib would load OpenSSL in every hook."""
    value = 0xCBF29CE484222325
    for byte in data:
        value = ((value ^ byte) * 0x100000001B3) & 0xFFFFFFFFFFFFFFFF
    return value
