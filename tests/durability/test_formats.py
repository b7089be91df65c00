"""Stores of every released format open whole, and an upgrade is whole or absent."""

import re
import typing
from pathlib import Path

import pytest

from dreamhooks._core.errors import StoreError
from dreamhooks._core.memory import Status
from dreamhooks._core.project import find_project
from dreamhooks._store import schema
from dreamhooks._store import user as user_module
from dreamhooks._store.database import open_database
from dreamhooks._store.location import store_path
from dreamhooks._store.profile import open_user_wide, profile_entries
from tests.durability.parts import assert_sound, load_stores
from tests.support.checkout import commit
from tests.support.dreaming import stored_memories

FOLDER = Path(__file__).with_name("format_1")
FILES = {"limits.py": "MAX_ITEMS = 50\n", "CLAUDE.md": "- Port 3000\n"}


@pytest.fixture
def format_1(repo, monkeypatch):
    monkeypatch.setenv("DREAMHOOKS_NOW", "2026-03-05T13:00:00Z")
    commit(repo, FILES | {"applied.md": "Text\n"})
    project = find_project(str(repo))
    load_stores(FOLDER, project)
    return project


def test_a_store_of_format_1_opens_whole(format_1, repo, dh):
    memories = stored_memories(repo, None)
    assert {memory.status for memory in memories} == set(typing.get_args(Status))
    assert all(dh("show", memory.id).out for memory in memories)
    (cents,) = dh.json("search", "integer")["memories"]
    assert "the till works in whole cents" in dh("show", cents["id"]).out
    brief = dh("brief").out
    assert all(words in brief for words in ("integer cents", "Fridays", "结账 🛒", "MAX_ITEMS"))
    assert not any(words in brief for words in ("Mondays", "fax", "slip", "Gift wrap", "price list"))
    assert "until the tag v2.0 exists" in dh("note").out
    assert "pnpm, not npm" in dh("guard").out
    assert "session-" in dh("search", "parcels").out
    with open_user_wide() as wide, user_module.open_user_store() as user:
        assert [entry.text for entry in profile_entries(wide)] == ["States units exactly"]
        assert user_module.spent_in_project(user, format_1).calls > 5
    runs = {run["run"]: run["trigger"] for run in dh.json("log", "--limit", 99)["runs"]}
    assert len(runs) > 15 and all(dh("log", run).out for run in runs)

    dh("apply", dh.json("review")["proposals"][-1]["number"])
    assert (repo / "CLAUDE.md").read_text() == "- Port 3001\n"
    assert (repo / "unwritten.md").read_text() == "Text\n"
    dh("undo", next(run for run, trigger in runs.items() if trigger.startswith("apply")))
    assert not (repo / "applied.md").exists()
    dh("dream", "--backend", "none")
    assert {memory.id for memory in memories} <= {memory.id for memory in stored_memories(repo, None)}
    assert_sound()


@pytest.mark.parametrize(("name", "module"), [("store", schema), ("user", user_module)])
def test_format_1_is_never_edited(name, module):
    lines = (FOLDER / f"{name}.sql").read_text(encoding="utf-8")

    assert [statement for statement in module.MIGRATIONS[0] if f"{statement};" not in lines] == []
    assert lines.count("\nCREATE ") == len(module.MIGRATIONS[0])
    assert [table for table in re.findall(r"TABLE (\w+)", lines) if f"INTO {table} " not in lines] == []


def test_an_upgrade_that_fails_leaves_the_old_format_and_can_be_repeated(format_1, repo):
    def upgrade(*statements):
        with open_database(store_path(format_1), (*schema.MIGRATIONS, statements), write=True) as db:
            return db.execute("SELECT count(*) FROM memories WHERE extra = 1").fetchone()[0]

    before = stored_memories(repo, None)
    addition = "ALTER TABLE memories ADD COLUMN extra DEFAULT 1"
    with pytest.raises(StoreError):
        upgrade(addition, "DELETE FROM memories", "SELECT missing")

    assert stored_memories(repo, None) == before
    assert upgrade(addition) == len(before)
