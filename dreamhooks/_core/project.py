"""Which project a folder belongs to, found without starting git."""

import os

from dreamhooks._core.files import read_small
from dreamhooks._core.paths import data_dir


class Project:
    """One checkout of a repository, or a folder without git. Worktrees share a `key` and so a store."""

    def __init__(
        self, root: str, git_dir: str = "", common_dir: str = "", *, is_checkout: bool = True
    ) -> None:
        self.root = root
        self.is_checkout = is_checkout  # false for a git directory that has no working tree
        self.git_dir = git_dir
        self.common_dir = common_dir
        self.identity = common_dir or root
        self._key = self._state_folder = ""

    @property
    def main_root(self) -> str:
        """The main checkout, which outlives its worktrees. For a bare repository or a submodule, its git directory."""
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
        """Whether the `off` command switched it off.

        `why_off` also knows of a disabled plugin, whose hooks never run.
        """
        return _exists(self.off_marker)

    def state_path(self, *names: str) -> str:
        """A path in this project's private folder."""
        self._state_folder = self._state_folder or os.path.join(data_dir(), "projects", self.key)
        return os.path.join(self._state_folder, *names)

    def checkout_cache(self, name: str) -> str:
        """The path of a cache that each worktree keeps for itself."""
        is_linked = self.git_dir != self.common_dir
        return self.state_path(
            "cache", f"{name}-{os.path.basename(self.git_dir or self.root)}" if is_linked else name
        )


def find_project(folder: str) -> Project:
    start = current = os.path.realpath(folder)
    workspace = ""
    while True:
        if git_dir := _git_dir(current):
            project = _project_at(current, git_dir)
            # A bare repository has no index, which spares the usual path a look at the configuration.
            is_usual = _exists(f"{git_dir}/index") or _exists(f"{git_dir}/commondir")
            return project if is_usual else _checkout_for(project, is_git_dir=False)
        if current == start and _exists(f"{current}/HEAD") and _exists(f"{current}/objects"):
            return _checkout_for(_project_at(current, current), is_git_dir=True)
        if not workspace and _exists(f"{current}/.jj/repo"):
            workspace = current
            if os.path.isfile(f"{current}/.jj/repo"):
                return _jj_workspace(current, start)
        parent = os.path.dirname(current)
        if parent == current:
            return _jj_workspace(workspace, start) if workspace else Project(start)
        current = parent


def _project_at(root: str, git_dir: str) -> Project:
    shared = read_small(os.path.join(git_dir, "commondir")).strip()
    return Project(root, git_dir, os.path.realpath(os.path.join(git_dir, shared)))


def _checkout_for(project: Project, *, is_git_dir: bool) -> Project:
    """Where a folder only holds the repository, its code is in one of the worktrees."""
    from dreamhooks._core.unusual_checkouts import checkout_of, is_bare

    if not (is_git_dir or is_bare(project.common_dir)):
        return project
    root = checkout_of(project.common_dir)
    if root and (git_dir := _git_dir(root := os.path.realpath(root))):
        return _project_at(root, git_dir)
    project.is_checkout = False
    return project


def _jj_workspace(root: str, start: str) -> Project:
    """The project of a Jujutsu workspace.

    A further workspace names the first one's `.jj/repo`. A folder that already has a store keeps it.
    """
    if _exists(Project(start).state_path("store.db")):
        return Project(start)
    pointer = read_small(f"{root}/.jj/repo").strip()
    if not pointer or "\0" in pointer:
        return Project(root)
    first = os.path.dirname(os.path.dirname(os.path.realpath(os.path.join(root, ".jj", pointer))))
    git_dir = _git_dir(first)
    return Project(root, "", _project_at(first, git_dir).identity if git_dir else first)


def _exists(path: str) -> bool:
    """Whether the path exists. This is quicker than os.path.exists, which raises and catches for a missing file."""
    return "\0" not in path and os.access(path, os.F_OK)


def _git_dir(folder: str) -> str:
    marker = os.path.join(folder, ".git")
    if os.path.isdir(marker):
        return marker
    pointer = read_small(marker)
    return os.path.join(folder, pointer[7:].strip()) if pointer.startswith("gitdir:") else ""


def _fnv1a(data: bytes) -> int:
    """The FNV-1a hash, since hashlib would load OpenSSL in every hook."""
    value = 0xCBF29CE484222325
    for byte in data:
        value = ((value ^ byte) * 0x100000001B3) & 0xFFFFFFFFFFFFFFFF
    return value
