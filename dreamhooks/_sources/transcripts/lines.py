"""The lines of a transcript, and what can be saved of a damaged one."""

import json
import re
from typing import Any, BinaryIO

Record = dict[str, Any]

MAX_LINE_BYTES = 32 << 20  # room for a prompt with several screenshots
BUFFER_BYTES = 1 << 18
_MAX_SALVAGE_ATTEMPTS = 16

# The keys that the client writes first. Inside a string their quotes would be escaped.
_RECORD_START = re.compile(r'\{\s*"(?:parentUuid|type|uuid|isSidechain)"\s*:')
_DECODER = json.JSONDecoder()


def skip_rest_of_line(file: BinaryIO) -> int:
    """Move past the next newline without holding what is passed. Returns the bytes skipped."""
    skipped = 0
    while piece := file.readline(BUFFER_BYTES):
        skipped += len(piece)
        if piece.endswith(b"\n"):
            break
    return skipped


def salvage(line: bytes) -> tuple[list[Record], bool]:
    """The records in a line that orjson refused, and whether the line was one whole record after all.

    A BOM, bad UTF-8 or a lone surrogate spoils nothing. A glued or torn line gives its whole records.
    """
    text = line.decode("utf-8", "replace").strip("\ufeff\0 \t\r\n")
    records: list[Record] = []
    at = failures = 0
    while at < len(text) and failures < _MAX_SALVAGE_ATTEMPTS:
        try:
            value, end = _DECODER.raw_decode(text, at)
        except (ValueError, RecursionError):
            failures += 1
            start = _RECORD_START.search(text, at + 1)
            at = start.start() if start else len(text)
            continue
        if not isinstance(value, dict):
            break
        if at == 0 and end == len(text):
            return [value], True
        # Past a tear an object may be a piece of the torn record, such as a subagent's nested message.
        if not failures or ("sessionId" in value and not text.startswith((",", "}", "]"), end)):
            records.append(value)
        at = end
    return records, False
