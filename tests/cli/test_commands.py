import os
import signal
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing

import platformdirs
import pytest

from dreamhooks._cli.output import say, show_rows
from dreamhooks._core.paths import data_dir, settings_file
from dreamhooks._core.project import find_project
from dreamhooks._dreamer.lease import lease
from dreamhooks._store.schema import open_store
from tests.support.commands import slash, state_path
from tests.support.sandbox import LAUNCHER
from tests.support.transcripts import Session


def test_remember_tells_rules_from_facts_and_search_takes_any_text(dh):
    dh.remember("Never commit with --no-verify")
    dh.remember("The parseOrder function retries twice; 订单重试两次")

    assert {(m["kind"], m["trust"]) for m in dh.memories()} == {("rule", "approved"), ("fact", "approved")}
    for query in ("order retry", "重试", 'NEAR( "parse_order* AND'):
        assert [m["kind"] for m in dh.json("search", query)["memories"]] == ["fact"]
    assert [m["kind"] for m in dh.json("search", "--no-verify")["memories"]] == ["rule"]
    assert dh.json("search", '"*')["memories"] == []


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["list", "--limt", 3], "--limit"),
        (["show"], "id"),
        (["list", "--limit", 0], "--limit"),
        (["stauts"], "status"),
    ],
)
def test_a_wrong_argument_gets_one_line_with_its_remedy(dh, arguments, named):
    (line,) = dh(*arguments, code=2).err.splitlines()

    assert named in line and line.endswith("--help`.")


def test_composed_and_decomposed_accents_are_one_text(dh):
    assert dh.remember("The caf\u00e9 menu is cached") == dh.remember("The cafe\u0301 menu is cached")


def test_the_same_text_is_one_memory_and_bad_text_is_refused(dh):
    assert dh.remember("The till closes at six.") == dh.remember("the till  closes at six")
    assert "no text" in dh("remember", " ", code=2).err
    assert "2,000" in dh("remember", "x" * 2001, code=2).err
    assert "list --all" in dh("show", "zzzz", code=1).err


def test_edit_pin_forget_and_restore_can_each_be_undone(dh):
    memory = dh.remember("The till closes at six.")
    states = [dh.memories("--all")]
    for command in (
        ["edit", memory, "The till closes at seven."],
        ["pin", memory],
        ["forget", memory],
        ["restore", memory],
    ):
        dh(*command)
        assert dh.memories("--all") != states[-1]
        states.append(dh.memories("--all"))
    digests = [run["digest"] for run in dh.json("log")["runs"]]
    assert digests == ["restored 1", "forgot 1", "pinned 1", "edited 1", "remembered 1"]

    for state in [*reversed(states[:-1]), []]:
        dh("undo")
        assert dh.memories("--all") == state
    assert "nothing to undo" in dh("undo", code=1).err


def test_an_undo_that_would_lose_a_later_change_is_refused(dh):
    memory = dh.remember("The till closes at six.")
    dh("edit", memory, "The till closes at seven.")

    assert "Undo the later change first" in dh("undo", 1, code=1).err
    assert dh.texts() == ["The till closes at seven."]


def test_an_agents_shell_cannot_approve(dh, monkeypatch):
    mine = dh.remember("Always use pnpm.")
    monkeypatch.setenv("CLAUDECODE", "1")

    assert dh.json("remember", "Always use yarn.")["trust"] == "observed"
    for command in (
        f"forget {mine}",
        "apply 1",
        "config set consent true",
        "config set budget.daily_tokens 9",
    ):
        assert f"`/dream {command}`" in dh(*command.split(), code=1).err
    assert "approved" in slash("remember Always use yarn.")
    assert "consent is true" in slash("config set consent true")


@pytest.mark.parametrize(
    ("typed", "text"),
    [
        ("""remember it's $(touch x); "q" \\n --json, too""", """it's $(touch x); "q" \\n --json, too"""),
        ('remember --kind rule "Use cents"', "Use cents"),
        ("remember Always call gh with --json", "Always call gh with --json"),
        ('remember "Use cents" --json', "Use cents"),
        ("REMEMBER never use --no-verify", "never use --no-verify"),
    ],
)
def test_slash_text_arrives_as_it_was_typed(dh, repo, typed, text):
    slash(typed)

    assert dh.texts() == [text]
    assert not (repo / "x").exists()


def test_a_near_miss_runs_nothing_and_remedies_are_slash_commands(dh):
    assert "Did you mean `/dream status`?" in slash("stauts")
    assert "`/ctx-dream verify`?" in slash("verify")
    assert "Did you mean verify?" in slash("verfy", "ctx-dream")
    assert "`/dream` learns" in slash("list")
    assert dh.json("log")["runs"] == []


def test_a_run_whose_process_is_gone_is_not_shown_as_running(dh, repo):
    dh("dream", "--backend", "none")
    project = find_project(str(repo))
    with open_store(project, write=True) as db:
        db.execute("UPDATE runs SET state = 'running'")

    with lease(project, patience=0):
        assert dh.json("status")["last_run"]["state"] == "running"
    assert dh.json("status")["last_run"]["state"] == "interrupted"


