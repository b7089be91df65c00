"""The cached draft of the brief. While it holds, a session starts without opening the store."""

import os

from dreamhooks._core.cache import load_cache, save_cache
from dreamhooks._core.clock import now
from dreamhooks._core.files import signature
from dreamhooks._core.project import Project
from dreamhooks._core.settings import Settings, load_settings
from dreamhooks._store.location import store_signature

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def load_draft(project: Project, settings: Settings, patience: float = 5.0) -> "dict[str, Any]":
    # Taken before reading: a write that lands meanwhile then leaves the cache outdated instead of wrong.
    key = (store_signature(project), settings.chosen)
    path = project.state_path("cache", "brief")
    draft: dict[str, Any] | None = load_cache(path, key)
    if draft is None or not _holds(draft, project):
        from dreamhooks._recall.brief.section import Drafting, make_draft
        from dreamhooks._search.purge import remove_old_indexes
        from dreamhooks._store.schema import open_store

        remove_old_indexes(project)  # the first session after an update comes here
        with open_store(project, patience=patience) as db:
            draft = make_draft(Drafting(project, settings, db, now()))
        save_cache(path, key, draft)
    return draft


def _holds(draft: "dict[str, Any]", project: Project) -> bool:
    return draft["made_at"] <= now() < draft["expires_at"] and all(
        signature(os.path.join(project.root, path)) == seen for path, seen in draft["watched"].items()
    )


def refresh_brief(project: Project) -> None:
    """Makes the draft now, so that the next session start finds it ready."""
    load_draft(project, load_settings(project))
