"""What 0.1.0 left behind is whole after the upgrade. `release_0_1_0/` holds its stores and what it printed."""

import json
import marshal
import os
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from dreamhooks._actions.actor import Actor
from dreamhooks._actions.reviewing import undo
from dreamhooks._actions.submit import submit
from dreamhooks._core.change import Change, Edit
from dreamhooks._core.project import find_project
from dreamhooks._store.ledger import list_runs
from dreamhooks._store.location import (
    USER_WIDE,
    old_profile_stamp,
    store_path,
    store_signature,
    user_wide_flag,
)
from dreamhooks._store.schema import open_store
from dreamhooks._tasks.task import named_tasks
from dreamhooks._team.init import init_agent_dir
from tests.durability.parts import Taught, assert_sound, load_stores
from tests.support.checkout import commit, write
from tests.support.commands import briefing, decision, hook, state_path
from tests.support.dreaming import make_memory, run_task, stored_memories
from tests.support.sandbox import git, make_repo

FOLDER = Path(__file__).with_name("release_0_1_0")
TRAIT = "Wants a plan before any edit"
CALLS = {"pytest": "deny", "uv run pytest": None, "git push -f": "deny", "sed -i s/a/b/ generated/a": None}


def saved_change(body):
    return Change.from_dict(json.loads(body))


@pytest.fixture
def printed(repo):
    return json.loads((FOLDER / "printed.json").read_text().replace("<repo>", str(repo)))


@pytest.fixture
def project(repo, printed, monkeypatch):
    monkeypatch.setenv("DREAMHOOKS_NOW", "2026-03-05T13:00:00Z")
    init_agent_dir(project := find_project(str(repo)))
    commit(repo, printed["files"])
    load_stores(FOLDER, project)
    Path(old_profile_stamp()).write_text("stamp")
    with closing(sqlite3.connect(store_path(project))) as db, db:  # the keys for this repository's path
        for number, body in db.execute("SELECT number, body FROM proposals").fetchall():
            db.execute("UPDATE proposals SET key = ? WHERE number = ?", (saved_change(body).key, number))
    return project


def as_before(now, before):
    """`now` without the keys that are new."""
    if isinstance(before, dict):
        return {key: as_before(now[key], value) for key, value in before.items()}
    return [as_before(*pair) for pair in zip(now, before, strict=True)] if isinstance(before, list) else now


def test_nothing_is_lost(project, printed, repo, dh):
    assert {command: decision(command) for command in CALLS} == CALLS  # a hook may be the first to come
    assert TRAIT in briefing()
    dh("config", "set", "tasks.review-user-memories.schedule", "0 3 * * *")
    for memory in printed["list --all"]["memories"]:  # 0.1.0 took an edit for a second record
        memory["witnesses"] -= any(item["source"] == "edit" for item in memory["evidence"])
    for command in ("list --all", "guard", "note", "profile", "review"):
        assert as_before(dh.json(*command.split()), printed[command]) == printed[command], command

    write(repo, {"limits.py": "MAX_ITEMS = 100\n"})
    git(repo, "tag", "v2.0")
    run_task(repo, "evaluate-smart-notes")
    assert [note["state"] for note in dh.json("note")["notes"]] == ["ready", "ready"]
    dh("apply", *(each["number"] for each in printed["review"]["proposals"]))
    assert decision("npm ci") == "deny"
    assert len(list(repo.glob(".agent/memories/*.md"))) == 2
    assert "Tax is added last." in [memory.text for memory in stored_memories(repo)]
    assert_sound()


def test_no_finished_job_is_paid_for_again(project, repo):
    with open_store(project) as db:
        paid = [task for (task,) in db.execute("SELECT DISTINCT task FROM finished_jobs ORDER BY task")]
    assert {"extract", "reconcile", "verify", "evaluate-smart-notes", "review-user-memories"} <= set(paid)

    run_task(repo, [task.name for task in named_tasks() if task.name in paid], model := Taught())

    # 0.1.0 anchored one memory by its wording alone, so asking a model about that one is new work.
    assert [request.schema["title"] for request in model.requests] == ["Mappings"]
    assert re.findall(r"<claim>\s*(.*?)\s*</claim>", model.requests[0].material) == [
        "`MAX_ITEMS` in limits.py is 50."
    ]


def test_proposals_keep_their_keys():
    with closing(sqlite3.connect(":memory:")) as db:
        db.executescript((FOLDER / "store.sql").read_text(encoding="utf-8"))
        rows = db.execute("SELECT key, body FROM proposals").fetchall()

    assert {saved_change(body).verb for _, body in rows} == {"guarded", "shared"}
    assert [saved_change(body).key for _, body in rows] == [key for key, _ in rows]


