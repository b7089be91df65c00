"""nanika's learnings.db. No column names a project, but a mined row leads to its transcript."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from dreamhooks._core.clock import parse_time
from dreamhooks._core.files import read_small
from dreamhooks._core.memory import Kind
from dreamhooks._exchange.importers.importer import ImportedEntry, Importer, Owner, Source, owner_of
from dreamhooks._sources.transcripts.sweep import Places

_KINDS: dict[str, Kind] = {
    "decision": "decision",
    "error": "gotcha",
    "pattern": "pattern",
    "preference": "preference",
}
_CWD = re.compile(r'"cwd"\s*:\s*("(?:[^"\\]|\\.)*")')


def _read(source: Source) -> Iterator[ImportedEntry]:
    places, origin = Places(source.project, []), source.origin()
    transcripts = {
        f"dream:{row.text('chunk_hash')[:8]}": row.text("transcript_path")
        for row in source.rows("processed_chunks")
    }

    @cache
    def whose(transcript: str) -> tuple[Owner, str]:
        if cwd := _stated_folder(transcript):
            return owner_of(cwd, places), cwd
        return _by_folder_name(transcript, source)

    for row in source.rows("learnings"):
        owner, project = whose(transcripts.get(row.text("context"), ""))
        written = row.text("created_at")
        yield ImportedEntry(
            row.text("content"),
            origin,
            row.position,
            parse_time(f"{written}Z") or parse_time(written) or 0,  # SQLite's own times are UTC
            _KINDS.get(row.text("type")),
            row.text("tags").partition(",")[0],
            owner=owner,
            project=project,
            is_retired=bool(row.number("archived")),
        )


def _stated_folder(transcript: str) -> str:
    if transcript.endswith(".jsonl") and os.path.isfile(transcript):
        with suppress(ValueError):
            if found := _CWD.search(read_small(transcript, 1_000_000)):
                return str(json.loads(found[1]))
    return ""


def _by_folder_name(transcript: str, source: Source) -> tuple[Owner, str]:
    """Whose project a client's folder belongs to, and its name.

    The client names that folder after the working directory, with a dash for each other character.
    """
    found = re.match(r".*/projects/([^/]+)/", transcript.replace("\\", "/"))
    if not found:
        return "unknown", ""
    project, folder = source.project, found[1]
    *ours, name = (
        re.sub("[^A-Za-z0-9]", "-", each) for each in (project.root, project.main_root, project.name)
    )
    if folder in ours:
        return "ours", folder
    # shop-api is shop/api or a neighbour, and another .../shop may be an earlier home.
    return "unknown" if f"-{name}-" in f"{folder}-" else "other", folder


IMPORTER = Importer("nanika", lambda source: source.has("learnings", "type", "content", "domain"), _read)
