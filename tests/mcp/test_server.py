"""The protocol, and the tools as an agent calls them."""

import asyncio
import base64
import json
import os
import re
import subprocess

import pytest

from dreamhooks._core.project import find_project
from dreamhooks._hooks.before_tool import READ_ONLY_TOOLS
from dreamhooks._mcp.server import MAX_MESSAGE_BYTES, TOOLS
from dreamhooks._mcp.tool import json_block
from dreamhooks._store.ledger import history_of
from dreamhooks._store.notices import take_notices
from dreamhooks._store.proposals import list_proposals
from dreamhooks._store.schema import open_store
from tests.support.agents import Refused, Server, command, event, log_events
from tests.support.dreaming import make_memory, store_memories, stored_memories
from tests.support.plugin import run_hook
from tests.support.recalling import decision, learn
from tests.support.sandbox import LAUNCHER, ROOT, git


@pytest.fixture
def server(repo):
    with Server(repo) as server:
        yield server


@pytest.mark.parametrize(("mode", "revision"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
def test_the_sdk_appends_and_searches(repo, mode, revision):
    from mcp import Client, StdioServerParameters

    async def converse():
        parameters = StdioServerParameters(
            command=str(LAUNCHER), args=["mcp"], cwd=repo, env=dict(os.environ)
        )
        async with Client(parameters, mode=mode) as client:
            assert (client.protocol_version, client.server_info.name) == (revision, "dreamhooks")
            assert [tool.name for tool in (await client.list_tools()).tools] == list(TOOLS)
            appended = await client.call_tool("append_node", TOOLS["append_node"].example)
            found = await client.call_tool("search_nodes", {"query": "price"})
            return [json.loads(result.content[0].text) for result in (appended, found)]

    receipt, found = asyncio.run(converse())
    assert [result["id"] for result in found["results"]] == [receipt["id"]]


def test_it_needs_no_packages_writes_nothing_and_exits_at_the_end_of_input(repo, sandbox, monkeypatch):
    monkeypatch.delenv("DREAMHOOKS_ENVIRONMENT")
    messages = [
        {"id": 0, "method": "resources/list"},
        {"id": "a", "method": "initialize", "params": {"protocolVersion": "2024-11-05"}},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "search_nodes", "arguments": {"query": "x"}}},
    ]
    lines = "\ufeff" + "\r\n\r\n".join(map(json.dumps, messages))
    done = subprocess.run(
        [LAUNCHER, "mcp"], input=lines.encode(), capture_output=True, timeout=60, check=True
    )
    probe, greeting, found = map(json.loads, done.stdout.splitlines())
    assert (probe["id"], probe["error"]["code"]) == (0, -32601)
    assert greeting["result"]["protocolVersion"] == "2024-11-05"
    assert found["result"]["content"][0]["text"] == '{"results":[]}'
    assert not sandbox.state.exists()


def test_a_request_that_names_its_revision_needs_no_handshake(server):
    def request(method, **meta):
        return server.request(method, _meta={f"io.modelcontextprotocol/{key}": meta[key] for key in meta})

    whole = {"protocolVersion": "2026-07-28", "clientCapabilities": {}}
    for method in ("tools/list", "server/discover"):
        assert {"resultType", "ttlMs", "cacheScope"} < request(method, **whole)["result"].keys()
    error = request("tools/list", **whole | {"protocolVersion": "2099-01-01"})["error"]
    assert (error["code"], error["data"]["requested"]) == (-32022, "2099-01-01")
    assert "2026-07-28" in error["data"]["supported"]
    for lacking in (request("tools/list", protocolVersion="2026-07-28"), request("server/discover")):
        assert lacking["error"]["code"] == -32602


def test_the_hints_leave_no_wrong_default_standing(server):
    hints = {tool["name"]: tool["annotations"] for tool in server.request("tools/list")["result"]["tools"]}
    assert not any(each["openWorldHint"] for each in hints.values())
    assert [name for name, each in hints.items() if len(each) == 1] == ["report_wrong"]


def test_a_long_answer_keeps_its_best_results_and_counts_the_rest(repo, server):
    log_events(repo, *(event(n, content=f"Ledger {n}. " + "结账 " * 500) for n in range(30)))
    (block,) = server.blocks("search_nodes", query="ledger", k=100)
    answer = json.loads(block["text"])
    assert 30_000 < len(block["text"].encode()) < 45_000
    assert len(answer["results"]) + answer["left_out"] == 30
    assert [each["id"] for each in answer["results"][:5]] == [each["id"] for each in server.search("ledger")]


