import re
from datetime import date, timedelta
from pathlib import Path

import pytest

from dreamhooks._actions.reviewing import apply_proposals, reject_proposals
from dreamhooks._core.memory import Evidence
from dreamhooks._core.project import find_project
from dreamhooks._dreamer.report_markdown import as_markdown
from dreamhooks._models.protocol import Refused
from dreamhooks._setup.configuring import change_setting
from dreamhooks._tasks.relevant import all_or_most_relevant
from dreamhooks._tasks.task import Options
from tests.support.dreaming import ScriptedModel, make_memory, run_task, store_memories, stored_memories
from tests.support.taught import lesson
from tests.support.transcripts import Session
from tests.support.writings import commit, memory_folder, topic, write

GUIDE = "## Layout\r\n- Tills live in `src/till`.\r\n\r\n## Gotchas\r\n- The dev server uses port 8080.\r\n"
MOVED = "the dev server moved to port 9090"
REMINDER = "you forgot the release note again"
LESSON = "Write a release note with every change."
NOTHING = {"corrections": [], "lessons": [], "merges": []}
NO_MATCHES = {"same": [], "known": []}


@pytest.fixture(autouse=True)
def guide(repo):
    return write(repo, "CLAUDE.md", GUIDE)


def said(repo, words, day=1):
    session = Session(repo, start=f"2026-03-{day:02}T09:00:00Z").user(words).agent("Understood.")
    session.write()
    return session


def labels(material, words):
    """The ids of the notes and records that hold these words."""
    pieces = re.findall(r'<(note|fixed|record) id="(\w+)"[^>]*>(.*?)</\1>', material, re.S)
    return [label for _, label, text in pieces if words in text]


def records_with(material, words):
    return [label for label in labels(material, words) if label.startswith("R")]


def correcting(quote=MOVED, old="8080", new="9090", entry="uses port", **fields):
    def answer(material):
        edits = [{"entry": labels(material, entry)[0], "old": old, "new": new}]
        found = [
            {"record": record, "quote": quote, "why": "It moved.", "edits": edits, **fields}
            for record in records_with(material, quote)
        ]
        return NOTHING | {"corrections": found}

    return answer


def teaching(text=LESSON, quotes=(REMINDER,), pattern="mistake", **fields):
    def answer(material):
        cited = [{"record": r, "quote": quote} for quote in quotes for r in records_with(material, quote)]
        lesson = {"quotes": cited, "pattern": pattern, "text": text, "title": "Release notes", **fields}
        return NOTHING | {"lessons": [lesson] if cited else []}

    return answer


def consolidate(repo, answer, matches=NO_MATCHES, force=True, **request):
    model = ScriptedModel(Consolidation=answer, LessonMatches=matches)
    report = run_task(repo, "consolidate", model, options=Options(force=force), **request)
    assert "bug" not in report.run.problem
    return report, model


def proposed(report):
    return [entry.change for entry in report.having("proposed")]


def refusals(report):
    return " ".join(entry.why for entry in report.having("refuted"))


def noted(report, verb):
    return [entry.change for entry in report.having("noted") if entry.change.verb == verb]


def decide(repo, action, *numbers):
    """Returns why proposals could not be applied."""
    result = action(find_project(str(repo)), numbers, by_user=True)
    return result[1] if action is apply_proposals else {}


def test_under_ten_records_it_says_so_and_stops(repo):
    for day in range(1, 9):  # the repository's first commit is a record too
        said(repo, f"Please add feature {day}", day)
    report, model = consolidate(repo, NOTHING, force=False)
    assert model.requests == []
    assert "the count is 9" in noted(report, "waited")[0].reason
    said(repo, "Please add the last one", 9)
    assert len(consolidate(repo, NOTHING, force=False)[1].requests) == 1
    assert consolidate(repo, NOTHING)[1].requests == []


