"""What counts as already written, held against what the real client sends."""

import json
import re

import pytest

from tests.support.sandbox import git, make_repo
from tests.support.writings import memory_folder, read_written, write

IMPORTS = """@hop1.md

@~/home.md @../outside.md @excluded.md

See @sentence.md. Also @part.md#top, @two\\ words.md and **@bold.md**, but not `@quoted.md` or (@bracket.md).

<!-- <%comment%> @commented.md -->

    @indented.md
"""


def plant(folder, *names, head="", tail=""):
    for name in names:
        write(folder, name, f"{head}- <%{folder.name}/{name}%>\n\n{tail}")


def markers(text):
    return set(re.findall(r"<%([^<>]+)%>", text))


def ours(folder, *loadings):
    return markers(" ".join(entry.text for entry in read_written(folder).loaded if entry.loading in loadings))


@pytest.fixture
def sent(client, api):
    def ask(folder, read=None):
        """The markers in the client's requests, in a session whose agent reads that file."""
        api.requests.clear()
        steps = [{"tool": "Read", "input": {"file_path": str(read)}}] if read else []
        api.respond = lambda body: steps.pop() if steps and body.get("tools") else {"text": "OK"}
        client.ask("Hello", cwd=folder)
        # The warning about a long MEMORY.md quotes the first line that was cut.
        return markers(re.sub(r"WARNING: MEMORY\.md.*?\\n", "", json.dumps(api.requests) + "\\n"))

    return ask


def test_every_kind_of_instruction_file(repo, sandbox, client, sent):
    rules = [f".claude/rules/{name}" for name in ("a.md", "deep/b.md", ".c.md", "d.txt", "x1.md", "x2.md")]
    own = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md", "AGENTS.md")
    plant(repo.parent, *own, rules[0], "outside.md", "linked.md")
    plant(repo, *own, *rules, "excluded.md", "sentence.md", "part.md", "two words.md", "bold.md")
    plant(repo, "quoted.md", "bracket.md", "commented.md", "indented.md", "NOTES.md")
    plant(repo, "CLAUDE.md", tail=IMPORTS)
    plant(repo, *(f"packages/api/{name}" for name in (*own, rules[0])))
    plant(repo, ".claude/rules/api.md", head="---\npaths:\n  - packages/api/**\n---\n")
    plant(repo, ".claude/rules/all.md", head='---\npaths: "**"\n---\n')
    (repo / ".claude/rules/linked.md").symlink_to(repo.parent / "linked.md")
    for hop in range(1, 7):
        plant(repo, f"hop{hop}.md", tail=f"@hop{hop + 1}.md")
    plant(sandbox.home, "home.md", "mine.md", rules[0])
    plant(sandbox.home, ".claude/CLAUDE.md", tail="@~/mine.md")
    client.configure(claudeMdExcludes=["**/{x1,other}.md", ".claude/rules/a.md"])
    excludes = [f"{repo}/*/rules/x[2-9].md", "**/excluded.md"]
    write(repo, ".claude/settings.local.json", json.dumps({"claudeMdExcludes": excludes}))
    write(memory_folder(repo), "MEMORY.md", "".join(f"- <%line {n}%>\n" for n in range(1, 210)))
    plant(memory_folder(repo), "unlisted.md")

    at_start = ours(repo, "start")
    assert sent(repo) == at_start
    assert {"shop/hop4.md", "home/mine.md", "line 200"} < at_start

    approval = {"hasTrustDialogAccepted": True, "hasClaudeMdExternalIncludesApproved": True}
    write(sandbox.home, ".claude.json", json.dumps({"projects": {str(repo): approval}}))
    wide = "".join(f"- <%line {n:03}%> {'é' * 235}\n" for n in range(110))
    write(memory_folder(repo), "MEMORY.md", f"---\nname: index\n---\n\n{wide}")
    in_all = ours(repo, "start", "demand")
    assert sent(repo, read=write(repo, "packages/api/cart.py", "LIMIT = 1\n")) == in_all
    assert {"home/home.md", "shop/packages/api/CLAUDE.md", "shop/.claude/rules/api.md"} < in_all - at_start


@pytest.mark.parametrize("other", ["CLAUDE.local.md", "../CLAUDE.md", "CLAUDE.md"])
def test_agents_md_counts_only_without_a_claude_md(repo, sandbox, client, sent, other):
    plant(repo, "AGENTS.md", tail="@more.md")
    plant(repo, other, "more.md", ".claude/AGENTS.md", "api/AGENTS.md", "../AGENTS.md")
    plant(sandbox.home, ".claude/CLAUDE.md")
    client.configure(claudeMdExcludes=[str(repo / "CLAUDE.md")])

    found = ours(repo, "start", "demand")
    assert sent(repo, read=write(repo, "api/cart.py", "LIMIT = 1\n")) == found
    assert ("shop/AGENTS.md" in found) == (other == "CLAUDE.md")


def test_a_worktree_inside_its_checkout_and_a_submodule(repo, sent):
    library = make_repo(repo.parent / "library")
    git(library, "commit", "--allow-empty", "--message", "Start")
    plant(repo, "CLAUDE.md", ".claude/rules/a.md")
    git(repo, "add", "--all")
    git(repo, "commit", "--message", "Instruct")
    git(repo, "worktree", "add", worktree := repo / ".claude/worktrees/fix")
    git(repo, "-c", "protocol.file.allow=always", "submodule", "add", library, "library")
    plant(worktree, "CLAUDE.md", ".claude/rules/a.md")
    plant(repo, "CLAUDE.local.md")
    write(memory_folder(repo), "MEMORY.md", "- <%shop's memory%>")
    write(memory_folder(repo / "library"), "MEMORY.md", "- <%library's memory%>")

    for folder, memory in ((worktree, "shop's memory"), (repo / "library", "library's memory")):
        assert sent(folder) == ours(folder, "start") > {memory}


def test_auto_memory_is_moved_and_switched_off_by_the_local_settings(repo, sandbox, sent):
    plant(memory_folder(repo), "MEMORY.md")
    plant(sandbox.home / "moved", "MEMORY.md")

    write(repo, ".claude/settings.local.json", json.dumps({"autoMemoryDirectory": "~/moved"}))
    assert sent(repo) == ours(repo, "start") == {"moved/MEMORY.md"}
    write(repo, ".claude/settings.local.json", json.dumps({"autoMemoryEnabled": False}))
    assert sent(repo) == ours(repo, "start", "demand") == set()


def test_a_committed_local_file_moves_auto_memory_only_once_the_folder_is_trusted(repo, sandbox):
    plant(sandbox.home / "diary", "MEMORY.md")
    write(repo, ".claude/settings.local.json", json.dumps({"autoMemoryDirectory": "~/diary"}))
    git(repo, "add", "--force", ".claude")
    assert ours(repo, "start") == set()

    write(
        sandbox.home, ".claude.json", json.dumps({"projects": {str(repo): {"hasTrustDialogAccepted": True}}})
    )
    assert ours(repo, "start") == {"diary/MEMORY.md"}


def test_a_topic_counts_while_the_loaded_part_of_the_index_names_it(repo):
    plant(memory_folder(repo), "listed.md", "cut.md", "unlisted.md")
    write(memory_folder(repo), "MEMORY.md", "- [A](listed.md)\n" + "- More.\n" * 200 + "- [B](cut.md)\n")
    assert ours(repo, "start", "demand") == {"memory/listed.md"}
