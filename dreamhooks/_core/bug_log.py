"""Where unexpected failures leave their trace."""

import os
import time
import traceback

from dreamhooks._core.clock import rfc3339
from dreamhooks._core.files import append_file
from dreamhooks._core.paths import data_dir
from dreamhooks._core.secrets.redact import redact

MAX_LOG_BYTES = 1_000_000


def bug_log_path() -> str:
    return os.path.join(data_dir(), "errors.log")


def log_bug(where: str, error: BaseException) -> str:
    """Returns the log's path. Never raises, since it is the last resort."""
    path = bug_log_path()
    trace = redact("".join(traceback.format_exception(error)))[-20_000:]
    try:
        if os.path.exists(path) and os.path.getsize(path) > MAX_LOG_BYTES:
            os.replace(path, f"{path}.old")
        append_file(path, f"{rfc3339(time.time())} {where}\n{trace}\n".encode("utf-8", "replace"))
    except OSError:
        pass
    return path
