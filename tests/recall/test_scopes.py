"""Memories for every repository, and for one part of one."""

import json
import shutil

import pytest

from tests.support.checkout import commit, write
from tests.support.commands import briefing, hook
from tests.support.recalling import prompted, said, touched
from tests.support.sandbox import make_repo

TERSE, ZOD = "Never end a reply with a summary.", "Always validate request bodies with zod schemas."


@pytest.fixture
def monorepo(repo):
    names = ("package.json", "src/main.ts", "schema.sql")
    write(repo, {f"packages/{each}/{name}": "{}" for each in ("api", "api-docs", "web") for name in names})
    commit(repo)
    return repo


def test_a_global_memory_is_in_the_first_brief_of_a_new_repository_and_can_be_changed_there(
    dh, tmp_path, monkeypatch
):
    rule = dh.json("remember", "--global", TERSE)["id"]
    assert dh.json("remember", "--global", TERSE.lower())["id"] == rule
    monkeypatch.chdir(make_repo(tmp_path / "blog"))
    assert TERSE.lower() in briefing() and TERSE.lower() in said("SubagentStart", agent_type="Explore")
    assert [(each["id"], each["global"]) for each in dh.memories()] == [(rule, True)]
    dh("edit", rule, "Keep replies short.")
    dh("forget", rule)
    assert briefing() == "" and dh.json("show", rule)["status"] == "forgotten"
    dh("undo")
    monkeypatch.chdir(tmp_path / "shop")
    assert "Keep replies short." in briefing()


def test_only_the_user_remembers_for_every_repository_and_undo_takes_it_back(dh, monkeypatch):
    dh("remember", TERSE)
    dh("remember", "--global", TERSE)
    assert briefing().count(TERSE) == 1
    dh("undo")
    monkeypatch.setenv("CLAUDECODE", "1")
    assert "Only the user" in dh("remember", "--global", ZOD, code=1).err
    assert [each["global"] for each in dh.memories()] == [False]


def test_a_global_guard_fires_in_a_new_repository_until_it_is_paused_there(dh, tmp_path, monkeypatch):
    def decision(command):
        output = hook("PreToolUse", tool_name="Bash", tool_input={"command": command})
        return output.get("hookSpecificOutput", {}).get("permissionDecision")

    guard = dh.json("guard", "add", "--global", "Never force a push.", "--run", "git push --force")["id"]
    assert dh.json("guard", "add", guard, "--run", "git push --force|-f")["id"] == guard
    monkeypatch.chdir(make_repo(tmp_path / "blog"))
    assert (decision("git push -f"), decision("git push")) == ("deny", None)
    assert "in every repository" in dh("guard").out and guard in dh("guard", "test", "git push -f").out
    for command, undoing in ((["off"], ["on"]), (["guard", "pause"], ["undo"])):
        dh(*command)
        assert decision("git push -f") is None
        dh(*undoing)
        assert decision("git push -f") == "deny"


def test_a_global_guard_sees_the_steps_taken_in_another_repository(dh, tmp_path, monkeypatch, sandbox):
    dh("guard", "add", "--global", "Lint before a push.", "--run", "git push", "--needs", "run make lint")
    monkeypatch.chdir(make_repo(tmp_path / "blog"))
    shutil.rmtree(sandbox.cache / "guarded")
    for session, command in (("linted", "make lint"), ("hasty", "make docs")):
        call = {"session_id": session, "tool_name": "Bash"}
        hook("SessionStart", session_id=session)
        hook("UserPromptSubmit", session_id=session, prompt="Publish it")
        hook("PostToolUse", tool_input={"command": command}, **call)
        assert bool(hook("PreToolUse", tool_input={"command": "git push"}, **call)) == (session == "hasty")


@pytest.mark.parametrize(
    "typed", ["packages/api", "./packages/api/", "packages/api/**", "packages/api/**/*.ts"]
)
def test_a_confined_memory_is_in_the_brief_there_and_otherwise_comes_with_the_first_file(dh, monorepo, typed):
    dh("remember", "--path", typed, ZOD)
    there = {"cwd": str(monorepo / "packages/api/src"), "session_id": "there"}
    assert f"{ZOD} (only in packages/api/**" in briefing(**there)
    assert touched("packages/api/src/main.ts", **there) == ""
    assert briefing() == briefing(cwd=str(monorepo / "packages/api-docs")) == ""
    assert touched("packages/api-docs/src/main.ts") == said("SubagentStart", agent_type="Explore") == ""
    assert prompted("Validate the request bodies with zod schemas") == ""
    assert ZOD in touched("packages/api/src/main.ts")
    assert touched("packages/api/src/new.ts", "Write") == ""


def test_a_scope_counts_from_the_folder_survives_a_rewording_and_goes_when_it_is_left_out(
    dh, monorepo, monkeypatch
):
    monkeypatch.chdir("packages/web")
    rule = dh.json("remember", "--path", ".", "--path", "*.sql", "Use tabs.")["id"]
    assert dh("edit", rule, ZOD).err == ""
    assert dh.json("show", rule)["paths"] == ["packages/web/**", "*.sql"]
    assert ZOD in dh("brief").out and ZOD in touched("../api/schema.sql")
    assert dh.json("remember", ZOD)["paths"] == []


@pytest.mark.parametrize("typed", ["packages/apj", "..", ".", "**", "/etc", "packages/{api,web}", "", "a\nb"])
def test_a_path_that_is_no_part_of_the_checkout_is_refused(dh, monorepo, typed):
    assert "names no part" in dh("remember", "--path", typed, ZOD, code=2).err
    assert dh.memories() == []


def test_a_teammate_gets_a_shared_memory_with_its_scope(dh, monorepo, monkeypatch, tmp_path):
    dh("init")
    dh("share", dh.json("remember", "--path", "packages/api", ZOD)["id"])
    monkeypatch.setenv("DREAMHOOKS_HOME", str(tmp_path / "teammate"))
    assert briefing() == touched("packages/web/src/main.ts") == ""
    assert ZOD in touched("packages/api/src/main.ts") and ZOD in briefing(cwd=str(monorepo / "packages/api"))


def test_sharing_to_rules_is_undone_and_overwrites_nothing(dh, repo, tmp_path):
    rule = dh.remember(TERSE)
    path = repo / dh.json("share", rule, "--to", "rules")["shared"][0]["path"]
    assert path.read_text() == f"- {TERSE}\n"
    assert "exists already" in dh("share", rule, "--to", "rules", code=1).err
    dh("undo")
    path.parent.rmdir()
    path.parent.symlink_to(tmp_path)
    assert "leads out" in dh("share", rule, "--to", "rules", code=1).err


def test_the_client_without_the_plugin_gives_a_shared_rule_only_in_its_scope(dh, client, api, monorepo):
    dh("share", dh.json("remember", "--path", "packages/api", ZOD)["id"], dh.remember(TERSE), "--to", "rules")
    steps = iter(
        {"tool": "Read", "input": {"file_path": str(monorepo / f"packages/{name}/src/main.ts")}}
        for name in ("web", "api")
    )
    api.respond = lambda body: next(steps, {"text": "Done."})
    client.ask("Look around", cwd=monorepo)
    assert [(TERSE in sent, ZOD in sent) for sent in map(json.dumps, api.requests)] == [
        (True, False),
        (True, False),
        (True, True),
    ]
