"""The whole loop in the real client: only the model is a stand-in."""

import json

import pytest

from tests.support.api import schema_title
from tests.support.client import LOGIN
from tests.support.dreaming import make_memory, store_memories
from tests.support.sandbox import git
from tests.support.taught import TaughtModel

CORRECTION = "No, that is wrong: the till works in whole cents"
LESSON = "Store prices as integer cents."


@pytest.fixture
def taught(api):
    model = TaughtModel(api)
    model.teach("the till works in whole cents", LESSON)
    return model


def next_session_is_sent(client, api, repo):
    api.requests.clear()
    client.ask("Add a tax function", cwd=repo)
    return json.dumps([body for body in api.requests if not schema_title(body)])


@pytest.mark.parametrize(
    ("options", "paid_with"), [({"api_key": "own-key"}, "own-key"), ({}, LOGIN)], ids=["api", "claude"]
)
def test_a_correction_reaches_the_next_session_after_dream(client, api, repo, taught, options, paid_with):
    client.install_plugin(**options)
    with client.session(repo) as session:
        session.type("Add a discount function")
        session.type(CORRECTION)
        session.type("/dream")
        assert "This run learned 1" in json.dumps(api.requests[-1])

    payers = {
        key.split()[0]
        for key, body in zip(api.credentials, api.requests, strict=True)
        if schema_title(body) == "Extraction"
    }
    assert payers == {paid_with}
    assert len(client.transcripts()) == 1
    assert LESSON in next_session_is_sent(client, api, repo)
    assert git(repo, "status", "--porcelain", "--ignored") == ""


def test_with_consent_nobody_types_a_command(client, api, repo, taught, sandbox):
    client.install_plugin(consent="true")
    with client.session(repo) as session:
        session.type("Add a discount function")
        session.type(CORRECTION)
    sandbox.wait_for_background()

    assert LESSON in next_session_is_sent(client, api, repo)


def test_the_last_line_of_the_largest_brief_reaches_the_model(client, api, repo, dh):
    client.install_plugin()
    store_memories(repo, *(make_memory(f"Fact{n} a{n} b{n} " + "long " * 30) for n in range(200)))
    dh("config", "set", "brief.max_bytes", 0)
    brief = dh.json("brief")

    assert brief["bytes"] > 9_500
    assert json.dumps(brief["text"])[1:-1] in next_session_is_sent(client, api, repo)