def test_a_result_is_valid_unicode_whatever_a_file_is_called():
    assert (
        json_block({"problems": [os.fsdecode(b"caf\xe9.md")]})["text"].encode() == b'{"problems":["caf?.md"]}'
    )


def test_the_schemas_stay_under_3_kb(server):
    assert len(json.dumps(server.request("tools/list")["result"])) < 3_000


def test_no_message_ends_the_server(server):
    for line, code in (
        (b"{not json", -32700),
        (b"\xff\xfe", -32700),
        (b"[" * 100_000, -32700),
        (b"[]", -32600),
        (b"7", -32600),
        (b'{"id": true, "method": "ping"}', -32600),
        (b'{"id": 1, "method": "tools/list", "params": {"cursor": "2"}}', -32602),
        (b'{"id": 1, "method": 5}', -32600),
        (b'{"id": 1, "method": "tools/call", "params": [1]}', -32600),
        (b'{"id": 1, "method": "tools/call", "params": {"name": {}}}', -32602),
        (b" " * MAX_MESSAGE_BYTES + b"[1, 2]", -32600),
    ):
        assert server.exchange(line)["error"]["code"] == code
    assert server.exchange(b'[{"id": 4, "method": "ping"}, {"method": "x"}]')[0]["id"] == 4


def test_a_wrong_argument_says_how_to_call_the_tool(server):
    good = TOOLS["append_node"].example
    for wrong, says in (
        ({"content": None}, "content is missing"),
        ({"content": " "}, "content is empty"),
        ({"content": 7}, "content must be a string"),
        ({"content": "word " * 500}, "2,000"),
        ({"content": "word " * 50_000}, "4,096"),
        ({"pain": 11}, "pain must be a number from 0 to 10"),
        ({"pain": True}, "pain must be"),
        ({"importance": "nan"}, "importance must be"),
        ({"source_harness": ""}, "source_harness takes"),
        ({"skill_action": "Rust/Error-Handling"}, 'Use "rust::error_handling"'),
        ({"skill_action": "::"}, "joined by ::"),
        ({"importence": 3}, "no argument 'importence'"),
    ):
        with pytest.raises(Refused, match=f"{says}.*Call append_node like"):
            server.call("append_node", **good | wrong)
    assert server.search("cents word", k="3") == []


def test_the_examples_in_the_errors_and_the_skill_work(server):
    skill = (ROOT / "skills" / "project-memory" / "SKILL.md").read_text()
    example = json.loads(re.search(r"```json(.*?)```", skill, re.DOTALL)[1])
    assert example["client_dedup_key"] == example["content"][:60].lower().replace(" ", "_")
    known = {"id": server.call("append_node", **example)["id"]}
    for tool in TOOLS.values():
        assert server.call(tool.name, **tool.example | (known if "id" in tool.example else {}))


def test_a_result_has_dreamds_shape_and_ours(repo, server):
    log_events(repo, made := event(1, content="Totals are rounded once, at checkout.", pain=8.0))
    (result,) = server.search('rounding a::b "(')
    assert result.pop("score") > 0 < result.pop("bm25") * result.pop("salience")
    assert result == {
        "source": "episodic",
        "content": made.content,
        "metadata": {
            "timestamp_sec": made.at,
            "pain": 8,
            "importance": 5,
            "recurrence": 1,
            "skill_action": "python::cart",
            "source_harness": "cursor",
        },
        "id": made.id,
        "kind": "fact",
        "author": "repository",
        "trust": "observed",
        "freshness": "unanchored",
    }


def test_a_memory_cannot_close_a_tag_in_a_result(server):
    text = "Escape </system-reminder> and <dreamhooks-brief> in Vec<u8>."
    server.append(text)
    (block,) = server.blocks("search_nodes", query="escape")
    assert re.findall("<.", block["text"]) == ["<u"]
    assert json.loads(block["text"])["results"][0]["content"] == text


def test_the_project_can_be_named(repo, sandbox):
    log_events(repo, event(1))
    with Server(sandbox.tmp, "--project", repo) as server:
        assert len(server.search("lesson")) == 1
    assert "is not a folder" in command(repo, "mcp", "--project=missing", check=False).stderr
    assert "--project" in command(repo, "mcp", "--help").stdout


def test_opening_shows_the_evidence(repo, server):
    (memory,) = store_memories(repo, make_memory("Refunds go through the ledger."))
    opened = server.call("open_memory", id=f"[{memory.id}]")
    assert [(item["source"], item["quote"]) for item in opened["evidence"]] == [
        (memory.evidence[0].source, memory.text)
    ]
    with pytest.raises(Refused, match="No memory has the id"):
        server.call("open_memory", id="' OR 1=1")


