"""A session belongs to the project in which it started, and code is only checked in a checkout."""

import json
import subprocess

import pytest

from dreamhooks._core.git import head_of
from dreamhooks._core.project import Project, find_project
from dreamhooks._store.user import known_projects
from tests.support.checkout import commit, write
from tests.support.commands import briefing, hook
from tests.support.sandbox import LAUNCHER, git, make_repo
from tests.support.transcripts import Session


def decision(cwd, tool, **arguments):
    output = hook("PreToolUse", cwd=str(cwd), tool_name=tool, tool_input=arguments)
    return output.get("hookSpecificOutput", {}).get("permissionDecision")


def add_submodule(repo, tmp_path):
    source = make_repo(tmp_path / "source")
    git(repo, "-c", "protocol.file.allow=always", "submodule", "add", "-q", source, "lib")
    return repo / "lib"


def call_tool(folder, name, **arguments):
    request = {
        "jsonrpc": "2.0",
        "id": 1,
        "method": "tools/call",
        "params": {"name": name, "arguments": arguments},
    }
    done = subprocess.run(
        [LAUNCHER, "mcp"], cwd=folder, input=json.dumps(request), capture_output=True, text=True
    )
    result = json.loads(done.stdout)["result"]
    return result["isError"], " ".join(block["text"] for block in result["content"])


@pytest.mark.parametrize("kind", ["submodule", "clone"])
def test_a_session_stays_with_its_project_after_a_cd(dh, repo, tmp_path, monkeypatch, kind):
    inner = add_submodule(repo, tmp_path) if kind == "submodule" else make_repo(repo / "lib")
    dh("guard", "add", "Use pnpm, not npm", "--deny")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(repo))
    assert decision(inner, "Bash", command="npm install") == "deny"
    assert "pnpm" in briefing(cwd=str(inner), source="compact")

    session = Session(repo).user("Look at the library.").agent("Looking.")
    session.cwd = str(inner)
    hook("Stop", session.user("Always run ruff before you commit.").agent("Understood."))
    dh("dream")
    assert "Always run ruff before you commit." in dh.texts()
    monkeypatch.chdir(inner)
    dh("dream")
    assert dh.texts() == []


def test_files_and_commands_are_under_their_own_repositorys_guards(dh, repo, tmp_path, monkeypatch):
    make_repo(tmp_path / "other")
    (repo / "my src").mkdir()
    dh("guard", "add", "Use pnpm, not npm", "--deny")
    dh("guard", "add", "Never force", "--run", "git push --force", "--deny")
    dh("guard", "add", "It is generated", "--edit", "gen/", "--deny")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(tmp_path))

    assert decision(tmp_path, "Edit", file_path="shop/gen/api.ts") == "deny"
    assert decision(tmp_path, "Edit", file_path="other/gen/api.ts") is None
    assert decision(repo, "Bash", command="npm install") == "deny"
    for command, expected in {
        "cd shop && CI=1 npm install": "deny",
        '(cd "shop/my src"; npm install)': "deny",
        "npm --prefix=shop install": "deny",
        "git -C shop push --force": "deny",
        "echo x > shop/gen/api.ts": "deny",
        "cd shop && pnpm install && cd ../other && npm install": None,
        "(cd shop && ls); npm install": None,
        "echo shop/a && npm install": None,
    }.items():
        assert decision(tmp_path, "Bash", command=command) == expected, command
    dh("off")
    assert decision(repo, "Bash", command="npm install") is None


@pytest.mark.parametrize("git_dir", ["shop.git", "work/.bare", "work/.git"])
def test_a_bare_repository_is_checked_in_its_worktree(dh, repo, tmp_path, monkeypatch, git_dir):
    commit(repo, {"src/till.py": "def ring_up(): ...\n"})
    bare, main = tmp_path / git_dir, tmp_path / "work" / "main"
    git(tmp_path, "clone", "-q", "--bare", repo, bare)
    if bare.name == ".bare":
        write(bare.parent, {".git": "gitdir: ./.bare\n"})
    git(bare, "worktree", "add", "-q", main, "main")
    git(bare, "worktree", "add", "-q", "-b", "zebra", tmp_path / "work" / "zebra")
    monkeypatch.chdir(main)
    dh.remember("`ring_up` in src/till.py works in cents")
    dh("dream")

    assert [project.root for project in known_projects()] == [str(main)]
    assert find_project(str(bare)).key == Project(str(main), "", str(bare)).key
    monkeypatch.chdir(bare if bare.name == "shop.git" else bare.parent)
    assert "ring_up" in briefing()
    for worktree in ("main", "zebra"):
        git(bare, "worktree", "remove", tmp_path / "work" / worktree)
    assert known_projects() == []
    assert "none of its files" in dh("run", "verify", code=1).err


