"""Where the user left off: `recent`, search by date, and the line at a session's start."""

import pytest

from tests.support.agents import Refused, Server
from tests.support.commands import hook
from tests.support.leaks import files_holding
from tests.support.recalling import learn
from tests.support.sandbox import git
from tests.support.transcripts import Session


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    monkeypatch.setenv("DREAMHOOKS_NOW", "2026-03-06T12:00:00Z")


def on(branch, session):
    for record in session.records:
        record["gitBranch"] = branch
    return session


def refunds(repo):
    session = Session(repo, start="2026-03-03T12:00:00Z").user("Add refunds to the till")
    for number, subject in enumerate(("Write the refund model", "Wire up the refund button"), 1):
        session.tool("TaskCreate", {"subject": subject}, f"Task #{number} created successfully: {subject}")
    session.user("Start with the model").tool("TaskUpdate", {"taskId": "1", "status": "completed"})
    return on("refunds", session.agent("The model is in.").record("ai-title", aiTitle="Refunds at the till"))


def receipts(repo):
    session = Session(repo, start="2026-03-05T12:00:00Z").user("Always print refunds on receipts.")
    return on("main", session.agent("Done, in receipt.py. Shall I update the docs too?"))


def test_sessions_are_listed_by_date_with_what_they_left_open(dh, repo):
    learn(dh, older := refunds(repo), receipts(repo))

    newest, oldest = dh.json("recent")["sessions"]
    assert (newest["title"], newest["left_open"]) == (
        newest["last_request"],
        ["Shall I update the docs too?"],
    )
    assert (oldest["id"], oldest["date"][:10], oldest["branch"]) == (
        older.session_id,
        "2026-03-03",
        "refunds",
    )
    assert (oldest["title"], oldest["last_request"]) == ("Refunds at the till", "Start with the model")
    assert "left open     Wire up the refund button" in dh("recent").out
    assert dh.json("recent", "--since", "2d")["sessions"] == [newest]
    assert "is not a time" in dh("recent", "--until", "soon", code=2).err
    with Server(repo) as server:
        assert server.call("search_nodes", query="", since="2026-03-03", until="2026-03-03")["sessions"] == [
            oldest
        ]
        with pytest.raises(Refused, match="ends before"):
            server.call("search_nodes", query="", since="1d", until="2d")

    learn(dh, older.user("Now the button").tool("TaskUpdate", {"taskId": "2", "status": "completed"}))
    later = dh.json("recent")["sessions"][1]
    assert (later["title"], later["branch"], later["left_open"]) == ("Refunds at the till", "refunds", [])


def test_search_keeps_to_a_period(dh, repo):
    learn(dh, older := refunds(repo), newer := receipts(repo))

    def found(*period):
        answer = dh.json("search", "refunds", *period)
        return len(answer["memories"]), [entry["source"] for entry in answer["record"]]

    assert found("--until", "2026-03-03") == (0, [older.session_id])
    assert found("--since", "2026-03-04", "--until", "12h") == (1, [newer.session_id])
    with Server(repo) as server:
        assert server.search("refunds") and not server.search("refunds", since="12h")


def test_a_session_is_told_of_unfinished_work_on_its_own_branch(dh, repo, monkeypatch, sandbox):
    def told(**fields):
        output = hook("SessionStart", **fields)
        sandbox.wait_for_background()
        context = output.get("hookSpecificOutput", {}).get("additionalContext", "")
        assert ("last session" in context) == ("last session" in output.get("systemMessage", ""))
        return context.partition("The last session")[2]

    learn(dh, refunds(repo), receipts(repo))
    assert told() == ""
    git(repo, "switch", "-c", "refunds")
    assert 'left "Wire up the refund button" unfinished' in told(source="clear")
    assert "Unfinished work on the branch: refunds" in dh("why").out
    assert told(source="compact") == ""
    learn(dh, on("refunds", Session(repo, start="2026-03-06T09:00:00Z").user("Style the button").interrupt()))
    assert 'was interrupted at "Style the button"' in told()
    monkeypatch.setenv("DREAMHOOKS_NOW", "2026-04-06T12:00:00Z")
    assert told() == ""


def test_what_was_forgotten_or_erased_is_not_listed(dh, repo, sandbox):
    session = receipts(repo).tool(
        "TodoWrite", {"todos": [{"content": "Ask quincejelly", "status": "pending"}]}
    )
    learn(dh, session.record("custom-title", customTitle="For quincejelly"))
    assert dh("recent").out.count("quincejelly") == 2
    (entry,) = dh.json("search", "receipts")["record"]

    dh("forget", dh.memories()[0]["id"])
    assert not [word for word in ("quincejelly", "receipt") if word in dh("recent", "--json").out]
    dh("forget", entry["id"])
    learn(dh, session.user("Go on with the till").record("custom-title", customTitle="For quincejelly"))
    dh("dream", "--backend", "none", "--force")
    assert "Go on" in dh("recent").out and files_holding(["quincejelly"], sandbox.state) == []
