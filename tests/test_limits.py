"""docs/limits.md is true, and what lies beyond a limit is named."""

import re

import pytest

from dreamhooks._cli import slash as slash_module
from dreamhooks._core import documents, memory, settings_file, text_files
from dreamhooks._core import documents as documents_module
from dreamhooks._exchange import importing
from dreamhooks._exchange.importers import importer, opening
from dreamhooks._freshness import checkout
from dreamhooks._guards import guard, steps
from dreamhooks._hooks import dispatch
from dreamhooks._mcp import server
from dreamhooks._notes import adding
from dreamhooks._search import query
from dreamhooks._sources.transcripts import lines
from dreamhooks._store import event_log
from dreamhooks._team import episode_log, memory_file, paths
from dreamhooks._text import markdown
from tests.support.checkout import write
from tests.support.commands import slash
from tests.support.sandbox import ROOT


def test_the_table_gives_the_limits_that_the_code_keeps():
    stated = re.findall(
        r"(?m)^\|[^|]+\| ([\d,]+) ", (ROOT / "docs" / "limits.md").read_text(encoding="utf-8")
    )

    assert [int(number.replace(",", "")) for number in stated] == [
        settings_file.MAX_SETTINGS_BYTES,
        settings_file.MAX_LINE_CHARS,
        lines.MAX_LINE_BYTES,
        text_files.MAX_FILE_BYTES,
        documents.MAX_FILES,
        markdown.MAX_WRITTEN_CHARS,
        documents_module.MAX_DOCUMENT_BYTES,
        checkout.MAX_SOURCE_BYTES,
        episode_log.MAX_LOG_BYTES,
        episode_log.MAX_LOG_LINES,
        episode_log.MAX_LINE_BYTES,
        episode_log.MAX_CONTENT_BYTES,
        memory_file.MAX_MEMORY_FILE_BYTES,
        paths.MAX_MEMORY_FILES,
        opening.MAX_DATABASE_BYTES,
        importer.MAX_ENTRY_CHARS,
        importing.MAX_ENTRIES,
        importing.MAX_NEW_MEMORIES,
        memory.MAX_TEXT_CHARS,
        adding.MAX_CONDITION_CHARS,
        query.MAX_QUERY_CHARS,
        steps.MAX_COMMAND_CHARS,
        guard.MAX_PATTERNS,
        event_log.MAX_READ_BYTES,
        slash_module.MAX_TYPED_CHARS,
        dispatch.MAX_INPUT_BYTES,
        server.MAX_MESSAGE_BYTES,
    ]


def warnings(dh):
    return " ".join(check["detail"] for check in dh.json("doctor")["checks"] if check["state"] == "warn")


@pytest.mark.parametrize("ending", ["\n", "\r"])
def test_a_log_of_too_many_lines_is_refused(dh, repo, ending):
    write(repo, {paths.LOG: f"x{ending}".encode() * (episode_log.MAX_LOG_LINES + 1)})

    assert "1,000,000 lines" in warnings(dh)
    assert "1,000,000 lines" in dh("import", paths.LOG, code=1).err


def test_notes_that_are_too_long_together_are_named(dh, repo):
    write(repo, {f".claude/rules/{n:02}.md": "<!--" + "x" * 1_900_000 + "-->" for n in range(11)})

    assert "so .claude/rules/10.md and those after it were not read" in warnings(dh)
    assert "20,000,000 characters" in dh("import", ".claude/rules", code=1).err


def test_too_many_shared_files_or_entries_are_named(dh, repo, monkeypatch):
    monkeypatch.setattr(paths, "MAX_MEMORY_FILES", 2)
    monkeypatch.setattr(importing, "MAX_ENTRIES", 2)
    write(repo, {f"{paths.MEMORIES}/{n}.md": f"Shelf {n} is full." for n in range(3)})

    assert "limit of 2 files" in warnings(dh)
    assert "limit of 2 entries" in dh("import", paths.MEMORIES, code=1).err


def test_notes_that_open_with_much_punctuation_are_read(dh, repo):
    """Recognising a log must not take quadratic time over them."""
    write(repo, {"notes.md": "***\n" * 50_000 + "- The till closes at six.\n"})

    assert dh.json("import", "notes.md")["imported"] == 1


def test_a_slash_command_that_is_too_long_runs_nothing(dh):
    assert "takes 20,000" in slash("note Ask" + " --when tomorrow" * 2000)
    assert dh.memories() == []
