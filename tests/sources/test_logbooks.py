import pytest

from dreamhooks._core.clock import utc_date
from dreamhooks._core.settings import Settings
from dreamhooks._sources.code.commits import commit_writeups
from dreamhooks._sources.written.logbooks import MAX_WRITEUP_CHARS, file_writeups
from tests.support.sandbox import git
from tests.support.writings import commit, write


def records(repo, problems=None, **settings):
    chosen = {f"consolidate.{name}": value for name, value in settings.items()}
    return file_writeups(str(repo), Settings(chosen), [] if problems is None else problems)


def outline(repo):
    return [(record.source, utc_date(record.at), record.in_force) for record in records(repo)]


def adr(status, more=""):
    return f"# A choice\n\nDate: 2026-01-05\n\n## Status\n\n{status}\n\n## Decision\n\n{more or status}\n"


def test_an_adr_is_one_record_and_knows_whether_it_stands(repo):
    write(repo, "docs/adr/README.md", "An index.")
    write(repo, "docs/adr/0001-a.md", adr("Superseded by [4](0004-d.md)"))
    write(repo, "docs/adr/0002-b.md", adr("Accepted"))
    write(repo, "docs/adr/0003-c.md", "---\nstatus: proposed\ndate: 2026-02-01\n---\n# C\nSupersedes ADR-4.")
    write(repo, "docs/adr/0004-d.md", adr("Accepted", "Supersedes ADR-0002.\nSuperseded by: none"))
    assert outline(repo) == [
        ("docs/adr/0001-a.md", "2026-01-05", False),
        ("docs/adr/0002-b.md", "2026-01-05", False),
        ("docs/adr/0003-c.md", "2026-02-01", False),
        ("docs/adr/0004-d.md", "2026-01-05", True),
    ]


@pytest.mark.parametrize(
    ("log", "lines"),
    [
        ("# Log\n## 2026-01-05 Tabs (superseded)\nUse tabs.\n## Spaces, 3 March 2026\nUse spaces.", (2, 4)),
        ("# Log\n- 2026/01/05 ~~Tabs~~. Superseded by spaces\n- March 3rd, 2026: spaces", (2, 3)),
        ("| On | What | |\n|--|--|--|\n| 5.1.2026 | Tabs | superseded |\n| 2026-03-03 | Spaces | |", (3, 4)),
        (
            "## 2026\n### Tabs\n**Date:** 2026-01-05\n**Status:** Rejected\n#### Context\nNone.\n"
            "### Spaces\n- Date: 2026-03-03\n- Status: accepted",
            (2, 7),
        ),
    ],
)
def test_a_log_is_one_record_per_decision(repo, log, lines):
    write(repo, "DECISIONS.md", log)
    assert outline(repo) == [
        (f"DECISIONS.md:{lines[0]}", "2026-01-05", False),
        (f"DECISIONS.md:{lines[1]}", "2026-03-03", True),
    ]


def test_git_dates_what_is_undated_or_ambiguous_and_keys_survive_a_move(repo):
    write(repo, "DECISIONS.md", "- Tabs.\n")
    commit(repo, "Tabs", "2026-01-05T10:00:00Z")
    (first,) = records(repo)
    write(repo, "DECISIONS.md", "- 01/02/2026 Spaces.\r\n- Tabs.\r\n")
    commit(repo, "Spaces", "2026-02-02T10:00:00Z")
    assert [date for _, date, _ in outline(repo)] == ["2026-02-02", "2026-01-05"]
    assert records(repo)[1].key == first.key


def test_releases_items_and_summaries(repo):
    log = "# Log\n## Unreleased\n\n## [1.1.0] - 2026-02-01\n### Added\n- B\n## 1.0.0 (2026-01-01)\n- A\n"
    write(repo, "CHANGELOG.md", log)
    write(repo, "TODO.md", "- [x] Ship\n- [ ] Rest\n")
    write(repo, "docs/sessions/2026-03-04-cart.md", "Opening. " + "word " * 5000 + "Closing.")
    shipped, rest, newer, older, summary = records(repo)
    assert (shipped.text, rest.text) == ("Closed: Ship", "Open: Rest")
    assert [utc_date(r.at) for r in (newer, older, summary)] == ["2026-02-01", "2026-01-01", "2026-03-04"]
    assert newer.text.endswith("### Added\n- B")
    assert len(summary.text) <= MAX_WRITEUP_CHARS
    assert summary.text.endswith("Closing.")


def test_faults_are_named(repo):
    write(repo, "CHANGELOG.md", bytes(range(256)))
    problems = []
    assert records(repo, problems, decisions=["docs/choices"]) == []
    assert ["docs/choices" in problems[0], "CHANGELOG.md" in problems[1]] == [True, True]


def test_a_commits_key_survives_rewritten_history(repo, tmp_path):
    commit(repo, "Move the till\n\nIt was in the way.\n\nSigned-off-by: Test", "2026-01-05T10:00:00Z")
    before = commit_writeups(str(repo), 1)[0]
    git(repo, "commit", "--quiet", "--amend", "--allow-empty", "--no-edit")
    after = commit_writeups(str(repo), 1)[0]
    assert (after.key, after.text) == (before.key, "Move the till\n\nIt was in the way.")
    assert after.source != before.source
    assert commit_writeups(str(tmp_path), 10) == []
