import json
import os
import subprocess
import sys

import pytest

from dreamhooks._core.check import GUARD, Check
from dreamhooks._core.memory import text_key
from dreamhooks._guards.guard import Guard, with_guard
from tests.support.commands import decision, hook, slash, state_path
from tests.support.dreaming import make_memory, store_memories
from tests.support.transcripts import Session


def test_a_guard_is_added_paused_resumed_and_removed_and_each_step_can_be_undone(dh):
    rule = dh.json("guard", "add", "pnpm, not npm")["id"]
    assert (decision("cd web && npm install"), decision("pnpm install")) == ("deny", None)

    dh("guard", "pause")
    assert decision("npm install") is None
    assert "paused" in dh("guard").out
    assert "but it is paused" in dh("guard", "test", "npm", "install").out
    dh("guard", "resume", rule[:3])
    assert decision("npm install") == "deny"

    dh("guard", "remove", "all")
    assert (decision("npm install"), dh.texts()) == (None, ["pnpm, not npm"])
    dh("undo")
    assert decision("npm install") == "deny"
    dh("forget", rule)
    assert decision("npm install") is None


def test_a_guard_looks_behind_a_runner_unless_its_rule_prescribes_one(dh):
    dh("guard", "add", "Use ruff, not black")
    dh("guard", "add", "Use `uv run pytest`, not `pytest`")
    dh("guard", "add", "Migrate with poetry", "--run", "alembic upgrade")
    dh("guard", "pause", "all")
    dh("guard", "resume", "all")

    assert decision("uv run black .") == decision("pytest") == decision("alembic upgrade head") == "deny"
    assert decision("uv run pytest") is decision("poetry run alembic upgrade head") is None
    assert "running `pytest` directly" in dh("guard").out


def test_a_guard_on_files_stops_a_command_that_edits_them(dh):
    dh("guard", "add", "never edit generated/")

    assert (decision("sed -i s/a/b/ generated/a.ts"), decision("openapi > generated/a.ts")) == ("deny", None)


def test_the_hook_gives_the_rule_and_its_source_and_the_firing_is_counted(dh, repo):
    (memory,) = store_memories(repo, make_memory("Never edit generated/.", "rule", at=1_772_355_600))
    dh("guard", "add", memory.id, "--ask")

    arguments = {"file_path": str(repo / "generated/api.ts")}
    verdict = hook("PreToolUse", tool_name="Edit", tool_input=arguments)["hookSpecificOutput"]

    assert verdict["permissionDecision"] == "ask"
    assert "Never edit generated/." in verdict["permissionDecisionReason"]
    assert "2026-03-01" in verdict["permissionDecisionReason"]
    assert [guard["fired"] for guard in dh.json("guard")["guards"]] == [1]
    assert dh.json("guard", "test", "generated/api.ts")["decision"] == "ask"


def test_other_commands_neither_drop_a_guard_nor_take_it_for_a_wait(dh):
    rule = dh.json("guard", "add", "Use pnpm, not npm")["id"]
    dh("init")

    dh.remember("Use pnpm, not npm")
    dh("share", rule)

    assert decision("npm ci") == "deny"
    assert "waiting" not in dh("list").out


def test_a_guard_that_denies_outranks_one_that_asks(dh):
    dh("guard", "add", "--run", "git push", "--ask")
    dh("guard", "add", "Never force push")

    assert (decision("git push"), decision("git push -f")) == ("ask", "deny")


def test_typed_in_the_client(repo):
    assert "denies running `npm`" in slash("guard pnpm, not npm")
    assert "denies running `make deploy`" in slash('guard add CI deploys, so don\'t --run "make deploy"')
    assert "CI deploys, so don't" in slash("guard test cd ops && make -C . deploy")
    assert "No guard stops that" in slash('guard test git commit -m "npm install; npm ci"')


def test_the_replay_tells_catches_from_false_alarms_even_before_a_dream(dh, repo):
    session = Session(repo).user("Add zod").bash("cd web && npm i zod").user("No, use pnpm")
    session.user("Ask npm whether it is published").bash("npm view shop").user("Thanks, now the tests")
    session.bash("npm test").bash("pnpm lint").user("Good. Ship it").denied("npm publish")
    session.write()
    session.fork().user("Go on").bash("npm ci").write()
    Session(repo.parent).user("Elsewhere").bash("npm ci").write()

    replay = dh.json("guard", "add", "pnpm, not npm", "--dry-run")["replay"]

    assert {each["call"]: (each["reaction"], each["false_alarm"]) for each in replay["stopped"]} == {
        "Bash: npm i zod": ("objected", False),
        "Bash: npm view shop": ("asked", True),
        "Bash: npm test": ("let pass", True),
        "Bash: npm publish": ("objected", False),
        "Bash: npm ci": ("unseen", False),
    }
    assert replay["calls"] == 6
    assert decision("npm test") is None


