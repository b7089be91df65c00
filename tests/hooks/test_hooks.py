import json
import re
import shutil
import sqlite3
import subprocess
import sys

import pytest

from dreamhooks._core.project import find_project
from dreamhooks._store.notices import post_notice
from tests.support.commands import briefing, hook, state_path
from tests.support.plugin import declared_hooks, run_hook
from tests.support.sandbox import LAUNCHER, ROOT, git, make_repo
from tests.support.transcripts import Session

EVENTS = [event for event in declared_hooks() if event != "UserPromptExpansion"]
RULE = "Always keep prices in cents 💶 (价格)."
SLOW_MODULES = {"re", "json", "typing", "dataclasses", "enum", "pathlib", "subprocess", "hashlib", "tomllib"}


@pytest.mark.parametrize("event", EVENTS)
def test_malformed_input_exits_0_quietly(event, repo, sandbox):
    wrong_types = {"session_id": 7, "cwd": [], "prompt": {"a": 1}, "transcript_path": None, "tool_input": 3}
    escaping = {
        "session_id": "../../x",
        "transcript_path": "\ud800",
        "cwd": str(repo),
        "prompt": "no, wrong" * 700_000,
    }
    for data in (b"", b'{"session_id": "a', b"\xff\xfe\x00", b"[" * 100_000, b"[1]", wrong_types, escaping):
        data = data if isinstance(data, bytes) else json.dumps(data).encode()
        done = subprocess.run([LAUNCHER, "hook", event], input=data, capture_output=True)
        assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    assert not (sandbox.state / "errors.log").exists(), (sandbox.state / "errors.log").read_text()


@pytest.mark.parametrize("arguments", [[], ["Unheard"], ["--help"], ["Stop", "--extra"]])
def test_an_unknown_hook_exits_0_quietly(arguments, repo):
    done = subprocess.run([LAUNCHER, "hook", *arguments], input=b"{}", capture_output=True)

    assert (done.returncode, done.stdout) == (0, b"")


def test_the_brief_is_byte_identical_until_something_changes(dh, monkeypatch):
    assert hook("SessionStart") == {}
    dh.remember(RULE)
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    first = briefing()

    assert RULE in first
    assert briefing(source="resume") == first == dh("brief").out.rstrip("\n")
    dh.remember("The till closes at six.")
    assert "closes at six" in briefing()


def test_friction_is_queued_by_id_and_never_by_text(repo, sandbox):
    for prompt_id, prompt in (
        ("calm", "Add a discount function"),
        ("cross", "No, I told you: zebracorn cents"),
    ):
        assert hook("UserPromptSubmit", prompt=prompt, prompt_id=prompt_id) == {}

    assert [path.name for path in state_path("inbox").iterdir()] == ["current.cross.friction"]
    assert not any(b"zebracorn" in path.read_bytes() for path in sandbox.state.rglob("*") if path.is_file())


def test_waiting_sessions_are_mentioned_once_a_day(repo, monkeypatch):
    old = Session(repo).user("Hello").write()
    hook("Stop", Session(repo).user("Hello again"))
    start = {"transcript_path": str(old.with_name("current.jsonl"))}

    monkeypatch.setenv("DREAMHOOKS_NOW", "2026-03-02T12:00:00Z")
    assert (
        "2 sessions are waiting to be mined: type `/dream`." in hook("SessionStart", **start)["systemMessage"]
    )
    assert hook("SessionStart", **start) == {}
    monkeypatch.setenv("DREAMHOOKS_NOW", "2026-03-03T12:00:00Z")
    assert "waiting" in hook("SessionStart", **start)["systemMessage"]


def test_a_locked_store_does_not_stop_the_brief(dh):
    dh.remember(RULE)
    holder = sqlite3.connect(state_path("store.db"), isolation_level=None)
    holder.execute("PRAGMA locking_mode = EXCLUSIVE")
    holder.execute("BEGIN EXCLUSIVE")

    assert RULE in briefing()
    state_path("cache", "brief").unlink()
    assert hook("SessionStart") == {}
    assert hook("UserPromptSubmit", prompt="No, prices are in cents") == {}
    holder.close()


def test_a_damaged_store_is_named_once_and_doctor_keeps_the_file(dh):
    dh.remember(RULE)
    state_path("store.db").write_bytes(b"not a database" * 500)

    assert "`/dream doctor --repair`" in hook("SessionStart")["systemMessage"]
    assert hook("SessionStart") == {}
    assert "doctor --repair" in dh("list", code=1).err
    dh("doctor", code=1)
    dh("doctor", "--repair")
    assert next(state_path().glob("store.db.damaged-*[0-9]")).read_bytes() == b"not a database" * 500
    dh.remember(RULE)
    assert RULE in briefing()


