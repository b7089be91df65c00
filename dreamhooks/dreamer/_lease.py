"""One run at a time per project. It is a kernel lock, so it ends with its holder."""

from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from dreamhooks.core._errors import DreamhooksError, StoreError
from dreamhooks.core._files import make_private_dir
from dreamhooks.core._project import Project


class AlreadyRunning(DreamhooksError):
    pass


@contextmanager
def lease(project: Project, patience: float) -> Iterator[None]:
    lock = FileLock(project.state_path("memory.lock"), mode=0o600)
    try:
        make_private_dir(project.state_path())
        lock.acquire(timeout=patience)
    except Timeout as error:
        raise AlreadyRunning(
            "A dream is already running in this project.", "`dreamhooks status` shows what is left."
        ) from error
    except OSError as error:
        raise StoreError(
            f"{project.state_path()} cannot be written: {error.strerror}.",
            "Mend that, or set DREAMHOOKS_HOME to a folder that you can write.",
        ) from error
    try:
        yield
    finally:
        lock.release()
