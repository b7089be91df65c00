"""What surrounds every change that a command or a page makes to the store."""

from collections.abc import Iterator
from contextlib import contextmanager

from dreamhooks._core.project import Project
from dreamhooks._core.settings import load_settings
from dreamhooks._recall.brief.draft import load_draft
from dreamhooks._store.backups import back_up
from dreamhooks._store.database import Database
from dreamhooks._store.location import store_path
from dreamhooks._store.origin import note_origin
from dreamhooks._store.schema import open_store


@contextmanager
def changing_store(project: Project) -> Iterator[Database]:
    with open_store(project, write=True) as db:
        yield db
        back_up(db, store_path(project))
    note_origin(project)
    refresh_brief(project)


def refresh_brief(project: Project) -> None:
    """So that the next session start finds it ready."""
    load_draft(project, load_settings(project))
