"""Appends, to the episode log and to the private store."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from dreamhooks._team.episode_log import event_line, read_log
from dreamhooks._team.paths import LOG
from tests.support.agents import Refused, Server, command, event
from tests.support.checkout import commit, write
from tests.support.dreaming import stored_memories
from tests.support.sandbox import git
from tests.support.secrets import planted_secrets
from tests.support.torture import torture


@pytest.fixture(params=["private", "shared"])
def home(request, repo):
    if request.param == "shared":
        (repo / ".agent").mkdir()
    return repo


def test_a_retry_adds_nothing_even_after_a_restart(home):
    with Server(home) as server:
        first = server.append("Carts expire hourly.", client_dedup_key="carts")
    with Server(home) as server:
        again = server.append("Carts expire hourly.", client_dedup_key="carts")
        other = server.append("Carts hold fifty items.", client_dedup_key="carts")
        assert {result["id"] for result in server.search("cart")} == {first["id"], other["id"]}
    assert again == first | {"deduplicated": True}
    assert (first["deduplicated"], other["deduplicated"]) == (False, False)
    assert first["timestamp"].endswith("+00:00")
    assert len(stored_memories(home)) == (0 if (home / ".agent").exists() else 2)


def test_simultaneous_retries_store_one_event(home):
    together = Barrier(4)

    def append_all(_):
        with Server(home) as server:
            receipts = []
            for number in range(10):
                together.wait(60)
                receipts.append(server.append(f"Fact {number}.", client_dedup_key="same"))
            return receipts

    with ThreadPoolExecutor(4) as pool:
        for receipts in zip(*pool.map(append_all, range(4)), strict=True):
            assert sorted(receipt["deduplicated"] for receipt in receipts) == [False, True, True, True]


def test_secrets_reach_no_file(home, sandbox):
    planted = planted_secrets()[:8]
    with Server(home) as server:
        for _, line, _ in planted:
            server.append(f"Deploy with {line}", client_dedup_key=line)
    files = [path for folder in (home, sandbox.state) for path in folder.rglob("*") if path.is_file()]
    written = b"".join(path.read_bytes() for path in files)
    assert b"[REDACTED]" in written
    assert [kind for kind, _, secret in planted if secret.encode() in written] == []


def test_the_teams_log_gets_no_personal_path(repo, sandbox):
    (repo / ".agent").mkdir()
    content = f"{repo}/cart.py reads {sandbox.home}/rates.csv, or /home/node/rates.csv in Docker."
    with Server(repo) as server:
        receipts = [server.append(content, client_dedup_key="rates") for _ in range(2)]
    assert receipts[0]["id"] == receipts[1]["id"]
    stored = json.loads((repo / LOG).read_text())["content"]
    assert stored == "cart.py reads ~/rates.csv, or /home/node/rates.csv in Docker."


def test_what_was_forgotten_is_not_appended_again(home):
    with Server(home) as server:
        command(home, "forget", server.append("Carts expire hourly.")["id"])
        with pytest.raises(Refused, match="forgotten"):
            server.append("carts expire  hourly")
        assert server.search("carts") == []


def test_an_append_goes_stale_with_the_code_that_it_cites(home):
    commit(home, {"cart.py": "MAX_ITEMS = 50\n"})
    with Server(home) as server:
        server.append("`MAX_ITEMS` in cart.py is 50.")
        assert server.search("items")[0]["freshness"] == "fresh"
        assert "MAX_ITEMS" in command(home, "brief").stdout
        write(home, {"cart.py": "MAX_ITEMS = 200\n"})
        assert server.search("items")[0]["freshness"] == "stale"
        assert "MAX_ITEMS" not in command(home, "brief").stdout


def test_killed_writers_lose_and_duplicate_nothing(home):
    outcome = torture(home, writers=4, appends=10, kill_share=0.2)
    assert (outcome.acknowledged, outcome.lost, outcome.duplicated, outcome.integrity) == (40, 0, 0, "ok")
    assert outcome.kills


def test_the_line_is_one_that_dreamd_reads(repo, monkeypatch):
    monkeypatch.setenv("DREAMHOOKS_NOW", "2026-03-01T09:00:00Z")
    (repo / ".agent").mkdir()
    with Server(repo) as server:
        receipt = server.append("Größe\nzählt.", skill_action=" Node.js::Hot-Reload now", pain=7)
        with pytest.raises(Refused, match="limit is 4,096"):
            server.append("語" * 1_400)
    assert re.fullmatch("evt_01[0-9A-HJKMNP-TV-Z]{24}", receipt["id"])
    assert (repo / LOG).read_text() == (
        f'{{"schema_version":"1.0.0","id":"{receipt["id"]}","timestamp":"2026-03-01T09:00:00Z","pain":7.0,'
        '"importance":5.0,"pinned":false,"skill_action":"node_js::hot_reload_now","source_harness":"cursor",'
        '"content":"Größe\\nzählt."}\n'
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_bad_lines_are_kept_and_reported(repo, encoding):
    before = f'<<<<<<< HEAD\n{event_line(event(1))}{{"torn'.encode(encoding)
    write(repo, {LOG: before})
    with Server(repo) as server:
        receipts = [server.append("A new lesson.", client_dedup_key="new") for _ in range(2)]
        found = server.call("search_nodes", query="lesson")
    assert (repo / LOG).read_bytes().startswith(before)
    assert [made.id for made in read_log(str(repo / LOG)).events] == [event(1).id, receipts[1]["id"]]
    assert len(found["results"]) == 2
    assert re.findall(r"line (\d)", json.dumps(found["problems"])) == ["1", "3"]


def test_a_retry_after_init_stays_private(repo):
    with Server(repo) as server:
        first = server.append("Carts expire hourly.", client_dedup_key="carts")
        command(repo, "init")
        assert server.append("Carts expire hourly.", client_dedup_key="carts")["id"] == first["id"]
    assert (repo / LOG).read_text() == ""


def test_another_tools_agent_folder_is_not_written_to(repo):
    commit(repo, {".agent/rules/style.md": "Use tabs.\n"})
    with Server(repo) as server:
        server.append("Carts expire hourly.")
    assert git(repo, "status", "--porcelain") == ""


@pytest.mark.parametrize("link", [".agent", ".agent/episodic", LOG])
def test_a_link_leads_neither_reads_nor_writes_outside(repo, tmp_path, link):
    outside = tmp_path / "outside"
    write(outside, {LOG: (line := event_line(event(1)))})
    (repo / link).parent.mkdir(parents=True, exist_ok=True)
    (repo / link).symlink_to(outside / link)
    with Server(repo) as server:
        assert server.search("lesson") == []
        with pytest.raises(Refused, match="symbolic link"):
            server.append("Carts expire hourly.")
    assert "symbolic link" in command(repo, "init", check=False).stderr
    assert [path.read_text() for path in outside.rglob("*") if path.is_file()] == [line]
