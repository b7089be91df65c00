"""The text files of a source, within its limits, and when each was written."""

import os
from collections.abc import Iterator

from dreamhooks._core.documents import MAX_FILES
from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.paths import is_within
from dreamhooks._core.text_files import MAX_FILE_BYTES, read_text
from dreamhooks._exchange.importers.importer import Source
from dreamhooks._sources.code.dates import file_date
from dreamhooks._text.markdown import MAX_WRITTEN_CHARS, TEXT_ENDINGS, blank_private
from dreamhooks._text.stated_date import stated_time


def text_files_in(source: Source) -> list[str]:
    """The text files directly in a folder."""
    names = sorted(name for name in os.listdir(source.path) if not name.startswith("."))
    return [os.path.join(source.path, name) for name in names if name.lower().endswith(TEXT_ENDINGS)]


def texts(source: Source, paths: list[str]) -> Iterator[tuple[str, str]]:
    """Each of a folder's files that can be read, with its text."""
    if len(paths) > MAX_FILES:
        source.problems.append(f"Only the first {MAX_FILES:,} files of {source.origin()} were read.")
    chars = 0
    for path in paths[:MAX_FILES]:
        try:
            saved = read_text(path) if is_inside(source, path) else None
        except DreamhooksError as error:
            source.problems.append(str(error))
            continue
        if saved and (chars := chars + len(saved.raw)) > MAX_WRITTEN_CHARS:
            raise DreamhooksError(
                f"The files of {source.path} are over the limit of {MAX_WRITTEN_CHARS:,} characters together.",
                "Import them one by one.",
            )
        if saved:
            yield path, blank_private(saved.text)


def is_inside(source: Source, path: str) -> bool:
    inside = is_within(os.path.realpath(path), source.path)
    if not inside:
        source.problems.append(f"{source.origin(path)} leads outside {source.origin()} and was not read.")
    return inside


def named_texts(source: Source) -> Iterator[tuple[str, str]]:
    if source.is_folder:
        return texts(source, text_files_in(source))
    if len(source.text.encode()) > MAX_FILE_BYTES:
        raise DreamhooksError(
            f"{source.path} is larger than the limit of {MAX_FILE_BYTES:,} bytes for notes.", "Split it."
        )
    return iter([(source.path, blank_private(source.text))])


def written_at(source: Source, path: str, fields: dict[str, str]) -> float:
    stated = next(filter(None, map(fields.get, ("modified", "last_updated", "updated", "date"))), "")
    at = stated_time(stated)
    if stated and not at:
        source.problems.append(
            f"{source.origin(path)} has a date that is unclear, so the file's own is used. Write it like 2026-03-01."
        )
    return at or file_date(*os.path.split(path))
