import json
import os
import shlex
import subprocess

import pytest

from dreamhooks._cli.app import command_line
from dreamhooks._cli.help import EXAMPLES, PURPOSES
from tests.support.commands import hook, slash, state_path
from tests.support.sandbox import LAUNCHER
from tests.support.transcripts import Session

FIRST, SECOND = "The till closes at six.", "The shop opens at nine."


def checks(dh, *arguments, code=0):
    return {check["name"]: check for check in dh.json("doctor", *arguments, code=code)["checks"]}


def test_a_destroyed_store_comes_back_from_its_newest_sound_backup(dh, monkeypatch):
    for day in range(1, 6):
        monkeypatch.setenv("DREAMHOOKS_NOW", f"2026-03-0{day}T12:00:00Z")
        dh.remember(f"Shelf {day} holds novels.")
    backups = sorted(state_path().glob("store.db.backup-*"))
    assert [path.name[-2:] for path in backups] == ["03", "04", "05"]
    for path in (state_path("store.db"), backups[-1]):
        path.write_bytes(b"\0garbage" * 999)

    assert "backup-2026-03-04" in checks(dh, "--repair")["store"]["detail"]
    assert len(dh.json("search", "novels")["memories"]) == 4


def test_the_backup_holds_the_days_later_changes_too(dh):
    first = dh.remember(FIRST)
    dh.remember(SECOND)
    dh("forget", first)
    state_path("store.db").write_bytes(b"\0garbage" * 999)

    assert "Any other change after 20" in checks(dh, "--repair")["store"]["detail"]
    assert dh.texts() == [SECOND]


@pytest.mark.parametrize("lose", [os.remove, lambda path: os.truncate(path, 0)], ids=["deleted", "emptied"])
def test_a_store_that_vanished_is_named_and_restored_instead_of_started_afresh(dh, lose):
    dh.remember(FIRST)
    lose(state_path("store.db"))

    assert "`/dream doctor --repair`" in hook("SessionStart")["systemMessage"]
    assert "missing or empty" in dh("remember", SECOND, code=1).err
    assert checks(dh, code=1)["store"]["state"] == "fail"
    dh("doctor", "--repair")
    assert dh.texts() == [FIRST]


@pytest.mark.parametrize("has_backup", [True, False])
def test_what_can_still_be_read_is_saved(dh, has_backup):
    dh("forget", dh.remember(FIRST))
    backup = next(state_path().glob("store.db.backup-*"))
    older = backup.read_bytes()
    dh.remember(SECOND)
    backup.write_bytes(older) if has_backup else backup.unlink()
    with state_path("store.db").open("r+b") as file:
        file.seek(-4096, os.SEEK_END)
        file.write(b"\xff" * 4096)

    assert checks(dh, code=1)["store"]["state"] == "fail"
    dh("doctor", "--repair")
    assert [memory["text"] for memory in dh.json("search", "till shop")["memories"]] == [SECOND]


@pytest.mark.parametrize(("damaged_from", "later_ones_survive"), [(0, False), (-4096, True)])
def test_receipts_come_back_from_their_backup(dh, repo, sandbox, model, damaged_from, later_ones_survive):
    spent, copies = [], []
    for topic in ("cart", "till"):
        Session(repo).user(f"Please rename the {topic} module and update its callers.").write()
        dh("dream")
        spent.append(dh.json("status")["spending"])
        backup = next(sandbox.state.glob("user.db.backup-*"))
        copies.append(backup.read_bytes())
    backup.write_bytes(copies[0])
    with (sandbox.state / "user.db").open("r+b") as file:
        file.seek(damaged_from, os.SEEK_END if damaged_from else os.SEEK_SET)
        file.write(b"\xff" * 4096)

    assert "restored from user.db.backup-" in checks(dh, "--repair")["receipts"]["detail"]
    assert spent[0] != spent[1]
    assert dh.json("status")["spending"] == spent[later_ones_survive]


def test_a_moved_repository_gets_its_memories_back(dh, repo, monkeypatch):
    Session(repo).user("Always use pnpm in this repo.").write()
    dh("dream")
    dh("config", "set", "consent", "false", "--project")
    monkeypatch.chdir(repo.rename(repo.with_name("store front")))
    assert dh.texts() == []
    dh("run", "verify")  # which makes an empty store
    for said in (hook("SessionStart")["systemMessage"], dh("list").err, dh("status").err):
        assert "doctor` says how to get its memories back" in " ".join(said.split())
    assert f"moved from {repo}" in checks(dh)["project"]["detail"]

    assert "settings no longer apply" in checks(dh, "--repair")["project"]["detail"]
    assert dh.texts() == ["Always use pnpm in this repo."]
    assert dh.json("status")["transcripts"]["read"] == 1


def test_repair_leaves_a_store_with_memories_to_the_user(dh, repo, monkeypatch):
    dh.remember(FIRST)
    monkeypatch.chdir(repo.rename(repo.with_name("moved")))
    dh.remember(SECOND)
    dh("doctor", "--repair")
    assert dh.texts() == [SECOND]
    assert f"--relink {repo}" in checks(dh)["project"]["detail"]

    assert str(repo) in dh("doctor", "--relink", "/nowhere", code=1).err
    assert "is kept in" in dh("doctor", "--relink", repo).out
    assert dh.texts() == [FIRST]


