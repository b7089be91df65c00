"""The calls that a replay must not quote. It reads the transcripts, which an erasure leaves as they are."""

import os
from contextlib import suppress
from glob import escape, glob

from dreamhooks._sources.transcripts.past_calls import past_calls
from dreamhooks._sources.transcripts.sweep import client_transcripts
from dreamhooks._store.conversations import is_session_erased
from dreamhooks._store.database import Database
from dreamhooks._store.transcripts import known_transcripts


def erased_call_ids(db: Database) -> set[str]:
    """Those of erased sessions and their subagents. A fork's copies have the same ids."""
    ids: set[str] = set()
    for path in {*known_transcripts(db), *client_transcripts()}:
        stem = path.removesuffix(".jsonl")
        if is_session_erased(db, os.path.basename(stem)):
            for each in (path, *glob(os.path.join(escape(stem), "subagents", "*.jsonl"))):
                with suppress(OSError):
                    ids.update(past.id for past in past_calls(each))
    return ids
