"""Starts the detached run when something is due. Its bounds are on disk, where no client can strip them."""

import os
import sys

from dreamhooks._core.clock import now
from dreamhooks._core.files import make_private_dir, read_small, remove_file, replace_file, try_lock
from dreamhooks._core.paths import cache_dir
from dreamhooks._core.project import Project
from dreamhooks._core.settings import Settings
from dreamhooks._store.location import user_store_path
from dreamhooks._store.next_run import has_consent, is_due

MOST_STARTS_AN_HOUR = 20
LOCK_VARIABLE = "DREAMHOOKS_HOOK_LOCK"  # if that file is gone, a reset came while the run was starting


def may_run(settings: Settings) -> bool:
    """Before the first dream or consent, a run would download its packages behind the user's back."""
    return has_consent(settings) or os.path.exists(user_store_path())


def has_packages() -> bool:
    from dreamhooks._environment import REQUIRED_MODULES, Environment, lock_file

    if os.environ.get("DREAMHOOKS_ENVIRONMENT") or not os.path.exists(lock_file("runtime")):
        return True
    return Environment(cache_dir(), lock_file("runtime"), REQUIRED_MODULES).is_ready()


def start_if_due(project: Project, settings: Settings, *, urgent: bool = False) -> bool:
    is_wanted = may_run(settings) and (urgent or is_due(project, settings))
    return is_wanted and start_run(project, settings, urgent=urgent)


def start_run(project: Project, settings: Settings, *, urgent: bool) -> bool:
    if "" in settings.problems:
        return False
    lock = open_background_lock(project)
    try:
        # Asked again under the lock, since a run may have ended in between.
        if not (take_lock(lock) and (urgent or is_due(project, settings)) and _count_start(project)):
            if urgent:  # the run in progress may have had its last look at the inbox
                remove_file(project.state_path("next-run"))
            return False
        from dreamhooks._core.detach import start_detached

        environment = {**os.environ, LOCK_VARIABLE: project.state_path("background.lock")}
        start_detached(project.root, ["run", "--due"], lock, environment)  # the lock ends with the run
        return True
    finally:
        os.close(lock)


def is_mining(project: Project) -> bool:
    """Whether a run, by hand or in the background, holds the lease under which sessions are read."""
    try:
        lease = os.open(project.state_path("memory.lock"), os.O_RDWR)
    except FileNotFoundError:
        return False
    try:
        return not try_lock(lease)
    finally:
        os.close(lease)


def open_background_lock(project: Project) -> int:
    make_private_dir(project.state_path())
    return os.open(project.state_path("background.lock"), os.O_RDWR | os.O_CREAT, 0o600)


def take_lock(lock: int) -> bool:
    # On Windows no lock outlives its process, so the hourly cap and the lease must do.
    return sys.platform == "win32" or try_lock(lock)


def _count_start(project: Project) -> bool:
    path, second = project.state_path("starts"), int(now())
    recent = [at for at in read_small(path).split() if at.isdigit() and abs(second - int(at)) < 3600]
    if len(recent) >= MOST_STARTS_AN_HOUR:
        return False
    replace_file(path, " ".join([*recent, str(second)]).encode(), durable=False)
    return True
