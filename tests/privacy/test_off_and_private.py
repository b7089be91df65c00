"""Nothing that was said while dreamhooks was off, or in a private session, reaches a model."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from dreamhooks._core.paths import settings_file
from dreamhooks._core.project import find_project
from dreamhooks._mcp.server import TOOLS
from dreamhooks._mcp.tool import Memories
from tests.support.checkout import write
from tests.support.commands import briefing, hook, state_path
from tests.support.plugin import context_of, run_hook
from tests.support.sandbox import LAUNCHER, ROOT, git, make_repo
from tests.support.transcripts import Session


def saying(folder, word, **options):
    return go_on(Session(folder, **options), word)


def go_on(session, word):
    return session.user(f"Always run {word} before you commit.").agent("Understood.")


def sent(model):
    return json.dumps(model.api.requests)


def configure(text):
    Path(settings_file()).parent.mkdir(parents=True, exist_ok=True)
    Path(settings_file()).write_text(text)


def slash_in(session, arguments):
    payload = {"command_name": "dreamhooks:dream", "command_args": arguments, "cwd": session.cwd}
    payload |= {"session_id": session.session_id, "transcript_path": str(session.write())}
    return context_of(run_hook("UserPromptExpansion", payload))


def test_while_off_no_hook_speaks_and_nothing_is_queued_read_or_sent(dh, repo, model):
    dh("guard", "add", "Use pnpm, not npm", "--deny")
    dh("config", "set", "consent", "true")
    dh("dream")
    npm = {"tool_name": "Bash", "tool_input": {"command": "npm install"}}
    assert dh.json("off")["off"]
    model.api.requests.clear()
    session = saying(repo, "zebra")

    for event in ("SessionStart", "UserPromptSubmit", "PreToolUse", "SubagentStart", "Stop", "SessionEnd"):
        assert hook(event, session, prompt="No, use pnpm, not npm", **npm) == {}
    for command in (["dream"], ["dream", "--dry-run"], ["run", "--due"], ["transcripts", "--show"]):
        assert "dreamhooks on" in dh(*command, code=1).err
    assert dh.json("run", "--due", "--everywhere") == {"runs": []}
    for tool in TOOLS.values():
        answer = tool.call(Memories(find_project(str(repo))), tool.example)
        assert answer["isError"] and "is off" in answer["content"][0]["text"]
    assert not state_path("inbox").exists() and not model.api.requests

    assert not dh.json("on")["off"]
    assert "pnpm" in briefing() and "stopped" not in json.dumps(hook("SessionStart"))
    assert hook("PreToolUse", **npm)["hookSpecificOutput"]["permissionDecision"] == "deny"


def test_an_agent_may_switch_off_but_not_on(dh, monkeypatch):
    monkeypatch.setenv("CLAUDECODE", "1")
    dh("off")
    assert "Only the user" in dh("on", code=1).err
    assert find_project(".").is_off


def test_sessions_held_while_off_stay_out_with_their_sequels_and_forks(dh, repo, model):
    saying(repo, "earlier").write()
    spanning = saying(repo, "opening")
    spanning.write()
    dh("off")
    held = saying(repo, "zebra")
    held.write()
    go_on(spanning, "okapi").write()
    dh("on")
    go_on(spanning, "tapir").write()
    go_on(held.fork(), "gibbon").write()
    saying(repo, "afterwards").write()

    assert "3 sessions kept out" in dh("dream").out
    dh("reset")
    dh("dream", "--force")
    dh("dream", "--transcripts", held.write())
    assert "earlier" in sent(model) and "afterwards" in sent(model)
    assert not [word for word in ("zebra", "okapi", "tapir", "gibbon") if word in sent(model)]


def test_a_transcript_that_turns_up_later_is_judged_by_its_times(dh, repo, model, monkeypatch):
    for instant, command in (("2026-03-01T08:00:00Z", "off"), ("2026-03-01T10:00:00Z", "on")):
        monkeypatch.setenv("DREAMHOOKS_NOW", instant)
        dh(command)
    saying(repo, "zebra", start="2026-03-01T09:00:00Z").write()
    saying(repo, "afterwards", start="2026-03-01T11:00:00Z").write()
    dh("dream")
    assert "afterwards" in sent(model) and "zebra" not in sent(model)


def test_off_holds_in_worktrees_after_a_move_and_after_a_reset(dh, repo, tmp_path, monkeypatch):
    git(repo, "worktree", "add", "-q", tmp_path / "feature")
    dh("off")
    dh("reset", "--everything", "--yes")
    monkeypatch.chdir(tmp_path / "feature")
    assert "is off" in dh("dream", code=1).err
    monkeypatch.chdir(shutil.move(repo, tmp_path / "moved"))
    assert "is off" in dh("dream", code=1).err
    dh("on")
    dh("dream")


def test_what_is_said_inside_a_repository_that_is_off_stays_out_of_a_visiting_session(
    dh, repo, model, tmp_path, monkeypatch
):
    monkeypatch.chdir(closed := make_repo(tmp_path / "closed"))
    monkeypatch.setenv("DREAMHOOKS_NOW", "2026-03-01T08:00:00Z")
    dh("off")
    monkeypatch.delenv("DREAMHOOKS_NOW")
    monkeypatch.chdir(repo)
    session = saying(repo, "earlier")
    session.cwd = str(closed)
    go_on(session, "zebra").write()
    dh("dream")
    assert "earlier" in sent(model) and "zebra" not in sent(model)


@pytest.mark.parametrize(
    "file", ["~/.claude/settings.json", ".claude/settings.json", ".claude/settings.local.json"]
)
def test_a_disabled_plugin_counts_as_off(dh, repo, model, file):
    dh("config", "set", "consent", "true")
    dh("dream")
    path = Path(file).expanduser()
    write(path.parent, {path.name: '{"enabledPlugins": {"dreamhooks@any": false}}'})
    saying(repo, "zebra").write()
    assert dh.json("run", "--due", "--everywhere") == {"runs": []}
    assert "claude plugin enable" in dh("on", code=1).out
    path.write_text('{"enabledPlugins": {"dreamhooks@any": false,}')
    assert "not valid JSON" in dh("dream", code=1).err

    path.unlink()
    saying(repo, "afterwards").write()
    dh("dream")
    assert "afterwards" in sent(model) and "zebra" not in sent(model)


def test_sessions_that_the_client_held_with_the_plugin_disabled_are_never_mined(dh, repo, model, client):
    def hold(word, *arguments):
        client.run("-p", f"Always run {word} before you commit.", *arguments, cwd=repo)
        return client.transcripts()[-1].stem

    def switch(verb):
        client.run("plugin", verb, "dreamhooks@dreamhooks", "--scope", "local", cwd=repo)

    hold("uninstalled")
    client.install_plugin()
    resumed = hold("opening")
    switch("disable")
    hold("zebra")
    hold("okapi", "--resume", resumed)
    switch("enable")
    hold("gibbon", "--resume", resumed, "--fork-session")
    hold("sequel", "--resume", hold("afterwards"))
    model.api.requests.clear()

    dh("dream", "--include-headless")
    assert all(word in sent(model) for word in ("uninstalled", "afterwards", "sequel"))
    assert not [word for word in ("zebra", "okapi", "gibbon") if word in sent(model)]


def test_the_commands_work_as_typed_in_the_client(dh, repo, model, client):
    def type_in(*prompts):
        resume = []
        for prompt in prompts:
            client.run("-p", prompt, "--plugin-dir", ROOT, *resume, cwd=repo)
            resume = ["--resume", client.transcripts()[-1].stem]

    type_in("Always run zebra first.", "/dream forget this session")
    type_in("/dream private", "Always run okapi first.")
    type_in("/dream off", "Always run tapir first.", "/dream on")
    type_in("Always run afterwards first. <PRIVATE>gibbon</PRIVATE>")
    model.api.requests.clear()

    dh("dream", "--include-headless")
    assert "afterwards" in sent(model)
    assert not [word for word in ("zebra", "okapi", "tapir", "gibbon") if word in sent(model)]


@pytest.mark.parametrize(
    "text",
    [
        'transcript.exclude = ["{repo}"]',
        'transcripts.exlude = ["{repo}"]',
        'exclude = ["{repo}"]',
        'transcripts.exclude = ["shop"]',
        "transcripts.exclude = true",
        'bakend = "none"',
        'local.uri = "http://127.0.0.1:9"',
        '[project."{repo}"]\nbackend = "none"',
        '[projects.shop]\nbackend = "none"',
        '[[projects]]\npath = "{repo}"',
        '[projects."{repo}"]\nenabled = false',
    ],
)
def test_a_privacy_setting_that_cannot_be_read_stops_the_work(dh, repo, model, text):
    configure(text.format(repo=repo))
    saying(repo, "zebra").write()
    assert "Nothing runs until" in dh("dream", code=1).err
    assert not model.api.requests


def test_settings_behind_a_broken_link_stop_the_work(dh, sandbox):
    sandbox.state.mkdir(exist_ok=True)
    os.symlink("unmounted/config.toml", settings_file())
    assert "link to a file that is missing" in dh("dream", code=1).err


@pytest.mark.parametrize("value", ['"{repo}"', '["{repo}/"]', '["{repo.parent}/sh*"]', '["$PLACE/shop"]'])
def test_an_exclusion_is_read_as_people_write_it(dh, repo, model, tmp_path, monkeypatch, value):
    monkeypatch.setenv("PLACE", str(repo.parent))
    git(repo, "worktree", "add", "-q", tmp_path / "feature")
    configure(f"transcripts.exclude = {value.format(repo=repo)}")
    saying(repo, "zebra").write()
    saying(tmp_path / "feature", "okapi").write()
    assert not dh("dream").err
    assert "zebra" not in sent(model) and "okapi" not in sent(model)


@pytest.mark.parametrize("sweeps", [True, False])
def test_an_exclusion_holds_back_what_was_read_but_not_yet_sent(dh, repo, model, tmp_path, sweeps):
    Session(repo).user("Why is the zebra page slow?").agent("It loads every row.").write()
    dh("dream", "--backend", "none")
    configure(f'transcripts.exclude = ["{repo}"]')
    dh("dream", *([] if sweeps else ["--transcripts", saying(tmp_path, "okapi").write()]))
    assert "zebra" not in sent(model)
    configure("")
    dh("dream")
    assert "zebra" in sent(model)


@pytest.mark.parametrize("meanwhile", ["its transcript is deleted", "a reset", "it goes on while off"])
def test_an_exclusion_reaches_every_stored_session(dh, repo, model, meanwhile):
    (repo / "secret").mkdir()
    session = Session(repo / "secret").user("Why is the zebra page slow?").agent("It loads every row.")
    path = session.write()
    dh("dream", "--backend", "none")
    if meanwhile == "a reset":
        dh("reset")
        path.unlink()
    elif meanwhile == "it goes on while off":
        dh("off")
        go_on(session, "okapi").write()
        dh("on")
    else:
        path.unlink()
    for _ in range(2):
        assert "vanished" not in dh("dream", "--backend", "none").out
    dh("transcripts")

    dh("config", "set", "transcripts.exclude", repo / "secret")
    for word in ("quince", "medlar"):
        saying(repo, word).write()
    dh("dream")
    assert "quince" in sent(model) and "zebra" not in sent(model)


def test_an_agent_may_add_an_exclusion_but_not_lift_one(dh, monkeypatch):
    dh("config", "set", "transcripts.exclude", "/work/a")
    monkeypatch.setenv("CLAUDECODE", "1")
    dh("config", "set", "transcripts.exclude", "/work/a,/work/b")
    for words in (("set", "transcripts.exclude", "/work/b"), ("unset", "transcripts.exclude")):
        assert "Only the user" in dh("config", *words, code=1).err
    assert dh.json("config", "get", "transcripts.exclude")["value"] == ["/work/a", "/work/b"]


def test_private_erases_the_session_and_keeps_its_sequel_and_forks_out(dh, repo, model, sandbox):
    model.teach("Always run zebra before you commit.", "Run zebra before each commit.")
    session = saying(repo, "zebra")
    session.write()
    go_on(session.fork(), "lemur").write()
    dh("dream")
    assert dh.texts()

    assert "is private" in slash_in(session, "private")
    model.api.requests.clear()
    go_on(session, "okapi").write()
    compacted = session.fork()
    del compacted.records[:2]
    go_on(compacted, "gibbon").write()
    dh("reset")
    dh("dream")
    assert dh.texts() == []
    stored = b"".join(path.read_bytes() for path in sandbox.state.rglob("*") if path.is_file())
    words = ("zebra", "lemur", "okapi", "gibbon")
    assert not [word for word in words if word in sent(model) or word.encode() in stored]
    saving = hook("PreToolUse", session, tool_name="mcp__plugin_dreamhooks_memory__append_node")
    assert saving["hookSpecificOutput"]["permissionDecision"] == "deny"


def test_private_in_a_terminal_needs_a_session_that_exists(dh, repo, model, monkeypatch):
    named, own = saying(repo, "zebra"), saying(repo, "okapi")
    named.write()
    assert "/dream private" in dh("private", code=2).err
    assert "no session" in dh("private", "0123456789", code=2).err
    assert dh.json("private", named.session_id[:8])["session"] == named.session_id
    with monkeypatch.context() as agent:
        agent.setenv("CLAUDECODE", "1")
        agent.setenv("CLAUDE_CODE_SESSION_ID", own.session_id)
        assert "Only the user" in dh("private", named.session_id, code=1).err
        dh("private")
    own.write()
    dh("dream")
    assert "zebra" not in sent(model) and "okapi" not in sent(model)


def test_a_plugin_enabled_for_one_repository_learns_in_its_subfolders_but_not_next_door(
    dh, repo, model, tmp_path
):
    for folder, is_enabled in ((Path.home(), False), (repo, True)):
        write(
            folder, {".claude/settings.json": json.dumps({"enabledPlugins": {"dreamhooks@any": is_enabled}})}
        )
    write(repo, {"web/app.js": ""})
    session = saying(repo, "earlier")
    for folder, word in ((repo / "web", "inside"), (make_repo(tmp_path / "closed"), "zebra")):
        session.cwd = str(folder)
        go_on(session, word)
    session.write()
    dh("dream")
    assert "inside" in sent(model) and "zebra" not in sent(model)


@pytest.mark.parametrize("command", [["off"], ["private", "{session}"]])
def test_a_run_in_flight_sends_nothing_more(dh, repo, model, command):
    session = Session(repo)
    for number in range(60):
        session.user(f"Why is zebra page {number} slow? " + "It takes a minute. " * 40).agent("I see.")
    session.write()

    def interrupt_and_answer(body):
        if len(model.api.requests) == 1:
            words = [word.format(session=session.session_id) for word in command]
            subprocess.run([LAUNCHER, *words], check=True, capture_output=True)
        return model.respond(body)

    dh("dream", "--backend", "none")
    assert dh.json("status")["windows"]["waiting"] > 1
    model.api.respond = interrupt_and_answer
    dh("dream")
    assert len(model.api.requests) == 1