@pytest.mark.parametrize("words", [["add", "yarn, not npx"], ["pause"], ["resume"], ["remove"]])
def test_an_agents_shell_may_look_but_not_switch(dh, monkeypatch, words):
    dh("guard", "add", "pnpm, not npm")
    monkeypatch.setenv("CLAUDECODE", "1")

    assert f"`/dream guard {' '.join(words)}`" in dh("guard", *words, code=1).err
    assert dh.json("guard", "test", "npm ci")["decision"] == decision("npm ci") == "deny"
    assert decision("npx x") is None


def test_only_what_the_user_approved_is_in_force(repo):
    def guarded(text, kind="rule", pattern="run npm", trust="approved", **fields):
        return with_guard(make_memory(text, kind, trust=trust, **fields), Guard((pattern,)))

    store_memories(
        repo,
        guarded("Confirmed", trust="confirmed", pinned=True),
        guarded("A note", "note"),
        guarded("The team's", author="repository"),
        guarded("Archived", status="archived"),
        guarded("Edited by hand", pattern="run *"),
        guarded("Later").with_checks(
            GUARD, [Check.of(GUARD, "deny", text_key("Later"), on=["run npm"], has=["x"])]
        ),
    )

    assert decision("npm install") is None


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["add"], "There is no rule"),
        (["be", "nice"], "no plain ban of a command or file"),
        (["puase"], "Did you mean `dreamhooks guard pause`?"),
        (["add", "--run", "(a+)+$"], "no regular expressions"),
    ],
)
def test_what_cannot_be_guarded_is_explained(dh, words, message):
    assert message in dh("guard", *words, code=2).err
    assert dh.texts() == []


def test_a_broken_store_or_cache_blocks_nothing(dh):
    dh("guard", "add", "pnpm, not npm")
    assert decision("npm ci") == "deny"
    state_path("cache", "checks").write_bytes(b"junk")
    assert decision("npm ci") == "deny"

    state_path("store.db").write_bytes(b"junk" * 1000)
    assert decision("npm ci") is None


def test_a_check_loads_nothing_slow_even_after_the_store_changed(dh):
    dh("guard", "add", "pnpm, not npm")
    assert decision("npm ci") == "deny"
    dh.remember("Prices are integer cents")
    code = f"""import sys; sys.path.append({os.environ["PYTHONPATH"]!r})
from dreamhooks._core.project import find_project
from dreamhooks._guards.checking import Watch, told
print(told(Watch(find_project("."), "s").before_tool("Bash", {{"command": "npm ci"}}, ""))[0], *sys.modules)"""

    first, *modules = subprocess.check_output([sys.executable, "-I", "-S", "-c", code], text=True).split()

    assert first == "deny"
    assert not {"re", "shlex", "json", "sqlite3", "dataclasses", "typing"} & set(modules)


def test_in_the_real_client_an_approved_guard_stops_npm_install(client, api, repo, dh, sandbox):
    for program in ("npm", "pnpm"):
        sandbox.add_program(program, f"touch {repo}/{program}-ran")
    for _ in range(2):
        Session(repo).user("Add zod").bash("npm install zod").user("No, always use pnpm, not npm").write()
    dh("dream", "--backend", "none")
    dh("apply", 1)
    client.install_plugin()
    client.configure(permissions={"allow": ["Bash(npm:*)", "Bash(pnpm:*)"]})
    steps = [{"tool": "Bash", "input": {"command": f"{program} install"}} for program in ("npm", "pnpm")]
    api.respond = lambda body: steps.pop(0) if steps and body.get("tools") else {"text": "Done"}

    client.ask("Install the packages", cwd=repo)

    results = [
        block
        for message in [body for body in api.requests if body.get("tools")][1]["messages"]
        for block in message["content"]
        if isinstance(block, dict) and block["type"] == "tool_result"
    ]
    assert "Always use pnpm, not npm." in json.dumps(results)
    assert "Source: session" in json.dumps(results)
    assert [path.name for path in repo.glob("*-ran")] == ["pnpm-ran"]
    dh("dream", "--backend", "none")  # which sets this headless session aside
    replayed = dh.json("guard", "test")["guards"][0]["replay"]["stopped"]
    assert [each["reaction"] for each in replayed] == ["objected", "objected", "blocked"]


def test_the_replay_quotes_no_call_of_an_erased_session_even_from_its_fork(dh, repo):
    session = Session(repo).user("Install it").bash("npm install left-pad").agent("Installed.")
    session.write()
    dh("dream")
    session.fork().user("And the other").bash("npm install right-pad").write()
    assert "left-pad" in dh("guard", "add", "pnpm, not npm").out
    dh("guard", "remove", "all")

    dh("forget", session.session_id)
    replayed = dh("guard", "add", "pnpm, not npm").out
    assert "right-pad" in replayed and "left-pad" not in replayed
