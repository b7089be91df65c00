import json

import pytest

from tests.support.sandbox import git
from tests.support.secrets import planted_secrets
from tests.support.writings import memory_folder, read_written, topic, write

GUIDE = """# Shop notes

## Layout
- Carts live in `src/cart`.

```sh
# Gotchas
make build
```

## Gotchas
- The café fixture needs
  a running till.
  - Start it first.

<!-- - Not for the agent. -->
Run the importer like this:

```sh
make import
```
"""


def texts(written):
    return [entry.text for entry in written.entries]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_only_entries_under_a_heading_for_lessons_are_notes(repo, encoding, newline):
    write(repo, "CLAUDE.md", GUIDE.replace("\n", newline).encode(encoding))
    assert [(e.line, e.heading, e.is_lesson, e.text) for e in read_written(repo).entries] == [
        (4, "Layout", False, "Carts live in `src/cart`."),
        (6, "Layout", False, "```sh\n# Gotchas\nmake build\n```"),
        (12, "Gotchas", True, "The café fixture needs\n  a running till.\n  - Start it first."),
        (17, "Gotchas", True, "Run the importer like this:\n```sh\nmake import\n```"),
    ]


def test_every_file_that_the_client_loads_is_read_once(repo, sandbox):
    write(repo, "AGENTS.md", "Shared. See @docs/a.md and `@docs/quoted.md`.")
    (repo / "CLAUDE.md").symlink_to("AGENTS.md")
    write(repo, "docs/a.md", "Imported.\n\n@../AGENTS.md\n")
    write(repo, "docs/quoted.md", "Not imported.")
    write(repo, ".claude/CLAUDE.md", "Nested.")
    write(repo, "CLAUDE.local.md", "Local.")
    write(repo, ".claude/rules/api/style.md", "---\npaths: src/**\n---\nRuled.")
    write(sandbox.home, ".claude/CLAUDE.md", "## Lessons\n- Mine.")
    written = read_written(repo)
    assert [text.split(".")[0] for text in texts(written)] == [
        *("Shared", "Imported", "Nested", "Local", "Ruled", "Mine")
    ]
    assert not any(entry.is_lesson for entry in written.entries)


def test_a_checkout_cannot_lead_outside_itself(repo):
    outside = write(repo.parent, "private/diary.md", "Private words.")
    (repo / "AGENTS.md").symlink_to(outside)
    (repo / ".claude").mkdir()
    (repo / ".claude/rules").symlink_to(outside.parent)
    write(repo, "CLAUDE.md", f"@../private/diary.md\n\n@{outside}\n")
    written = read_written(repo)
    assert texts(written) == []
    assert len(written.problems) == 2


def test_auto_memory_is_the_main_checkouts(repo):
    folder = memory_folder(repo)
    write(folder, "MEMORY.md", "# Index\n- [Tills](tills.md) — ports\n- An inline fact.\n")
    write(folder, "tills.md", topic("tills", "Till: ports", "Tills use 8080.\n\n**Why:** habit."))
    write(folder, "long.md", "".join(f"- Fact number {n} of a long list.\n" for n in range(100)))
    git(repo, "worktree", "add", "--quiet", repo.parent / "branch")
    entries = read_written(repo.parent / "branch").entries
    assert [entry.form for entry in entries] == ["index", *["item"] * 101, "topic"]
    assert entries[-1].name == "auto memory: tills.md"
    assert entries[-1].text == "Till: ports\n\nTills use 8080.\n\n**Why:** habit."


def test_only_the_user_can_move_auto_memory(repo, sandbox):
    write(sandbox.home, "mine/MEMORY.md", "- Moved by the user.")
    write(sandbox.home, "theirs/MEMORY.md", "- Moved by a clone.")
    write(sandbox.home, ".claude/settings.json", json.dumps({"autoMemoryDirectory": "~/mine"}))
    write(repo, ".claude/settings.json", json.dumps({"autoMemoryDirectory": "~/theirs"}))
    assert texts(read_written(repo)) == ["Moved by the user."]


def test_unreadable_files_are_named_and_the_rest_is_read_without_secrets(repo):
    _, line, secret = next(iter(planted_secrets()))
    write(repo, "CLAUDE.md", bytes(range(256)))
    write(repo, "AGENTS.md", b"x" * 2_000_001)
    write(repo, "notes/mine.md", f"- {line}")
    written = read_written(repo, notes=["notes/*.md", "gone.md"])
    assert [entry.is_lesson for entry in written.entries] == [True]
    assert secret not in texts(written)[0]
    assert all(name in " ".join(written.problems) for name in ("CLAUDE.md", "AGENTS.md", "gone.md"))
