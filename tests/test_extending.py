"""A task, a back end, an importer and a section of the brief each take one new file."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

from tests.support.sandbox import ROOT


def test_the_examples_work_once_they_are_copied_into_the_package(repo, sandbox):
    package = sandbox.root / "copy" / "dreamhooks"
    shutil.copytree(ROOT / "dreamhooks", package)
    shutil.copytree(ROOT / "examples" / "extending", package, dirs_exist_ok=True)

    def dreamhooks(*arguments):
        command, variables = (
            [sys.executable, "-m", "dreamhooks", *arguments],
            {"PYTHONPATH": str(package.parent)},
        )
        done = subprocess.run(command, cwd=repo, env=os.environ | variables, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    with closing(sqlite3.connect(repo / "jotter.db")) as db, db:
        db.execute("CREATE TABLE jottings (body, written_at)")
        db.execute("INSERT INTO jottings VALUES ('The till works in whole cents.', 1700000000)")
    answer = json.dumps({"topics": [{"memory": "M1", "topic": "shop::money"}]})
    sandbox.add_program("my-model", f"grep -q 'whole cents' && echo '{answer}'")

    dreamhooks("import", "jotter.db")
    dreamhooks("config", "set", "backend", "program")
    dreamhooks("config", "set", "tasks.name-topics.schedule", "0 7 * * *")
    dreamhooks("run", "name-topics")

    assert "- shop::money (1)" in dreamhooks("brief", "--sections", "topics")
