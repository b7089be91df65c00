"""Every file write outside SQLite goes through here. Light enough for the hooks."""

import os
import sys
import time

_WRITE = os.O_WRONLY | os.O_CREAT | getattr(os, "O_BINARY", 0)
_RENAME_RETRIES = 25

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

# A run adds its check here, so that none of its code can write what the user has erased meanwhile.
erasure_checks: "list[Callable[[], None]]" = []


def stop_if_erased() -> None:
    """Raises in a run that began before an erasure. Every file write and every transaction calls it."""
    for check in erasure_checks:
        check()


def make_private_dir(path: str) -> None:
    stop_if_erased()
    if not os.path.isdir(path):
        parent = os.path.dirname(path)
        if parent != path:
            make_private_dir(parent)
        try:
            os.mkdir(path, 0o700)
        except FileExistsError:
            pass


def make_durable_dir(path: str) -> None:
    """Makes one of the user's own folders, with their usual mode, and syncs it."""
    if not os.path.isdir(path):
        make_durable_dir(os.path.dirname(path))
        os.makedirs(path, exist_ok=True)
        sync_folder(os.path.dirname(path))


def replace_file(path: str, data: bytes, *, mode: int = 0o600, durable: bool = True) -> None:
    """Readers see the old content or the new. Caches and hints pass `durable=False` to skip the syncs."""
    folder = os.path.dirname(path)
    make_private_dir(folder)
    aside = os.path.join(folder, f".{os.urandom(6).hex()}.tmp")
    try:
        _write(aside, data, os.O_EXCL, mode, durable)
        _rename_over(aside, path)
    except BaseException:
        remove_file(aside)
        raise
    if durable:
        sync_folder(folder)


def replace_users_file(path: str, data: bytes, aside: str, mode: int | None = None) -> None:
    """Keeps its mode, whatever the umask. The caller names `aside`, and so can clear it after a crash."""
    mode = mode_of(path) if mode is None else mode
    make_durable_dir(os.path.dirname(path))
    try:
        _write(aside, data, os.O_EXCL, 0o666 if mode is None else mode, True)
        if mode is not None:
            os.chmod(aside, mode)
        _rename_over(aside, path)
    except BaseException:
        remove_file(aside)
        raise


def mode_of(path: str) -> int | None:
    return os.stat(path).st_mode & 0o7777 if os.path.exists(path) else None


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
    """A value that changes whenever the file does. A missing file and an empty one look alike."""
    try:
        stat = os.stat(path)
    except (OSError, ValueError):
        return ()
    return (stat.st_size, stat.st_mtime_ns, stat.st_ino) if stat.st_size else ()


def sync_file(descriptor: int) -> None:
    if sys.platform == "darwin":
        import fcntl

        try:
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)  # there, fsync leaves the data in the drive's cache
        except OSError:
            os.fsync(descriptor)
    else:
        os.fsync(descriptor)


def sync_folder(folder: str) -> None:
    """Syncs a folder. A new, renamed or removed name is durable only after this."""
    if os.name != "posix":
        return
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        sync_file(descriptor)
    except OSError as error:
        import errno

        if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # network and VM shares cannot sync a folder
            raise
    finally:
        os.close(descriptor)


def try_lock(descriptor: int) -> bool:
    """Takes the file's kernel lock, and returns False if another process holds it.

    A file system without locks does without.
    """
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return not isinstance(error, BlockingIOError | PermissionError)
    return True


def _rename_over(aside: str, path: str) -> None:
    """Renames a file over another, with retries.

    Windows refuses while a reader, or its virus scanner, has either file open.
    """
    for _ in range(_RENAME_RETRIES if sys.platform == "win32" else 0):
        try:
            return os.replace(aside, path)
        except PermissionError:
            time.sleep(0.02)
    return os.replace(aside, path)


def _write(path: str, data: bytes, flags: int, mode: int, durable: bool) -> None:
    descriptor = os.open(path, _WRITE | flags, mode)
    try:
        while data:
            data = data[os.write(descriptor, data) :]
        if durable:
            sync_file(descriptor)
    finally:
        os.close(descriptor)
