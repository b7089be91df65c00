"""All that a run may change for its user, and a way back to an earlier state."""

import os
import shutil
from dataclasses import replace
from pathlib import Path

from dreamhooks._core.check import READY
from dreamhooks._core.project import find_project
from dreamhooks._store.profile import global_memories, open_user_wide, profile_entries
from dreamhooks._store.proposals import list_proposals
from dreamhooks._store.schema import open_store
from tests.support.dreaming import stored_memories


def holdings(repo):
    with open_store(find_project(str(repo))) as db, open_user_wide() as user:
        proposals = sorted(proposal.change.key for proposal in list_proposals(db))
        # There `mapped` marks an observation as reviewed: finished work, which an undo keeps.
        profile = {
            entry.id: replace(entry, mapped=False) for entry in profile_entries(user) + global_memories()
        }
    paths = [*repo.rglob("*"), *(Path.home() / ".claude").rglob("*")]
    files = {path: path.read_bytes() for path in paths if path.is_file() and ".git" not in path.parts}
    files = {path: content for path, content in files.items() if path.suffix != ".lock"}
    memories = [
        memory.with_checks(READY, ()) for memory in stored_memories(repo, None)
    ]  # an undo keeps these too
    return {"memories": memories, "profile": profile, "files": files, "proposals": proposals}


class Backup:
    """Copies of folders, which go back to the same paths: a project's store is keyed on its path."""

    def __init__(self, *folders):
        self._files = {folder: {path: _saved(path) for path in folder.rglob("*")} for folder in folders}

    def restore(self):
        for folder, files in self._files.items():
            for path in folder.iterdir():
                shutil.rmtree(path) if path.is_dir() else path.unlink()
            for path, (stat, content) in sorted(files.items()):
                path.mkdir() if content is None else path.write_bytes(content)
                path.chmod(stat.st_mode)
                os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))


def _saved(path):
    return path.stat(), None if path.is_dir() else path.read_bytes()
