"""Magic Context's context.db: its project memories, smart notes and primers."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from dreamhooks._core.clock import now
from dreamhooks._core.git import run_git
from dreamhooks._core.memory import Kind
from dreamhooks._core.primer import primer_text
from dreamhooks._core.project import Project
from dreamhooks._exchange.importers.importer import ImportedEntry, Importer, Owner, Row, Source, owner_of
from dreamhooks._sources.transcripts.sweep import Places

_KINDS: dict[str, Kind] = {
    "PROJECT_RULES": "rule",
    "WORKFLOW_RULES": "rule",
    "USER_DIRECTIVES": "rule",
    "USER_PREFERENCES": "preference",
    "ARCHITECTURE": "decision",
    "ARCHITECTURE_DECISIONS": "decision",
    "CONSTRAINTS": "gotcha",
    "KNOWN_ISSUES": "gotcha",
    "NAMING": "pattern",
}


def _read(source: Source) -> Iterator[ImportedEntry]:
    ours, places, origin = _identities(source.project), Places(source.project, []), source.origin()

    def entry(table: str, row: Row, text: str, kind: Kind | None, *live: str) -> ImportedEntry:
        project = row.text("project_path")
        owner: Owner = "other" if project.startswith(("git:", "dir:")) else owner_of(project, places)
        return ImportedEntry(
            text,
            f"{origin} ({table})",
            row.position,
            row.number("created_at") / 1000,
            kind,
            owner="ours" if project in ours else owner,
            project=project,
            is_retired=row.text("status") not in ("", "active", *live),
        )

    files = defaultdict(list)
    for row in source.rows("memory_verifications"):
        files[row.number("memory_id")].append(row.text("file_path"))
    for row in source.rows("memories"):
        memory = entry("memories", row, row.text("content"), _KINDS.get(row.text("category")), "permanent")
        has_expired = 0 < row.number("expires_at") <= now() * 1000
        yield replace(
            memory,
            topic=row.text("category"),
            importance=row.number("importance", 50) / 10,
            files=tuple(files[row.position]),
            is_retired=memory.is_retired or has_expired or bool(row.text("superseded_by_memory_id")),
        )
    for row in source.rows("notes"):
        if row.text("type") == "smart":  # the others are one session's scratch pad
            note = entry("notes", row, row.text("content"), "note", "pending", "ready")
            yield replace(
                note, condition="" if row.text("status") == "ready" else row.text("surface_condition")
            )
    for row in source.rows("primers"):
        if row.text("answer"):
            yield entry("primers", row, primer_text(row.text("question"), row.text("answer")), "primer")


def _identities(project: Project) -> set[str]:
    """A root commit, or the hash of a folder from before its first commit."""
    commits = (run_git(project.root, "rev-list", "--max-parents=0", "HEAD") or "").split()
    folders = (os.fsencode(folder) for folder in (project.root, project.main_root))
    hashes = (hashlib.md5(folder, usedforsecurity=False).hexdigest() for folder in folders)
    return {f"git:{commit}" for commit in commits} | {f"dir:{each[:12]}" for each in hashes}


IMPORTER = Importer(
    "Magic Context", lambda source: source.has("memories", "project_path", "category", "content"), _read
)
