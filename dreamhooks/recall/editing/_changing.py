"""What surrounds every change that a command or a page makes to the store."""

from collections.abc import Iterator
from contextlib import contextmanager

from dreamhooks.core._project import Project
from dreamhooks.core._settings import load_settings
from dreamhooks.recall.brief._draft import load_draft
from dreamhooks.store._backups import back_up
from dreamhooks.store._database import Database
from dreamhooks.store._location import store_path
from dreamhooks.store._origin import note_origin
from dreamhooks.store._schema import open_store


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
