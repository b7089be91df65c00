"""Reads text files as people really save them."""

import json
import os
import re
import stat
from contextlib import suppress
from dataclasses import dataclass

from dreamhooks._core.errors import DreamhooksError

MAX_FILE_BYTES = 2_000_000


@dataclass(frozen=True)
class SavedText:
    """A file's text with its line endings untouched, and what it takes to write it back the same way."""

    raw: str
    encoding: str = "utf-8"
    mark: bytes = b""

    @property
    def text(self) -> str:
        return self.raw.replace("\r\n", "\n").replace("\r", "\n")

    @property
    def newline(self) -> str:
        return "\r\n" if "\r\n" in self.raw else "\r" if "\r" in self.raw and "\n" not in self.raw else "\n"

    def encode(self, raw: str) -> bytes:
        return self.mark + raw.encode(self.encoding, "replace")


def decode(data: bytes, name: str = "The file") -> SavedText:
    """The text of a file in UTF-8, UTF-16, UTF-32 or Windows-1252."""
    encoding = json.detect_encoding(data).removesuffix("-sig")
    if encoding in ("utf-16", "utf-32"):  # a part of the file must be written back in the same byte order
        encoding += "-le" if data[0] == 0xFF else "-be"
    mark = "\ufeff".encode(encoding) if data.startswith("\ufeff".encode(encoding)) else b""
    may_be_1252 = encoding == "utf-8" and not mark and _might_be_western(data)
    for attempt in (encoding, "cp1252") if may_be_1252 else (encoding,):
        with suppress(UnicodeDecodeError):
            if "\0" not in (raw := data[len(mark) :].decode(attempt)):
                return SavedText(raw, attempt, mark)
    if b"\0" in data and (not mark or encoding == "utf-8"):
        raise DreamhooksError(f"{name} is not text: it holds NUL bytes.", "Save it as UTF-8, without them.")
    raise DreamhooksError(f"{name} is not text in an encoding that can be recognised.", "Save it as UTF-8.")


def read_bytes(path: str, limit: int = MAX_FILE_BYTES) -> bytes | None:
    """A regular file's content, or None if there is no such file."""
    try:
        if not stat.S_ISREG(os.stat(path).st_mode):
            raise DreamhooksError(f"{path} is not a regular file.", "Name a file.")
        with open(path, "rb") as file:
            data = file.read(limit + 1)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise DreamhooksError(
            f"{path} cannot be read: {error.strerror}.", "Check its permissions."
        ) from error
    if len(data) > limit:
        raise DreamhooksError(f"{path} is larger than the limit of {limit:,} bytes.", "Split or shorten it.")
    return data


def read_text(path: str, limit: int = MAX_FILE_BYTES) -> SavedText | None:
    data = read_bytes(path, limit)
    return None if data is None else decode(data, path)


def _might_be_western(data: bytes) -> bool:
    """Whether the bytes look like Windows-1252. That decodes nearly anything, but its accents stand alone, where
    other scripts come in runs.
    """
    runs = re.findall(rb"[\x80-\x9f\xa1-\xff]+", data[:200_000])
    in_words = sum(len(run) for run in runs if len(set(run)) > 2)
    return in_words * 3 <= sum(map(len, runs))
