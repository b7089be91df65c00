"""dreamd's log, or its folder. `personal/` is never read, nor the snapshots, which hold what has expired."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace

from dreamhooks._exchange.importers.importer import ImportedEntry, Importer, Source
from dreamhooks._exchange.importers.notes import markdown_entries
from dreamhooks._exchange.importers.text_files import is_inside, texts, written_at
from dreamhooks._team.episode_log import read_log
from dreamhooks._team.lessons_format import split_lessons
from dreamhooks._team.paths import AGENT, LESSONS, LOG
from dreamhooks._text.markdown import front_matter

_EVENT = re.compile(r'^[^\w\n{]*\{(?=.*"skill_action"\s*:).*"id"\s*:\s*"evt_', re.MULTILINE)
_LESSON = re.compile(r"^<!--[ \t]*dreamd:lesson ", re.MULTILINE | re.IGNORECASE)


def _locate(source: Source, relative: str) -> list[str]:
    """Whether the user named the checkout, the folder under any name, or the file's own folder."""
    ways = (relative, relative.removeprefix(f"{AGENT}/"), os.path.basename(relative))
    return [path for way in ways if os.path.isfile(path := os.path.join(source.path, way))][:1]


def _recognises(source: Source) -> bool:
    if source.is_folder:
        lessons = [path for path in _locate(source, LESSONS) if os.path.dirname(path) != source.path]
        return bool(_locate(source, LOG) or lessons)
    head = source.text[:200_000]
    is_log = _EVENT.search(head) and not re.search(r"(?m)^```", head)  # else a text that shows an event
    return bool(is_log or _LESSON.search(head))


def _read(source: Source) -> Iterator[ImportedEntry]:
    if not source.is_folder:
        is_lessons = _LESSON.search(source.text)
        yield from _lessons(source, source.path, source.text) if is_lessons else _events(source, source.path)
        return
    for path in _locate(source, LOG):
        if is_inside(source, path):
            yield from _events(source, path)
    for path, text in texts(source, _locate(source, LESSONS)):
        yield from _lessons(source, path, text)


def _events(source: Source, path: str) -> Iterator[ImportedEntry]:
    log, origin = read_log(path), source.origin(path)
    source.problems += [f"{origin} line {line} is skipped: {why}." for line, why in log.problems.items()]
    for event in log.events:
        yield ImportedEntry(
            event.content,
            origin,
            event.line,
            event.at,
            topic=event.skill_action,
            pain=event.pain,
            importance=event.importance,
        )


def _lessons(source: Source, path: str, text: str) -> Iterator[ImportedEntry]:
    head, pieces = split_lessons(text)
    at, lines = written_at(source, path, front_matter(head)[0]), head.count("\n")
    for piece in pieces:
        if isinstance(piece, str):
            for entry in markdown_entries(source, path, piece):
                yield replace(entry, position=entry.position + lines, at=at)
        else:
            yield ImportedEntry(piece.body, source.origin(path), lines + 1, at, "pattern", piece.cluster)
        lines += (piece if isinstance(piece, str) else piece.source).count("\n")


IMPORTER = Importer("dreamd", _recognises, _read)