def test_the_timer_visits_a_submodule_and_a_checkout_with_a_separate_git_directory(
    dh, repo, tmp_path, monkeypatch
):
    git(tmp_path, "clone", "-q", "--separate-git-dir", tmp_path / "apart.git", repo, tmp_path / "apart")
    folders = [add_submodule(repo, tmp_path), tmp_path / "apart"]
    for folder in folders:
        monkeypatch.chdir(folder)
        dh("dream")
    assert len(dh.json("run", "--due", "--everywhere")["runs"]) == 2
    assert sorted(project.root for project in known_projects()) == sorted(map(str, folders))


@pytest.mark.parametrize("has_git", [True, False])
def test_jj_workspaces_share_their_memories(dh, repo, tmp_path, monkeypatch, has_git):
    first = repo if has_git else tmp_path / "plain"
    write(first, {".jj/repo/store/type": "git"})
    monkeypatch.chdir(first)
    dh.remember("Prices are integer cents")
    for name, pointer in {"second": first / ".jj/repo", "third": f"../../{first.name}/.jj/repo"}.items():
        write(tmp_path / name, {".jj/repo": str(pointer), "src/a.py": ""})
        monkeypatch.chdir(tmp_path / name / "src")
        assert dh.texts() == ["Prices are integer cents"] and "integer cents" in briefing()
        assert find_project(".").root == str(tmp_path / name)


def test_a_jj_workspace_that_has_a_store_of_its_own_keeps_it(dh, repo, tmp_path, monkeypatch):
    (tmp_path / "second").mkdir()
    monkeypatch.chdir(tmp_path / "second")
    dh.remember("Prices are integer cents")
    write(tmp_path / "second", {".jj/repo": str(repo / ".jj/repo")})
    assert dh.texts() == ["Prices are integer cents"]


def test_with_reftable_a_change_of_branch_is_seen(tmp_path):
    if subprocess.run(
        ["git", "init", "-q", "--ref-format=reftable", tmp_path], capture_output=True
    ).returncode:
        pytest.skip("Needs git 2.45.")
    git(tmp_path, "commit", "-q", "--allow-empty", "-m", "Start")
    git(tmp_path, "switch", "-q", "-c", "feature")
    assert head_of(str(tmp_path), str(tmp_path / ".git")) == "ref: refs/heads/feature\n"


def test_a_repository_that_git_does_not_trust_is_named_with_the_remedy(dh, monkeypatch):
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    assert "safe.directory" in dh("dream").out
    dh("run", "--due")
    assert "safe.directory" in hook("SessionStart")["systemMessage"]


def test_a_server_started_in_the_home_folder_says_so(dh, sandbox, monkeypatch):
    is_error, text = call_tool(sandbox.home, "ctx_note", content="Drop the shim")
    assert is_error and "--project" in text and not (sandbox.state / "projects").exists()
    monkeypatch.chdir(sandbox.home)
    dh.remember("Prices are integer cents")
    is_error, text = call_tool(sandbox.home, "search_nodes", query="prices")
    assert not is_error and "integer cents" in text and str(sandbox.home) in text


def test_a_clients_own_argument_is_ignored_and_a_misspelled_one_refused(dh, repo):
    dh.remember("Use pnpm, not npm")
    is_error, text = call_tool(repo, "search_nodes", query="pnpm", wait_for_previous=True)
    assert not is_error and "Use pnpm" in text
    assert call_tool(repo, "ctx_note", content="Drop the shim", conditon="v2.0 is tagged")[0]
