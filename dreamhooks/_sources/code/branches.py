"""Whether a memory's anchors hold on another branch. Git is asked only when needed, and each thing once."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property, partial

from dreamhooks._core.git import USUAL_MAIN_BRANCHES, run_git
from dreamhooks._core.memory import Anchor
from dreamhooks._core.project import Project
from dreamhooks._freshness.checkout import MAX_SOURCE_BYTES, read_source
from dreamhooks._freshness.code import Code, flatten

_MOST_BRANCHES = 20
_MOST_COMMITS = 10_000
_MOST_VERSIONS = 10

Reader = Callable[[str], str | None]


class Branches:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._git = cache(self._run_git)

    @property
    def head(self) -> str:
        return (self._git("rev-parse", "--verify", "HEAD") or "").strip()

    @property
    def current(self) -> str:
        return (self._git("branch", "--show-current") or "").strip()

    @cached_property
    def local(self) -> list[str]:
        """The names of the local branches, the latest first."""
        args = ("for-each-ref", "--sort=-committerdate", "--format=%(refname:lstrip=2)", "refs/heads")
        return (self._git(*args) or "").split()

    @cached_property
    def default(self) -> str:
        """The default branch. Empty where there is no telling, and then every checkout speaks for the project."""
        origin = (self._git("symbolic-ref", "--quiet", "refs/remotes/origin/HEAD") or "").strip()
        named = origin.removeprefix("refs/remotes/origin/")
        return named or next((name for name in USUAL_MAIN_BRANCHES if name in self.local), "")

    @property
    def is_aside(self) -> bool:
        """Whether this is other work than the default branch. A detached HEAD at its tip is not."""
        if not self.default or self.current:
            return self.current != self.default and bool(self.default)
        return self.head != (self._git("rev-parse", "--verify", self._default_tip) or "").strip()

    @cached_property
    def _main_line(self) -> list[tuple[int, str]]:
        """The time and hash of each commit along HEAD's first parents, newest first."""
        log = self._git("rev-list", "--first-parent", "--timestamp", f"--max-count={_MOST_COMMITS}", "HEAD")
        return [(int(at), commit) for at, commit in map(str.split, (log or "").splitlines())]

    def commit_before(self, moment: float) -> str:
        """The newest of them by that time. Git is asked once, since every memory has a time of its own."""
        return next((commit for at, commit in self._main_line if at <= moment), "")

    def first_commit_of(self, path: str) -> str:
        args = ("log", "-1", "--format=%H", "--diff-filter=A", "--no-renames", "--", f":(literal){path}")
        return (self._git(*args) or "").strip()

    def read_at(self, commit: str, path: str) -> str | None:
        """A file as it was; "" for a folder or what cannot be shown, and None if git has no such thing."""
        name = f"{commit}:{path}"
        size = self._git("cat-file", "-s", name) if commit else None
        if size is None:
            return None
        text = (self._git("cat-file", "blob", name) if int(size) <= MAX_SOURCE_BYTES else "") or ""
        text = text.encode("utf-8", "surrogateescape").decode("utf-8-sig", "replace")
        return "" if "\0" in text else text.replace("\r\n", "\n")

    def held_since(self, anchor: Anchor, moment: float) -> bool:
        """Whether the anchor held at that moment, or in one of its file's next versions."""
        since = (f"--since=@{int(moment)} +0000", "--reverse", "HEAD", "--", f":(literal){anchor.path}")
        later = (self._git("rev-list", *since) or "").split()[:_MOST_VERSIONS]
        return any(_hold([anchor], partial(self.read_at, at)) for at in (self.commit_before(moment), *later))

    def holds_on_default(self, anchors: Sequence[Anchor]) -> bool:
        return any(_hold(anchors, read) for read in self._default_readers())

    def differs_from_default(self, anchors: Sequence[Anchor]) -> bool:
        here = partial(read_source, self._project.root)
        return any(read(a.path) != here(a.path) for read in self._default_readers() for a in anchors)

    def default_has(self, lines: Sequence[tuple[str, str]]) -> bool:
        """Whether the default branch has each of these lines, given with its path."""
        return bool(lines) and all(
            flatten(line) in flatten(read(path) or "")
            for read in self._default_readers()
            for path, line in lines
        )

    def introduced_by(self, anchors: Sequence[Anchor]) -> str:
        """Another branch whose own work made the anchors hold, if any. One that is merely behind does not count."""
        for branch in self._unmerged:
            tip, folder = f"refs/heads/{branch}", self._worktrees.get(branch, "")
            base = (self._git("merge-base", self._default_tip, tip) or "").strip()
            changed = self._git("diff", "--name-only", "--no-renames", base, tip, "--") or ""
            if folder:
                changed += (
                    self._git("ls-files", "--modified", "--others", "--exclude-standard", at=folder) or ""
                )
                changed += self._git("diff", "--cached", "--name-only", at=folder) or ""
            if any(anchor.path in changed for anchor in anchors):
                readers = [partial(self.read_at, tip), *([partial(read_source, folder)] if folder else [])]
                if any(_hold(anchors, read) for read in readers) and not _hold(
                    anchors, partial(self.read_at, base)
                ):
                    return branch
        return ""

    def _default_readers(self) -> list[Reader]:
        folder = self._worktrees.get(self.default)
        return [partial(self.read_at, self._default_tip), *([partial(read_source, folder)] if folder else [])]

    @property
    def _default_tip(self) -> str:
        """Who works on a detached HEAD seldom pulls, so there the remote's tip counts if it is ahead."""
        local, remote = f"refs/heads/{self.default}", f"refs/remotes/origin/{self.default}"
        is_behind = not self.current and self._git("merge-base", "--is-ancestor", local, remote) is not None
        return local if self.default in self.local and not is_behind else remote

    @cached_property
    def _unmerged(self) -> list[str]:
        if not self.default:
            return []
        args = (
            "for-each-ref",
            f"--no-merged={self._default_tip}",
            "--format=%(refname:lstrip=2)",
            "refs/heads",
        )
        busy = {*(self._git(*args) or "").split(), *self._worktrees} - {self.current, self.default}
        return [branch for branch in self.local if branch in busy][:_MOST_BRANCHES]

    @cached_property
    def _worktrees(self) -> dict[str, str]:
        """The folder in which each branch is checked out."""
        folders, folder = {}, ""
        for line in (self._git("worktree", "list", "--porcelain") or "").splitlines():
            if line.startswith("worktree "):
                folder = line.removeprefix("worktree ")
            elif line.startswith("branch "):
                folders[line.removeprefix("branch refs/heads/")] = folder
        return folders

    def _run_git(self, *args: str, at: str = "") -> str | None:
        return run_git(at or self._project.root, *args) if self._project.git_dir else None


def _hold(anchors: Sequence[Anchor], read: Reader) -> bool:
    return all(
        (text := read(path)) is not None and not (symbol and Code(path, text).verdict(symbol, value))
        for path, symbol, value in anchors
    )
