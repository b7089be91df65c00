"""Finds transcripts, and tells from the folders that they name whose they are."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatch
from glob import escape, glob
from typing import Literal

from dreamhooks._core.errors import UsageError
from dreamhooks._core.files import read_small
from dreamhooks._core.paths import is_within
from dreamhooks._core.project import Project, find_project
from dreamhooks._core.setting_check import expanded_folder
from dreamhooks._core.settings import Settings
from dreamhooks._sources.transcripts.lines import session_of
from dreamhooks._sources.transcripts.readers.reader import all_readers

# "above": a plain folder that holds the project. "gone": deleted, and not inside any repository.
Place = Literal["ours", "excluded", "other", "above", "gone"]


def client_transcripts(settings: Settings | None = None) -> Iterator[str]:
    """The sessions of every project that any reader finds. Another vendor's need the settings that allow them."""
    for reader in all_readers():
        if not reader.opt_in or (settings and settings[reader.opt_in]):
            yield from reader.find()


def lacks_opt_in(path: str, settings: Settings) -> bool:
    name = os.path.basename(path)
    is_dated = session_of(path) != os.path.splitext(name)[0]
    return is_dated and any(
        r.opt_in and name.startswith(r.file_prefix) and not settings[r.opt_in] for r in all_readers()
    )


def with_subagents(path: str) -> list[str]:
    """A session's file, then those of its subagents."""
    return [path, *glob(os.path.join(escape(path.removesuffix(".jsonl")), "subagents", "*.jsonl"))]


def transcripts_at(path: str) -> list[str]:
    """A file, or all those below a folder."""
    path = os.path.abspath(os.path.expanduser(path))
    if os.path.isfile(path):
        return [path]
    if not os.path.isdir(path):
        raise UsageError(
            f"There is no file or folder {path}.", "Name a .jsonl transcript or a folder of them."
        )
    found = [
        os.path.join(folder, name)
        for folder, _, names in os.walk(path)
        for name in names
        if name.lower().endswith(".jsonl")
    ]
    if not found:
        raise UsageError(f"{path} holds no .jsonl file.", "Name a transcript or a folder of them.")
    return sorted(found)


class Places:
    """Where folders stand in relation to one project."""

    def __init__(self, project: Project, excluded: list[str]) -> None:
        self._project = project
        self._excluded = [
            form(expanded_folder(path)) if path[:1] != "*" else path
            for path in excluded
            for form in (os.path.abspath, os.path.realpath)
        ]
        self._known: dict[str, Place] = {}

    def of(self, cwd: str) -> Place:
        if cwd not in self._known:
            self._known[cwd] = self._find(cwd)
        return self._known[cwd]

    def is_other_repository(self, cwd: str) -> bool:
        return self.of(cwd) == "other" and os.path.isdir(cwd) and bool(find_project(cwd).git_dir)

    def resembles(self, cwd: str) -> bool:
        """Whether a deleted folder is named like a worktree or an earlier home of the project."""
        name = re.escape(self._project.name)
        return re.search(rf"[\\/]{name}(?:[\\/._-]|$)", cwd, re.IGNORECASE) is not None

    def _find(self, cwd: str) -> Place:
        if self._is_excluded(cwd):
            return "excluded"
        if "\0" in cwd or not os.path.isabs(cwd):
            return "gone"
        found = find_project(cwd)
        # An excluded repository is excluded in all its worktrees, and by whatever link it is entered.
        if self._is_excluded(os.path.realpath(cwd)) or self._is_excluded(found.main_root):
            return "excluded"
        if found.identity == self._project.identity or self._is_listed_worktree(cwd):
            return "ours"
        if is_within(self._project.root, found.root) and not found.git_dir:
            return "above"
        return "other" if found.git_dir or os.path.isdir(cwd) else "gone"

    def _is_excluded(self, folder: str) -> bool:
        return any(
            is_within(folder, each) or fnmatch(folder + os.sep, os.path.join(each, "*"))
            for each in self._excluded
        )

    def _is_listed_worktree(self, cwd: str) -> bool:
        """Whether a deleted folder was one of the project's worktrees.

        git remembers a deleted worktree until it is pruned.
        """
        if not self._project.common_dir or os.path.isdir(cwd):
            return False
        for worktree in glob(
            os.path.join(escape(self._project.common_dir), "worktrees", "*", "gitdir"), include_hidden=True
        ):
            folder = os.path.dirname(read_small(worktree).strip())
            if folder and is_within(cwd, folder):
                return True
        return False
