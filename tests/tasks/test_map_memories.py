import pytest

from dreamhooks._core.memory import Anchor
from tests.support.checkout import commit
from tests.support.dreaming import ScriptedModel, make_memory, run_task, store_memories, stored_memories
from tests.support.tending import undo

VAGUE = "Failed payments are retried with a growing delay."


@pytest.fixture
def shop(repo):
    code = "MAX_RETRIES = 3\n\ndef retry_payment(delay):\n    return delay * 2\n"
    commit(repo, {"billing.py": code, ".env": "PAYMENT_RETRIED_DELAY=hush\n"})
    return repo


def maps(verdict, *anchors):
    return ScriptedModel(Mappings={"mappings": [{"memory": "M1", "verdict": verdict, "anchors": anchors}]})


def test_rules_need_no_model(shop):
    store_memories(shop, make_memory("MAX_RETRIES is 3."), make_memory("Ask before pushing.", "rule"))
    run_task(shop, "map-memories")
    assert {(memory.mapped, memory.anchors) for memory in stored_memories(shop)} == {
        (True, (Anchor("billing.py", "MAX_RETRIES", "3"),)),
        (True, ()),
    }


def test_the_model_picks_from_candidates_once(shop):
    store_memories(shop, make_memory(VAGUE))
    model = maps("backed", {"path": "billing.py", "symbol": "retry_payment"}, {"path": "../x.py"})
    run_task(shop, "map-memories", model)
    assert stored_memories(shop)[0].anchors == (Anchor("billing.py", "retry_payment"),)
    undo(shop)
    run_task(shop, "map-memories", model)
    [material] = model.materials("Mappings")
    assert "def retry_payment" in material
    assert "hush" not in material


@pytest.mark.parametrize(
    ("model", "mapped", "waiting"),
    [
        (maps("independent"), True, 0),
        (maps("unknown"), False, 0),
        (maps("backed"), False, 1),
        (maps("backed", {"path": "invented.py"}), False, 1),
        (maps("none"), False, 1),
        (ScriptedModel(Mappings="No files."), False, 1),
        (ScriptedModel(Mappings={"mappings": []}), False, 1),
    ],
)
def test_only_a_clear_answer_means_independent(shop, model, mapped, waiting):
    store_memories(shop, make_memory(VAGUE))
    report = run_task(shop, "map-memories", model)
    assert (stored_memories(shop)[0].mapped, report.tasks[0].waiting) == (mapped, waiting)


def test_the_rules_try_a_waiting_memory_once_a_day(shop, monkeypatch):
    def left_on(day):
        monkeypatch.setenv("DREAMHOOKS_NOW", f"2040-01-0{day}T09:00:00Z")
        [result] = run_task(shop, "map-memories").tasks
        return result.finished, result.waiting

    store_memories(shop, make_memory("PAGE_SIZE is 50."))
    assert left_on(1) == (0, 1)
    commit(shop, {"paging.py": "PAGE_SIZE = 50\n"})
    assert [left_on(1), left_on(2)] == [(0, 1), (1, 0)]
