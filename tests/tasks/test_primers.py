import pytest

from dreamhooks._cli.app import execute
from dreamhooks._core.project import find_project
from dreamhooks._core.settings import load_settings
from dreamhooks._recall.brief.brief import Brief
from dreamhooks._recall.brief.draft import load_draft
from tests.support.checkout import commit, write
from tests.support.dreaming import ScriptedModel, run_task, stored_memories
from tests.support.transcripts import Session

QUESTION = "How does the upload retry work?"
SAME = {"standing": [{"asked": [1, 2], "question": QUESTION}]}
NO_ANSWER = {"read": [], "answer": "", "citations": []}
CODE = """\
def retry_upload(send):
    for attempt in range(3):
        if send():
            return True
        pause(attempt)


def upload_name(path):
    return path.lower()
"""


def ask(repo, day, text):
    session = Session(repo, start=f"2026-03-{day:02}T12:00:00Z").user(text).agent("It is in the uploader.")
    session.write()
    return session


def answer(times=3, **changed):
    citations = [{"path": "src/upload.py", "quote": f"for attempt in range({times}):"}]
    return {"read": [], "answer": f"`src/upload.py` tries {times} times.", "citations": citations} | changed


def brief(repo):
    project = find_project(str(repo))
    return Brief(project, 0).fill(load_draft(project, load_settings(project))).text


def refresh(repo, reply):
    model = ScriptedModel(PrimerAnswer=reply)
    run_task(repo, "refresh-primers", model)
    return model.materials("PrimerAnswer")


def promote(repo, reply=SAME):
    model = ScriptedModel(StandingQuestions=reply)
    run_task(repo, "promote-primers", model)
    return model.materials("StandingQuestions")


@pytest.fixture
def asked_twice(repo):
    commit(
        repo, {"src/upload.py": CODE, "src/clock.py": "def pause(n):\n    sleep(2**n)\n", ".env": "A=hush"}
    )
    ask(repo, 1, "how does the upload retry work?")
    ask(repo, 9, "Before we start. Remind me how uploads are retried")


@pytest.fixture
def promoted(repo, asked_twice):
    promote(repo)


@pytest.fixture
def answered(repo, promoted):
    refresh(repo, answer())


def test_a_recurring_question_becomes_a_primer_that_waits_for_its_answer(repo, asked_twice):
    assert len(promote(repo)) == 1
    (primer,) = stored_memories(repo, "candidate")
    assert (primer.kind, primer.text, primer.trust) == ("primer", QUESTION, "confirmed")
    assert primer.evidence[1].quote == "Remind me how uploads are retried"
    assert not brief(repo)
    assert not promote(repo)


def test_no_call_for_one_day_a_fork_or_another_subject(repo):
    ask(repo, 1, "How does the upload retry work?")
    ask(repo, 1, "how does upload retry work")
    first = ask(repo, 2, "Where is the invoice total computed?")
    fork = first.fork()
    fork.user("Where is the invoice total computed again?").records[-1]["timestamp"] = "2026-03-05T12:00:00Z"
    fork.write()
    ask(repo, 3, "Make the upload retry work.")
    assert not promote(repo)


@pytest.mark.parametrize("asked", [[1], [1, 1], [1, 7], []])
def test_the_host_counts_the_recurrence(repo, asked_twice, asked):
    promote(repo, {"standing": [{"asked": asked, "question": QUESTION}]})
    assert not stored_memories(repo, None)


def test_asking_again_adds_a_quote_and_no_primer(repo, answered):
    ask(repo, 20, "explain how the upload retry works")
    promote(repo, {"standing": [{"asked": [1, 2, 3], "question": "How are uploads retried?"}]})
    (primer,) = stored_memories(repo, None)
    assert primer.witnesses == 3
    assert not refresh(repo, answer())


def test_a_forgotten_primer_does_not_return(repo, answered):
    assert execute(["forget", stored_memories(repo)[0].id]) == 0
    ask(repo, 20, "explain how the upload retry works")
    promote(repo, {"standing": [{"asked": [1, 2, 3], "question": "How are uploads retried?"}]})
    assert [primer.status for primer in stored_memories(repo, None)] == ["forgotten"]


