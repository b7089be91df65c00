"""Bounded reads that stay inside the checkout. `core._text` knows more encodings, but is too slow for hooks."""

import os
import stat

from dreamhooks._core.paths import is_within

MAX_SOURCE_BYTES = 1_000_000

# Without O_NONBLOCK, opening a FIFO waits for a writer.
_READ = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)


def is_relative(path: str) -> bool:
    """Whether the path, as written, names something below the root of a checkout."""
    parts = path.replace("\\", "/").split("/")
    return bool(parts[0]) and ".." not in parts and "\0" not in path and not os.path.splitdrive(path)[0]


def read_source(root: str, path: str) -> str | None:
    """The file's text with LF line ends, or None if it is outside the checkout, binary, huge or missing."""
    try:
        real = os.path.realpath(os.path.join(root, path))
        real_root = os.path.realpath(root)
        if not is_within(real, real_root) or ".git" in real[len(real_root) :].lower().split(os.sep):
            return None
        status = os.stat(real)
        if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_SOURCE_BYTES:
            return None
        with open(os.open(real, _READ), "rb") as file:
            data = file.read(status.st_size)
    except (OSError, ValueError):
        return None
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        text = data.decode("utf-16", "replace")
    else:
        text = data.removeprefix(b"\xef\xbb\xbf").decode("utf-8", "replace")
    return None if "\0" in text else text.replace("\r\n", "\n")
