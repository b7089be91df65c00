"""A bad disk or store, a crowded `.agent/`, worktrees that go, a plugin that moves, a home on the network."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from unittest import mock

import pytest

from dreamhooks._core.errors import StoreBusy, StoreDamaged, StoreError
from dreamhooks._core.project import find_project
from dreamhooks._store import database
from dreamhooks._store.schema import open_store
from dreamhooks._team.mirror import Mirror
from dreamhooks._team.mirror_update import BRIEF_BUDGET
from tests.durability.faults import hook, in_child
from tests.durability.test_bad_places import full_disk
from tests.models.parts import wait_until
from tests.support.agents import event, log_events
from tests.support.checkout import write
from tests.support.commands import briefing, state_path
from tests.support.plugin import copy_plugin
from tests.support.sandbox import git
from tests.support.transcripts import Session


def before_npm(session="one", prepare=lambda: None):
    """The hook's decision, and what it warns the user of."""
    call = {"tool_name": "Bash", "tool_input": {"command": "npm install"}}
    output = json.loads(in_child(hook("PreToolUse", session_id=session, **call), prepare).text or "{}")
    warnings = (
        line for line in output.get("systemMessage", "").split("\n") if "stopped this call" not in line
    )
    return output.get("hookSpecificOutput", {}).get("permissionDecision"), "".join(warnings)


def run_sql(*statements):
    with closing(sqlite3.connect(state_path("store.db"), isolation_level=None)) as db:
        for statement in statements:
            db.execute(statement)


@pytest.fixture
def guarded(dh):
    dh("guard", "add", "pnpm, not npm")
    shutil.rmtree(state_path("cache"), ignore_errors=True)


def test_a_guard_with_a_cold_cache_acts_on_a_full_disk(guarded):
    assert before_npm(prepare=full_disk) == ("deny", "")


@pytest.mark.parametrize(
    ("spoil", "remedy"),
    [
        (lambda: state_path("store.db").write_bytes(b"junk" * 1000), "/dream doctor --repair"),
        (lambda: state_path("store.db").unlink(), "/dream doctor --repair"),
        (lambda: run_sql("PRAGMA user_version = 99"), "Update the plugin"),
    ],
    ids=["damaged", "missing", "newer"],
)
def test_a_guard_that_cannot_be_checked_says_so_once_in_each_session(guarded, spoil, remedy):
    spoil()
    for session in ("one", "two"):
        decision, message = before_npm(session)
        assert decision is None and "No guard is checked" in message and remedy in message
    assert before_npm("one") == before_npm("two") == (None, "")
    assert remedy in before_npm("three", full_disk)[1]


def test_while_the_store_is_locked_the_guards_last_read_still_act(guarded, dh):
    assert before_npm() == ("deny", "")
    dh.remember("Prices are integer cents")
    program = (
        "import sqlite3, sys; db = sqlite3.connect(sys.argv[1]); db.execute('PRAGMA locking_mode = EXCLUSIVE');"
        "db.execute('BEGIN EXCLUSIVE'); print(flush=True); sys.stdin.read()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", program, state_path("store.db")], **pipes) as holder:
        holder.stdout.readline()
        decision, message = before_npm()
    assert decision == "deny" and "is locked" in message


@pytest.mark.parametrize("crowd", ["files", "events"])
def test_a_prompt_takes_in_a_bounded_part_of_a_crowded_folder_and_the_rest_follows(dh, repo, crowd):
    texts = [f"Widget w{n} needs the colour table c{n}." for n in range(3 * BRIEF_BUDGET)]
    if crowd == "files":
        write(repo, {f".agent/memories/{n}.md": text for n, text in enumerate(texts)})
    else:
        log_events(repo, *(event(n, content=text) for n, text in enumerate(texts)))
    with mock.patch("dreamhooks._core.detach.start_detached_child"):
        in_child(hook("UserPromptSubmit", prompt="Which colour table does the widget need?"))
    mirror = Mirror(find_project("."), follow=False)
    mirror.load_progress()
    assert mirror.cost_left == 2 * BRIEF_BUDGET

    in_child(hook("UserPromptSubmit", prompt="Which colour table does the widget need?"))
    wait_until(lambda: mirror.load_progress() or not mirror.cost_left)
    assert all(text in dh("search", text.split()[1]).out for text in (texts[0], texts[-1]))


