"""Every file write outside SQLite goes through here. Light enough for the hooks."""

import os

_WRITE = os.O_WRONLY | os.O_CREAT | getattr(os, "O_BINARY", 0)


def make_private_dir(path: str) -> None:
    if not os.path.isdir(path):
        parent = os.path.dirname(path)
        if parent != path:
            make_private_dir(parent)
        try:
            os.mkdir(path, 0o700)
        except FileExistsError:
            pass


def replace_file(path: str, data: bytes, *, mode: int = 0o600, durable: bool = True) -> None:
    """Readers see the old content or the new. Caches and hints pass `durable=False` to skip the syncs."""
    folder = os.path.dirname(path)
    make_private_dir(folder)
    aside = os.path.join(folder, f".{os.urandom(6).hex()}.tmp")
    try:
        _write(aside, data, os.O_EXCL, mode, durable)
        os.replace(aside, path)
    except BaseException:
        remove_file(aside)
        raise
    if durable:
        _sync_dir(folder)


def append_file(path: str, data: bytes, *, mode: int = 0o600, durable: bool = False) -> None:
    make_private_dir(os.path.dirname(path))
    _write(path, data, os.O_APPEND, mode, durable)


def remove_file(path: str) -> None:
    try:
        os.unlink(path)
    except FileNotFoundError:
        pass


def read_small(path: str, limit: int = 65_536) -> str:
    """The text of one of our own small files, or "" if it cannot be read."""
    try:
        with open(path, "rb") as file:
            return file.read(limit).decode("utf-8", "surrogateescape")
    except (OSError, ValueError):
        return ""


def signature(path: str) -> tuple[int, ...]:
    """Changes whenever the file does. A missing file and an empty one look alike."""
    try:
        stat = os.stat(path)
    except (OSError, ValueError):
        return ()
    return (stat.st_size, stat.st_mtime_ns, stat.st_ino) if stat.st_size else ()


def _write(path: str, data: bytes, flags: int, mode: int, durable: bool) -> None:
    descriptor = os.open(path, _WRITE | flags, mode)
    try:
        while data:
            data = data[os.write(descriptor, data) :]
        if durable:
            os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _sync_dir(folder: str) -> None:
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