def test_newest_first_a_hundred_a_run_and_none_skipped(repo):
    for number in range(104):
        write(
            repo,
            f"docs/sessions/{number}.md",
            f"Date: {date(2020, 1, 1) + timedelta(number)}\nSummary {number}.",
        )

    def read(model):
        return sorted(map(int, re.findall(r"Summary (\d+)", "".join(model.materials("Consolidation")))))

    def failing_once(material):
        return Refused("No.") if "Summary 60." in material else NOTHING

    _, model = consolidate(repo, failing_once, force=False)
    assert set(read(model)) == set(range(5, 104))  # the first commit is newer than all of them
    report, _ = consolidate(repo, NOTHING, force=False)
    assert (report.tasks[0].finished, report.tasks[0].waiting) == (55, 0)


def test_what_a_run_left_over_does_not_wait_for_ten_more(repo):
    for number in range(27):
        write(repo, f"docs/sessions/{number}.md", f"Date: {1990 + number}-01-01\n\nSummary {number}.")
    consolidate(repo, lambda material: Refused("No.") if "Summary 0." in material else NOTHING, force=False)
    assert "Summary 0." in consolidate(repo, NOTHING, force=False)[1].requests[0].material


def test_the_backlog_waits_and_a_resumed_session_is_read_from_where_it_stopped(repo):
    said(repo, "An older request", 1)
    session = said(repo, "A newer request", 2)
    change_setting("dream.sessions", "1", None)
    material = consolidate(repo, NOTHING)[1].requests[0].material
    assert "newer request" in material
    assert "older request" not in material
    session.user("One more thing").write()
    material = consolidate(repo, NOTHING)[1].requests[0].material
    assert "One more thing" in material
    assert "request" not in material


def test_a_correction_is_proposed_reported_and_changes_nothing_until_applied(repo, guide):
    said(repo, MOVED)
    report, _ = consolidate(repo, correcting())
    assert guide.read_bytes() == GUIDE.encode()
    text = as_markdown(report)
    assert all(part in text for part in ("Proposed corrections", "old: “8080”", "new: “9090”", MOVED))
    assert "checked 1 of your 1 written note" in text
    assert decide(repo, apply_proposals, 1) == {}
    assert guide.read_bytes() == GUIDE.replace("8080", "9090").encode()


@pytest.mark.parametrize("is_rejected", [False, True])
def test_a_correction_is_not_made_again_in_other_words(repo, is_rejected):
    said(repo, MOVED)
    assert len(proposed(consolidate(repo, correcting())[0])) == 1
    if is_rejected:
        decide(repo, reject_proposals, 1)
    said(repo, MOVED, 5)
    assert proposed(consolidate(repo, correcting(old="uses port 8080", new="is on 9090"))[0]) == []


@pytest.mark.parametrize(
    ("fault", "why"),
    [
        ({"quote": "the server is on 7070 now"}, "its quote is not in session"),
        ({"record": "R99"}, "R99"),
        ({"edits": [{"entry": "N9", "old": "8080", "new": "1"}]}, "not shown"),
        ({"edits": [{"entry": "N1", "old": "3000", "new": "1"}]}, "does not say “3000”"),
    ],
)
def test_an_invented_part_is_refuted_and_the_good_part_kept(repo, fault, why):
    def answer(material):
        good = correcting()(material)["corrections"][0]
        return NOTHING | {"corrections": [good | fault, good]}

    said(repo, MOVED)
    report, _ = consolidate(repo, answer)
    assert why in refusals(report)
    assert len(proposed(report)) == 1


def test_a_session_cannot_overrule_a_decision_but_a_newer_decision_can(repo):
    log = "- 2026-01-01 The dev server uses port 8080, as the firewall demands.\n"
    write(repo, "DECISIONS.md", log + "- 2025-01-01 Let us serve from 9090 for a start.\n")
    said(repo, MOVED)

    def answer(material):
        both = correcting()(material), correcting("serve from 9090 for a start")(material)
        return NOTHING | {"corrections": [each["corrections"][0] for each in both]}

    report, _ = consolidate(repo, answer)
    assert proposed(report) == []
    assert "outranks session" in refusals(report)
    assert "is newer than DECISIONS.md:2" in refusals(report)
    write(repo, "DECISIONS.md", log + "- 2026-04-01 From today we serve from 9090.\n")
    assert len(proposed(consolidate(repo, correcting("we serve from 9090"))[0])) == 1


