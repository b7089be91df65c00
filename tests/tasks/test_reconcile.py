from dreamhooks._core.memory import Evidence
from tests.support.dreaming import ScriptedModel, make_memory, run_task, store_memories, stored_memories


def test_a_lesson_with_no_neighbour_stands_without_a_model(repo):
    store_memories(repo, make_memory("Staging sleeps."), make_memory("Prices are cents.", status="candidate"))
    run_task(repo, "extract")
    assert len(stored_memories(repo)) == 2


def test_a_faint_match_that_is_not_among_the_nearest_sends_no_lesson(repo):
    words = "Restart the billing worker after the import"
    first = make_memory(f"{words}.", status="candidate", at=1)
    notes = [make_memory(f"{words} {number}.", "note") for number in range(25)]
    store_memories(
        repo, first, *notes, make_memory("A worker may park a bicycle in the yard behind the shop.")
    )
    model = ScriptedModel()
    run_task(repo, "extract", model)
    assert model.requests == []
    assert first.id in {memory.id for memory in stored_memories(repo)}


def test_the_agents_later_word_only_questions_a_rule_that_is_mined_after_it(dh, repo):
    said = Evidence("later", 1, "I installed the packages with npm", 2, "agent")
    rule = make_memory("Install packages with pnpm.", "rule", status="candidate", at=1)
    store_memories(repo, make_memory("Install packages with npm.", "pattern", evidence=(said,)), rule)
    verdict = {"lesson": "N1", "verdict": "replaces", "others": ["M1"], "borne_out": True}

    run_task(repo, "extract", ScriptedModel(Judgements={"judgements": [verdict]}))

    assert rule.text in dh.texts()
    dh("apply", 1)
    assert dh.texts() == ["Install packages with npm."]
