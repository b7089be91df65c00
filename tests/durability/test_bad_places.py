"""A full disk, a read-only store, a Python without FTS5 and awkward paths."""

import json
import os
import resource
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.durability.faults import act_here, command, hook, in_child, tool
from tests.durability.parts import assert_sound, propose, work_tree
from tests.support.agents import Server
from tests.support.commands import briefing, slash, state_path
from tests.support.commands import hook as launched_hook
from tests.support.dreaming import stored_memories
from tests.support.plugin import declared_hooks
from tests.support.sandbox import LAUNCHER, git, make_repo
from tests.support.transcripts import Session

FACT = "The till closes at six."
NOBODY = 65534
READS = (("brief",), ("list",), ("search", "till"), ("status",), ("log",), ("review",))
WRITES = (("remember", "More."), ("undo",), ("apply", 1), ("dream", "--backend", "none"), ("note", "Later."))
APPEND = {"content": "More.", "source_harness": "cursor", "skill_action": "python::cart"}
CALL = {"tool_name": "Bash", "tool_input": {"command": "npm install"}, "error": "Exit code 1"}


def fill(repo, dh):
    dh.remember(FACT)
    dh("guard", "add", "pnpm, not npm")
    propose(repo, {"CLAUDE.md": b"- Port 3001\n"})
    shutil.rmtree(state_path("cache"))


def hook_outputs(prepare):
    fields = {"prompt": "No, that's wrong", "transcript_path": "/t.jsonl", **CALL}
    events = set(declared_hooks()) - {"UserPromptExpansion"}
    endings = {event: in_child(hook(event, **fields), prepare) for event in events}
    assert {ending.code for ending in endings.values()} == {0}
    return {event: json.dumps(json.loads(ending.text or "{}")) for event, ending in endings.items()}


def assert_reads_and_refuses_writes(repo, prepare, cause):
    before = stored_memories(repo, None), work_tree(repo)
    outputs = hook_outputs(prepare)
    assert FACT in outputs["SessionStart"]
    for arguments in READS:
        ending = in_child(command(*arguments), prepare)
        assert ending.code == 0, ending.text
        assert FACT in ending.text or arguments[0] not in ("brief", "list", "search")
    assert FACT in in_child(tool("search_nodes", query="till"), prepare).text
    for act in (*(command(*arguments) for arguments in WRITES), tool("append_node", **APPEND)):
        ending = in_child(act, prepare)
        assert ending.code == 1 and cause in ending.text, ending.text
    assert (stored_memories(repo, None), work_tree(repo)) == before
    assert_sound()


def full_disk():
    """The kernel then refuses to let any file grow, SQLite's included."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))


def test_on_a_full_disk_sessions_get_their_brief_and_changes_say_why_they_fail(repo, dh):
    fill(repo, dh)
    assert_reads_and_refuses_writes(repo, full_disk, "Free some space")

    dh("config", "set", "brief.max_bytes", 4000)
    assert in_child(command("config", "set", "brief.max_bytes", 5000), full_disk).code == 1
    assert "4000" in dh("config", "get", "brief.max_bytes").out
    dh("apply", 1)


@pytest.fixture
def public_folder():
    """Root's temporary folders are closed to other users."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        os.chmod(folder, 0o755)
        yield Path(folder).resolve()


def test_a_read_only_store_is_read_and_changes_say_why_they_fail(dh, sandbox, public_folder, monkeypatch):
    repo = make_repo(public_folder / "shop")
    monkeypatch.chdir(repo)
    monkeypatch.setenv("HOME", str(public_folder))
    for state in ("rehearsal", "state"):
        monkeypatch.setenv("DREAMHOOKS_HOME", str(public_folder / state))
        fill(repo, dh)
        if state == "rehearsal":  # another user may not be able to read this Python, so import everything now
            for arguments in (*READS, *WRITES):
                act_here(command(*arguments))
            for act in (tool("append_node", **APPEND), tool("search_nodes", query="till")):
                act_here(act)
            for event in declared_hooks():
                act_here(hook(event, prompt="No, the till", **CALL))
            (repo / "CLAUDE.md").unlink()
        sandbox.wait_for_background(public_folder / state)
    for path in public_folder.rglob("*"):
        if os.getuid() == 0:
            os.chown(path, NOBODY, NOBODY)
        if path.is_relative_to(public_folder / "state"):
            path.chmod(0o500 if path.is_dir() else 0o400)

    assert_reads_and_refuses_writes(repo, lambda: os.getuid() or os.setuid(NOBODY), "cannot be written")


