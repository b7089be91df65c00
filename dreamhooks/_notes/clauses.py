"""The clauses that a note's condition compiles to. They are data: nothing in them is ever run."""

import os
import re
import time
from typing import Literal, NamedTuple

from dreamhooks._core.errors import UsageError
from dreamhooks._core.memory import digest
from dreamhooks._core.paths import relative_path
from dreamhooks._freshness.checkout import is_relative, read_source
from dreamhooks._notes.refs import all_tags, is_merged, matching_tag

ClauseKind = Literal["date", "exists", "gone", "contains", "lacks", "changed", "merged", "tag"]
PATH_KINDS = ("exists", "gone", "contains", "lacks", "changed")

_WORDING = {
    "exists": "{0} exists",
    "gone": "{0} is gone",
    "contains": "{0} contains “{1}”",
    "lacks": "{0} does not contain “{1}”",
    "changed": "{0} has changed since the note",
    "merged": "the branch {0} is merged into {1}",
}


class Clause(NamedTuple):
    kind: ClauseKind
    target: str  # seconds since the epoch, a path, a branch or a tag's pattern
    detail: str = ""  # the text to find, the branch merged into, or the lowest version
    baseline: str = ""  # when the note was written: the file's fingerprint, the branch's tip, or the tags

    @property
    def is_valid(self) -> bool:
        """Whether it is safe to evaluate: an import may bring anything."""
        if self.kind == "date":
            return bool(re.fullmatch(r"-?\d{1,11}(?:\.\d+)?", self.target))
        if self.kind in PATH_KINDS:
            return is_relative(self.target)
        names = (self.target, self.detail, *self.baseline.split())
        return self.kind in ("merged", "tag") and not any(n.startswith("-") or "\0" in n for n in names)

    def describe(self) -> str:
        if self.kind == "date":
            local = time.strftime("%A %Y-%m-%d %H:%M", time.localtime(float(self.target)))
            return f"{local.removesuffix(' 00:00')} has come"
        if self.kind != "tag":
            return _WORDING[self.kind].format(self.target, self.detail)
        if self.detail:
            return f"a tag for version {self.detail} or later exists"
        if "*" in self.target:
            return "a new tag appears" if self.target == "*" else f"a new tag matches {self.target}"
        return f"the tag {self.target} exists"

    def holds(self, root: str, now: float) -> bool:
        if self.kind == "date":
            return now >= float(self.target)
        if self.kind == "merged":
            return is_merged(root, self.target, self.detail, self.baseline)
        if self.kind == "tag":
            old = set(self.baseline.split())
            return bool(matching_tag([t for t in all_tags(root) if t not in old], self.target, self.detail))
        exists = os.path.lexists(os.path.join(root, self.target))
        if self.kind in ("exists", "gone"):
            return exists == (self.kind == "exists")
        text = read_source(root, self.target)
        if self.kind == "changed":
            return fingerprint(text) != self.baseline
        if text is None:  # an unreadable file proves nothing
            return self.kind == "lacks" and not exists
        return (self.detail in text) == (self.kind == "contains")


def fingerprint(text: str | None) -> str:
    return "" if text is None else digest(text)


def checkout_path(root: str, typed: str) -> str:
    path = typed.replace("\\", "/")
    if os.path.isabs(path):
        path = relative_path(os.path.realpath(path), root)
    path = re.sub(r"^(?:\./)+|/+$", "", path)
    if not is_relative(path) or path.startswith("~"):
        raise UsageError(
            f"{typed[:200]} is outside the project, where notes cannot look.", "Name a path inside it."
        )
    return path


def ref_name(typed: str) -> str:
    if not re.fullmatch(r"[\w*@][\w*@+./#-]*", typed) or ".." in typed:
        raise UsageError(f"{typed[:80]!r} is not the name of a branch or tag.", "Check its spelling.")
    return typed
