import os

from dreamhooks._core.git import run_git
from tests.support.checkout import commit, write
from tests.support.sandbox import git, make_repo


def test_prints_paths_unquoted(repo):
    commit(repo, {"größe.py": "x"})
    assert run_git(str(repo), "ls-files") == "größe.py\n"


def test_any_failure_is_none(repo, tmp_path, sandbox, monkeypatch):
    assert run_git(str(repo), "show", "no-such-commit") is None
    assert run_git(str(tmp_path / "missing"), "status") is None
    assert run_git(str(repo), "log", "a\0b") is None
    sandbox.add_program("git", "exec sleep 5")
    assert run_git(str(repo), "status", timeout=0.05) is None
    monkeypatch.setenv("PATH", str(tmp_path))
    assert run_git(str(repo), "status") is None


def test_ignores_the_repository_of_a_calling_git_hook(repo, tmp_path, monkeypatch):
    commit(repo, {"ours.py": "x"})
    other = make_repo(tmp_path / "other")
    monkeypatch.setenv("GIT_DIR", str(other / ".git"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(other / ".git" / "index"))
    assert run_git(str(repo), "ls-files") == "ours.py\n"


def test_runs_no_configured_program(repo, sandbox):
    commit(repo, {"a.py": "old\n", ".gitattributes": "*.py diff=spy\n"})
    spy = sandbox.add_program("spy", f"touch {sandbox.tmp}/ran")
    for setting in ("core.fsmonitor", "diff.external", "diff.spy.textconv", "core.pager"):
        git(repo, "config", setting, spy)
    write(repo, {"a.py": "new\n"})
    assert "+new" in run_git(str(repo), "diff", "HEAD")
    assert "+old" in run_git(str(repo), "show")
    assert "a.py" in run_git(str(repo), "status", "--short")
    assert not (sandbox.tmp / "ran").exists()


def test_status_leaves_the_index_alone(repo):
    commit(repo, {"a.py": "x"})
    os.utime(repo / "a.py", (1, 1))
    before = (repo / ".git" / "index").read_bytes()
    assert run_git(str(repo), "status", "--short") == ""
    assert (repo / ".git" / "index").read_bytes() == before
