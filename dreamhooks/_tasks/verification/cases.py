"""What `verify` and `verify-broad` know of each memory before a model is asked."""

import os
from collections import defaultdict
from dataclasses import dataclass
from functools import cache

from dreamhooks._core.memory import Memory, digest
from dreamhooks._freshness.checkout import is_relative, read_source
from dreamhooks._freshness.freshness import Freshness
from dreamhooks._sources.code.bearing import bearing_passages, lost_passages
from dreamhooks._sources.code.branches import Branches
from dreamhooks._sources.code.excerpts import ExcerptReader
from dreamhooks._store.jobs import finished_keys, task_state
from dreamhooks._tasks.memories.maintained import maintained_memories
from dreamhooks._tasks.task import View

_TASKS = ("verify", "verify-broad")
_GIT_SECONDS = 60
_GONE, _FOLDER, _UNREADABLE = "\0gone", "\0folder", "\0unreadable"  # no text that we read has a NUL


@dataclass(frozen=True)
class Check:
    memory: Memory
    problem: str  # why Freshness calls it stale here
    key: str  # covers the memory and the passages that bear on it, so it means the same in every checkout
    held_by: str = ""  # the other branch that it is a fact of
    rival: Memory | None = None  # its version from or for another branch, which holds here

    @property
    def aside_key(self) -> str:
        """The key that a verdict for a side branch finishes: after a merge, `key` is still open."""
        return f"{self.key} aside"

    @property
    def changed_key(self) -> str:
        """The key that a change finishes.

        If it is finished and the memory is in this state, the user undid or declined the change.
        """
        return f"{self.key} changed"


class Checker:
    """One run's look at the checkout. What it saves is task state, read from both tasks."""

    def __init__(self, view: View) -> None:
        project = view.project
        self._root, self._now = project.root, view.now
        self._checkout = os.path.basename(project.git_dir) if project.git_dir != project.common_dir else ""
        self._content = cache(self._read_content)
        self._states = [task_state(view.db, task) for task in _TASKS]
        self._notes = self._states[0] | self._states[1]
        self._pool = {memory.id: memory for memory in maintained_memories(view.db, "anchors != '[]'")}
        self._copies = defaultdict[str, list[str]](list)
        for name, value in self._notes.items():
            if name.startswith("copy "):
                self._copies[value.split()[0]].append(name.removeprefix("copy "))
        self.finished = {key for task in _TASKS for key in finished_keys(view.db, task)}
        self.freshness = Freshness(project, _GIT_SECONDS, heeds_disputes=False)
        self.branches = Branches(project)
        self.reader = ExcerptReader(project, self.freshness, self.branches)

    def checks(self) -> list[Check]:
        """The stale ones first."""
        return sorted(map(self.check, self._pool.values()), key=lambda check: not check.problem)

    def check(self, memory: Memory) -> Check:
        problem = self.freshness.problem(memory.anchors, memory.text)
        contents = [self._bearing(memory, path) for path in _paths(memory)]
        # With the last correction in it, code that goes back and forth is not taken for an undo.
        corrected_at = [item.at for item in memory.evidence if item.voice == "code"]
        held_by, rival = self._other_branches(memory) if problem else ("", None)
        key = digest(memory.id, contents, corrected_at, problem and (problem, memory.text), held_by)
        return Check(memory, problem, key, held_by, rival)

    def is_untouched(self, check: Check) -> bool:
        """Whether nothing that bears on it has changed since it was last checked, or else said."""
        if check.problem or f"unread {check.memory.id}" in self._notes:
            return False
        return all(self._still_bears_out(check.memory, path) for path in _paths(check.memory))

    def why_unreadable(self, check: Check) -> str:
        """Why there is nothing to show to a model, or ""."""
        paths = _paths(check.memory)
        if any(self._content(path)[1] != _UNREADABLE for path in paths):
            return ""
        return f"{paths[0]} is binary, over 1 MB, kept for secrets or outside the project"

    def last_commit(self, memory: Memory) -> str:
        return self._last_check(memory).partition(" ")[2]

    def checked_state(self, memory: Memory, *, holds: bool) -> dict[str, str]:
        notes = {f"checked {memory.id} {self._checkout}": f"{self._now:.0f} {self.branches.head}"}
        notes |= {f"unread {memory.id}": ""}
        return notes | ({f"held {memory.id}": "yes"} if holds and not self.branches.is_aside else {})

    def unread_state(self, memory: Memory) -> dict[str, str]:
        """The task state that marks a memory as unread.

        A file can become readable and keep its old date, which must not pass for untouched.
        """
        return {f"unread {memory.id}": "yes"}

    def copy_state(self, copy: Memory, original: Memory) -> dict[str, str]:
        return {f"copy {copy.id}": f"{original.id} {self.branches.current}"}

    def is_copy_of(self, copy: Memory, original: Memory) -> bool:
        return copy.id in self._copies.get(original.id, ())

    def _other_branches(self, memory: Memory) -> tuple[str, Memory | None]:
        original, _, branch = self._notes.get(f"copy {memory.id}", "").partition(" ")
        versions = filter(None, map(self._pool.get, [original, *self._copies.get(memory.id, ())]))
        rival = next((m for m in versions if not self.freshness.problem(m.anchors, m.text)), None)
        # A branch that was squashed looks unmerged for ever, so having held on the default one settles it.
        if f"held {memory.id}" in self._notes:
            return "", rival
        if branch and branch != self.branches.current and branch in self.branches.local:
            return branch, rival
        return self.branches.introduced_by(memory.anchors), rival

    def _last_check(self, memory: Memory) -> str:
        for checkout in (self._checkout, ""):
            if noted := max(state.get(f"checked {memory.id} {checkout}", "") for state in self._states):
                return noted
        return ""

    def _bearing(self, memory: Memory, path: str) -> tuple[str, str | list[str]]:
        today, text = self._content(path)
        return today, text if text in (_GONE, _FOLDER, _UNREADABLE) else bearing_passages(memory, path, text)

    def _still_bears_out(self, memory: Memory, path: str) -> bool:
        today, text = self._content(path)
        if text == _GONE or (today != path and path.rpartition("/")[2] in memory.text):
            return False
        if text in (_FOLDER, _UNREADABLE):
            return True
        if not self._last_check(memory) and self._is_older(today, memory.confirmed_at):
            return True
        old = self.reader.earlier_text(memory, path, self.last_commit(memory))
        return bool(old) and not lost_passages(memory, path, old, text)

    def _is_older(self, path: str, moment: float) -> bool:
        try:
            return os.stat(f"{self._root}/{path}").st_mtime <= moment
        except (OSError, ValueError):
            return False

    def _read_content(self, path: str) -> tuple[str, str]:
        """Its path today, and its text or what stands for it."""
        today = self.freshness.locate(path)
        if today is None:
            return path, _GONE if is_relative(path) else _UNREADABLE
        if os.path.isdir(f"{self._root}/{today}"):
            return today, _FOLDER
        text = read_source(self._root, today) if self.reader.search.may_show(today) else None
        return today, _UNREADABLE if text is None else text


def _paths(memory: Memory) -> list[str]:
    return sorted({anchor.path for anchor in memory.anchors})
