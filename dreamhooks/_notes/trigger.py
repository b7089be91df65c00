"""How a note's condition was understood, and what the repository was like when the note was written."""

import os
import re
from dataclasses import dataclass, field, replace
from typing import Any

from dreamhooks._core.check import READY, YES, Check
from dreamhooks._core.git import run_git
from dreamhooks._core.memory import Memory, text_key
from dreamhooks._freshness.checkout import is_relative, read_source
from dreamhooks._notes.clauses import Clause, fingerprint
from dreamhooks._notes.refs import all_branches, all_tags, commit_of, main_branch, unmerged_tip


@dataclass(frozen=True)
class Trigger:
    noted_at: float
    head: str = ""
    old_tags: str = ""
    clauses: list[Clause] = field(default_factory=list)
    any_suffices: bool = False
    question: str = ""  # the part that only a model can judge
    words: list[str] = field(default_factory=list)  # where its evidence is looked for
    files: list[str] = field(default_factory=list)

    @classmethod
    def starting(cls, root: str, now: float) -> "Trigger":
        return cls(now, commit_of(root, "HEAD"), " ".join(all_tags(root)))

    @classmethod
    def of(cls, note: Memory) -> "Trigger | None":
        """The trigger in a note's checks, or None if there is none, or it is suspended or invalid."""
        for check in note.checks_at(READY):
            parts: Any = check.values("clauses")
            since = " ".join(check.values("since"))
            if len(parts) % 4 or not re.fullmatch(r"\d{1,11}(?:\.\d+)? [0-9a-f]*", since):
                return None
            noted_at, head = since.split(" ")
            trigger = cls(
                float(noted_at),
                head,
                " ".join(check.values("old_tags")),
                [Clause(*parts[at : at + 4]) for at in range(0, len(parts), 4)],
                bool(check.values("any_suffices")),
                "".join(check.values("question")),
                list(check.values("words")),
                list(filter(is_relative, check.values("files"))),
            )
            return trigger if all(clause.is_valid for clause in trigger.clauses) else None
        return None

    def on(self, note: Memory) -> Memory:
        """The note with this trigger as its check."""
        check = Check.of(
            READY,
            "deliver",
            text_key(note.text),
            since=(repr(self.noted_at), self.head),
            old_tags=self.old_tags.split(),
            clauses=[part for clause in self.clauses for part in clause],
            any_suffices=YES if self.any_suffices else (),
            question=filter(None, [self.question]),
            words=self.words,
            files=self.files,
        )
        return note.with_checks(READY, [check])

    @property
    def is_compiled(self) -> bool:
        return bool(self.clauses or self.question)

    def with_clauses(self, root: str, clauses: list[Clause], any_suffices: bool) -> "Trigger":
        based = [self._with_baseline(root, clause) for clause in clauses]
        return replace(self, clauses=based, any_suffices=any_suffices, old_tags="")

    def describe(self) -> str:
        judged = [f"a model finds in the repository that “{self.question}”"] if self.question else []
        return (" or " if self.any_suffices else " and ").join([c.describe() for c in self.clauses] + judged)

    def proof(self, root: str, now: float, *, without_git: bool = False) -> str:
        """Why the clauses alone show that the condition holds, or "" if they do not."""
        held = [
            clause.describe()
            for clause in self.clauses
            if not (without_git and clause.kind in ("merged", "tag")) and clause.holds(root, now)
        ]
        is_enough = self.any_suffices or (len(held) == len(self.clauses) and not self.question)
        return " and ".join(held) if is_enough else ""

    def awaits_judgement(self, root: str, now: float) -> bool:
        return bool(self.question) and (self.any_suffices or all(c.holds(root, now) for c in self.clauses))

    def _with_baseline(self, root: str, clause: Clause) -> Clause:
        if clause.kind == "changed":
            return clause._replace(baseline=fingerprint(self._text_then(root, clause.target)))
        if clause.kind == "merged":
            into = clause.detail or main_branch(root)
            tip = all_branches(root).get(clause.target, "")
            return clause._replace(detail=into, baseline=unmerged_tip(root, tip, into))
        if clause.kind == "tag" and "*" in clause.target and not clause.detail:
            return clause._replace(baseline=self.old_tags)
        return clause

    def _text_then(self, root: str, path: str) -> str | None:
        """The file's text when the note was written.

        A model compiles some time after the note, and the file may have changed in between.
        """
        full = os.path.join(root, path)
        is_untouched = os.path.exists(full) and os.path.getmtime(full) <= self.noted_at
        if is_untouched or self.head == commit_of(root, "HEAD") or not self.head:
            return read_source(root, path)
        text = run_git(root, "cat-file", "blob", f"{self.head}:{path}")
        return text and text.removeprefix("\ufeff").replace("\r\n", "\n")
