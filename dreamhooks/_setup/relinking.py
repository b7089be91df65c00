"""Gives a repository that was moved, renamed or made from a plain folder its store back."""

import os
import sys
import time
from contextlib import ExitStack, suppress

from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.files import remove_file
from dreamhooks._core.paths import settings_file
from dreamhooks._core.project import Project
from dreamhooks._core.settings_file import parse_settings, project_tables
from dreamhooks._dreamer.lease import lease
from dreamhooks._store.memories import count_by_status
from dreamhooks._store.origin import Origin, save_origin
from dreamhooks._store.schema import open_store
from dreamhooks._store.user import open_user_store, register_project


def has_memories(project: Project) -> bool:
    with open_store(project) as db:
        return bool(count_by_status(db))


def relink(project: Project, origin: Origin) -> str:
    folder, remark = project.state_path(), ""
    with ExitStack() as held:
        held.enter_context(lease(project, patience=5))
        aside = f"{folder}.replaced-{int(time.time())}"
        if has_memories(project):
            remark = f" What was learned here meanwhile is kept in {aside}; the next dream mines it again."
        if sys.platform == "win32":
            held.close()  # there, a folder with an open file cannot be renamed, which keeps runs out as well
        os.rename(folder, aside)
        os.rename(origin.folder, folder)
    for path in (project.state_path("origin"), os.path.join(aside, "origin")):
        remove_file(path)
    save_origin(project)
    with open_store(project, write=True) as db:
        # They name the old folder, so only a claim keeps them ours.
        db.execute("UPDATE transcripts SET claim = 'hook' WHERE claim = '' AND state = 'ours'")
    old_key = os.path.basename(origin.folder)
    with open_user_store(write=True) as user:
        user.execute("UPDATE receipts SET project = ? WHERE project = ?", (project.key, old_key))
        user.execute("DELETE FROM projects WHERE key = ?", (old_key,))
        register_project(user, project)
    return f"The memories from {origin.root} are this project's again.{remark}{_settings_left(origin)}"


def _settings_left(origin: Origin) -> str:
    """A remark on the settings that still name the old folder.

    They may decide what is spent or sent, so the user moves them.
    """
    with suppress(DreamhooksError):
        for folder, _ in project_tables(parse_settings(settings_file())):
            if os.path.realpath(os.path.expanduser(folder)) == origin.root and not os.path.isdir(origin.root):
                return f" Its own settings no longer apply: change {folder} to the new path in {settings_file()}."
    return ""
