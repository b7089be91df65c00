"""Made the files beside it. It runs only with the code of 0.1.0: PYTHONPATH=THAT_CHECKOUT python make.py"""

import json
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from dreamhooks.core._change import Change
from dreamhooks.core._project import find_project
from dreamhooks.dreamer._access import ModelAccess
from dreamhooks.store._location import store_path, user_store_path
from tests.durability.make_format_1 import FILES, dump

from tests.durability.parts import Taught
from tests.support.checkout import commit
from tests.support.dreaming import make_memory, store_memories
from tests.support.notes import output
from tests.support.sandbox import Sandbox, make_repo
from tests.support.transcripts import Session, project_folder

FOLDER = Path(__file__).parent
TASKS = (
    "review-user-memories",
    "map-memories",
    "verify",
    "classify-memories",
    "curate",
    "evaluate-smart-notes",
)
SKETCH = "could you sketch the approach before touching anything"


def printed(*arguments):
    return json.loads(output(*arguments, "--json"))


def fill(repo, model):
    commit(repo, FILES)
    output("config", "set", "tasks.review-user-memories.schedule", "0 3 * * *")
    output("init")
    answers = model.mind.answers
    seen = [{"quote": SKETCH, "text": "Asks for an outline up front"}]
    for title in ("Extraction", "ExtractionWithObservations"):
        answers[title] = lambda text: model.mind._extract(text) | {"observations": seen}
    answers["Grouping"] = lambda _: {
        "groups": [{"observations": [1, 2, 3], "text": "Wants a plan before any edit"}]
    }
    clause = {"kind": "contains", "target": "limits.py", "detail": "= 100"}
    answers["CompiledCondition"] = lambda _: {"translation": {"checks": [clause]}}
    model.mind.teach("the till works in whole cents", "Store prices as integer cents.")
    for day in (1, 2, 3):
        session = (
            Session(repo, f"session-{day}", f"2026-03-0{day}T09:00:00Z").user(SKETCH).agent("An outline.")
        )
        for command, words in (("npm i zod", "pnpm, not npm"), ("pip install x", "uv, not pip")):
            session.bash(command).user(f"No, always use {words}")
        session.agent("I used a float.").user("the till works in whole cents").agent("Noted.").write()
    fit = {"trust": "confirmed", "shareable": True}
    store_memories(repo, make_memory("Carts expire hourly.", **fit), make_memory("Tax is added last.", **fit))
    output("dream")
    output("run", "promote-lessons")
    for each in printed("review")["proposals"]:
        if "pip" in each["text"] or "Carts" in each["text"]:
            output("reject", str(each["number"]))
    output("remember", "`MAX_ITEMS` in limits.py is 50.")
    output("guard", "add", "Use `uv run pytest`, not `pytest`")
    output("guard", "pause", printed("guard", "add", "never edit generated/", "--ask")["id"])
    output("edit", printed("guard", "add", "Never force push")["id"], "Do not force push to any branch")
    output("note", "Drop the old price list.", "--when", "v2.0 is tagged")
    output("note", "Resize the basket.", "--when", "the cart limit has been doubled")
    output("share", printed("remember", "Refunds need a receipt.")["id"])
    for task in TASKS:
        output("run", task)


def with_portable_keys(path, repo):
    """A file's path is part of a proposal's key, so the dump has the keys for the path `<repo>`."""
    with closing(sqlite3.connect(path)) as db, db:
        for number, body in db.execute("SELECT number, body FROM proposals").fetchall():
            key = Change.from_dict(json.loads(body.replace(str(repo), "<repo>"))).key
            db.execute("UPDATE proposals SET key = ? WHERE number = ?", (key, number))


with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
    sandbox, model = Sandbox(Path(folder)), Taught()
    sandbox.enter(patch)
    patch.setenv("DREAMHOOKS_NOW", "2026-03-05T12:00:00Z")
    patch.setattr(ModelAccess, "_choose", lambda *_: model)
    patch.chdir(repo := make_repo(sandbox.root / "shop"))
    fill(repo, model)
    project = find_project(str(repo))
    commands = ("list --all", "guard", "note", "profile", "review")
    told = {command: printed(*command.split()) for command in commands}
    shared = {str(path.relative_to(repo)): path.read_text() for path in repo.glob(".agent/memories/*.md")}
    with_portable_keys(store_path(project), repo)
    made = {
        "store.sql": dump(store_path(project)),
        "user.sql": dump(user_store_path()),
        "export.jsonl": output("export"),
        "printed.json": json.dumps(told | {"files": FILES | shared}, indent=1) + "\n",
    }
    hidden = {repo: "<repo>", sandbox.home: "<home>", project.key: "<key>", project_folder(repo).name: "shop"}
    for name, text in made.items():
        for local, neutral in hidden.items():
            text = text.replace(str(local), neutral)
        assert Path(folder).name not in text
        (FOLDER / name).write_text(text, encoding="utf-8")
