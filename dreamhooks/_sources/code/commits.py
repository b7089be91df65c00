"""A record of what happened in a project, and the records that git holds."""

import re
from dataclasses import dataclass
from typing import Literal, NamedTuple

from dreamhooks._core.git import run_git
from dreamhooks._core.memory import digest
from dreamhooks._core.project import find_project
from dreamhooks._core.secrets.redact import redact
from dreamhooks._store.record import dropped_entries, entry_key
from dreamhooks._store.schema import open_store
from dreamhooks._text.prompting import shorten

MAX_COMMIT_CHARS = 1_000

WriteupKind = Literal["decision", "tracker", "changelog", "commit", "summary", "session"]

_TRAILER = re.compile(
    r"^(?:[A-Z][a-z]+(?:-[A-Za-z]+)+: .*|.*Generated with \[Claude Code\].*)$", re.MULTILINE
)


@dataclass(frozen=True)
class Writeup:
    key: str  # the same for as long as it says the same
    kind: WriteupKind
    source: str  # as a reader would look it up
    at: float
    text: str  # redacted and bounded
    path: str = ""  # the file that holds it, as people name it
    in_force: bool = True  # false for a decision that was superseded, rejected or only proposed


class Commit(NamedTuple):
    key: str  # of its entry in the record; a rebase changes the hash, but not this
    hash: str
    at: float
    raw: str

    @property
    def message(self) -> str:
        """Its message, redacted on demand, since most readers skip most commits."""
        return redact(self.raw)

    @property
    def subject(self) -> str:
        return " ".join(self.message.partition("\n\n")[0].split())


def read_commits(root: str, *selection: str, with_erased: bool = False) -> list[Commit] | None:
    """What `git log` selects, or None if it fails. Messages are read only here, so an erased one reaches nothing."""
    log = run_git(root, "log", "-z", "--format=%H %at%n%B", *selection, "--")
    if log is None:
        return None
    with open_store(find_project(root)) as db:
        is_dropped = dropped_entries(db)
    commits = []
    for entry in log.encode("utf-8", "replace").decode().split("\0"):
        head, _, message = entry.partition("\n")
        commit, _, at = head.partition(" ")
        key = entry_key(digest(at, message))
        if at.isdigit() and (with_erased or not is_dropped(key)):
            commits.append(Commit(key, commit, float(at), message))
    return commits


def commit_writeups(root: str, limit: int, since: float = 0, branch: str = "HEAD") -> list[Writeup]:
    """The branch's commits, newest first. None without git."""
    bounds = [f"--max-count={limit}", *([f"--max-age={int(since)}"] if since else [])]
    records = {}
    for commit in read_commits(root, "--no-merges", *bounds, branch) or ():
        if text := shorten(_TRAILER.sub("", commit.message).strip(), MAX_COMMIT_CHARS):
            key = f"commit:{digest(str(int(commit.at)), text)}"  # a rebase changes neither of these
            records[key] = Writeup(key, "commit", f"commit {commit.hash[:10]}", commit.at, text)
    return list(records.values())
