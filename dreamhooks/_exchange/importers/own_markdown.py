"""Our Markdown export, whose headings give each memory's kind."""

from collections.abc import Iterator
from dataclasses import replace
from typing import get_args

from dreamhooks._core.memory import Kind
from dreamhooks._exchange.export_format import MARKDOWN_START, WAITS
from dreamhooks._exchange.importers.importer import ImportedEntry, Importer, Source
from dreamhooks._exchange.importers.notes import markdown_entries
from dreamhooks._exchange.importers.text_files import named_texts

_KINDS: dict[str, Kind] = {f"{kind}s": kind for kind in get_args(Kind)}


def _read(source: Source) -> Iterator[ImportedEntry]:
    for path, saved in named_texts(source):
        for entry in markdown_entries(source, path, saved):
            kind = _KINDS.get(entry.topic.partition(",")[0].lower())
            body = entry.text.replace("\n  ", "\n")  # the bullet's indent
            text, _, condition = body.partition(WAITS) if kind == "note" else (body, "", "")
            topic, headings = ("", ()) if kind else (entry.topic, entry.headings[1:])
            yield replace(entry, text=text, kind=kind, condition=condition, topic=topic, headings=headings)


IMPORTER = Importer(
    "dreamhooks Markdown export", lambda source: source.text.lstrip().startswith(MARKDOWN_START), _read
)
