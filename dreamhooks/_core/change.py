"""What a task returns: a description of a change, for the gate to decide and the writer to apply."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

from dreamhooks._core.check import GUARD
from dreamhooks._core.file_edit import FileEdit
from dreamhooks._core.guard_string import guard_string
from dreamhooks._core.memory import Memory, digest, text_key, unique_evidence

_PLAIN_VERBS = {
    "drafted": "found in a session",
    "cued": "worked out when it matters",
    "mapped": "looked for in the code",
}


@dataclass(frozen=True)
class Citation:
    source: str  # as a reader would look it up: "session 8c82c7b5 line 57", "src/cart.py:12"
    quote: str
    text: str = field(default="", repr=False)  # the source as our code read it; never stored


@dataclass(frozen=True)
class Edit:
    """One memory as the task saw it and as it should be. None stands for no memory."""

    before: Memory | None
    after: Memory | None

    @property
    def memory(self) -> Memory:
        memory = self.after or self.before
        assert memory is not None
        return memory

    @property
    def is_visible(self) -> bool:
        """Whether it changes what an agent is told, as opposed to bookkeeping."""
        return _delivered(self.before) != _delivered(self.after)

    def rebased(self, current: Memory | None) -> "Edit | None":
        """The same edit to the memory as it is now, or None if someone changed what the edit relies on."""
        before, after = self.before, self.after
        if before is None or current is None:
            return self if before is current else None
        if (current.text, current.status, current.is_protected) != (
            before.text,
            before.status,
            before.is_protected,
        ):
            return None
        if after is None:
            return Edit(current, None) if current.evidence == before.evidence else None
        names = [f.name for f in fields(Memory) if f.name not in ("evidence", "checks")]
        changed = {
            name: getattr(after, name) for name in names if getattr(after, name) != getattr(before, name)
        }
        if any(
            getattr(current, name) not in (getattr(before, name), value) for name, value in changed.items()
        ):
            return None
        kept = (item for item in current.evidence if item in after.evidence or item not in before.evidence)
        added = (item for item in after.evidence if item not in before.evidence)
        fitted = replace(current, **changed, evidence=unique_evidence((*kept, *added)))
        # Moment by moment, so that new cues do not outdate a proposed guard.
        for when in {check.when for check in {*before.checks} ^ {*after.checks}}:
            old, new, now = ([c for c in each.checks if c.when == when] for each in (before, after, current))
            if now not in (old, new):
                return None
            fitted = fitted.with_checks(when, new)
        return Edit(current, fitted)


@dataclass(frozen=True)
class Change:
    """Applied whole or not at all. With no edits it only finishes its jobs, and reports its reason if any."""

    verb: str  # one past participle, for the report: learned, confirmed, corrected, merged, archived, kept
    jobs: tuple[str, ...] = ()  # the keys that are finished once it is applied or proposed
    reason: str = ""
    edits: tuple[Edit, ...] = ()
    files: tuple[FileEdit, ...] = ()
    citations: tuple[Citation, ...] = ()  # the gate refutes the change unless it finds every quote
    objection: str = ""  # a check of the task's own that failed, which refutes the change too
    subject: str = ""  # what it is about, where no edited memory says so
    needs_approval: bool = False
    state: Mapping[str, str] = field(
        default_factory=dict
    )  # the task's own state, saved with it; never undone
    reversals: tuple[FileEdit, ...] = ()  # what undoes `files`; the writer fills it in

    @property
    def summary(self) -> str:
        return self.subject or (self.edits[0].memory.text if self.edits else "")

    @property
    def deed(self) -> str:
        """The verb as a person reads it."""
        return _PLAIN_VERBS.get(self.verb, self.verb)

    @property
    def key(self) -> str:
        """A key that is equal for the same suggestion made twice, so that a rejection sticks."""
        memories = [
            (_delivered(edit.before), _delivered(edit.after)) for edit in self.edits if edit.is_visible
        ]
        files = [(file.path, [splice[1:] for splice in file.splices]) for file in self.files]
        return digest(memories, files, "" if memories or files else (self.verb, self.summary))

    def as_dict(self) -> dict[str, Any]:
        return {
            "verb": self.verb,
            "reason": self.reason,
            "subject": self.subject,
            "edits": [{"before": _saved(edit.before), "after": _saved(edit.after)} for edit in self.edits],
            "files": [file.as_dict() for file in self.files],
            "reversals": [file.as_dict() for file in self.reversals],
            "citations": [{"source": item.source, "quote": item.quote} for item in self.citations],
        }

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "Change":
        return cls(
            saved["verb"],
            reason=saved["reason"],
            subject=saved["subject"],
            edits=tuple(Edit(_memory(edit["before"]), _memory(edit["after"])) for edit in saved["edits"]),
            files=tuple(map(FileEdit.from_dict, saved["files"])),
            reversals=tuple(map(FileEdit.from_dict, saved["reversals"])),
            citations=tuple(Citation(**item) for item in saved["citations"]),
        )


def revise(memory: Memory, **changed: Any) -> Edit:
    return Edit(memory, replace(memory, **changed))


def _delivered(memory: Memory | None) -> str:
    """What an agent meets of it. Stored keys are made of this, so it must stay as it is."""
    if not memory or memory.status != "active":
        return ""
    guards = "".join(guard_string(check) for check in memory.checks if check.when == GUARD)
    return text_key(memory.text) + memory.condition + guards + "".join(memory.paths)


def _saved(memory: Memory | None) -> dict[str, Any] | None:
    return memory.as_dict() if memory else None


def _memory(saved: dict[str, Any] | None) -> Memory | None:
    return Memory.from_dict(saved) if saved else None
