"""What every back end must do, with the real SDK, the real client and real HTTP."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from dreamhooks._models.choice import backend_names, choose_backend
from dreamhooks._models.protocol import (
    BadAnswer,
    LimitReached,
    NotLoggedIn,
    Refused,
    TimedOut,
    TooLong,
    Truncated,
    Unavailable,
    UnknownModel,
)
from tests.models.parts import answer, ask, in_turn, lesson, make_asker, wait_until
from tests.support.api import instructions, material, schema_title
from tests.support.sandbox import CLOSED_URL


@pytest.fixture(params=[name for name in backend_names() if name not in ("auto", "none")])
def connect(request, monkeypatch):
    if request.param == "claude":
        request.getfixturevalue("client").configure(apiKeyHelper=None)
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")

    def connect(url):
        monkeypatch.setenv("ANTHROPIC_BASE_URL", url)
        backend = choose_backend(request.param, local_url=url, local_model="tiny")
        request.addfinalizer(backend.close)
        return backend

    return connect


@pytest.fixture
def backend(connect, api):
    return connect(api.url)


def test_one_request_gives_a_typed_answer_and_an_exact_receipt(backend, api, meter):
    text = "价格用分 \u2028 it's $(x) 🙂"
    api.respond = lambda body: answer(lesson(text))

    assert ask(make_asker(backend, meter), text, max_output_tokens=700) == [text]

    (body,) = api.requests
    assert (schema_title(body), material(body), body["max_tokens"]) == ("Lessons", text, 700)
    assert "Find lessons." in instructions(body)
    ((tokens, dollars),), (usage,) = meter.reserved, meter.settled
    assert tokens >= usage.tokens == api.tokens > 0
    assert dollars >= usage.dollars
    assert (usage.dollars == 0) == (backend.name == "local")


def test_an_invalid_item_gets_one_repair_and_is_then_dropped(backend, api, meter):
    api.respond = lambda body: answer(lesson("good"), lesson("bad", kind="rumour"))
    asker = make_asker(backend, meter)

    assert ask(asker) == ["good"]

    _, repair = api.requests
    assert "lessons.1.kind" in material(repair)
    assert len(asker.dropped) == 1 and "lessons.1.kind" in asker.dropped[0]
    assert meter.tokens == api.tokens


@pytest.mark.parametrize(
    ("step", "error", "requests"),
    [
        ({"status": 401}, NotLoggedIn, 1),
        ({"status": 403}, NotLoggedIn, 1),
        ({"status": 429}, LimitReached, 1),
        ({"status": 400, "message": "Your credit balance is too low to access the API"}, LimitReached, 1),
        ({"status": 400, "message": "prompt is too long: 300000 tokens > 200000 maximum"}, TooLong, 1),
        ({"status": 529}, Unavailable, 3),
        ({"text": '{"lessons": [', "stop_reason": "max_tokens"}, Truncated, 1),
        ({"text": "No.", "stop_reason": "refusal"}, Refused, 1),
        ({"text": "Here is some prose."}, BadAnswer, 2),
        ({}, BadAnswer, 2),
    ],
    ids=["401", "403", "429", "credit", "too long", "529", "cut off", "refusal", "prose", "empty"],
)
def test_failures_are_typed_bounded_and_counted(backend, api, meter, step, error, requests):
    api.respond = lambda body: step

    with pytest.raises(error) as caught:
        ask(make_asker(backend, meter))

    assert caught.value.remedy
    assert len(api.requests) == len(meter.reserved) == requests
    assert meter.tokens == api.tokens


def test_an_answer_cut_off_after_some_items_is_not_taken_for_whole(backend, api):
    usage = {"input_tokens": 900, "output_tokens": 700}
    api.respond = in_turn(answer(lesson()) | {"stop_reason": "max_tokens", "usage": usage})
    with pytest.raises(Truncated):
        ask(make_asker(backend), max_output_tokens=700)


def test_an_unknown_model_gives_way_to_the_next(backend, api):
    api.respond = lambda body: answer(lesson("found")) if body["model"] == "spare" else {"status": 404}

    assert ask(make_asker(backend, models=["retired", "spare"])) == ["found"]
    with pytest.raises(UnknownModel, match="retired"):
        ask(make_asker(backend, models=["retired"]))


def test_no_connection_costs_nothing(connect, meter):
    with pytest.raises(Unavailable):
        ask(make_asker(connect(CLOSED_URL), meter))
    assert meter.tokens == 0


def test_a_call_ends_at_the_deadline_and_is_charged_its_worst_case(backend, api, meter):
    api.respond = lambda body: answer() | {"delay": 30}

    with pytest.raises(TimedOut):
        ask(make_asker(backend, meter, seconds=1))

    assert meter.tokens == meter.reserved[0][0]


def test_close_ends_all_calls_in_flight_and_refuses_more(backend, api):
    api.respond = lambda body: answer() | {"delay": 50}
    with ThreadPoolExecutor() as pool:
        calls = [pool.submit(ask, make_asker(backend)) for _ in range(2)]
        wait_until(lambda: len(api.requests) == 2)
        backend.close()
        assert all(isinstance(call.exception(timeout=20), Unavailable) for call in calls)

    with pytest.raises(Unavailable):
        ask(make_asker(backend))
    assert len(api.requests) == 2
