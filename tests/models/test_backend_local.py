import pytest

from dreamhooks._models.choice import choose_backend
from dreamhooks._models.protocol import Overloaded, TooLong, Truncated, UnknownModel
from tests.models.parts import answer, ask, in_turn, lesson, make_asker
from tests.support.api import instructions


def local_asker(url, model="tiny", **options):
    return make_asker(choose_backend("local", local_url=url, local_model=model), **options)


@pytest.mark.parametrize(
    "form", ["http://%s/", "http://%s/v1", "http://%s/v1/chat/completions", " %s ", "%s/api"]
)
def test_an_address_as_people_write_it(api, form):
    api.respond = in_turn(answer(lesson("found")))
    assert ask(local_asker(form % api.url.removeprefix("http://"))) == ["found"]


def test_the_server_sees_the_schema_but_no_key_and_no_proxy_is_used(api, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "stray")
    monkeypatch.delenv("no_proxy")
    api.respond = in_turn(answer())
    ask(local_asker(api.url))

    assert api.credentials == [""]
    assert "One sentence." in instructions(api.requests[0])


@pytest.mark.parametrize("is_ollama", [False, True])
def test_a_prompt_cut_in_silence_is_an_error(api, is_ollama):
    api.is_ollama = is_ollama
    api.respond = in_turn(answer() | {"usage": {"input_tokens": 2048, "output_tokens": 5}})
    with pytest.raises(TooLong, match="larger context"):
        ask(local_asker(api.url), "word " * 5000)


def test_ollama_gets_a_context_that_fits_and_may_not_cut(api):
    api.is_ollama = True
    used_up = {"stop_reason": "max_tokens", "usage": {"input_tokens": 300, "output_tokens": 4096}}
    api.respond = in_turn(answer(lesson("found")), answer() | used_up)
    asker = local_asker(api.url)

    assert ask(asker, "word " * 20_000) == ["found"]
    with pytest.raises(Truncated):
        ask(asker)

    long, short = api.requests
    assert long["truncate"] is False and long["format"]["title"] == "Lessons"
    assert short["options"]["num_ctx"] == long["options"]["num_ctx"] > 20_000 + 4096


@pytest.mark.parametrize(
    ("step", "error", "says"),
    [
        (answer() | {"unfinished": True}, Truncated, "repeats itself"),
        (answer() | {"stop_reason": "max_tokens"}, TooLong, "do not fit.*Give the server a larger context"),
        (
            {"status": 400, "message": "the input length exceeds the context length"},
            TooLong,
            "Give the server",
        ),
        (
            {"status": 404, "message": "model 'tiny' not found"},
            UnknownModel,
            r"\(404: model 'tiny'.*set local.model",
        ),
    ],
)
def test_ollamas_failures_name_their_cause(api, step, error, says):
    api.is_ollama = True
    api.respond = in_turn(step)
    with pytest.raises(error, match=says):
        ask(local_asker(api.url))


def test_a_hosted_model_in_another_setting_is_blamed_on_that_setting(api):
    api.respond = in_turn({"status": 404})
    with pytest.raises(UnknownModel, match="in place of local"):
        ask(local_asker(api.url, models=["sonnet"]))


@pytest.mark.parametrize(
    ("model", "shown"),
    [("big:cloud", {}), ("big:120b-Cloud", {}), ("mine", {"remote_host": "https://cloud.test"})],
)
def test_nothing_is_sent_to_a_model_that_ollama_runs_elsewhere(api, model, shown):
    api.is_ollama, api.shown = True, shown
    with pytest.raises(UnknownModel, match="cloud, so nothing was sent"):
        ask(local_asker(api.url, model))
    assert api.requests == []


@pytest.mark.parametrize(("family", "think"), [("qwen3", False), ("gptoss", "low")])
def test_ollama_is_asked_for_the_least_thinking(api, family, think):
    api.is_ollama, api.shown = True, {"details": {"family": family}}
    api.respond = in_turn(answer())
    ask(local_asker(api.url))
    assert api.requests[0]["think"] == think


def test_ollama_is_recognised_although_it_was_still_starting(api):
    api.is_ollama = api.is_starting = True
    api.respond = in_turn(answer())
    asker = local_asker(api.url)
    with pytest.raises(Overloaded):
        ask(asker)

    api.is_starting = asker.stopped = None
    ask(asker)
    assert "num_ctx" in api.requests[0]["options"]
