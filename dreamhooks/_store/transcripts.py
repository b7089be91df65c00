"""What is known of each transcript file: whose it is, and how far it has been read."""

import os
from dataclasses import astuple, dataclass
from typing import Literal

from dreamhooks._store.database import Database

# "orphan": its folder is gone, so nothing says whose it is.
# "kept out": its session is private, or was held while dreamhooks was off.
State = Literal["new", "ours", "foreign", "orphan", "headless", "excluded", "kept out", "vanished"]
# Why a file is ours whatever folder it names: a hook saw it here or the user adopted it, or it was named outright.
Claim = Literal["", "hook", "user"]


@dataclass(frozen=True)
class TranscriptFile:
    path: str
    state: State = "new"
    claim: Claim = ""
    cwd: str = ""
    session: str = ""
    size: int = 0
    modified: int = 0
    offset: int = 0
    line: int = 0
    fingerprint: str = ""  # of the bytes before `offset`


def known_transcripts(db: Database) -> dict[str, TranscriptFile]:
    rows = db.execute("SELECT * FROM transcripts")
    return {(path := os.fsdecode(raw)): TranscriptFile(path, *rest) for raw, *rest in rows}


def put_transcript(db: Database, file: TranscriptFile) -> None:
    path, *rest = astuple(file)
    # As bytes, because a file name need not be valid UTF-8.
    db.execute(
        "INSERT OR REPLACE INTO transcripts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", (os.fsencode(path), *rest)
    )


def drop_transcript(db: Database, path: str) -> None:
    db.execute("DELETE FROM transcripts WHERE path = ?", (os.fsencode(path),))


def rewind_transcripts(db: Database) -> None:
    """Has every file read again from its start. Claims stay, since they cannot be worked out again."""
    db.execute("UPDATE transcripts SET state = 'new', size = 0, modified = 0, offset = 0, line = 0")
