"""Opens a store, and first redacts again, once, what was stored under older redaction rules."""

import glob
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from dreamhooks._core.errors import StoreError
from dreamhooks._core.files import signature
from dreamhooks._core.paths import data_dir
from dreamhooks._store.database import PATIENCE_SECONDS, Database, Migrations, open_database
from dreamhooks._store.redaction_mark import is_redacted, redact_what_is_read

_READERS_PATIENCE_SECONDS = 0.2


@contextmanager
def open_redacted(
    path: str, migrations: Migrations, *, write: bool, patience: float = PATIENCE_SECONDS
) -> Iterator[Database]:
    """Yields a redacted store. Whoever is in a hurry, or cannot write, has the text redacted as it is read."""
    with open_database(path, migrations, write=write, patience=patience) as db:
        if not is_redacted(db) and (write or signature(path)):
            if write:
                _redact(db, path)
            elif patience >= PATIENCE_SECONDS:
                with (
                    suppress(StoreError),
                    open_database(path, migrations, write=True, patience=_READERS_PATIENCE_SECONDS) as writer,
                ):
                    _redact(writer, path)
            redact_what_is_read(db)
        yield db


def redact_every_store() -> None:
    """Redacts every store, for the sake of projects that nobody opens any more."""
    from dreamhooks._store.schema import MIGRATIONS

    for path in glob.glob(os.path.join(glob.escape(data_dir()), "projects", "*", "store.db")):
        with suppress(StoreError), open_redacted(path, MIGRATIONS, write=False):
            pass


def _redact(db: Database, path: str) -> None:
    from dreamhooks._store.old_secrets import remove_old_secrets

    remove_old_secrets(db, path)
