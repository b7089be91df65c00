import re

import pytest

from dreamhooks._core.project import find_project
from dreamhooks._store.jobs import forget_progress
from dreamhooks._store.schema import open_store
from tests.support.checkout import commit, write
from tests.support.dreaming import ScriptedModel, run_task
from tests.support.notes import brief, note, output, states
from tests.support.sandbox import git

TASK = "evaluate-smart-notes"
QUESTION = {"translation": {"checks": [], "question": "Payments use Stripe", "words": ["stripe"]}}
NOT_YET = {"reason": "Nothing uses it.", "holds": False, "proofs": []}


@pytest.fixture(autouse=True)
def code(repo):
    commit(repo, {"pay.py": "import paypal\n"})


def state_after_run(repo, model=None):
    run_task(repo, TASK, model)
    (state,) = states().values()
    return state


def checks(*listed):
    return {"translation": {"checks": [dict(zip(("kind", "target"), c, strict=True)) for c in listed]}}


def cites_the_import(material):
    if "import stripe" not in material:
        return NOT_YET
    number = int(re.search(r'number="(\d+)" source="pay.py"', material)[1])
    proofs = [{"evidence": number, "quote": "import stripe"}]
    return {"reason": "pay.py imports Stripe.", "holds": True, "proofs": proofs}


@pytest.mark.parametrize("way", ["--no-ff", "--ff-only", "--squash", "rebase"])
@pytest.mark.parametrize("deleted", [False, True])
def test_a_branch_is_merged_however_that_was_done(repo, way, deleted):
    git(repo, "switch", "-c", "login")
    commit(repo, {"a.py": "a\n"})
    commit(repo, {"b.py": "b\n"})
    git(repo, "switch", "main")
    note("Tell support", "login is merged")
    if way != "--ff-only":
        commit(repo, {"other.py": "o\n"})
    assert state_after_run(repo) == "waiting"
    git(repo, *(["cherry-pick", "main..login"] if way == "rebase" else ["merge", way, "login"]))
    if way == "--squash":
        commit(repo)
    if deleted:
        git(repo, "branch", "-D", "login")
    assert state_after_run(repo) == "ready"


def test_a_new_or_abandoned_branch_is_not_merged(repo):
    git(repo, "branch", "login")
    note("Tell support", "login is merged")
    commit(repo, {"other.py": "o\n"})
    assert state_after_run(repo) == "waiting"
    git(repo, "branch", "-D", "login")
    assert state_after_run(repo) == "waiting"


@pytest.mark.parametrize(
    ("condition", "wrong", "right"),
    [
        ("2.0 is tagged", "v2.0.0-rc1", "v2.0.0"),
        ("a tag matching v1.* appears", "v2.0", "v1.10"),
        ("v1.10 or later is tagged", "v1.9.5", "v1.11"),
    ],
)
def test_a_tag_readies_a_note_for_good_with_no_model(repo, condition, wrong, right):
    git(repo, "tag", "v1.9")
    note("Drop the shim", condition)
    git(repo, "tag", wrong)
    assert state_after_run(repo) == "waiting"
    git(repo, "tag", right)
    assert run_task(repo, TASK, dry_run=True).digest() == "surfaced 1"
    assert "Drop the shim" not in brief()
    assert run_task(repo, TASK).digest() == "surfaced 1"
    git(repo, "tag", "--delete", right)
    assert run_task(repo, TASK).entries == []
    assert "Drop the shim" in brief()


def test_a_model_compiles_once_and_the_baseline_is_the_notes(repo):
    note("Retest refunds", "someone touches the payment module")
    assert run_task(repo, TASK).tasks[0].waiting == 1
    model = ScriptedModel(CompiledCondition=checks(("changed", "pay.py"), ("exists", "go.txt")))
    commit(repo, {"pay.py": "import stripe\n"})
    assert state_after_run(repo, model) == "waiting"
    write(repo, {"go.txt": "go"})
    assert "Retest refunds" in brief()
    assert state_after_run(repo, model) == "ready"
    assert len(model.requests) == 1


def test_a_judgement_is_repeated_only_on_new_evidence_and_can_be_undone(repo):
    note("Delete the PayPal account", "we have moved to Stripe")
    model = ScriptedModel(CompiledCondition=QUESTION, Judgement=cites_the_import)
    assert state_after_run(repo, model) == state_after_run(repo, model) == "waiting"
    assert len(model.requests) == 2
    commit(repo, {"pay.py": "import stripe\n", ".env": "STRIPE_ACCOUNT=plainword\n"})
    assert state_after_run(repo, model) == "ready"
    assert "plainword" not in model.requests[-1].material
    assert "ready: pay.py imports Stripe" in brief()
    output("undo")
    assert state_after_run(repo, model) == "waiting"
    assert len(model.requests) == 3


@pytest.mark.parametrize(
    "proofs", [[], [{"evidence": 1, "quote": "import stripe"}], [{"evidence": 9, "quote": "import paypal"}]]
)
def test_a_judgement_without_a_true_citation_changes_nothing(repo, proofs):
    note("Delete the PayPal account", "we have moved to Stripe")
    model = ScriptedModel(
        CompiledCondition=QUESTION, Judgement={"reason": "It does.", "holds": True, "proofs": proofs}
    )
    assert run_task(repo, TASK, model).having("refuted")
    assert set(states().values()) == {"waiting"}


@pytest.mark.parametrize(
    "answer",
    [
        checks(),
        checks(("exists", "pay.py"), ("exists", "../x")),
        checks(("exists", "pay.py"), ("shell", "true")),
        checks(("lacks", "pay.py")),
        checks(("merged", "--all")),
        checks(("date", "soon")),
    ],
)
def test_bad_checks_change_nothing_and_in_the_end_a_model_judges(repo, answer):
    note("Delete the PayPal account", "we have moved to Stripe")
    commit(repo, {"pay.py": "import stripe\n"})
    model = ScriptedModel(CompiledCondition=answer, Judgement=cites_the_import)
    assert [state_after_run(repo, model) for _ in range(4)] == ["waiting"] * 3 + ["ready"]


def test_an_interrupted_run_resumes(repo):
    note("First", "the first thing happens")
    note("Second", "the second thing happens")
    answer = checks(("exists", "pay.py"))
    stopped = ScriptedModel(
        CompiledCondition=lambda text: KeyboardInterrupt() if "Second" in text else answer
    )
    run_task(repo, TASK, stopped)
    assert states() == {"First": "ready", "Second": "waiting"}
    model = ScriptedModel(CompiledCondition=answer)
    run_task(repo, TASK, model)
    assert (states()["Second"], len(model.requests)) == ("ready", 1)


def test_a_note_outlives_a_reset_of_the_tasks_state(repo):
    note("Write the guide", "docs/api.md exists")
    with open_store(find_project(str(repo)), write=True) as db:
        forget_progress(db)
    assert state_after_run(repo) == "waiting"
    write(repo, {"docs/api.md": "x"})
    assert "Write the guide" in brief()
