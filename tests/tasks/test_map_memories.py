import pytest

from dreamhooks._core.clock import now
from dreamhooks._core.memory import Anchor
from tests.support.checkout import commit
from tests.support.dreaming import ScriptedModel, make_memory, run_task, store_memories, stored_memories
from tests.support.tending import anchored, fresh_texts, undo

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
    def is_anchored_on(day):
        monkeypatch.setenv("DREAMHOOKS_NOW", f"2040-01-0{day}T09:00:00Z")
        run_task(shop, "map-memories")
        return bool(stored_memories(shop)[0].anchors)

    store_memories(shop, make_memory("PAGE_SIZE is 50."))
    assert not is_anchored_on(1)
    commit(shop, {"paging.py": "PAGE_SIZE = 50\n"})
    assert [is_anchored_on(1), is_anchored_on(2)] == [False, True]


def test_the_models_claims_replace_the_guesses(shop):
    store_memories(shop, make_memory("A payment is tried three times, whoever calls retry_payment()."))
    model = maps("backed", {"path": "billing.py", "symbol": "MAX_RETRIES", "value": "3"})
    run_task(shop, "map-memories", model)
    assert stored_memories(shop)[0].anchors == (Anchor("billing.py", "MAX_RETRIES", "3"),)


def test_a_routine_and_a_stale_memory_cost_no_call(shop):
    store_memories(shop, make_memory("Before a PR, retry the payment tests with `gh run rerun`.", "pattern"))
    anchored(shop, "MAX_RETRIES in billing.py is 3.")
    commit(shop, {"billing.py": "MAX_RETRIES = 5\n"})
    model = maps("backed", {"path": "billing.py"})
    run_task(shop, "map-memories", model)
    assert (model.requests, len(fresh_texts(shop))) == ([], 1)


@pytest.mark.parametrize(("values", "is_fresh"), [(["False", "True"], False), (["True"], True)])
def test_a_decision_is_stale_if_the_code_followed_it_and_then_turned(repo, values, is_fresh):
    said_at = now() - 60
    for value in values:
        commit(repo, {"options.py": f"strict_mode = {value}\n"})
    store_memories(repo, make_memory("Strict mode defaults to false.", "decision", at=said_at))
    claim = {"path": "options.py", "symbol": "strict_mode", "value": "false"}
    run_task(repo, "map-memories", maps("backed", claim))
    assert bool(fresh_texts(repo)) == is_fresh
