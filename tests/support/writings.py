"""Writes the notes and records that consolidation reads."""

import os
import subprocess
from pathlib import Path

from dreamhooks._core.project import find_project
from dreamhooks._core.settings import Settings
from dreamhooks._sources.written.written import written_entries
from tests.support.sandbox import git
from tests.support.transcripts import project_folder


def write(folder, name, content):
    path = Path(folder) / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def memory_folder(repo):
    return project_folder(repo) / "memory"


def topic(name, description, body):
    return f"---\nname: {name}\ndescription: {description}\nmetadata:\n  type: project\n---\n\n{body}\n"


def read_written(folder, **settings):
    chosen = {f"consolidate.{name}": value for name, value in settings.items()}
    return written_entries(find_project(str(folder)), Settings(chosen))


def commit(repo, message, date):
    git(repo, "add", "--all")
    dates = {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date}
    command = ["git", "commit", "--quiet", "--allow-empty", "--message", message]
    subprocess.run(command, cwd=repo, env=os.environ | dates, check=True)