def test_a_truncated_store_stops_no_hook(repo, dh):
    fill(repo, dh)
    os.truncate(state_path("store.db"), 5000)

    assert "doctor --repair" in hook_outputs(lambda: None)["SessionStart"]


def impatient():
    def connecting(path, *, timeout=5, connect=sqlite3.connect, **options):
        assert timeout < 0.5 or "store.db" not in str(path), "a hook was ready to wait"
        return connect(path, timeout=timeout, **options)

    sqlite3.connect = connecting


def test_no_hook_waits_for_a_lock_and_its_holders_death_frees_it(repo, dh):
    fill(repo, dh)
    program = (
        "import sqlite3, sys; db = sqlite3.connect(sys.argv[1]); db.execute('PRAGMA locking_mode = EXCLUSIVE');"
        "db.execute('BEGIN EXCLUSIVE'); print(flush=True); sys.stdin.read()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", program, state_path("store.db")], **pipes) as holder:
        holder.stdout.readline()
        outputs = hook_outputs(impatient)
        assert "No guard is checked" in outputs.pop("PreToolUse")
        assert set(outputs.values()) == {"{}"}
        holder.kill()

    dh.remember("More.")


def without_fts5():
    class Lacking(sqlite3.Connection):
        def execute(self, sql, *values):
            if any(word in sql for word in ("fts5", "memory_index", "record_index")):
                raise sqlite3.OperationalError("no such module: fts5")
            return super().execute(sql, *values)

    sqlite3.connect = lambda *arguments, connect=sqlite3.connect, **options: connect(
        *arguments, **options, factory=Lacking
    )


@pytest.mark.parametrize("has_store", [False, True])
def test_a_python_without_fts5_is_named(repo, dh, has_store):
    if has_store:
        fill(repo, dh)
    Session(repo).user("Never push to main in this repo.").write()

    assert (FACT in hook_outputs(without_fts5)["SessionStart"]) == has_store
    for arguments in (("remember", "More."), ("dream", "--backend", "none"), ("search", "till"), ("doctor",)):
        ending = in_child(command(*arguments), without_fts5)
        assert ending.code == 1 and "lacks FTS5" in ending.text, (arguments, ending.text)
    assert_sound()
    dh("dream", "--backend", "none")
    assert any("push to main" in text for text in dh.texts())


def test_paths_with_spaces_quotes_and_cjk_work_from_hook_to_brief(dh, tmp_path, monkeypatch):
    odd = tmp_path.resolve() / """Zoë's "项目" [1] 100% #?$(x)"""
    repo = make_repo(odd / "店 'a'")
    monkeypatch.chdir(repo)
    for name in ("HOME", "XDG_CACHE_HOME", "DREAMHOOKS_HOME"):
        monkeypatch.setenv(name, str(odd / name))
    (repo / "价格 表.py").write_text("MAX_ITEMS = 50\n")
    git(repo, "add", "--all")
    launched_hook("Stop", Session(repo).user("Always use pnpm in this repo."))

    assert "learned 1" in slash("--backend none")
    subprocess.run([LAUNCHER, "remember", "`MAX_ITEMS` is 50 in 结账 🛒."], check=True, capture_output=True)
    dh("config", "set", "tasks.extract.schedule", "")
    dh("init")
    dh("share", next(memory["id"] for memory in dh.memories() if "pnpm" in memory["text"]))
    assert "pnpm" in (brief := briefing()) and "结账 🛒" in brief
    with Server(repo) as server:
        assert len(server.search("pnpm")) == 1
    (repo / "价格 表.py").write_text("MAX_ITEMS = 60\n")
    assert "结账" not in dh("brief").out
    state_path("store.db").write_bytes(b"not a database" * 500)
    assert "restored from" in dh("doctor", "--repair").out
