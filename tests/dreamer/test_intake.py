import os
import shutil
import subprocess
import sys

from dreamhooks._core.turn import INTERRUPTED
from tests.support.commands import hook
from tests.support.dreaming import ScriptedModel, run_task
from tests.support.sandbox import git, make_repo
from tests.support.scenarios import NOTHING_NEW
from tests.support.transcripts import Session


def rule(name):
    return f"Always run {name} before a commit."


def stating(cwd, name, **fields):
    return Session(cwd, **fields).user(rule(name)).agent("Understood.")


def test_the_sweep_finds_subdirectories_and_worktrees_and_nothing_else(dh, repo, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "client"))
    (repo / "web").mkdir()
    git(repo, "worktree", "add", "-q", tmp_path / "feature")
    namesake = make_repo(tmp_path / "other" / "shop")
    folder = stating(repo, "ruff").write().parent
    stating(repo / "web", "eslint").write()
    stating(tmp_path / "feature", "mypy").write()
    stating(namesake, "clippy").write(folder)
    dh("dream")

    assert dh.texts() == sorted(map(rule, ("ruff", "eslint", "mypy")))
    assert git(repo, "status", "--porcelain", "--ignored") == ""
    monkeypatch.chdir(tmp_path / "feature")
    assert len(dh.texts()) == 3
    monkeypatch.chdir(namesake)
    dh("dream")
    assert dh.texts() == [rule("clippy")]


def test_each_record_goes_to_the_repository_that_it_names(dh, repo, tmp_path):
    session = stating(tmp_path, "shellcheck")
    for cwd, name in ((repo, "ruff"), (make_repo(tmp_path / "other"), "clippy")):
        session.cwd = str(cwd)
        session.user(rule(name)).agent("Understood.")
    session.write()
    dh("dream")

    assert dh.texts() == [rule("ruff")]


def test_a_deleted_worktree_is_known_from_its_hook_or_can_be_adopted(dh, repo, tmp_path):
    worktree = tmp_path / "feature"
    git(repo, "worktree", "add", "-q", worktree)
    hook("Stop", stating(worktree, "mypy"))
    git(repo, "worktree", "remove", worktree)
    stating(tmp_path / "shop-hotfix", "ruff").write()
    stating(tmp_path / "elsewhere", "clippy").write()
    dh("dream")
    assert dh.texts() == [rule("mypy")]

    status = dh("status").out
    assert "shop-hotfix" in status
    assert "`dreamhooks transcripts --adopt`" in status
    dh("transcripts", "--adopt")
    dh("dream")
    assert dh.texts() == [rule("mypy"), rule("ruff")]


def test_headless_and_excluded_sessions_are_skipped_until_included(dh, repo, sandbox):
    worker = sandbox.home / ".alluka" / "worktrees" / "one"
    git(repo, "worktree", "add", "-q", worker)
    stating(worker, "mypy").write()
    stating(repo, "ruff", entrypoint="sdk-cli").write()

    assert "--include-headless" in dh("dream").out
    assert dh.texts() == []
    dh("config", "set", "transcripts.exclude", "[]")
    dh("dream", "--include-headless")
    assert dh.texts() == [rule("mypy"), rule("ruff")]


def test_named_transcripts_are_this_projects_whatever_they_record(dh, tmp_path):
    stating(make_repo(tmp_path / "other"), "clippy").write(tmp_path / "saved")
    dh("dream", "--transcripts", tmp_path / "saved")

    assert dh.texts() == [rule("clippy")]
    assert "no file or folder" in dh("dream", "--transcripts", tmp_path / "nowhere", code=2).err


def test_damaged_records_are_counted_and_the_rest_is_used(dh, repo):
    path = stating(repo, "ruff").write()
    path.write_bytes(b'{"type": "user", "mess\n\xff\xfe\n{"type": "novel"}\n' + path.read_bytes())
    out = dh("dream").out

    assert "skipped 2 damaged lines (1, 2)" in out
    assert "1 record of an unknown kind" in out
    assert dh.texts() == [rule("ruff")]


def test_a_queued_transcript_that_vanished_is_reported_once(dh, repo):
    session = stating(repo, "ruff")
    hook("Stop", session)
    shutil.rmtree(session.write().parent)

    assert "cleanupPeriodDays" in dh("dream").out
    assert "vanished" not in dh("dream").out


def test_an_unchanged_file_is_not_read_and_a_replaced_one_is_read_whole(dh, repo):
    session = stating(repo, "ruff").user("Thanks").agent("Welcome.")
    path = session.write()
    dh("dream")
    seen = path.stat()
    path.write_bytes(path.read_bytes().replace(b"ruff", b"mypy"))
    os.utime(path, ns=(seen.st_atime_ns, seen.st_mtime_ns))
    assert "0 transcripts read, 1 unchanged" in dh("dream").out

    os.utime(path, ns=(seen.st_atime_ns, seen.st_mtime_ns + 10**9))
    dh("dream")
    assert dh.texts() == [rule("mypy"), rule("ruff")]


def test_since_and_session_narrow_a_run(dh, repo, monkeypatch):
    monkeypatch.setenv("DREAMHOOKS_NOW", "2026-03-10T12:00:00Z")
    for day, name in ((1, "ruff"), (5, "mypy"), (8, "clippy"), (10, "eslint")):
        stating(repo, name, session_id=f"id-{name}", start=f"2026-03-{day:02}T09:00:00Z").write()

    for option, value, count in (
        ("--since", "24h", 1),
        ("--since", "2026-03-07T00:00:00Z", 2),
        ("--session", "myp", 3),
    ):
        dh("dream", option, value)
        assert len(dh.texts()) == count
    assert "24h" in dh("dream", "--since", "yesterday", code=2).err


def test_a_dry_run_shows_the_finds_and_leaves_nothing(dh, repo, model, sandbox):
    stating(repo, "ruff").write()
    out = dh("dream", "--dry-run").out

    assert rule("ruff") in out
    assert "A model would read 1 session" in out
    assert model.api.requests == []
    assert list(sandbox.state.rglob("*.db")) == []


WATCHED = """import atexit, sys
sys.addaudithook(lambda event, args: event == "open" and ".jsonl" in str(args[0]) and print("opened", args[0]))
atexit.register(lambda: print("has anthropic", "anthropic" in sys.modules))
from dreamhooks._bootstrap import main
main()"""


def test_with_nothing_new_no_transcript_is_opened_and_the_sdk_is_not_imported(repo, model):
    def watched(*arguments):
        return subprocess.check_output([sys.executable, "-c", WATCHED, *arguments], text=True)

    path = stating(repo, "ruff").write()
    first = watched("dream")
    assert f"opened {path}" in first and "has anthropic True" in first

    for arguments in (["dream"], ["status"], ["search", "ruff"], ["list"]):
        later = watched(*arguments)
        assert f"opened {path}" not in later and "has anthropic False" in later, arguments


def test_extra_turns_never_have_a_read_session_paid_for_again(repo):
    session, model = stating(repo, "ruff"), ScriptedModel(Extraction=NOTHING_NEW)
    session.write()
    run_task(repo, "extract", model)
    session.command("ship").interrupt().write()
    run_task(repo, "extract", model)
    assert len(model.materials("Extraction")) == 1

    session.user("Never release on a Friday, whatever the ticket says.").agent("Understood.").write()
    run_task(repo, "extract", model)
    assert "[user] /ship" in model.materials("Extraction")[-1]
    assert INTERRUPTED in model.materials("Extraction")[-1]