def test_an_undone_promotion_is_not_redone(repo, promoted):
    assert execute(["undo"]) == 0
    assert not promote(repo)
    assert not stored_memories(repo, None)


def test_an_answer_is_delivered_with_its_citations(repo, answered):
    (primer,) = stored_memories(repo)
    assert primer.text == f"{QUESTION}\n\n`src/upload.py` tries 3 times."
    assert [(e.source, e.position) for e in primer.evidence if e.voice == "code"] == [("src/upload.py", 2)]
    assert f"[{primer.id}] {QUESTION}" in brief(repo)
    assert not refresh(repo, answer())


def test_reading_is_bounded_and_leaves_secrets_out(repo, promoted):
    materials = refresh(repo, NO_ANSWER | {"read": ["pause", ".env", "../outside"]})
    assert len(materials) == 3
    assert "sleep(2**n)" not in materials[0]
    assert "sleep(2**n)" in materials[1]
    assert "hush" not in materials[2]
    assert not stored_memories(repo)


@pytest.mark.parametrize(
    "bad",
    [
        answer(7),
        answer(citations=[]),
        answer(citations=[{"path": "src/clock.py", "quote": "for attempt in range(3):"}]),
        answer(answer="See `src/retry.py`."),
        answer(answer="long " * 500),
        "not JSON",
    ],
)
def test_a_bad_answer_changes_nothing_and_is_tried_again(repo, promoted, bad):
    before = stored_memories(repo, None)
    refresh(repo, bad)
    assert stored_memories(repo, None) == before
    refresh(repo, answer())
    assert stored_memories(repo)


@pytest.mark.parametrize(
    ("path", "is_accepted"),
    [("dist/upload.js", True), ("state/failed.json", True), ("dist/retry.js", False), ("ailed.json", False)],
)
def test_a_file_that_is_not_checked_in_may_be_named_only_if_the_shown_code_spells_it(
    repo, promoted, path, is_accepted
):
    made = 'BUNDLE, FAILED_UPLOADS = "dist/upload.js", "state/failed.json"\n'
    write(repo, {"src/upload.py": CODE.replace("\n\n\n", f"\n\n\n{made}\n\n")})
    (material,) = refresh(repo, answer(answer=f"`src/upload.py` tries 3 times, and uses `{path}`."))

    assert made.strip() in material
    assert bool(stored_memories(repo)) == is_accepted


def test_asking_for_an_invented_file_does_not_make_it_real(repo, promoted):
    replies = iter([NO_ANSWER | {"read": ["dist/retry.js"]}, answer(answer="See `dist/retry.js`.")])

    assert "dist/retry.js" in refresh(repo, lambda material: next(replies))[1]
    assert not stored_memories(repo)


def test_only_a_change_to_the_cited_code_is_answered_again(repo, answered):
    write(repo, {"src/upload.py": "import os\n\n" + CODE.replace("lower", "upper")})
    assert not refresh(repo, answer())
    write(repo, {"src/upload.py": CODE.replace("pause(attempt)", "pause(1)")})
    assert refresh(repo, answer())


def test_a_stale_primer_is_withheld_until_it_is_refreshed(repo, answered):
    for times in (5, 3, 5):
        write(repo, {"src/upload.py": CODE.replace("3", str(times))})
        assert QUESTION not in brief(repo)
        refresh(repo, answer(times))
        assert QUESTION in brief(repo)
        assert f"{times} times" in stored_memories(repo)[0].text


def test_an_undone_refresh_is_not_redone(repo, answered):
    write(repo, {"src/upload.py": CODE.replace("3", "5")})
    refresh(repo, answer(5))
    assert execute(["undo"]) == 0
    assert not refresh(repo, answer(5))
    assert "3 times" in stored_memories(repo)[0].text


def test_a_primer_whose_code_is_gone_loses_its_answer(repo, answered):
    (repo / "src/upload.py").unlink()
    refresh(repo, NO_ANSWER)
    assert [primer.text for primer in stored_memories(repo, "candidate")] == [QUESTION]
    assert not refresh(repo, NO_ANSWER)
