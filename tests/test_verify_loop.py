"""A constant changes, in the real client: the old value is withheld, corrected, and the correction undone."""

import json

import pytest

from tests.support.api import schema_title
from tests.support.checkout import commit
from tests.support.taught import TaughtModel
from tests.support.tending import anchored

OLD, NEW = (f"MAX_RETRIES in src/config.py is {value}." for value in (3, 5))


@pytest.fixture(autouse=True)
def shop(client, api, repo):
    verdict = {"memory": "M1", "verdict": "correct", "text": NEW, "quotes": ["MAX_RETRIES = 5"]}
    TaughtModel(api).answers["Verdicts"] = lambda _: {"verdicts": [verdict]}
    client.install_plugin(api_key="own-key")
    commit(repo, {"src/config.py": "MAX_RETRIES = 3\n"})


@pytest.fixture
def told(api):
    """What the agent is sent while this is done."""

    def told(act, line):
        api.requests.clear()
        act(line)
        return json.dumps([body for body in api.requests if not schema_title(body)])

    return told


def test_a_mined_memory_is_withheld_corrected_and_restored(client, repo, dh, told):
    def next_session():
        return told(client.ask, "Add a tax function")

    anchored(repo, OLD)
    assert OLD in next_session()
    commit(repo, {"src/config.py": "MAX_RETRIES = 5\n"})
    assert OLD not in next_session()

    with client.session(repo) as session:
        assert "This run corrected 1" in told(session.type, "/ctx-dream verify")
        assert NEW in next_session()
        session.type("/dream undo")
    assert dh.texts() == [OLD]
    assert "MAX_RETRIES" not in next_session()


def test_the_users_own_memory_is_corrected_by_the_steps_that_the_report_names(client, repo, dh, told):
    with client.session(repo) as session:
        session.type(f"/dream remember {OLD}")
        commit(repo, {"src/config.py": "MAX_RETRIES = 5\n"})

        assert "`/dream review`" in told(session.type, "/ctx-dream verify")
        assert dh.texts() == [OLD]
        review = told(session.type, "/dream review")
        assert NEW in review
        assert "`/dream apply" in review

        session.type("/dream apply 1")
        assert dh.texts() == [NEW]
        session.type("/dream undo")
    assert dh.texts() == [OLD]
