"""A proposal whose file was edited meanwhile is made again."""

import pytest

from tests.support import scenarios
from tests.support.dreaming import ScriptedModel, run_task
from tests.support.transcripts import project_folder


def consolidate(repo, answers=None):
    """The numbers of the new proposals. With no answers there is no model."""
    report = run_task(repo, "consolidate", answers and ScriptedModel(**answers), options=scenarios.FORCED)
    assert report.run.state == "done"
    return [int(entry.why) for entry in report.having("proposed")]


def append(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        file.write(text.encode())


@pytest.fixture
def guide(repo):
    assert consolidate(repo, scenarios.consolidate(repo)) == [1]
    return repo / "CLAUDE.md"


def test_a_correction_follows_every_edit_of_its_file(dh, repo, guide):
    for number in (2, 3):
        append(guide, f"- Note {number} is new.\r\n")
        assert (consolidate(repo), consolidate(repo)) == ([number], [])
    edited = guide.read_bytes()
    assert "outdated" in dh("apply", 1, code=1).err
    dh("apply", 3)
    assert guide.read_bytes() == edited.replace(b"8080", b"9090")


def test_it_rests_while_its_entry_is_gone(dh, repo, guide):
    original = guide.read_bytes()
    guide.write_text("## Gotchas\n- There is no dev server.\n")
    assert (consolidate(repo), dh.json("status")["proposals"]) == ([], 0)
    guide.write_bytes(original)
    assert consolidate(repo) == [2]


@pytest.mark.parametrize("command", ["reject", "undo"])
def test_what_the_user_took_away_stays_away(dh, repo, guide, command):
    dh(command, 1)
    append(guide, "- Another note.\r\n")
    assert consolidate(repo) == []


@pytest.mark.parametrize(
    ("added", "proposals"),
    [("- Staging sleeps.\n", [2]), ("- Write note 2.\n", []), ("- Releases: write note 2, always.\n", [])],
)
def test_a_new_entry_is_proposed_again_unless_someone_has_written_it(repo, added, proposals):
    assert consolidate(repo, scenarios.propose_notes(repo)) == [1]
    append(project_folder(repo) / "memory" / "MEMORY.md", added)
    assert consolidate(repo) == proposals


def test_a_step_that_was_left_over_does_not_wait_a_week(dh, repo):
    def is_due():
        return "consolidate" in {task["task"] for task in dh.json("run", "--due")["tasks"]}

    answers = scenarios.propose_notes(repo)
    assert is_due()
    consolidate(repo, answers)
    assert not is_due()
