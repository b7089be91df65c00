"""Builds the stores in format_1/ through the commands: python -m tests.durability.make_format_1

Run it only until format 1 is released. After that its output is what every later version must open.
"""

import json
import os
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from dreamhooks._core.clock import now
from dreamhooks._core.file_edit import FileEdit
from dreamhooks._core.memory import Evidence
from dreamhooks._core.project import find_project
from dreamhooks._dreamer.model_access import ModelAccess
from dreamhooks._store.batches import Batched, put_batched
from dreamhooks._store.location import store_path, user_store_path
from dreamhooks._store.profile import erase_profile_entries
from dreamhooks._store.schema import open_store
from dreamhooks._store.user import open_user_store, set_backoff
from tests.durability.faults import act_here, command, tool
from tests.durability.parts import Taught, propose
from tests.support.checkout import commit
from tests.support.dreaming import make_memory
from tests.support.notes import output
from tests.support.sandbox import Sandbox, make_repo
from tests.support.transcripts import Session, project_folder

FOLDER = Path(__file__).with_name("format_1")
FILES = {"limits.py": "MAX_ITEMS = 50\n", "CLAUDE.md": "- Port 3000\n"}


def fill(repo, model):
    def new(*arguments):
        return json.loads(output(*arguments, "--json"))["id"]

    def talk(day, words, lesson, **fields):
        model.mind.teach(words, lesson, **fields)
        session = Session(repo, f"session-{day}", f"2026-03-0{day}T09:00:00Z").user("Add a discount.")
        session.bash("make test", "1 failed", failed=True).agent("Done.").user(words).agent("Noted.").write()

    commit(repo, FILES)
    output("config", "set", "tasks.review-user-memories.schedule", "0 3 * * *")
    talk(1, "the till works in whole cents", "Store prices as integer cents.")
    talk(2, "we ship parcels on Mondays", "Parcels ship on Mondays.", kind="fact")
    seen = [{"quote": "the till works in whole cents", "text": "States units exactly"}]
    for title in ("Extraction", "ExtractionWithObservations"):
        model.mind.answers[title] = lambda text: model.mind._extract(text) | {"observations": seen}
    output("dream")
    talk(3, "parcels now ship on Fridays", "Parcels ship on Fridays.", kind="fact")
    model.mind.relations.append(("replaces", "Parcels ship on Mondays.", "Parcels ship on Fridays."))
    Session(repo, "erased-session", "2026-03-03T15:00:00Z").user("Rename the menu.").agent("Done.").write()
    output("dream")
    output("forget", "erased-session")

    output("pin", new("remember", "`MAX_ITEMS` in limits.py is 50."))
    output("edit", new("remember", "The till closes at five."), "The till closes at six. 结账 🛒")
    output("forget", new("remember", "The fax number is on the door."))
    fields = {"source_harness": "cursor", "skill_action": "shop::printer"}
    act_here(tool("append_node", content="The printer is jammed.", **fields))
    appended = json.loads(output("search", "printer", "--json"))["memories"][0]["id"]
    act_here(tool("report_wrong", id=appended, reason="It prints."))
    output("guard", "add", "pnpm, not npm")
    output("note", "Drop the old price list.", "--when", "v2.0 is tagged")
    output("note", "--dismiss", new("note", "Order more bags."))
    output("init")
    output("share", new("remember", "Refunds need a receipt."))
    output("remember", "A slip of the hand.")
    output("undo")
    for name in ("applied.md", "rejected.md"):
        propose(repo, {name: b"Text\n"})
    propose(repo, {"CLAUDE.md": b"- Port 3001\n"})
    numbers = [str(each["number"]) for each in json.loads(output("review", "--json"))["proposals"]]
    output("apply", numbers[-3])
    output("reject", numbers[-2])

    talk(4, "we gift wrap on Fridays", "Gift wrap parcels that ship on Fridays.", kind="fact")
    model.mind.answers["Judgements"] = lambda _: {"judgements": "none"}  # which leaves a candidate
    act_here(command("dream"))
    leave_unfinished_work(repo)


def leave_unfinished_work(repo):
    """The rows that only a crash, a usage limit or a batch leaves behind."""
    with open_store(find_project(str(repo)), write=True) as db:
        put_batched(db, Batched("0" * 24, "msgbatch_1", 1, "model", now(), '{"lessons": []}'))
        edit = FileEdit.between(str(repo / "unwritten.md"), None, b"Text\n")
        db.execute("INSERT INTO unwritten_files (body) VALUES (?)", (json.dumps(edit.as_dict()),))
    with open_user_store(write=True) as db:
        set_backoff(db, "api", 300)
        erase_profile_entries(db, [make_memory("Gone", evidence=(Evidence("session-0", 1, "gone", now()),))])


def dump(path):
    """Plain SQL, with the full-text tables as rows instead of their inner ones."""
    with closing(sqlite3.connect(path)) as db:
        lines = [f"PRAGMA user_version = {db.execute('PRAGMA user_version').fetchone()[0]};"]
        entries = db.execute("SELECT type, name, sql FROM sqlite_master ORDER BY rowid").fetchall()
        indexes = tuple(f"{name}_" for _, name, sql in entries if sql and "VIRTUAL" in sql)
        for kind, name, sql in entries:
            if name.startswith(("sqlite_", *indexes)):
                continue
            lines.append(f"{sql};")
            if kind == "table":
                rows = db.execute(f"SELECT {'rowid, ' * ('VIRTUAL' in sql)}* FROM {name}")
                into = f"{name} (rowid, terms)" if "VIRTUAL" in sql else name
                lines += [f"INSERT INTO {into} VALUES ({', '.join(map(literal, row))});" for row in rows]
    return "\n".join(lines) + "\n"


def literal(value):
    if isinstance(value, bytes):
        return f"CAST({literal(value.decode())} AS BLOB)"
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    return "NULL" if value is None else repr(value)


def main():
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        sandbox, model = Sandbox(Path(folder)), Taught()
        sandbox.enter(patch)
        patch.setenv("DREAMHOOKS_NOW", "2026-03-05T12:00:00Z")
        patch.setattr(ModelAccess, "_choose", lambda *_: model)
        patch.chdir(repo := make_repo(sandbox.root / "shop"))
        fill(repo, model)
        project = find_project(str(repo))
        hidden = {
            repo: "<repo>",
            sandbox.home: "<home>",
            project.key: "<key>",
            project_folder(repo).name: "shop",
        }
        FOLDER.mkdir(exist_ok=True)
        for path in (store_path(project), user_store_path()):
            text = dump(path)
            for local, neutral in hidden.items():
                text = text.replace(str(local), neutral)
            assert os.path.basename(folder) not in text
            (FOLDER / f"{Path(path).stem}.sql").write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
