"""`list`, `search` and `show` over both homes."""

import pytest

from dreamhooks._core.clock import now
from dreamhooks._team.episode_log import Event, event_line, new_event_id
from dreamhooks._team.paths import LOG
from tests.support.dreaming import make_memory, store_memories

PRIVATE, SHARED = "Redis needs a password.", "Redis evicts carts."


@pytest.fixture
def event(repo):
    store_memories(repo, make_memory(PRIVATE, "gotcha"))
    event = Event(new_event_id(now()), now() + 60, SHARED, "shop::redis", "cursor")
    (repo / LOG).parent.mkdir(parents=True)
    (repo / LOG).write_text(event_line(event) + "=======\n")
    return event


def test_list_has_both_homes_newest_first(dh, event):
    assert [memory["text"] for memory in dh.memories()] == [SHARED, PRIVATE]
    assert dh.texts("--limit", 1) == [SHARED]
    assert dh.texts("--kind", "gotcha") == [PRIVATE]
    assert dh.texts("--status", "archived") == []


def test_search_and_show_find_a_shared_memory(dh, event):
    assert [memory["text"] for memory in dh.json("search", "redis carts")["memories"]] == [SHARED, PRIVATE]
    assert f"{SHARED} [from: .agent]" in dh("search", "carts").out
    assert dh.json("show", event.id[:12])["text"] == SHARED


def test_a_skipped_line_is_a_warning(dh, event):
    for command in (["list"], ["search", "redis"], ["show", event.id]):
        assert "line 2 is skipped" in dh(*command).err


def test_a_note_whose_condition_has_not_held_is_marked(dh, repo):
    (note,) = store_memories(repo, make_memory("Drop the shim.", "note", condition="v2 is tagged"))
    for command in (["list"], ["search", "shim"], ["show", note.id]):
        printed = dh(*command).out
        assert "waiting" in printed
        assert "v2 is tagged" in printed
    assert dh.memories()[0]["waits_until"] == "v2 is tagged"
