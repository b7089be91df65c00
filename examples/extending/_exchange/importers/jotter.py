"""The database of an imaginary tool, with a table `jottings (body, written_at)`."""

from collections.abc import Iterator

from dreamhooks._exchange.importers.importer import Entry, Importer, Source


def _read(source: Source) -> Iterator[Entry]:
    for row in source.rows("jottings"):
        yield Entry(row.text("body"), source.origin(), row.position, row.number("written_at"))


IMPORTER = Importer("jotter", lambda source: source.has("jottings", "body"), _read)
