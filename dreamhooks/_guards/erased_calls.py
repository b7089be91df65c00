"""The calls that a replay must not quote. It reads the transcripts, which an erasure leaves as they are."""

import os
from contextlib import suppress

from dreamhooks._sources.transcripts.events import Call
from dreamhooks._sources.transcripts.sweep import client_transcripts, with_subagents
from dreamhooks._sources.transcripts.transcript import read_events
from dreamhooks._store.conversations import is_session_erased
from dreamhooks._store.database import Database
from dreamhooks._store.transcripts import known_transcripts


def erased_call_ids(db: Database) -> set[str]:
    """Those of erased sessions and their subagents. A fork's copies have the same ids."""
    ids: set[str] = set()
    for path in {*known_transcripts(db), *client_transcripts()}:
        stem = path.removesuffix(".jsonl")
        if is_session_erased(db, os.path.basename(stem)):
            for each in with_subagents(path):
                with suppress(OSError):
                    ids.update(event.key for event in read_events(each) if isinstance(event, Call))
    return ids
