"""What the durability tests put in a project, and what they compare."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

from dreamhooks._core.change import Change
from dreamhooks._core.file_edit import FileEdit
from dreamhooks._store.location import store_path, user_store_path
from tests.support.dreaming import ScriptedModel, submit_as_task
from tests.support.taught import TaughtModel


class Taught(ScriptedModel):
    """The taught model without its HTTP server, whose threads a fork would leave behind."""

    def __init__(self):
        super().__init__()
        self.mind = TaughtModel(SimpleNamespace())

    def complete(self, request):
        body = {"format": request.schema, "messages": [{"role": "user", "content": request.material}]}
        self.answers[request.schema["title"]] = self.mind.respond(body)["answer"]
        return super().complete(request)


def propose(repo, contents):
    """One proposal that gives these files new bytes. None removes one."""
    files = tuple(
        FileEdit.between(
            str(repo / name), (repo / name).read_bytes() if (repo / name).exists() else None, new
        )
        for name, new in contents.items()
    )
    submit_as_task(repo, Change("edited", files=files), review=True)


def work_tree(repo):
    paths = (path for path in repo.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {str(path.relative_to(repo)): (path.read_bytes(), path.stat().st_mode) for path in paths}


def assert_sound():
    """Every store and every backup passes SQLite's own check, and no bug was logged."""
    home = Path(os.environ["DREAMHOOKS_HOME"])
    for path in (*home.glob("user.db"), *home.glob("*/*/store.db"), *home.glob("*/*/store.db.backup-*[0-9]")):
        with closing(sqlite3.connect(path)) as db:
            assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)], path
    assert not (home / "errors.log").exists(), (home / "errors.log").read_text()


def load_stores(folder, project):
    """Makes the project's store and the user's from the dumps in that folder."""
    os.makedirs(project.state_path(), exist_ok=True)
    for path in (store_path(project), user_store_path()):
        text = (folder / f"{Path(path).stem}.sql").read_text(encoding="utf-8")
        for neutral, local in {"<repo>": project.root, "<home>": Path.home(), "<key>": project.key}.items():
            text = text.replace(neutral, str(local))
        with closing(sqlite3.connect(path)) as db:
            db.executescript(f"PRAGMA journal_mode = WAL; BEGIN; {text} COMMIT;")