def test_no_rejected_proposal_returns_even_after_a_reset(project, repo, dh):
    dh("reject", *(each["number"] for each in dh.json("review")["proposals"]))
    with open_store(project, write=True) as db:  # they were classified since, and would not be offered
        db.execute("UPDATE memories SET shareable = 1 WHERE trust = 'confirmed' AND kind = 'fact'")
    dh("reset")
    run_task(repo, ["propose-guards", "promote-lessons"])

    assert dh.json("review")["proposals"] == []


def test_every_old_run_can_be_undone(project, repo, dh):
    for run in dh.json("log", "--limit", 99)["runs"]:
        dh("undo", run["run"])

    assert stored_memories(repo, None) == []
    assert list(repo.glob(".agent/memories/*.md")) == []
    assert dh.json("profile")["traits"] == dh.json("profile")["observations"] == []


def test_an_old_export_comes_back_and_a_new_one_keeps_its_keys(project, printed, dh, tmp_path, monkeypatch):
    old = [json.loads(line) for line in (FOLDER / "export.jsonl").read_text().splitlines()[1:]]
    new = [json.loads(line) for line in dh("export").out.splitlines()[1:]]
    assert as_before(new[:-2], old[:-2]) == old[:-2]  # the last two are rejections
    monkeypatch.chdir(make_repo(tmp_path / "other"))

    assert dh.json("import", FOLDER / "export.jsonl")["rejections"] == 2
    assert as_before(dh.json("guard"), printed["guard"]) == printed["guard"]
    assert {command: decision(command) for command in CALLS} == CALLS


def test_the_profile_moves_whole_after_a_crash_and_leaves_no_copy(project, dh, sandbox, monkeypatch):
    def crash(*_, **__):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:  # between the two commits
        patch.setattr("dreamhooks._store.backups.back_up", crash)
        dh("profile", code=130)
    assert [each["text"] for each in dh.json("profile")["traits"]] == [TRAIT]
    assert [each["evidence"] for each in dh.json("search", "plan")["memories"]] == [[]]

    dh("profile", "erase", "--all")
    assert not [p for p in sandbox.state.rglob("*") if p.is_file() and TRAIT.encode() in p.read_bytes()]


def test_an_old_store_is_read_while_it_is_locked_and_repaired_when_damaged(project, printed, dh):
    with closing(sqlite3.connect(store_path(project), isolation_level=None)) as db:
        db.execute("BEGIN IMMEDIATE")
        assert decision("git push -f") == "deny"
        db.execute("ROLLBACK")
        assert db.execute("PRAGMA user_version").fetchone() == (1,)
        (page,) = db.execute("SELECT rootpage FROM sqlite_master WHERE name = 'task_state'").fetchone()
    with open(store_path(project), "r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"junk" * 1024)
    dh("doctor", "--repair")

    assert as_before(dh.json("guard"), printed["guard"]) == printed["guard"]


def test_a_session_on_the_old_plugin_keeps_its_guards_and_is_told_to_restart(project, dh):
    def old_guards():
        """What the hooks of 0.1.0 find, which is nothing unless their cache fits the store."""
        version, key, (seen, _, guards) = marshal.loads(state_path("cache", "guards").read_bytes())
        assert (version, key, seen) == ("0.1.0", "in force", store_signature(project))
        assert all("restart Claude Code" in reason for *_, reason, _ in guards)
        return [(patterns, direct, mode) for _, patterns, direct, mode, _, _ in guards]

    assert "Restart every session" in hook("SessionStart")["systemMessage"]
    assert (["run pytest"], True, "deny") in old_guards() and len(old_guards()) == 2
    dh("guard", "pause", "all")
    assert old_guards() == []


def test_the_old_timers_command_still_finds_the_project(project, dh, tmp_path, monkeypatch):
    monkeypatch.setenv("DREAMHOOKS_NOW", "2026-03-09T13:00:00Z")
    monkeypatch.chdir(tmp_path)
    dh("run", "--due", "--everywhere")

    with open_store(project) as db:
        assert list_runs(db, 1)[0].trigger == "schedule"


def test_the_user_wide_store_is_one_more_store_once_it_exists(dh, repo, sandbox):
    prompt = "Should the changelog entries be written in the imperative mood?"
    dh.remember("Prices are cents.")
    assert "changelog" not in briefing()
    assert not os.path.exists(USER_WIDE.state_path())
    rule = make_memory("Write changelog entries in the imperative mood.", "rule", trust="approved")

    submit(USER_WIDE, [Change("remembered", edits=(Edit(None, rule),))], Actor("user", "remember"))

    assert rule.text in briefing()
    assert rule.text in json.dumps(hook("UserPromptSubmit", prompt=prompt, session_id="another"))
    assert [each["id"] for each in dh.json("search", "changelog")["memories"]] == [rule.id]
    assert dh.json("show", rule.id)["evidence"] == []
    undo(USER_WIDE, None, by_user=True)
    assert not os.path.exists(user_wide_flag())
