import json

import pytest

from dreamhooks._models.choice import choose_backend
from dreamhooks._models.prices import dollars
from dreamhooks._models.protocol import BadAnswer, LimitReached, TimedOut
from tests.models.parts import OverBudget, Receipts, answer, ask, in_turn, lesson, make_asker
from tests.support.api import material, schema

HALF_GOOD = answer(lesson("good"), lesson("bad", quality=9))


@pytest.fixture
def backend(api):
    return choose_backend("api", api_key="dummy")


def test_a_repaired_answer_replaces_the_first(backend, api):
    api.respond = in_turn(HALF_GOOD, answer(lesson("good"), lesson("mended")))
    asker = make_asker(backend)

    assert ask(asker) == ["good", "mended"]
    assert asker.dropped == []
    assert "less than or equal to 5" in material(api.requests[1])


@pytest.mark.parametrize(
    "repair", [{"text": "Sorry."}, answer(), {"status": 429}, {"text": "", "stop_reason": "refusal"}]
)
def test_good_items_survive_a_failed_repair(backend, api, repair):
    api.respond = in_turn(HALF_GOOD, repair)
    asker = make_asker(backend)

    assert ask(asker) == ["good"]
    assert len(asker.dropped) == 1


def test_good_items_survive_a_repair_that_the_budget_forbids(backend, api):
    api.respond = in_turn(HALF_GOOD)
    asker = make_asker(backend, Receipts(calls=1))

    assert ask(asker) == ["good"]
    with pytest.raises(OverBudget):
        ask(asker)
    assert len(api.requests) == 1


def test_a_limit_met_during_a_repair_still_stops_the_run(backend, api):
    api.respond = in_turn(HALF_GOOD, {"status": 429, "headers": {"retry-after": "90"}})
    asker = make_asker(backend, models=["haiku", "sonnet"])
    ask(asker)

    with pytest.raises(LimitReached) as caught:
        ask(asker)
    assert caught.value is asker.stopped and caught.value.retry_after == 90
    assert len(api.requests) == 2


@pytest.mark.parametrize(
    "given", [{}, {"lessons": None}, {"lessons": "none"}, {"items": []}, [], {"lessons": [{"title": "x"}]}]
)
def test_a_miss_is_never_read_as_nothing_found(backend, api, given):
    api.respond = lambda body: {"answer": given}
    with pytest.raises(BadAnswer):
        ask(make_asker(backend))


@pytest.mark.parametrize(
    "wrapper", ["%s", "```json\n%s\n```", "Here it is:\n```\n%s```\nDone.", "<think>{a}</think>\nHere:\n%s"]
)
def test_code_fences_need_no_repair(backend, api, wrapper):
    api.respond = in_turn({"text": wrapper % json.dumps({"lessons": [lesson("use ```{x}```")]})})
    assert ask(make_asker(backend)) == ["use ```{x}```"]


def test_nothing_found_is_a_good_answer(backend, api):
    api.respond = in_turn(answer())
    assert ask(make_asker(backend)) == []


def test_items_past_a_lists_limit_are_dropped(backend, api):
    api.respond = lambda body: answer(*map(lesson, "abcde"))
    asker = make_asker(backend)

    assert ask(asker) == ["a", "b", "c"]
    assert asker.dropped


def test_secrets_and_broken_characters_are_not_sent(backend, api):
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    api.respond = in_turn({"text": f"I saw {token}"}, answer())

    ask(make_asker(backend), f"deploy with {token} \ud83d please")

    assert all("deploy with" in material(body) and token not in material(body) for body in api.requests)


def test_an_overloaded_model_is_left_alone_for_the_rest_of_the_run(backend, api):
    api.respond = lambda body: {"status": 529} if body["model"] == "busy" else answer()
    asker = make_asker(backend, models=["busy", "idle"])
    ask(asker)
    ask(asker)

    assert [body["model"] for body in api.requests] == ["busy"] * 3 + ["idle"] * 2


def test_nothing_leaves_after_the_deadline(backend, api, meter):
    with pytest.raises(TimedOut):
        ask(make_asker(backend, meter, seconds=-1))
    assert api.requests == meter.reserved == []


def test_cached_tokens_count_as_input(backend, api, meter):
    cached = {"cache_read_input_tokens": 600, "cache_creation_input_tokens": 300}
    api.respond = in_turn(answer() | {"usage": {"input_tokens": 100, "output_tokens": 100, **cached}})
    ask(make_asker(backend, meter))

    assert (meter.settled[0].input_tokens, meter.settled[0].dollars) == (1000, pytest.approx(0.00015))


def test_the_schema_requires_lists_and_states_bounds_in_words(backend, api):
    api.respond = in_turn(answer())
    ask(make_asker(backend))

    sent = schema(api.requests[0])
    assert sent["required"] == ["lessons"]
    assert sent["$defs"]["Lesson"]["properties"]["quality"]["enum"] == [1, 2, 3, 4, 5]
    assert sent["$defs"]["Lesson"]["properties"]["title"] == {
        "type": "string",
        "description": "One sentence. (maxLength: 40)",
    }


def test_prices_follow_a_providers_spelling_and_err_high():
    assert dollars("us.anthropic.claude-haiku-4-5-20251001-v1:0", 9, 9) == dollars("claude-haiku-4-5", 9, 9)
    assert dollars("unheard-of", 9, 9) > dollars("fable", 9, 9) > dollars("haiku", 9, 9)
