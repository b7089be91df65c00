"""Removes the caches of worktrees that are gone."""

import os
from contextlib import suppress

from dreamhooks._core.files import read_small
from dreamhooks._core.project import Project

# What `Project.checkout_cache` is asked for. A worktree's name follows, then SQLite's ending, if any.
CHECKOUT_CACHES = ("freshness", "mirror", "key-of-mirror", "lock-of-mirror")
_ENDINGS = ("", "-journal", "-wal", "-shm")


def prune_checkout_caches(project: Project) -> None:
    """Removes the caches of worktrees that are gone.

    A cache is rebuilt when it is missed, so nothing here is worth an error.
    """
    folder, owners = project.state_path("cache"), ["", *(f"-{name}" for name in _worktrees(project))]
    kept = {f"{cache}{owner}{end}" for cache in CHECKOUT_CACHES for owner in owners for end in _ENDINGS}
    with suppress(OSError):
        for name in set(os.listdir(folder)) - kept:
            if name.startswith(tuple(f"{cache}-" for cache in CHECKOUT_CACHES)):
                os.unlink(os.path.join(folder, name))


def _worktrees(project: Project) -> list[str]:
    """The names of the worktrees that still exist. git keeps listing one that was simply deleted."""
    records, names = os.path.join(project.common_dir, "worktrees"), [os.path.basename(project.git_dir)]
    with suppress(OSError):
        for name in os.listdir(records):
            marker = read_small(os.path.join(records, name, "gitdir")).strip()
            if marker and os.path.exists(os.path.join(records, name, marker)):
                names.append(name)
    return names