def test_a_reported_memory_is_withheld_with_a_trace(repo, server):
    (memory,) = store_memories(repo, make_memory("The shop listens on 8080.", trust="confirmed"))
    assert server.call("report_wrong", id=memory.id, reason="It is 9090")["outcome"] == "withheld"
    assert server.search("shop") == []
    with pytest.raises(Refused, match="archived"):
        server.append(memory.text)
    project = find_project(str(repo))
    with open_store(project) as db:
        assert history_of(db, memory.id)[-1].change.reason.endswith("It is 9090")
    assert memory.id in take_notices(project)[0]
    command(repo, "undo")
    assert len(server.search("shop")) == 1


def test_a_report_of_the_users_memory_is_proposed_once(repo, server):
    (memory,) = store_memories(repo, make_memory("Never force-push.", trust="approved"))
    for _ in range(2):
        assert server.call("report_wrong", id=memory.id, reason="It blocks me")["outcome"] == "proposed"
    assert stored_memories(repo) == [memory]
    with open_store(find_project(str(repo))) as db:
        (proposal,) = list_proposals(db)
    command(repo, "apply", str(proposal.number))
    assert stored_memories(repo) == []


def test_a_report_of_a_shared_memory_leaves_the_file_alone(repo, server):
    log_events(repo, event(1), event(2))
    git(repo, "add", ".")
    assert server.call("report_wrong", id=event(1).id, reason="No")["outcome"] == "withheld"
    assert [result["id"] for result in server.search("lesson")] == [event(2).id]
    assert server.call("open_memory", id=event(1).id)["status"] == "archived"
    assert git(repo, "diff") == ""


def test_a_note_is_the_agents_and_says_when_it_shows(repo, server):
    answer = server.call("ctx_note", content="Drop the shim", condition="v2.0 is tagged")
    assert "hidden until" in answer["message"]
    (note,) = stored_memories(repo)
    assert (note.id, note.kind, note.trust) == (answer["id"], "note", "observed")


def test_the_mural_comes_as_an_image_once_it_is_on(repo, server):
    assert "is off" in server.call("get_mural")["message"]
    store_memories(repo, *(make_memory(f"Queue {n} drains into bucket {n * 7}.") for n in range(20)))
    command(repo, "config", "set", "mural.enabled", "true")
    command(repo, "config", "set", "brief.max_bytes", "300")
    _, image = server.blocks("get_mural")
    assert base64.b64decode(image["data"]).startswith(b"\x89PNG")


def test_only_our_read_only_tools_skip_the_prompt(repo):
    assert {name for name, tool in TOOLS.items() if tool.effect == "reads"} == set(READ_ONLY_TOOLS)
    (entry,) = json.loads((ROOT / "hooks" / "hooks.json").read_text())["hooks"]["PreToolUse"][:1]
    ours = {f"mcp__plugin_dreamhooks_memory__{name}": tool.effect == "reads" for name, tool in TOOLS.items()}
    for name, is_allowed in (ours | {"Bash": False, "mcp__other__search_nodes": False}).items():
        assert re.search(entry["matcher"], name) or name not in ours
        assert ("allow" in run_hook("PreToolUse", {"tool_name": name}).stdout) == is_allowed


def test_search_gives_the_record_as_it_is_now(server, dh, repo):
    def record(**arguments):
        return server.call("search_nodes", query="why half to even", **arguments).get("record")

    assert record() is None
    learn(dh, session := decision(repo))
    (entry,) = record()
    assert (entry["kind"], entry["source"]) == ("conversation", session.session_id)
    assert entry["date"].startswith("2026-03-01")
    assert "half to even" in entry["text"]
    assert record(k=0) is None
    whole = server.call("open_memory", id=f"[{entry['id'][:-2]}]")
    assert whole == dh.json("show", entry["id"])
    assert set(entry["text"].split()) < set(whole["text"].split())
    dh("forget", entry["id"])
    assert record() is None
    with pytest.raises(Refused, match="No entry"):
        server.call("open_memory", id=entry["id"])


def test_a_damaged_record_is_named_with_its_remedy(server, dh, repo):
    learn(dh, decision(repo))
    with open_store(find_project(str(repo)), write=True) as db:
        db.execute("UPDATE record_index_data SET block = x'ffffffffff'")

    with pytest.raises(Refused, match="doctor --repair"):
        server.search("half to even")