@pytest.mark.parametrize(
    ("settings", "state"),
    [
        ({}, "warn"),
        ({"enabledPlugins": {"dreamhooks@dreamhooks": True}}, "ok"),
        ({"enabledPlugins": {"dreamhooks@dreamhooks": False}}, "fail"),
        ({"enabledPlugins": {"dreamhooks@dreamhooks": True}, "disableAllHooks": True}, "fail"),
        ([], "fail"),
    ],
)
def test_the_wiring_is_read_from_the_clients_settings(dh, sandbox, settings, state):
    (sandbox.home / ".claude").mkdir()
    (sandbox.home / ".claude" / "settings.json").write_text(json.dumps(settings))

    assert checks(dh, code=int(state == "fail"))["hooks"]["state"] == state


def test_the_stable_launcher_runs_commands(dh, sandbox):
    dh.remember(FIRST)
    assert "export PATH=" in slash("doctor --launcher")

    assert FIRST in subprocess.check_output([sandbox.state / "bin" / "dreamhooks", "list"], text=True)


def test_one_command_erases_everything_of_ours_and_nothing_else(dh, repo, sandbox):
    Session(repo).user("Always use pnpm in this repo.").write()
    dh("config", "set", "dream.sessions", 5)
    slash("doctor --launcher")
    dh("dream")
    (sandbox.state / "projects" / "thesis").mkdir()

    assert "--yes" in dh("reset", "--everything", code=2).err
    assert dh.texts()
    dh("reset", "--everything", "--yes")
    assert [path.name for path in sandbox.state.rglob("*")] == ["projects", "thesis"]
    assert not sandbox.cache.exists()


@pytest.mark.parametrize("is_in_client", [True, False])
def test_the_plugins_consent_does_not_undo_an_erasure(dh, repo, sandbox, monkeypatch, is_in_client):
    session = Session(repo).user("Always use pnpm in this repo.")
    session.write()
    dh("dream")
    if is_in_client:
        monkeypatch.setenv("CLAUDE_PLUGIN_OPTION_CONSENT", "true")
    else:
        configs = {"pluginConfigs": {"dreamhooks@local": {"options": {"consent": True}}}}
        (sandbox.home / ".claude" / "settings.json").write_text(json.dumps(configs))
    dh("reset", "--everything", "--yes")

    monkeypatch.setenv("CLAUDE_PLUGIN_OPTION_CONSENT", "true")
    hook("SessionEnd", session)
    sandbox.wait_for_background()
    assert list(sandbox.state.rglob("*.db")) == []


def test_a_folder_that_became_a_repository_is_erased_too(dh, sandbox, tmp_path, monkeypatch):
    (tmp_path / "plain").mkdir()
    monkeypatch.chdir(tmp_path / "plain")
    dh.remember(FIRST)
    subprocess.run(["git", "init", "-q"], check=True)
    dh.remember(SECOND)

    dh("reset", "--everything", "--yes")
    assert list(sandbox.state.rglob("*")) == []


def test_a_folder_gets_its_memories_back_after_git_init(dh, tmp_path, monkeypatch):
    (folder := tmp_path / "plain").mkdir()
    monkeypatch.chdir(folder)
    dh.remember(FIRST)
    assert checks(dh)["project"]["state"] == "ok"
    subprocess.run(["git", "init", "-q"], check=True)
    assert "became a git repository. `dreamhooks doctor --repair`" in checks(dh)["project"]["detail"]

    dh("doctor", "--repair")
    assert dh.texts() == [FIRST]
    assert checks(dh)["project"]["state"] == "ok"


def test_after_git_init_above_it_a_folder_is_relinked_by_name(dh, tmp_path, monkeypatch):
    (folder := tmp_path / "all" / "plain").mkdir(parents=True)
    monkeypatch.chdir(folder)
    dh.remember(FIRST)
    subprocess.run(["git", "init", "-q", ".."], check=True)

    dh("doctor", "--relink", ".")
    assert dh.texts() == [FIRST]


def test_a_broken_line_in_the_shared_log_is_named(dh, repo):
    dh("init")
    assert "shared" not in checks(dh)
    (repo / ".agent/episodic/AGENT_LEARNINGS.jsonl").write_text("<<<<<<< HEAD\n")

    assert "line 1 is skipped" in checks(dh)["shared"]["detail"]
    assert "1 problem in .agent/" in dh("status").out


def test_a_claude_md_that_cannot_be_read_is_named(dh, repo):
    assert "notes" not in checks(dh)
    (repo / "CLAUDE.md").write_bytes(b"- Cents.\0")

    assert "CLAUDE.md is not text" in checks(dh)["notes"]["detail"]


def test_help_lists_every_command_by_purpose_and_its_examples_parse(dh):
    root = command_line()
    assert set(root.commands) <= {name for names in PURPOSES.values() for name in names}
    assert set(root.commands) <= set(EXAMPLES)
    assert dh("help", "ui").out == dh("ui", "--help").out
    assert max(map(len, dh("--help").out.splitlines())) <= 80
    assert "/dream --since 24h" in slash("dream --help")

    for example in (
        example for examples in EXAMPLES.values() for example in examples if "--help" not in example
    ):
        name, *rest = shlex.split(example)
        assert root.commands[name].make_context(name, rest).command.name == name


def test_the_shell_completes_commands_and_a_typo_gets_a_suggestion(dh):
    asked = {"_DREAMHOOKS_COMPLETE": "complete_bash", "COMP_WORDS": "dreamhooks sta", "COMP_CWORD": "1"}

    assert subprocess.check_output([LAUNCHER], env=os.environ | asked, text=True).split() == ["status"]
    assert "Did you mean 'status'?" in dh("stauts", code=2).err


def test_a_missing_client_is_named_with_its_remedy(dh, sandbox, monkeypatch):
    dh("config", "set", "backend", "claude")
    (sandbox.bin / "claude").unlink()
    monkeypatch.setenv("PATH", str(sandbox.bin))

    assert "put `claude` on PATH" in checks(dh, code=1)["model"]["detail"]