def test_a_record_older_than_the_entry_does_not_overtake_it(repo):
    write(repo, "CLAUDE.md", "")
    commit(repo, MOVED, "2026-01-01T09:00:00Z")
    write(repo, "CLAUDE.md", GUIDE)
    commit(repo, "Go back", "2026-02-01T09:00:00Z")
    assert "was written after commit" in refusals(consolidate(repo, correcting())[0])
    write(repo, "CLAUDE.md", "## Notes\n- It uses port 8080 (as of 2026-04-01).\n")
    said(repo, MOVED)
    assert "is older than the entry" in refusals(consolidate(repo, correcting())[0])


def test_a_source_that_changes_while_the_model_thinks_refutes_the_proposal(repo):
    summary = write(repo, "docs/sessions/a.md", f"Today {MOVED}.")

    def answer(material):
        summary.write_text("Nothing moved after all.")
        return correcting()(material)

    report, _ = consolidate(repo, answer)
    assert proposed(report) == []
    assert "its quote is not in docs/sessions/a.md" in refusals(report)


@pytest.mark.parametrize(
    "answer",
    [
        correcting(live=True),
        correcting(new="9090, and is currently down"),
        correcting(entry="Tills live", old="src/till", new="lib/till"),
        teaching("Staging is currently down.", [MOVED]),
    ],
)
def test_live_state_and_text_that_is_no_note_are_flagged_once_and_not_edited(repo, answer):
    said(repo, MOVED, 1)
    said(repo, MOVED, 2)
    report, _ = consolidate(repo, answer)
    assert proposed(report) == []
    assert len(noted(report, "flagged")) == 1


def test_the_agents_word_alone_corrects_nothing(repo):
    Session(repo).user("Look at the server").agent(f"I think {MOVED}.").write()
    report, _ = consolidate(repo, correcting())
    assert proposed(report) == []
    assert "Only the agent" in noted(report, "flagged")[0].reason


def test_two_sessions_earn_an_entry_in_auto_memory(repo):
    said(repo, REMINDER, 1)
    said(repo, REMINDER, 2)
    (change,) = proposed(consolidate(repo, teaching())[0])
    assert len({citation.source for citation in change.citations}) == 2
    assert not memory_folder(repo).exists()
    decide(repo, apply_proposals, 1)
    assert "(feedback_release-notes.md)" in (memory_folder(repo) / "MEMORY.md").read_text()
    assert (memory_folder(repo) / "feedback_release-notes.md").read_text().endswith(f"{LESSON}\n")


def forked(repo, session):
    session.fork().user(f"Hm, {REMINDER}").write()


def committed(repo, session):
    commit(repo, f"Fix: {REMINDER}", "2026-03-01T09:10:00Z")


def summarised(repo, session):
    write(repo, "docs/sessions/2026-03-01.md", f"The user said {REMINDER}.")


def echoed(repo, session):
    Session(repo).user("Go on with the cart").agent(f"I recall: {REMINDER}.").write()


def superseded(repo, session):
    write(repo, "DECISIONS.md", f"- ~~Never hear “{REMINDER}”~~")


@pytest.mark.parametrize("second", [forked, committed, summarised, echoed, superseded])
def test_one_witness_twice_is_below_the_floor(repo, second):
    second(repo, said(repo, REMINDER))
    report, _ = consolidate(repo, teaching())
    assert proposed(report) == []
    assert "1 lesson seen only once" in noted(report, "held")[0].reason


def test_one_session_and_a_decision_earn_a_pointer(repo):
    write(repo, "docs/adr/0001-notes.md", "# Notes\nStatus: accepted\n\nEvery change has a release note.")
    said(repo, REMINDER)
    answer = teaching("Mind the rules. " * 20, [REMINDER, "Every change has a release note"], after="N1")
    consolidate(repo, answer)
    decide(repo, apply_proposals, 1)
    added = "- Release notes: see `docs/adr/0001-notes.md`.\r\n"
    assert (repo / "CLAUDE.md").read_bytes() == (GUIDE + added).encode()


