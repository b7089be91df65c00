"""What weaker rules let into a store is taken out on upgrade, and is shown to nobody before that."""

import json
import sqlite3
from contextlib import closing, contextmanager
from dataclasses import replace
from unittest import mock

import pytest

from dreamhooks._core.change import Change, Edit
from dreamhooks._core.file_edit import FileEdit
from dreamhooks._core.memory import Anchor
from dreamhooks._core.project import find_project
from dreamhooks._core.secrets.redact import MARK
from dreamhooks._store.ledger import start_run
from dreamhooks._store.profile import PROFILE_HOME
from dreamhooks._store.proposals import add_proposal, decide_proposal
from dreamhooks._store.schema import open_store
from dreamhooks._store.writer import apply_change, writing
from tests.support.commands import briefing, hook, state_path
from tests.support.dreaming import make_memory, store_memories, stored_memories
from tests.support.leaks import files_holding
from tests.support.sandbox import make_repo
from tests.support.transcripts import Session

SECRET = "q7x2m9k4w8" + "z3v6b1n5c0"
TEXT = f"Always upload invoices after aws configure set aws_secret_access_key {SECRET}"
CLEAN = TEXT.replace(SECRET, MARK)


@contextmanager
def weaker_rules():
    with (
        mock.patch("dreamhooks._core.secrets.redact.nearby_spans", return_value=()),
        mock.patch("dreamhooks._core.secrets.private._tags", return_value=[]),
        mock.patch("dreamhooks._store.redaction_mark.RULES_VERSION", 0),
        mock.patch("dreamhooks._core.cache._VERSION", "older"),
    ):
        yield


@pytest.fixture
def old(dh, repo, sandbox, model):
    session = Session(repo).user(f"No. {TEXT}.").agent("Done.")
    session.user(f"No. <private>{'Ask quincejelly about all of this first. ' * 300}</private> Use tabs.")
    session.agent("Done.").user("Thanks.").write()
    Session(repo).user("No, never call <private>quincejelly</private> from the till.").agent("Done.").write()
    with weaker_rules():
        dh("dream")
        dh.remember(f"The staging bucket opens with {SECRET} on weekdays")
        dh.remember(TEXT)
        dh("search", "invoices")
        assert SECRET in dh("brief").out
    holders = {path.name.partition("-")[0] for path, _ in files_holding([SECRET], sandbox.state)}
    assert holders >= {"store.db", "store.db.backup", "brief"}


def test_the_first_command_takes_it_out_of_every_file(old, dh, sandbox):
    assert CLEAN in dh.texts()
    assert files_holding([SECRET, "quincejel"], sandbox.state) == []  # its stem too
    assert CLEAN in dh("search", "invoices").out
    assert list(state_path().glob("store.db.backup-*"))


def test_hooks_show_none_of_it_before_that(old, dh):
    recalled = json.dumps(hook("UserPromptSubmit", prompt="how do I upload invoices with aws configure?"))
    assert CLEAN in recalled
    assert CLEAN in briefing()


def test_nothing_is_paid_for_again(old, dh, api):
    api.requests.clear()
    dh("run", "extract")
    assert api.requests == []


def test_it_happens_once(old, dh):
    dh("list")
    with closing(sqlite3.connect(state_path("store.db"))) as db, db:
        db.execute("UPDATE memories SET topic = ?", (TEXT,))
    assert {memory.topic for memory in stored_memories(".")} == {TEXT}


def test_an_old_change_is_still_undone_and_redone(dh, repo, sandbox):
    file = repo / "notes.md"
    file.write_text("Notes\n")
    memory = make_memory(TEXT, anchors=(Anchor("settings.py", "API_KEY", SECRET),))
    edit = FileEdit.between(str(file), b"Notes\n", f"Notes\n{TEXT}\n".encode())
    with weaker_rules(), open_store(find_project(str(repo)), write=True) as db, writing(db):
        change = Change("added", edits=(Edit(None, memory),), files=(edit,))
        apply_change(db, start_run(db, "test", "done"), "test", change)
    dh("undo")
    assert (dh.texts(), file.read_text()) == ([], "Notes\n")
    dh("undo", 2)
    assert (dh.texts(), file.read_text()) == ([CLEAN], f"Notes\n{TEXT.replace(SECRET, '*' * 20)}\n")
    assert files_holding([SECRET], sandbox.state) == []


def test_a_rejection_still_sticks(repo):
    def suggest(db, text):
        change = Change("learned", edits=(Edit(None, replace(make_memory(TEXT), text=text)),))
        return add_proposal(db, start_run(db, "test", "done"), "test", change)

    project = find_project(str(repo))
    with weaker_rules(), open_store(project, write=True) as db:
        decide_proposal(db, suggest(db, TEXT), "rejected", None)
    with open_store(project, write=True) as db:
        assert suggest(db, CLEAN) is None


def test_a_dream_reaches_the_profile_and_the_other_projects(dh, repo, sandbox, tmp_path):
    with weaker_rules():
        store_memories(make_repo(tmp_path / "idle"), make_memory(TEXT))
        store_memories(repo, make_memory(TEXT, "preference", home=PROFILE_HOME))
    assert len(files_holding([SECRET], sandbox.state)) >= 3
    dh("dream")
    assert files_holding([SECRET], sandbox.state) == []
