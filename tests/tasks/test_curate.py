import pytest

from dreamhooks._tasks.memories.rewording import rewording_flaw
from tests.support.dreaming import ScriptedModel, make_memory, run_task, store_memories, stored_memories
from tests.support.tending import labels_in, refutations, texts, undo

TWINS = ("Run the tests with pnpm test.", "The tests are run with pnpm test, never npm.")
MERGED = "Run the tests with pnpm test, never npm."
FILLER = ("Invoices are immutable.", "Staging sleeps at night.", "Logos live on the CDN.")


def decides(**decisions):
    def answer(material):
        asked = labels_in(material.partition("</review>")[0])
        return {"decisions": [{"memory": n, **decisions.get(n, {"action": "keep"})} for n in asked]}

    return ScriptedModel(Curation=answer)


def fill(repo, *memories):
    store_memories(repo, *map(make_memory, memories))


def test_a_merge_keeps_all_evidence_and_is_not_redone(repo):
    fill(repo, *TWINS)
    model = decides(M1={"action": "merge", "others": ["M2"], "text": MERGED})
    run_task(repo, "curate", model)
    [winner], [loser] = stored_memories(repo), stored_memories(repo, "merged")
    assert (winner.text, winner.trust, loser.replaced_by) == (MERGED, "confirmed", winner.id)
    assert {item.quote for item in winner.evidence} == set(TWINS)
    run_task(repo, "curate", model)
    undo(repo)
    run_task(repo, "curate", model)
    assert (len(model.requests), texts(repo)) == (1, sorted(TWINS))


def test_only_a_new_memory_and_its_unprotected_neighbours_are_sent(repo):
    fill(repo, TWINS[0], *FILLER)
    store_memories(repo, make_memory("Tests: pnpm.", pinned=True), make_memory("Use pnpm.", trust="approved"))
    run_task(repo, "curate", decides())
    fill(repo, TWINS[1])
    model = decides(M1={"action": "merge", "others": ["M2", "M3"], "text": MERGED})
    report = run_task(repo, "curate", model)
    assert labels_in(model.requests[0].material) == ["M1", "M2"]
    assert "no other memory that was listed" in refutations(report)


def test_a_fact_is_archived_and_a_rule_only_proposed(repo):
    store_memories(repo, make_memory("The work went well."), make_memory("Be brief.", "rule"))
    fill(repo, *TWINS, *FILLER)
    report = run_task(repo, "curate", decides(M1={"action": "archive"}, M2={"action": "archive"}))
    assert [memory.text for memory in stored_memories(repo, "archived")] == ["The work went well."]
    assert len(report.having("proposed")) == 1


@pytest.mark.parametrize("count", [1, 3, 40])
def test_a_run_that_would_gut_the_store_is_refused_whole(repo, count):
    fill(repo, *(f"Service{n} is owned by team{n}." for n in range(count)))
    report = run_task(repo, "curate", decides(**{f"M{n}": {"action": "archive"} for n in range(1, 7)}))
    assert len(texts(repo)) == count
    assert "it would lose" in refutations(report)


def test_merging_strangers_counts_as_gutting(repo):
    fill(repo, "Invoices are immutable.", "Staging sleeps at night.", "Logos come from marketing.")
    run_task(repo, "curate", decides(M1={"action": "merge", "others": ["M2", "M3"]}))
    assert len(texts(repo)) == 3


def test_only_a_faithful_rewording_is_applied(repo):
    fill(repo, "It turns out that, in general, uploads time out after 30 seconds.")
    run_task(repo, "curate", decides(M1={"action": "reword", "text": "Uploads time out after 60 seconds."}))
    assert "30" in texts(repo)[0]
    run_task(repo, "curate", decides(M1={"action": "reword", "text": "Uploads time out after 30 s."}))
    assert texts(repo) == ["Uploads time out after 30 s."]


@pytest.mark.parametrize(
    ("olds", "new", "flaw"),
    [
        (["Put settings in the config file."], "Put settings in src/config.py.", "adds src/config.py"),
        (["Call `flush` before close_all()."], "Call `flush` first.", "loses close_all"),
        (["Don't mock the database."], "Mock the database.", "negation"),
        (["Mock the database."], "Never mock the database.", "negation"),
        (["Mock the database.", "Never mock the database."], "Never mock the database.", "differ"),
        (["Retry 3 times.", "Retry 5 times."], "Retry 3 times.", "loses 5"),
        (["Deploy on Monday."], "Deploy on Monday once legal has signed off.", "words"),
    ],
)
def test_flaws_of_a_rewording(olds, new, flaw):
    assert flaw in rewording_flaw(olds, new)


def test_an_unreadable_group_does_not_cost_the_others(repo):
    fill(repo, *(f"Service{n}" for n in range(30)))
    keeps = decides().answers["Curation"]
    model = ScriptedModel(
        Curation=lambda material: "?" if "M1 (fact): Service0" in material else keeps(material)
    )
    [result] = run_task(repo, "curate", model).tasks
    assert (result.finished, result.waiting) == (18, 12)