def test_a_later_run_completes_a_single_sighting_and_that_ranks_higher(repo):
    said(repo, REMINDER, 1)
    assert proposed(consolidate(repo, teaching())[0]) == []
    said(repo, "where is the changelog entry?", 2)
    said(repo, "prices are whole cents", 3)
    said(repo, "prices are whole cents", 4)

    def answer(material):
        lessons = teaching("Keep prices in cents.", ["prices are whole cents"])(material)["lessons"]
        lessons += teaching("Add a changelog entry.", ["where is the changelog entry"])(material)["lessons"]
        return NOTHING | {"lessons": lessons}

    def matches(material):
        numbers = re.findall(r"(\d+)\. (?:Add a changelog|Write a release)", material)
        return NO_MATCHES | {"same": [{"lessons": [*map(int, numbers), 99]}]}

    first, second = proposed(consolidate(repo, answer, matches)[0])
    assert "2 separate model calls found it" in first.reason
    assert {citation.quote for citation in first.citations} == {REMINDER, "where is the changelog entry"}
    assert second.subject == "Keep prices in cents."


def test_a_rejected_entry_does_not_come_back_reworded(repo):
    for day in (1, 2):
        said(repo, REMINDER, day)
    consolidate(repo, teaching())
    decide(repo, reject_proposals, 1)
    for day in (3, 4):
        said(repo, REMINDER, day)
    matches = NO_MATCHES | {"known": [{"lesson": 1, "item": 1}]}
    report, model = consolidate(repo, teaching("Document changes for users."), matches)
    assert f"<known>\n1. {LESSON}" in model.materials("LessonMatches")[0]
    assert proposed(report) == []


def test_a_merge_lists_its_references_and_applies_beside_a_correction(repo):
    folder = memory_folder(repo)
    write(folder, "MEMORY.md", "- [A](a.md) — cents\n- [B](b.md) — money\n- The till uses port 8080 [[b]]\n")
    write(folder, "a.md", topic("a", "Cents", "Prices are whole cents, everywhere."))
    write(folder, "b.md", topic("b", "Money", "Keep prices as whole cents."))
    said(repo, MOVED)

    def answer(material):
        merge = {"keep": labels(material, "everywhere")[0], "drop": labels(material, "Keep prices")[0]}
        lossy = {"keep": merge["keep"], "drop": labels(material, "The till")[0]}
        merges = [merge, lossy, {"keep": lossy["drop"], "drop": merge["keep"]}]
        return correcting(entry="The till")(material) | {"merges": merges}

    report, _ = consolidate(repo, answer)
    assert "would be lost" in refusals(report) and "every session loads" in refusals(report)
    assert "MEMORY.md:3 [[b]] → [[a]]" in proposed(report)[1].reason
    assert decide(repo, apply_proposals, 1, 2) == {}
    assert (folder / "MEMORY.md").read_text() == "- [A](a.md) — cents\n- The till uses port 9090 [[a]]\n"
    assert not Path(folder / "b.md").exists()


def test_of_a_large_store_and_a_long_session_only_what_matters_is_sent(repo):
    facts = "".join(f"- Widget w{number} has colour c{number}.\n" for number in range(3000))
    write(memory_folder(repo), "MEMORY.md", facts)
    session = Session(repo)
    for _ in range(30):
        session.user("Carry on with the next").agent("Some long explanation. " * 100)
    session.user(f"No, {MOVED}").write()
    material = consolidate(repo, NOTHING)[1].requests[0].material
    assert "uses port 8080" in material
    assert MOVED in material
    assert len(material) < 10_000


def test_a_large_auto_memory_does_not_crowd_out_the_notes_of_claude_md(repo):
    write(memory_folder(repo), "MEMORY.md", "".join(f"- Docker image {n} is old.\n" for n in range(900)))
    (repo / "CLAUDE.md").write_text(
        "## Lessons learned\n- The local database for integration runs in Docker.\n"
    )
    Session(repo).user("No, we dropped Docker; the old image is podman's now.").write()

    assert "The local database" in consolidate(repo, NOTHING)[1].requests[0].material


