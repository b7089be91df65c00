"""What the Anthropic API and its SDK do that other servers do not."""

import socket
from contextlib import ExitStack, suppress
from types import SimpleNamespace
from typing import get_args

import pytest
from pydantic import BaseModel

from dreamhooks._core.clock import now
from dreamhooks._core.discovery import discover
from dreamhooks._models import asker, backend_api
from dreamhooks._models.choice import choose_backend
from dreamhooks._models.prices import dollars
from dreamhooks._models.protocol import BadAnswer, LimitReached, Overloaded, Request, Unreachable
from dreamhooks._models.schema import wire_schema
from tests.models.parts import Lessons, answer, ask, in_turn, lesson, make_asker


@pytest.fixture
def backend(api):
    return choose_backend("api", api_key="dummy")


def submit(backend, *keys):
    return backend.submit({key: Request("Find.", key, wire_schema(Lessons), "haiku", 99, 0) for key in keys})


def test_an_answer_that_the_api_disowns_is_discarded_but_paid_for(backend, api, meter):
    api.respond = in_turn(answer(lesson()) | {"stop_reason": "schema_enforcement_failed"})
    with pytest.raises(BadAnswer):
        ask(make_asker(backend, meter))
    assert meter.tokens == api.tokens > 0


def test_a_choice_in_another_letter_case_needs_no_repair(backend, api):
    api.respond = in_turn(answer(lesson("Rule", kind="Rule"), lesson("FACT", kind="FACT")))
    assert ask(make_asker(backend)) == ["Rule", "FACT"]


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after-ms": "1500", "retry-after": "2"}, 1.5),
        ({"retry-after": "Mon, 02 Mar 2026 12:20:00 GMT"}, 1200),
        ({"retry-after": "soon"}, None),
    ],
)
def test_a_wait_is_read_in_each_of_its_forms(backend, api, monkeypatch, headers, seconds):
    monkeypatch.setenv("DREAMHOOKS_NOW", "2026-03-02T12:00:00Z")
    api.respond = in_turn({"status": 429, "headers": headers})
    with pytest.raises(LimitReached) as caught:
        ask(make_asker(backend))
    assert caught.value.retry_after == seconds


def test_an_overloaded_server_is_left_alone_for_as_long_as_it_asks(backend, api, monkeypatch):
    pauses = []
    monkeypatch.setattr(asker, "time", SimpleNamespace(monotonic=asker.time.monotonic, sleep=pauses.append))
    api.respond = in_turn(*({"status": 529, "headers": {"retry-after": wait}} for wait in ("7", "300")))
    with pytest.raises(Overloaded):
        ask(make_asker(backend, seconds=1000))
    assert (pauses, len(api.requests)) == ([7], 2)


def test_a_connection_that_never_opens_costs_nothing(meter, monkeypatch):
    monkeypatch.setattr(backend_api, "_CONNECT_SECONDS", 0.1)
    with ExitStack() as stack:
        address = stack.enter_context(socket.create_server(("127.0.0.1", 0), backlog=1)).getsockname()
        with suppress(OSError):  # once its queue is full, the listener answers nobody
            for _ in range(200):
                stack.enter_context(socket.create_connection(address, timeout=0.2))
        monkeypatch.setenv("ANTHROPIC_BASE_URL", f"http://127.0.0.1:{address[1]}")
        with pytest.raises(Unreachable):
            ask(make_asker(choose_backend("api", api_key="dummy"), meter))
    assert meter.tokens == 0


def test_only_models_that_take_the_setting_are_asked_to_think_little(backend, api):
    api.respond = lambda body: answer()
    for model in ("haiku", "sonnet", "claude-opus-4-7", "claude-haiku-4-5-20251001", "claude-sonnet-4-5"):
        ask(make_asker(backend, models=[model]))
    assert [body["output_config"].get("effort") for body in api.requests] == ["low"] * 3 + [None] * 2


def test_every_answer_type_is_within_the_apis_limits_on_schemas():
    discover("dreamhooks._tasks", "TASK")
    types = BaseModel.__subclasses__()
    for each in types:
        types += each.__subclasses__()
    schemas = [wire_schema(each) for each in types if each.__module__.startswith("dreamhooks._tasks.")]
    assert schemas
    for schema in schemas:
        objects = [schema, *schema.get("$defs", {}).values()]
        fields = [
            (name in o.get("required", ()), rules) for o in objects for name, rules in o["properties"].items()
        ]
        assert sum(not is_required for is_required, _ in fields) <= 24
        assert sum("anyOf" in rules for _, rules in fields) <= 16
        choices = str([rules.get("enum") or rules.get("const") or "" for _, rules in fields])
        assert choices == choices.lower()


def test_a_batch_that_is_archived_or_deleted_has_no_results(backend, api):
    batch = submit(backend, "a")
    api.batches_have_ended = api.batches_are_archived = True
    assert backend.collect(batch) == backend.collect("msgbatch_deleted") == {}


def test_a_batch_without_its_id_is_found_among_others_on_a_later_page(backend, api):
    api.respond = lambda body: answer()
    for keys in ("ab", "ac", "abc", "d", "ef"):
        submit(backend, *keys)

    assert backend.recover({"a", "b"}, now()) is None
    assert backend.recover({"a", "b"}, now() + 7200) == backend.recover(set("abcd"), now()) == {}
    api.batches_have_ended = True
    assert backend.recover({"a", "b"}, now()).keys() == {"a", "b"}
    assert backend.recover({"a", "z"}, now()) == {}


def test_every_model_that_the_sdk_names_has_a_price_and_a_later_one_does_not():
    from anthropic.types import Model

    unknown = dollars("unheard-of", 9, 9)
    assert [model for model in get_args(get_args(Model)[0]) if dollars(model, 9, 9) == unknown] == []
    assert dollars("claude-opus-5-99", 9, 9) == unknown