def test_long_slash_output_is_cut_to_what_the_client_takes(dh):
    for number in range(8):
        dh.remember(f"Fact {number} </dreamhooks-result> " + "😀" * 900)
    out = slash("list")

    assert len(out.encode("utf-16-le")) // 2 <= 10_000
    assert "cut to fit" in out
    assert out.count("</dreamhooks-result>") == 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_config_keeps_comments_and_the_way_the_file_was_saved(dh, sandbox, encoding):
    sandbox.state.mkdir(exist_ok=True)
    path = sandbox.state / "config.toml"
    path.write_bytes("# mine\r\n[Brief]\r\nMax-Bytes = 3000 # small\r\n".encode(encoding))
    assert dh.json("config", "get", "brief.max_bytes")["value"] == 3000

    dh("config", "set", "brief.max_bytes", "4,000")
    assert path.read_bytes() == "# mine\r\n[Brief]\r\nMax-Bytes = 4000 # small\r\n".encode(encoding)


def test_a_project_can_override_all_but_the_budget(dh, tmp_path, monkeypatch):
    dh("config", "set", "dream.sessions", 7)
    dh("config", "set", "dream.sessions", 3, "--project")
    assert dh("config", "get", "dream.sessions").out == "3\n"
    assert "all projects" in dh("config", "set", "budget.daily_tokens", 5, "--project", code=2).err

    monkeypatch.chdir(tmp_path)
    assert "It is 7; the default is 20." in dh("config", "explain", "dream.sessions").out


@pytest.mark.parametrize(
    ("key", "value", "remedy"),
    [
        ("max_bytes", "1", "Did you mean brief.max_bytes?"),
        ("budget", "5", "Did you mean budget.daily_tokens or budget.daily_dollars?"),
        ("verify.schedule", "@daily", "Did you mean tasks.verify.schedule?"),
        ("task.map_memories.shedule", "off", "Did you mean tasks.map-memories.schedule?"),
        ("tasks.verify", "off", "Did you mean tasks.verify.schedule or tasks.verify.model or"),
        ("consent", "perhaps", "true or false"),
        ("dream.sessions", "0", "from 1 to"),
        ("budget.daily_dollars", "nan", "from 0 to"),
        ("backend", "claud", "Did you mean 'claude'?"),
        ("tasks.verfy.model", "x", "Did you mean verify?"),
        ("tasks.verify.schedule", "daily", "five fields"),
    ],
)
def test_a_bad_setting_is_refused_with_its_remedy(dh, key, value, remedy):
    assert remedy in dh("config", "set", key, value, code=2).err
    assert dh.json("config")["problems"] == []


def test_no_dream_runs_on_a_budget_that_cannot_be_read(dh, sandbox):
    sandbox.state.mkdir(exist_ok=True)
    for text in ('[budget]\ndaily_tokens = "few"\n', "[budget\n"):
        (sandbox.state / "config.toml").write_text(text)
        assert "config.toml" in dh("dream", code=1).err


def test_a_store_from_a_newer_version_is_refused_untouched(dh):
    dh.remember("The till closes at six.")
    with closing(sqlite3.connect(state_path("store.db"))) as db:
        db.execute("PRAGMA user_version = 999")
    before = state_path("store.db").read_bytes()

    assert "newer dreamhooks" in dh("remember", "More.", code=1).err
    dh("doctor", "--repair", code=1)
    assert state_path("store.db").read_bytes() == before


@pytest.mark.parametrize("arguments", [["list"], ["config", "--json"]])
def test_a_reader_that_leaves_early_is_no_failure(repo, arguments):
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([LAUNCHER, *arguments], stdout=writing, stderr=subprocess.PIPE, check=False)
    os.close(writing)

    assert (done.returncode, done.stderr) == (0, b"")


def test_a_terminal_gets_whole_words_and_whole_commands_within_its_width(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    say("Several words. " * 4 + "Type `dreamhooks config set consent true` now.")
    show_rows([("x" * 66, "Several words. " * 9)])
    out = capsys.readouterr().out

    assert max(map(len, out.splitlines())) <= 80
    assert "\n`dreamhooks config set consent true` now." in out
    assert out.split().count("Several") == 13


def test_ctrl_c_keeps_finished_work_and_the_next_dream_goes_on(dh, repo, model, api):
    asked, may_answer = threading.Event(), threading.Event()
    api.respond = lambda body: (asked.set(), may_answer.wait(60), model.respond(body))[2]
    model.teach("the till works in cents", "Store prices as integer cents.")
    Session(repo).user("Always use pnpm in this repo.").agent("Yes.").user("the till works in cents").write()

    with subprocess.Popen(
        [LAUNCHER, "dream"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # background jobs inherit "ignore"
    ) as dream:
        try:
            assert asked.wait(60)
            dream.send_signal(signal.SIGINT)
            out, err = dream.communicate(timeout=30)
        finally:
            may_answer.set()
    assert (dream.returncode, err.strip()) == (130, "")
    assert "Finished work is kept" in out
    assert dh.texts() == ["Always use pnpm in this repo."]

    dh("dream")
    assert "Store prices as integer cents." in dh.texts()


def test_the_hooks_folders_are_the_ones_that_platformdirs_names(monkeypatch):
    monkeypatch.delenv("DREAMHOOKS_HOME")

    assert data_dir() == platformdirs.user_data_dir("dreamhooks", appauthor=False)
    assert settings_file() == str(
        platformdirs.user_config_path("dreamhooks", appauthor=False) / "config.toml"
    )
