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
