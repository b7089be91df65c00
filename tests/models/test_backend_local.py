import pytest

from dreamhooks.models._choice import choose_backend
from dreamhooks.models._protocol import TooLong, Truncated
from tests.models.parts import answer, ask, in_turn, lesson, make_asker
from tests.support.api import instructions


def local_asker(url):
    return make_asker(choose_backend("local", local_url=url, local_model="tiny"))


@pytest.mark.parametrize("form", ["http://%s/", "http://%s/v1", "http://%s/v1/chat/completions", " %s "])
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


def test_a_prompt_cut_in_silence_is_an_error(api):
    api.respond = in_turn(answer() | {"usage": {"input_tokens": 2048, "output_tokens": 5}})
    with pytest.raises(TooLong, match="larger context"):
        ask(local_asker(api.url), "word " * 5000)


def test_ollama_gets_a_context_that_fits_and_may_not_cut(api):
    api.is_ollama = True
    api.respond = in_turn(answer(lesson("found")), answer() | {"stop_reason": "max_tokens"})
    asker = local_asker(api.url)

    assert ask(asker, "word " * 20_000) == ["found"]
    with pytest.raises(Truncated):
        ask(asker)

    long, short = api.requests
    assert long["truncate"] is False and long["format"]["title"] == "Lessons"
    assert short["options"]["num_ctx"] == long["options"]["num_ctx"] > 20_000 + 4096
