"""claude-mem's database: `memories` (version 3), observations and summaries, and its server's items."""

import json
import os
from collections.abc import Iterator
from dataclasses import replace

from dreamhooks._core.clock import parse_time
from dreamhooks._core.memory import Kind
from dreamhooks._core.project import Project
from dreamhooks._exchange.importers.importer import ImportedEntry, Importer, Owner, Row, Source, owner_of
from dreamhooks._sources.transcripts.sweep import Places

_KINDS: dict[str, Kind] = {"decision": "decision", "bugfix": "gotcha", "security_alert": "gotcha"}
_MILLISECONDS_FROM = 1e11  # as seconds, that is the year 5138


def _recognises(source: Source) -> bool:
    named = ("observations", "memories", "session_summaries")
    return any(source.has(table, "project", "created_at_epoch") for table in named) or source.has(
        "memory_items", "project_id", "narrative"
    )


def _read(source: Source) -> Iterator[ImportedEntry]:
    origin, places = source.origin(), Places(source.project, [])
    projects = {row.text("id"): row for row in source.rows("projects")}
    for table in ("observations", "memories", "session_summaries", "memory_items"):
        for row in source.rows(table):
            if not (text := _text(table, row)):
                continue
            name = row.text("merged_into_project") or row.text("project")
            folder = ""
            if listed := projects.get(row.text("project_id")):
                name, folder = listed.text("name"), listed.text("root_path")
            owner = owner_of(folder, places) if folder else _owner(name, source.project, table == "memories")
            yield replace(_entry(row, text, f"{origin} ({table})"), owner=owner, project=name)


def _text(table: str, row: Row) -> str:
    if table == "session_summaries":
        return row.text("learned")  # the rest is a diary of the session
    if row.text("type") == "sensitive" or row.text("kind") == "prompt" or row.text("legacy_observation_id"):
        return ""
    title, body = row.text("title"), row.text("narrative") or row.text("text") or row.text("subtitle")
    head = "" if body.startswith(title.removesuffix("...")) else title
    facts = [f"- {fact}" for fact in _listed(row, "facts") if fact not in body]
    return "\n".join(filter(None, (head, body, *facts)))


def _entry(row: Row, text: str, origin: str) -> ImportedEntry:
    epoch, concepts = row.number("created_at_epoch"), _listed(row, "concepts")
    return ImportedEntry(
        text,
        origin,
        row.position,
        epoch / 1000 if epoch > _MILLISECONDS_FROM else epoch or parse_time(row.text("created_at")) or 0,
        _KINDS.get(row.text("type")) or ("gotcha" if "gotcha" in concepts else "fact"),
        files=(*_listed(row, "files_modified"), *_listed(row, "files_touched")),
    )


def _owner(name: str, project: Project, is_old: bool) -> Owner:
    """Whose project a name stands for.

    claude-mem names a project after its folder, and a worktree `project/worktree`.
    """
    ours = {project.name, os.path.basename(project.root)}
    if is_old:
        ours |= {each.replace("-", "_") for each in ours}
    if name in ours or name.partition("/")[0] == project.name:
        return "ours"
    return "unknown" if name in ("", "unknown-project") or name.rpartition("/")[2] in ours else "other"


def _listed(row: Row, column: str) -> list[str]:
    try:
        items = json.loads(row.text(column) or "[]")
    except (ValueError, RecursionError):
        return [row.text(column)]
    return [item for item in items if isinstance(item, str)] if isinstance(items, list) else []


IMPORTER = Importer("claude-mem", _recognises, _read)
