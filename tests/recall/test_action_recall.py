import json

import pytest

from tests.support.commands import briefing, hook
from tests.support.recalling import ERROR, failed, fix, learn, said, touched
from tests.support.transcripts import Session

GOTCHA = "In cart.py, apply_discount must run before tax."
RULE = "Always keep prices in cents."


@pytest.fixture
def gotcha(dh, repo):
    (repo / "cart.py").write_text("def apply_discount(): ...\n")
    return dh.json("remember", GOTCHA, "--kind", "gotcha")["id"]


def started(agent, **fields):
    return said("SubagentStart", agent_id=agent, agent_type="Explore", **fields)


def test_a_gotcha_arrives_once_in_each_context(gotcha):
    assert touched("other.py") == ""
    assert GOTCHA in touched("cart.py")
    assert touched("cart.py", "Edit") == ""
    assert GOTCHA in touched("cart.py", "Edit", agent_id="helper")


def test_a_gotcha_that_the_brief_gave_is_only_pointed_to(gotcha):
    assert GOTCHA in briefing(session_id="asking")
    text = touched("cart.py")
    assert gotcha in text
    assert GOTCHA not in text
    assert touched("cart.py") == ""


@pytest.mark.parametrize("label", ["written by the user", "not the user's words"], ids=["author", "teammate"])
def test_a_gotcha_still_comes_with_its_file_once_it_is_shared(gotcha, dh, repo, label):
    dh("init")
    dh("share", gotcha)
    if label == "not the user's words":
        dh("reset", "--everything", "--yes")  # a teammate has only the file
        (gotcha,) = (memory["id"] for memory in dh.json("list")["memories"])
    assert touched("other.py") == ""
    text = touched("cart.py")
    assert text.count(GOTCHA) == 1
    assert label in text
    assert touched("cart.py") == ""
    (repo / "cart.py").write_text("def total(): ...\n")
    assert touched("cart.py", session_id="stale") == ""
    (repo / "cart.py").write_text("def apply_discount(): ...\n")
    dh("forget", gotcha)
    assert touched("cart.py", session_id="later") == ""


def test_a_gotcha_grants_no_permission(gotcha):
    output = hook("PreToolUse", tool_name="Edit", tool_input={"file_path": "cart.py"})["hookSpecificOutput"]
    assert set(output) == {"hookEventName", "additionalContext"}


def test_a_stale_or_forgotten_gotcha_stays_away(gotcha, dh, repo):
    (repo / "cart.py").write_text("def total(): ...\n")
    assert touched("cart.py") == ""
    (repo / "cart.py").write_text("def apply_discount(): ...\n")
    assert touched("cart.py")
    dh("forget", gotcha)
    assert touched("cart.py", session_id="later") == ""


def test_a_known_fix_follows_the_same_error_from_another_folder_and_line(dh, repo):
    learn(dh, session := fix(repo))
    again = "\x1b[31mError:\x1b[0m the schema snapshot /tmp/build-9/schema.json is missing, at line 7"
    assert failed("make client", "Error: the compiler is missing, at line 12") == ""
    assert failed("make client", again, session_id=session.session_id) == ""
    text = failed("make client", "compiling\n" * 100_000 + again)
    assert "make snapshot" in text
    assert session.session_id[:8] in text
    assert failed("make client", again) == ""


@pytest.mark.parametrize("was_edited", [False, True])
def test_a_fix_follows_its_error_into_another_file_unless_it_was_an_edit(dh, repo, was_edited):
    error = "error TS2305: Module '@shop/client' has no exported member 'Basket'."
    session = Session(repo).user("Build it.").bash("make client", f"src/cart.ts(3,10): {error}", failed=True)
    session.tool("Edit", {"file_path": str(repo / "src/cart.ts")}) if was_edited else session.bash(
        "make codegen"
    )
    learn(dh, session.bash("make client", "done"))

    assert failed("make client", f"src/cart.ts(9,10): {error}", session_id="same file")
    assert bool(failed("make client", f"src/till.ts(7,10): {error}")) != was_edited


def test_a_written_gotcha_follows_the_error_that_it_describes(dh):
    memory = dh.remember("When the schema snapshot is missing, `make snapshot` writes it.")
    assert memory in failed("make client", ERROR)


def test_each_subagent_starts_with_the_rules_alone(dh):
    dh.remember(RULE)
    dh.remember("The warehouse is in Leeds.")
    briefing(session_id="asking")
    assert RULE in started("one")
    assert "Leeds" not in (second := started("two"))
    assert RULE in second
    assert started("two") == ""


def test_each_kind_has_its_switch(gotcha, dh, repo):
    dh.remember(RULE)
    learn(dh, fix(repo))
    kinds = {
        "files": lambda session: touched("cart.py", session_id=session),
        "fixes": lambda session: failed("make client", ERROR, session_id=session),
        "subagents": lambda session: started("one", session_id=session),
    }
    for name, ask in kinds.items():
        assert ask("on")
        dh("config", "set", f"recall.{name}", "false")
        assert ask("off") == ""


def test_with_the_real_client_each_reaches_the_model_once(client, api, gotcha, dh, repo):
    (repo / "build.sh").write_text(f"echo '{ERROR}'; exit 1\n")
    dh.remember(RULE)
    learn(dh, fix(repo))
    dh("config", "set", "brief.max_bytes", "1")
    client.install_plugin()
    read = {"tool": "Read", "input": {"file_path": str(repo / "cart.py")}}
    task = {"description": "Look", "prompt": "Count the shelves.", "subagent_type": "general-purpose"}
    build = {"tool": "Bash", "input": {"command": "sh build.sh"}}
    steps = iter([read, read, build, {"tool": "Agent", "input": task}])
    api.respond = lambda body: next(steps, {"text": "Done."})
    client.run("-p", "Go on", "--allowedTools", "Bash", cwd=repo)
    sent = [json.dumps(request["messages"]) for request in api.requests]
    assert [text.count(GOTCHA) for text in sent[:4]] == [0, 1, 1, 1]
    assert [text.count("ran make snapshot") for text in sent[:4]] == [0, 0, 0, 1]
    assert [text for text in sent if RULE in text] == [text for text in sent if "Go on" not in text] != []


def test_an_error_that_is_a_megabyte_of_noise_is_met_with_silence(dh, repo, sandbox):
    learn(dh, fix(repo))
    assert failed("'unclosed", '\x1b["*( \0 NEAR \ud800 é_é ' * 60_000) == ""
    assert touched("\0/\ud800") == ""
    assert not (sandbox.state / "errors.log").exists()
