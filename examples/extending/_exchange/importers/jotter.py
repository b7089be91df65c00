"""The database of an imaginary tool, with a table `jottings (body, written_at)`."""

from collections.abc import Iterator

from dreamhooks._exchange.importers.importer import ImportedEntry, Importer, Source


def _read(source: Source) -> Iterator[ImportedEntry]:
    for row in source.rows("jottings"):
        yield ImportedEntry(row.text("body"), source.origin(), row.position, row.number("written_at"))


IMPORTER = Importer("jotter", lambda source: source.has("jottings", "body"), _read)
