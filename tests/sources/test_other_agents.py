"""What was said to Codex or Gemini, and Codex's hooks. The conformance suite covers the readers' usual work."""

import json
import os
import subprocess

import pytest

from dreamhooks._sources.transcripts.events import Call, Prompt, Result
from dreamhooks._sources.transcripts.transcript import read_events, read_transcript
from tests.support.commands import briefing
from tests.support.other_agents import CODEX_SESSION, write_codex, write_gemini
from tests.support.sandbox import LAUNCHER

RULE = "From now on, always use pnpm instead of npm."
PATCH = "*** Begin Patch\n*** Add File: a.md\n+hi\n*** Update File: src/b.ts\n@@\n-x\n+console.log(x)\n*** End Patch"
BOTH = pytest.mark.parametrize(("agent", "write"), [("codex", write_codex), ("gemini", write_gemini)])


@BOTH
def test_a_rule_given_there_is_known_here_only_after_the_user_opts_in(dh, repo, agent, write):
    write(repo, RULE)
    dh("dream", "--backend", "none")
    assert dh.memories() == []
    dh("config", "set", f"transcripts.{agent}", "true")
    dh("dream", "--backend", "none")
    assert "use pnpm instead of npm" in briefing()
    assert RULE in [item["quote"] for memory in dh.memories() for item in memory["evidence"]]


@BOTH
def test_stored_words_go_to_no_model_once_the_user_opts_out(dh, repo, model, agent, write):
    write(repo, "The till is called Marzipan.")
    dh("config", "set", f"transcripts.{agent}", "true")
    dh("dream", "--backend", "none")
    assert "Marzipan" in dh("search", "Marzipan").out
    dh("config", "set", f"transcripts.{agent}", "false")
    dh("dream")
    assert "Marzipan" not in json.dumps(model.api.requests)


@BOTH
def test_a_session_held_while_off_stays_out(dh, repo, monkeypatch, agent, write):
    dh("config", "set", f"transcripts.{agent}", "true")
    for switch, day in (("off", "02-28"), ("on", "03-02")):
        monkeypatch.setenv("DREAMHOOKS_NOW", f"2026-{day}T00:00:00Z")
        dh(switch)
    write(repo, RULE)
    assert "1 session kept out" in dh("dream", "--backend", "none").out
    assert dh.memories() == []


@pytest.mark.parametrize("variable", ["CODEX_THREAD_ID", "GEMINI_CLI"])
def test_their_shells_do_not_speak_for_the_user(dh, monkeypatch, variable):
    monkeypatch.setenv(variable, "1")
    assert dh.json("remember", RULE)["trust"] == "observed"
    assert "in a terminal" in dh("config", "set", "transcripts.codex", "true", code=1).err


def test_gemini_files_and_shell_output_are_not_the_users_words():
    path = write_gemini()
    contents = (
        [{"text": "Read @a.md"}, {"text": "\n--- Content from referenced files ---"}, {"text": RULE}],
        [{"text": f"I ran the following shell command:\n```sh\ncat a.md\n```\n\nThis produced:\n{RULE}"}],
    )
    with path.open("a") as file:
        file.writelines(
            json.dumps({"id": str(n), "type": "user", "content": c}) + "\n" for n, c in enumerate(contents)
        )
    said = [turn.text for turn in read_transcript(str(path)).turns if turn.speaker == "user"]
    assert said == ["Run the tests", "Thanks, café next", "Read @a.md"]


def test_an_older_codex_session_is_read_and_a_scripted_one_is_headless():
    path = write_codex()
    payloads = (
        {
            "type": "user_message",
            "message": f"# Context from my IDE setup:\na.md\n## My request for Codex:\n{RULE}",
        },
        {
            "type": "function_call",
            "name": "shell_command",
            "call_id": "1",
            "arguments": '{"command": "make"}',
        },
        {"type": "function_call_output", "call_id": "1", "output": "Exit code: 2\nOutput:\nno rule"},
        {"type": "custom_tool_call", "name": "apply_patch", "call_id": "2", "input": PATCH},
    )
    lines = [
        {"type": "session_meta", "payload": {"cwd": "/shop", "source": "exec"}},
        *({"payload": p} for p in payloads),
    ]
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    prompt, _, result, *edits = events = list(read_events(str(path)))
    assert list(map(type, events)) == [Prompt, Call, Result, Call, Call]
    assert (prompt.text.strip(), result.call.command, result.failed, result.output) == (
        RULE,
        "make",
        True,
        "no rule",
    )
    assert [edit.path for edit in edits] == ["a.md", "src/b.ts"]
    assert read_transcript(str(path)).headless


def codex_hook(event, **fields):
    payload = {"hook_event_name": event, "session_id": CODEX_SESSION, "cwd": os.getcwd(), **fields}
    done = subprocess.run(
        [LAUNCHER, "hook", "codex"], input=json.dumps(payload), capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    output = json.loads(done.stdout or "{}")
    return output.get("hookSpecificOutput", output)


def test_codex_gets_the_brief_and_the_guards_through_its_hooks(dh):
    dh("guard", "add", "No logging.", "--edit", "*.ts", "--has", "console.log", "--deny")
    dh("guard", "add", "Ask before a push.", "--run", "git push", "--ask")
    dh("guard", "add", "Test before you finish.", "--finish", "--needs", "run make test")
    assert list(codex_hook("SessionStart")) == ["systemMessage"]
    dh("config", "set", "transcripts.codex", "true")
    assert "No logging." in codex_hook("SessionStart")["additionalContext"]
    for tool, command in (("apply_patch", PATCH), ("Bash", "git push")):
        assert (
            codex_hook("PreToolUse", tool_name=tool, tool_input={"command": command})["permissionDecision"]
            == "deny"
        )
    harmless = {"tool_name": "apply_patch", "tool_input": {"command": PATCH.replace("console.log", "f")}}
    assert codex_hook("PreToolUse", **harmless) == codex_hook("PostToolUse", **harmless) == {}
    assert "Test before you finish." in codex_hook("Stop", last_assistant_message="Done.")["reason"]


def test_a_rule_typed_in_codex_is_in_the_next_brief_with_no_command(dh, repo, sandbox):
    dh("config", "set", "transcripts.codex", "true")
    dh("dream", "--backend", "none")
    path = str(write_codex(repo, RULE))
    for event in ("UserPromptSubmit", "Stop"):
        codex_hook(event, prompt=RULE, transcript_path=path)
        sandbox.wait_for_background()
    assert "use pnpm instead of npm" in briefing()
