"""Where the stores are, for hooks that must not import SQLite to find out."""

import os

from dreamhooks._core.files import append_file, signature
from dreamhooks._core.paths import cache_dir, data_dir
from dreamhooks._core.project import Project


class StoredProject(Project):
    """A project known by its private folder alone. Its checkout is gone, yet to come, or none."""

    def __init__(self, key: str) -> None:
        super().__init__("", is_checkout=False)
        self._key = key

    def state_path(self, *names: str) -> str:
        """Worked out each time, since USER_WIDE outlives a change of the data folder."""
        return os.path.join(data_dir(), "projects", self.key, *names)


USER_WIDE = StoredProject("user-0000000000000000")  # the owner of the user-wide store


def store_path(project: Project) -> str:
    return project.state_path("store.db")


def user_store_path() -> str:
    return os.path.join(data_dir(), "user.db")


def user_wide_flag(kind: str = "memories") -> str:
    """A file that exists while the user-wide store has any "memories" or "guards", so that hooks need not open it."""
    return USER_WIDE.state_path(f"has-{kind}")


def flag_guards(project: Project, *, has_any: bool) -> None:
    """Keeps the folder by which scripts/dreamhooks knows that some project has a guard."""
    flag = os.path.join(cache_dir(), "guarded", project.key[-16:])
    try:
        if not has_any:
            os.unlink(flag)
            os.rmdir(os.path.dirname(flag))
        elif not os.access(flag, os.F_OK):
            append_file(flag, b"")
    except OSError:
        pass  # it had none, another project still has one, or the cache cannot be written


def old_profile_stamp() -> str:
    """A file that 0.1.0 wrote with each trait. While it exists, its profile may have yet to be taken in."""
    return os.path.join(data_dir(), "profile.stamp")


def backup_path(store: str, date: str) -> str:
    return f"{store}.backup-{date}"


def backups_of(store: str) -> list[str]:
    """The store's backups, newest first."""
    folder, start = os.path.split(backup_path(store, ""))
    try:
        names = [name for name in os.listdir(folder) if name[: -len("YYYY-MM-DD")] == start]
    except OSError:
        return []
    return [os.path.join(folder, name) for name in sorted(names, reverse=True)]


def store_signature(project: Project) -> tuple[int, ...]:
    """A value that changes with every commit, and is empty while there is no store."""
    path = store_path(project)
    return signature(path) + signature(f"{path}-wal")


def may_have_agent_dir(project: Project) -> bool:
    """Whether `.agent` is a folder: one look, which spares most hooks the imports of `has_agent_dir`."""
    return os.path.isdir(f"{project.root}/.agent")
