"""How a note's condition was understood, and what the repository was like when the note was written."""

import json
import os
from dataclasses import asdict, dataclass, field, replace

from dreamhooks._core.git import run_git
from dreamhooks._freshness.checkout import read_source
from dreamhooks._notes.checks import Check, fingerprint
from dreamhooks._notes.refs import all_branches, all_tags, commit_of, main_branch, unmerged_tip


@dataclass(frozen=True)
class Trigger:
    noted_at: float
    head: str = ""
    old_tags: str = ""
    checks: list[Check] = field(default_factory=list)
    any_suffices: bool = False
    question: str = ""  # the part that only a model can judge
    words: list[str] = field(default_factory=list)  # where its evidence is looked for
    files: list[str] = field(default_factory=list)

    @classmethod
    def starting(cls, root: str, now: float) -> "Trigger":
        return cls(now, commit_of(root, "HEAD"), " ".join(all_tags(root)))

    @classmethod
    def from_json(cls, saved: str) -> "Trigger":
        fields = json.loads(saved)
        return cls(**fields | {"checks": [Check(*check) for check in fields["checks"]]})

    def as_json(self) -> str:
        return json.dumps(asdict(self))

    @property
    def is_compiled(self) -> bool:
        return bool(self.checks or self.question)

    def with_checks(self, root: str, checks: list[Check], any_suffices: bool) -> "Trigger":
        based = [self._with_baseline(root, check) for check in checks]
        return replace(self, checks=based, any_suffices=any_suffices, old_tags="")

    def describe(self) -> str:
        judged = [f"a model finds in the repository that “{self.question}”"] if self.question else []
        return (" or " if self.any_suffices else " and ").join([c.describe() for c in self.checks] + judged)

    def proof(self, root: str, now: float, *, without_git: bool = False) -> str:
        """Why the checks alone show that the condition holds, or "" if they do not."""
        held = [
            check.describe()
            for check in self.checks
            if not (without_git and check.kind in ("merged", "tag")) and check.holds(root, now)
        ]
        is_enough = self.any_suffices or (len(held) == len(self.checks) and not self.question)
        return " and ".join(held) if is_enough else ""

    def awaits_judgement(self, root: str, now: float) -> bool:
        return bool(self.question) and (self.any_suffices or all(c.holds(root, now) for c in self.checks))

    def _with_baseline(self, root: str, check: Check) -> Check:
        if check.kind == "changed":
            return check._replace(baseline=fingerprint(self._text_then(root, check.target)))
        if check.kind == "merged":
            into = check.detail or main_branch(root)
            tip = all_branches(root).get(check.target, "")
            return check._replace(detail=into, baseline=unmerged_tip(root, tip, into))
        if check.kind == "tag" and "*" in check.target and not check.detail:
            return check._replace(baseline=self.old_tags)
        return check

    def _text_then(self, root: str, path: str) -> str | None:
        """A model compiles some time after the note, and the file may have changed in between."""
        full = os.path.join(root, path)
        is_untouched = os.path.exists(full) and os.path.getmtime(full) <= self.noted_at
        if is_untouched or self.head == commit_of(root, "HEAD") or not self.head:
            return read_source(root, path)
        text = run_git(root, "cat-file", "blob", f"{self.head}:{path}")
        return text and text.removeprefix("\ufeff").replace("\r\n", "\n")