def test_a_timer_that_may_not_read_a_project_says_so(dh, repo):
    def listing(path, listdir=os.listdir):
        if path == str(repo):  # as macOS refuses ~/Documents to launchd
            raise PermissionError(1, "Operation not permitted")
        return listdir(path)

    dh("dream")
    with mock.patch("os.listdir", listing):
        assert dh.json("run", "--due", "--everywhere") == {"runs": []}
    assert "The timer may not read" in in_child(hook("SessionStart")).text


def test_a_dream_removes_the_caches_of_worktrees_that_are_gone(dh, repo, monkeypatch):
    (repo / "cart.py").write_text("MAX_ITEMS = 50\n")
    dh("init")
    dh("share", dh.remember("Prices are integer cents"))
    dh.remember("`MAX_ITEMS` is 50")
    git(repo, "add", "--all")
    git(repo, "commit", "--message", "Start")
    for name in ("kept", "removed", "deleted"):
        git(repo, "worktree", "add", repo.parent / name)
        monkeypatch.chdir(repo.parent / name)
        briefing()
        before_npm()
        in_child(hook("UserPromptSubmit", prompt="Are the prices integer cents?"))
    monkeypatch.chdir(repo)
    kept = set(state_path("cache").glob("*-kept*"))
    assert kept and len([*state_path("cache").glob("*-removed*")]) == len(kept)

    git(repo, "worktree", "remove", "--force", repo.parent / "removed")
    shutil.rmtree(repo.parent / "deleted")
    dh("dream", "--backend", "none")
    left = list(state_path("cache").iterdir())
    assert kept < set(left) and not [
        path for path in left if "removed" in path.name or "deleted" in path.name
    ]


@pytest.mark.parametrize(
    ("code", "kind", "words"),
    [
        (sqlite3.SQLITE_CORRUPT_VTAB, StoreDamaged, "is damaged"),
        (sqlite3.SQLITE_BUSY_RECOVERY, StoreBusy, "is locked"),
        (sqlite3.SQLITE_FULL, StoreError, "is full"),
        (sqlite3.SQLITE_READONLY_DIRECTORY, StoreError, "cannot be written"),
        (sqlite3.SQLITE_ERROR, StoreError, "failed"),
    ],
)
def test_an_error_of_sqlite_is_told_by_its_code_whatever_its_words(dh, repo, code, kind, words):
    dh.remember("Prices are integer cents")
    error = sqlite3.DatabaseError("fts5: a locked, full and malformed blob")
    error.sqlite_errorcode = code
    with pytest.raises(StoreError, match=words) as caught, open_store(find_project(str(repo))):
        raise error
    assert type(caught.value) is kind


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE memory_index_data SET block = x'00ffffffffffffff' WHERE id = 10",
        "DELETE FROM memory_index_config",
    ],
)
def test_a_damaged_index_is_called_damage_and_is_repaired(dh, damage):
    dh.remember("Prices are integer cents")
    run_sql(damage)
    assert "is damaged" in dh("remember", "Round last", code=1).err
    dh("doctor", "--repair")
    assert dh.texts() == ["Prices are integer cents"]


@pytest.mark.parametrize("loaded", ["_cli.app", "_cli.dream", "_dreamer.background"])
def test_a_plugin_that_is_moved_in_mid_run_says_so(repo, sandbox, loaded):
    plugin = copy_plugin(sandbox.root / "plugin")
    Session(repo).user("No, never push to main in this repo.").write()
    with (plugin / "dreamhooks" / f"{loaded.replace('.', '/')}.py").open("a") as module:
        module.write(f"import os; os.rename({str(plugin)!r}, {str(sandbox.root / 'moved')!r})")

    command = [plugin / "scripts/dreamhooks", "dream", "--backend", "none"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1 and "was moved, updated or removed while it ran" in done.stderr
    assert "bug" not in done.stdout + done.stderr and "Traceback" not in done.stderr


@pytest.mark.parametrize(("kind", "journal"), [("nfs4", "delete"), ("ext4", "wal")])
def test_a_store_on_a_network_drive_does_without_wal(dh, sandbox, tmp_path, monkeypatch, kind, journal):
    mounts = tmp_path / "mounts"
    mounts.write_text(f"files:/ / nfs rw 0 0\nfiles:/homes {sandbox.root} {kind} rw 0 0\n")
    monkeypatch.setattr(database, "MOUNTS", str(mounts))
    dh("guard", "add", "pnpm, not npm")

    with closing(sqlite3.connect(state_path("store.db"))) as db:
        assert db.execute("PRAGMA journal_mode").fetchone() == (journal,)
    assert before_npm() == ("deny", "")
    dh("guard", "pause")
    assert before_npm() == (None, "") and "pnpm" in briefing()
