"""A record of what happened in a project, and the records that git holds."""

import re
from dataclasses import dataclass
from typing import Literal

from dreamhooks.core._git import run_git
from dreamhooks.core._memory import digest
from dreamhooks.core._prompting import shorten
from dreamhooks.core.secrets._redact import redact

MAX_COMMIT_CHARS = 1_000

RecordKind = Literal["decision", "tracker", "changelog", "commit", "summary", "session"]

_TRAILER = re.compile(
    r"^(?:[A-Z][a-z]+(?:-[A-Za-z]+)+: .*|.*Generated with \[Claude Code\].*)$", re.MULTILINE
)


@dataclass(frozen=True)
class Record:
    key: str  # the same for as long as it says the same
    kind: RecordKind
    source: str  # as a reader would look it up
    at: float
    text: str  # redacted and bounded
    path: str = ""  # the file that holds it, as people name it
    in_force: bool = True  # false for a decision that was superseded, rejected or only proposed


def commit_records(root: str, limit: int, since: float = 0) -> list[Record]:
    """The checked-out branch's commits, newest first. None without git."""
    bounds = [f"--max-count={limit}", *([f"--max-age={int(since)}"] if since else [])]
    log = run_git(root, "log", "--no-merges", "-z", "--format=%H %at%n%B", *bounds, "HEAD", "--") or ""
    records = {}
    for entry in log.encode("utf-8", "replace").decode().split("\0"):
        head, _, message = entry.partition("\n")
        commit, _, at = head.partition(" ")
        text = shorten(redact(_TRAILER.sub("", message).strip()), MAX_COMMIT_CHARS)
        if text and at.isdigit():
            key = f"commit:{digest(at, text)}"  # a rebase changes the hash, but neither of these
            records[key] = Record(key, "commit", f"commit {commit[:10]}", float(at), text)
    return list(records.values())
