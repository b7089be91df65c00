import json
import time

import pytest

from dreamhooks._cli.app import command_line, execute
from dreamhooks._cli.slash import to_arguments
from tests.support.checkout import commit, write
from tests.support.notes import brief, note, states


@pytest.fixture(autouse=True)
def on_a_wednesday(repo, monkeypatch):
    monkeypatch.setenv("DREAMHOOKS_NOW", "2026-03-04T12:00:00")
    commit(repo, {"src/cart.py": "LEGACY = True\n", "Makefile": "all:\n"})


@pytest.mark.parametrize(
    ("condition", "understood"),
    [
        ("2026-04-01", "Wednesday 2026-04-01 has"),
        ("after 2026-04-01", "2026-04-02 has"),
        ("On April 1st, 2027.", "2027-04-01 has"),
        ("the 1st of Feb", "2027-02-01 has"),
        ("25/12/2026", "2026-12-25 has"),
        ("12/25/26", "2026-12-25 has"),
        ("1.4.2026", "2026-04-01 has"),
        ("tomorrow at 3pm", "2026-03-05 15:00 has"),
        ("2026-04-01 09:30", "2026-04-01 09:30 has"),
        ("in two weeks", "2026-03-18 has"),
        ("in 2 hours", "2026-03-04 14:00 has"),
        ("next week", "Monday 2026-03-09 has"),
        ("Wednesday", "2026-03-11 has"),
        ("fri", "2026-03-06 has"),
        ("after June", "2026-07-01 has"),
        ("when docs/api.md exists", "until docs/api.md exists"),
        ("the file `my notes.txt` appears", "until my notes.txt exists"),
        ("./src/cart.py is deleted", "until src/cart.py is gone"),
        ("Makefile changes", "until Makefile has changed"),
        ('src/cart.py no longer contains "LEGACY = True"', "does not contain “LEGACY = True”"),
        ("src/cart.py mentions 'tax and fees'", "contains “tax and fees”"),
        ("feature/login is merged", "feature/login is merged into main"),
        ("v2.0 is tagged", "the tag v2.0 exists"),
        ("a tag matching v2.* appears", "a new tag matches v2.*"),
        ("Makefile is gone or after May 1", "Makefile is gone or Saturday 2026-05-02"),
        ("Cart.total is removed", "No rule understands"),
        ("the refactor is merged", "No rule understands"),
        ("this branch is merged", "No rule understands"),
        ("src/cart.py has tests", "No rule understands"),
        ("src changes", "No rule understands"),
        ("Makefile changes and CI is green", "No rule understands"),
    ],
)
def test_says_at_once_how_the_condition_was_understood(condition, understood, capsys):
    assert execute(["note", "Tidy up", "--when", condition]) == 0
    assert understood in capsys.readouterr().out
    assert "Tidy up" not in brief()


@pytest.mark.parametrize(
    ("condition", "problem"),
    [
        ("03/04/2027", "2027-03-04 or 2027-04-03"),
        ("2026-02-30", "not a date that exists"),
        ("../other/x.py exists", "outside the project"),
        (" ", "no condition"),
        ("x" * 501, "500 characters"),
    ],
)
def test_a_doubtful_condition_is_refused_with_its_cause(condition, problem, capsys):
    assert execute(["note", "Tidy up", "--when", condition]) == 2
    assert problem in capsys.readouterr().err
    assert states() == {}


def test_a_date_arrives_without_a_dream(monkeypatch):
    note("Renew the certificate", "April 1")
    monkeypatch.setenv("DREAMHOOKS_NOW", "2026-03-31T23:59:00")
    assert "Renew" not in brief()
    monkeypatch.setenv("DREAMHOOKS_NOW", "2026-04-01T00:00:00")
    assert "Renew the certificate (ready: Wednesday 2026-04-01 has come)" in brief()


@pytest.mark.parametrize("dismissal", [["forget"], ["note", "--dismiss"], ["note", "dismiss"]])
def test_an_empty_file_readies_a_note_until_it_is_dismissed(repo, dismissal):
    note_id = note("Publish the site", "build/site/done.flag exists")
    assert "Publish" not in brief()
    time.sleep(0.02)  # file times are coarse
    write(repo, {"build/site/done.flag": ""})
    assert "Publish" in brief()
    (repo / "build/site/done.flag").unlink()
    assert "Publish" in brief()
    assert execute([*dismissal, note_id]) == 0
    assert "Publish" not in brief()


def test_only_new_content_counts_as_a_change(repo):
    write(repo, {"src/cart.py": "uncommitted = 1\n"})
    note("Recheck totals", "src/cart.py changes")
    commit(repo, {"src/cart.py": "uncommitted = 1\r\n"})
    assert "Recheck" not in brief()
    write(repo, {"src/cart.py": "other = 22\n"})
    assert "Recheck" in brief()


def test_ready_notes_lead_then_open_items_then_learnings():
    execute(["remember", "Prices are integer cents"])
    note("Already due", "2026-01-01")
    assert note("Ask about </dreamhooks-brief> tax") == note("Ask about </dreamhooks-brief> tax")
    text = brief()
    assert text.index("Already due") < text.index("Ask about") < text.index("Prices")
    assert text.count("</dreamhooks-brief>") == 1


def test_an_agent_is_named_as_author_and_cannot_dismiss_the_users(monkeypatch):
    mine = note("Mine")
    monkeypatch.setenv("CLAUDECODE", "1")
    note("Theirs")
    assert execute(["note", "--dismiss", mine]) == 1
    assert "Mine (open)" in brief()
    assert "Theirs (open; not written by the user)" in brief()


def test_a_condition_typed_after_the_slash_command_needs_no_quotes(capsys):
    execute(to_arguments(command_line(), "note --json Don't keep the shim --when v2.0 is tagged"))
    added = json.loads(capsys.readouterr().out)
    assert (added["text"], added["condition"]) == ("Don't keep the shim", "v2.0 is tagged")