def remind_twice(repo, text="Each change needs a release note.", **fields):
    first, _ = (said(repo, REMINDER, day) for day in (1, 2))
    memory = make_memory(text, "rule", evidence=(Evidence(first.session_id, 1, REMINDER, 1.0),), **fields)
    return store_memories(repo, memory)[0]


def test_what_the_brief_delivers_is_not_copied_into_auto_memory(repo, guide):
    guide.unlink()
    memory = remind_twice(repo, trust="confirmed")
    report, _ = consolidate(repo, teaching())
    assert proposed(report) == []
    assert f"memory {memory.id} already" in as_markdown(report)


def test_it_is_still_proposed_for_notes_that_others_read(repo):
    remind_twice(repo, trust="confirmed")
    assert len(proposed(consolidate(repo, teaching(after="N1"))[0])) == 1


@pytest.mark.parametrize("fields", [{}, {"trust": "confirmed", "text": "Answer briefly."}])
def test_an_unconfirmed_or_unlike_memory_does_not_stand_in(repo, guide, fields):
    guide.unlink()
    remind_twice(repo, **fields)
    assert len(proposed(consolidate(repo, teaching())[0])) == 1


def test_what_was_forgotten_is_not_proposed(repo):
    remind_twice(repo, status="forgotten")
    report, _ = consolidate(repo, teaching(after="N1"))
    assert proposed(report) == []
    assert LESSON not in as_markdown(report)


def test_a_lesson_about_a_script_that_is_gone_is_refuted(repo):
    for scripts in ('"notes:add": "x"', ""):
        write(repo, "package.json", f'{{"scripts": {{{scripts}}}}}')
        commit(repo, "Change the scripts", "2026-01-01T09:00:00Z")
    for day in (1, 2):
        said(repo, REMINDER, day)
    report, _ = consolidate(repo, teaching("Run `bun run notes:add` with every change."))
    assert proposed(report) == []
    assert "scripts.notes:add in package.json, which is gone" in refusals(report)


def test_spare_room_goes_to_notes_that_share_a_single_word():
    notes = [
        "Use yarn for installs.",
        *(f"The yarn cache of site {n} is {'very ' * 40}big." for n in range(9)),
    ]
    notes += [f"Post {n} is about gardens." for n in range(200)]

    assert notes[0] in all_or_most_relevant(notes, str, ["we switched from yarn to pnpm"], 1_000)


def test_a_session_that_extraction_has_read_shows_only_its_quotes_and_words_on_a_note(repo, guide):
    Session(repo).user("Paint the sidebar green").agent("Painted.").user(MOVED).user(
        "keep sums in cents"
    ).write()
    found = {
        "lessons": [lesson("keep sums in cents", "Keep sums in cents.")],
        "withdrawn": [],
        "friction": [],
    }
    run_task(repo, "extract", ScriptedModel(Extraction=found))
    (material,) = consolidate(repo, NOTHING)[1].materials("Consolidation")

    assert MOVED in material and "keep sums in cents" in material
    assert "sidebar" not in material and "Painted" not in material


def test_a_newest_session_with_nothing_to_show_does_not_stop_the_others(repo):
    consolidate(repo, NOTHING)  # reads the first commit, which is newer than any session
    said(repo, MOVED)
    said(repo, "Paint the sidebar green", day=28)
    found = {"lessons": [], "withdrawn": [], "friction": []}
    run_task(repo, "extract", ScriptedModel(Extraction=found))
    (material,) = consolidate(repo, NOTHING)[1].materials("Consolidation")

    assert MOVED in material and "sidebar" not in material


def test_the_sessions_that_a_consolidation_cites_reach_the_memory(repo):
    text, words = "Add a release note.", "you forgot the release note"
    store_memories(repo, make_memory(text, "rule"))
    for day in (1, 2, 3):
        said(repo, words, day)
    quotes = [{"record": f"R{day}", "quote": words} for day in (1, 2, 3, 4)]
    consolidate(repo, NOTHING | {"lessons": [{"quotes": quotes, "pattern": "mistake", "text": text}]})

    assert [(memory.witnesses, memory.trust) for memory in stored_memories(repo)] == [(4, "confirmed")]
