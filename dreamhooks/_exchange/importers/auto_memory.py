"""Claude Code's auto memory: MEMORY.md, which is mostly an index, and a file for each topic."""

import os
from collections.abc import Iterator
from dataclasses import replace
from urllib.parse import unquote

from dreamhooks._core.files import read_small
from dreamhooks._core.memory import MAX_TEXT_CHARS, Kind
from dreamhooks._exchange.importers.importer import ImportedEntry, Importer, Source
from dreamhooks._exchange.importers.notes import is_retired, markdown_entries
from dreamhooks._exchange.importers.text_files import named_texts, text_files_in, texts, written_at
from dreamhooks._sources.written.auto_memory import INDEX, INDEX_LINE, is_index, whole_topic
from dreamhooks._text.markdown import front_matter, without_marker

_KINDS: dict[str, Kind] = {"feedback": "rule", "user": "preference", "project": "fact", "reference": "fact"}


def _is_topic(text: str) -> bool:
    fields = front_matter(text)[0]
    return fields.get("type", "").lower() in _KINDS and "description" in fields


def _folder(source: Source) -> Source:
    """The folder that holds the memory files. The client keeps `memory/` beside a project's transcripts."""
    below = os.path.join(source.path, "memory")
    holds_it = os.path.isfile(os.path.join(below, INDEX)) and not os.path.islink(below)
    return replace(source, path=below) if holds_it else source


def _recognises(source: Source) -> bool:
    if not source.is_folder:
        return _is_topic(source.text) or (is_index(source.path) and bool(source.text.strip()))
    if os.path.lexists(os.path.join(source.path, ".git")) and INDEX not in os.listdir(source.path):
        return False
    files = filter(os.path.isfile, text_files_in(_folder(source)))
    return any(is_index(path) or _is_topic(read_small(path)) for path in files)


def _linked_topics(source: Source) -> dict[str, str]:
    """An index that is named by itself stands for the files beside it that it links."""
    if source.is_folder or not is_index(source.path):
        return {}
    folder = replace(source, path=os.path.dirname(source.path))
    links = (INDEX_LINE.match(without_marker(line)) for line in source.text.split("\n"))
    linked = {_target(source.path, link[1]) for link in links if link}
    return dict(texts(folder, [path for path in text_files_in(folder) if path in linked]))


def _target(index: str, link: str) -> str:
    return os.path.normpath(os.path.join(os.path.dirname(index), unquote(link)))


def _read(source: Source) -> Iterator[ImportedEntry]:
    found = dict(named_texts(_folder(source))) | _linked_topics(source)
    for path, text in found.items():
        fields, whole = front_matter(text)[0], whole_topic(text)
        kind, topic = _KINDS.get(fields.get("type", "").lower()), fields.get("name", "")
        if _is_topic(text) and len(whole) <= MAX_TEXT_CHARS:
            at = written_at(source, path, fields)
            yield ImportedEntry(whole, source.origin(path), 1, at, kind, topic, is_retired=is_retired(fields))
            continue
        for entry in markdown_entries(source, path, text):
            link = INDEX_LINE.match(entry.text)
            if not (link and _target(path, link[1]) in found):
                yield replace(entry, kind=kind if kind == "preference" else None, topic=entry.topic or topic)


IMPORTER = Importer("Claude Code auto memory", _recognises, _read, rank=1)
