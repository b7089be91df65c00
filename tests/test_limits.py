"""docs/limits.md is true, and what lies beyond a limit is named."""

import re

import pytest

from dreamhooks.cli import _typed_line
from dreamhooks.core import (
    _documents,
    _guard_match,
    _markdown,
    _memory,
    _project_documents,
    _settings_file,
    _text,
)
from dreamhooks.events import _dispatch
from dreamhooks.mcp import _messages
from dreamhooks.recall.freshness import _checkout
from dreamhooks.recall.notes import _adding
from dreamhooks.recall.search import _query
from dreamhooks.services import _importing
from dreamhooks.sources.importers import _importer, _opening
from dreamhooks.sources.transcripts import _lines
from dreamhooks.store import _agent_log, _agent_memory, _agent_paths
from tests.support.checkout import write
from tests.support.commands import slash
from tests.support.sandbox import ROOT


def test_the_table_gives_the_limits_that_the_code_keeps():
    stated = re.findall(
        r"(?m)^\|[^|]+\| ([\d,]+) ", (ROOT / "docs" / "limits.md").read_text(encoding="utf-8")
    )

    assert [int(number.replace(",", "")) for number in stated] == [
        _settings_file.MAX_SETTINGS_BYTES,
        _settings_file.MAX_LINE_CHARS,
        _lines.MAX_LINE_BYTES,
        _text.MAX_FILE_BYTES,
        _documents.MAX_FILES,
        _markdown.MAX_NOTES_CHARS,
        _project_documents.MAX_DOCUMENT_BYTES,
        _checkout.MAX_SOURCE_BYTES,
        _agent_log.MAX_LOG_BYTES,
        _agent_log.MAX_LOG_LINES,
        _agent_log.MAX_LINE_BYTES,
        _agent_log.MAX_CONTENT_BYTES,
        _agent_memory.MAX_MEMORY_FILE_BYTES,
        _agent_paths.MAX_MEMORY_FILES,
        _opening.MAX_DATABASE_BYTES,
        _importer.MAX_ENTRY_CHARS,
        _importing.MAX_ENTRIES,
        _importing.MAX_NEW_MEMORIES,
        _memory.MAX_TEXT_CHARS,
        _adding.MAX_CONDITION_CHARS,
        _query.MAX_QUERY_CHARS,
        _guard_match.MAX_COMMAND_CHARS,
        _typed_line.MAX_TYPED_CHARS,
        _dispatch.MAX_INPUT_BYTES,
        _messages.MAX_MESSAGE_BYTES,
    ]


def warnings(dh):
    return " ".join(check["detail"] for check in dh.json("doctor")["checks"] if check["state"] == "warn")


@pytest.mark.parametrize("ending", ["\n", "\r"])
def test_a_log_of_too_many_lines_is_refused(dh, repo, ending):
    write(repo, {_agent_paths.LOG: f"x{ending}".encode() * (_agent_log.MAX_LOG_LINES + 1)})

    assert "1,000,000 lines" in warnings(dh)
    assert "1,000,000 lines" in dh("import", _agent_paths.LOG, code=1).err


def test_notes_that_are_too_long_together_are_named(dh, repo):
    write(repo, {f".claude/rules/{n:02}.md": "<!--" + "x" * 1_900_000 + "-->" for n in range(11)})

    assert "so .claude/rules/10.md and those after it were not read" in warnings(dh)
    assert "20,000,000 characters" in dh("import", ".claude/rules", code=1).err


def test_too_many_shared_files_or_entries_are_named(dh, repo, monkeypatch):
    monkeypatch.setattr(_agent_paths, "MAX_MEMORY_FILES", 2)
    monkeypatch.setattr(_importing, "MAX_ENTRIES", 2)
    write(repo, {f"{_agent_paths.MEMORIES}/{n}.md": f"Shelf {n} is full." for n in range(3)})

    assert "limit of 2 files" in warnings(dh)
    assert "limit of 2 entries" in dh("import", _agent_paths.MEMORIES, code=1).err


def test_notes_that_open_with_much_punctuation_are_read(dh, repo):
    """Recognising a log must not take quadratic time over them."""
    write(repo, {"notes.md": "***\n" * 50_000 + "- The till closes at six.\n"})

    assert dh.json("import", "notes.md")["imported"] == 1


def test_a_slash_command_that_is_too_long_runs_nothing(dh):
    assert "takes 20,000" in slash("note Ask" + " --when tomorrow" * 2000)
    assert dh.memories() == []