@pytest.mark.parametrize("event", EVENTS)
def test_a_state_folder_that_cannot_be_written_blocks_nothing(event, repo, tmp_path, monkeypatch):
    (tmp_path / "file").write_text("")
    monkeypatch.setenv("DREAMHOOKS_HOME", str(tmp_path / "file" / "state"))

    assert hook(event, Session(repo).user("Hi"), prompt="No, that's wrong") == {}


@pytest.mark.parametrize("value", ["1", "true"])
def test_disable_silences_the_hooks(dh, monkeypatch, value):
    dh.remember(RULE)
    monkeypatch.setenv("DREAMHOOKS_DISABLE", value)

    assert run_hook("SessionStart", {"cwd": "."}).stdout == ""
    assert (
        run_hook("UserPromptExpansion", {"command_name": "dreamhooks:dream", "command_args": "list"}).stdout
        == ""
    )


@pytest.mark.parametrize("entrypoint", ["sdk-cli", "sdk-py"])
def test_a_session_that_a_program_drives_is_headless(dh, repo, monkeypatch, entrypoint):
    Session(repo, entrypoint=entrypoint).user("Always use pnpm, not npm.").agent("Noted.").write()
    dh("dream", "--backend", "none")
    assert dh.texts() == []

    post_notice(find_project(str(repo)), "news", "Something for a person.")
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", entrypoint)
    assert hook("SessionStart") == {}
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", "cli")
    assert "Something for a person." in hook("SessionStart")["systemMessage"]


@pytest.mark.parametrize("tool", ["Bash", "PowerShell", "Monitor"])
def test_every_tool_that_runs_a_command_meets_the_guards(dh, tool):
    dh("guard", "add", "pnpm, not npm")
    entries = json.loads((ROOT / "hooks" / "hooks.json").read_text())["hooks"]["PreToolUse"]
    assert any(re.search(entry["matcher"], tool) for entry in entries)
    output = hook("PreToolUse", tool_name=tool, tool_input={"command": "npm run dev"})
    assert output["hookSpecificOutput"]["permissionDecision"] == "deny"


@pytest.mark.parametrize("event", ["SessionStart", "UserPromptSubmit", "Stop", "SessionEnd"])
def test_the_usual_path_imports_nothing_slow_starts_nothing_and_opens_no_transcript(event, dh, repo):
    (repo / "limits.py").write_text("MAX_ITEMS = 50\n")
    dh("config", "set", "brief.max_bytes", 4000)
    dh.remember("MAX_ITEMS in limits.py is 50.")
    program = (
        "import sys; sys.addaudithook(lambda name, given: print(name, *given[:1], file=sys.stderr));"
        f"sys.path += [{str(ROOT)!r}]; import dreamhooks._hooks.dispatch as d; d.main({event!r})"
    )
    transcript = str(Session(repo).user("Hello").write())
    payload = {
        "session_id": "s",
        "cwd": str(repo),
        "transcript_path": transcript,
        "prompt": "No, that's wrong",
    }
    done = subprocess.run(
        [sys.executable, "-I", "-S", "-c", f"{program}; print('modules', *sys.modules, file=sys.stderr)"],
        input=json.dumps(payload | {"hook_event_name": event}),
        capture_output=True,
        text=True,
    )

    assert "MAX_ITEMS" in done.stdout or any(state_path("inbox").iterdir())
    audit, _, modules = done.stderr.rpartition("\nmodules ")
    assert SLOW_MODULES & set(modules.split()) == set()
    assert "\nopen " in audit and f"\nopen {transcript}" not in audit
    assert not re.search(r"^(os\.(fork|exec|posix_spawn|spawn|system)|subprocess)", audit, re.MULTILINE)


def test_an_empty_project_asks_git_about_a_move_only_once_a_day(dh, repo, sandbox, tmp_path, monkeypatch):
    monkeypatch.chdir(gone := make_repo(tmp_path / "gone"))
    dh.remember("The till closes at six.")
    monkeypatch.chdir(repo)
    shutil.rmtree(gone)
    sandbox.add_program("git", f'echo asked >> "{sandbox.tmp}/git"')
    for _ in range(3):
        hook("SessionStart")

    assert (sandbox.tmp / "git").read_text() == "asked\n"


def test_a_backlog_is_mentioned_with_the_command_that_takes_it(dh, repo, model):
    for page in ("cart", "till"):
        Session(repo).user(f"Please rename the {page} module and update its callers.").write()
    dh("config", "set", "dream.sessions", 1)
    dh("dream")

    assert (
        "1 session is waiting to be mined: type `/dream --backlog`" in hook("SessionStart")["systemMessage"]
    )


def test_a_note_surfaces_for_a_user_who_never_dreamed(dh, repo, sandbox):
    dh("note", "Ship it", "--when", "tag v1.0 exists")
    git(repo, "tag", "v1.0")
    hook("SessionStart")
    sandbox.wait_for_background()

    assert "Ship it" in dh("brief").out
