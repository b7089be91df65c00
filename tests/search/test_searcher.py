import math
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from unittest import mock

import pytest

from dreamhooks._core.change import Change, Edit
from dreamhooks._core.clock import DAY, parse_time
from dreamhooks._core.errors import DreamhooksError, StoreDamaged
from dreamhooks._core.memory import Anchor, Evidence
from dreamhooks._core.project import find_project
from dreamhooks._search.searcher import Searcher
from dreamhooks._store.ledger import start_run
from dreamhooks._store.location import store_path
from dreamhooks._store.memories import delete_memory
from dreamhooks._store.schema import open_store
from dreamhooks._store.writer import apply_change, writing
from dreamhooks._team.episode_log import Event, event_line, new_event_id
from dreamhooks._team.log_append import append_event
from dreamhooks._team.paths import ANCHORS, LESSONS, LOG
from tests.support.dreaming import make_memory, store_memories

NOW = parse_time("2026-06-02T12:00:00Z")


@pytest.fixture
def project(repo, monkeypatch):
    monkeypatch.setenv("DREAMHOOKS_NOW", "2026-06-02T12:00:00Z")
    return find_project(str(repo))


@pytest.fixture
def searcher(project):
    with closing(Searcher(project)) as searcher:
        yield searcher


def found(searcher, query, limit=10):
    return [hit.memory.text for hit in searcher.search(query, limit)]


def log(repo, content, topic="shop::general", days_ago=0, **fields):
    at = NOW - days_ago * DAY
    event = Event(new_event_id(at), at, content, topic, "cursor", **fields)
    (repo / LOG).parent.mkdir(parents=True, exist_ok=True)
    with open(repo / LOG, "a", encoding="utf-8") as file:
        file.write(event_line(event))
    return event


def change(project, before, after):
    with open_store(project, write=True) as db, writing(db):
        apply_change(
            db, start_run(db, "test", "done"), "test", Change("changed", edits=(Edit(before, after),))
        )


def set_search(sandbox, setting):
    sandbox.state.mkdir(exist_ok=True)
    (sandbox.state / "config.toml").write_text(f"[search]\n{setting}\n")


def test_searching_an_empty_project_creates_nothing(searcher, sandbox):
    assert found(searcher, "anything") == []
    assert not sandbox.state.exists()


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("migrating", "Run the migrations first."),
        ("order total", "computeOrderTotal rounds down."),
        ("maxRetryCount", "MAX_RETRY_COUNT is read once."),
        ("数据库", "测试之前先启动数据库容器。"),
        ("库", "测试之前先启动数据库容器。"),
        ("cafe", "The café page is cached."),
        ('a::b "migrations* NEAR( -', "Run the migrations first."),
        ("to be", "It is not to be."),
    ],
)
def test_what_a_query_finds(repo, searcher, query, text):
    store_memories(repo, make_memory(text), make_memory("Unrelated words."))
    assert found(searcher, query) == [text]


@pytest.mark.parametrize("query", ["", "  ", "???", "\0\ud800", "x " * 50_000])
def test_any_text_is_a_query(repo, searcher, query):
    store_memories(repo, make_memory("Unrelated words."))
    assert found(searcher, query) == []


def test_both_homes_are_ranked_together(repo, searcher):
    store_memories(
        repo, make_memory("Redis needs a password."), make_memory("Redis evicts session keys early.")
    )
    log(repo, "Redis evicts carts.")
    assert found(searcher, "redis evicts session keys") == [
        "Redis evicts session keys early.",
        "Redis evicts carts.",
        "Redis needs a password.",
    ]


def test_the_private_store_is_followed(repo, project, searcher):
    assert found(searcher, "port") == []
    first, other = store_memories(
        repo, make_memory("The port is 3000."), make_memory("Port forwarding is off.")
    )
    assert len(found(searcher, "port")) == 2
    change(project, first, replace(first, text="The socket is in /run."))
    assert found(searcher, "3000") == []
    assert found(searcher, "socket") == ["The socket is in /run."]
    change(project, other, replace(other, status="forgotten"))
    assert found(searcher, "port") == []
    with open_store(project, write=True) as db:
        delete_memory(db, first.id)
    store_memories(repo, make_memory("Logs rotate daily."))
    assert found(searcher, "socket logs") == ["Logs rotate daily."]


def test_a_store_that_was_reset_is_followed(repo, project, searcher):
    store_memories(repo, make_memory("Old lesson."))
    assert found(searcher, "lesson") == ["Old lesson."]
    shutil.rmtree(project.state_path())
    store_memories(repo, make_memory("New lesson."))
    assert found(searcher, "lesson") == ["New lesson."]


def test_appends_rank_as_they_would_in_a_new_index(repo, project, searcher):
    exemplar = log(repo, "Clippy denies warnings.", "rust::clippy", days_ago=3)
    (repo / LESSONS).parent.mkdir()
    (repo / LESSONS).write_text(
        f'<!-- dreamd:lesson id="{exemplar.id}" cluster="rust" -->\nRun clippy first.\n<!-- /dreamd:lesson -->\n'
    )
    for number in range(4):
        assert len(searcher.search("clippy", 10)) == number + 1
        log(repo, f"Clippy lint {number}, clippy again.", "rust::clippy" if number % 2 else "rust::lints")
    followed = searcher.search("clippy lint", 10)
    shutil.rmtree(project.state_path("cache"))
    with closing(Searcher(project)) as fresh:
        assert fresh.search("clippy lint", 10) == followed
    assert {(hit.source, hit.recurrence) for hit in followed} == {
        ("episodic", 2),
        ("episodic", 3),
        ("semantic", 5),
    }


def test_a_lesson_and_its_event_are_one_hit(repo, searcher):
    event = log(repo, "Run clippy before a push.", "rust::clippy")
    assert [hit.source for hit in searcher.search("clippy", 5)] == ["episodic"]
    (repo / LESSONS).parent.mkdir()
    (repo / LESSONS).write_text(
        f'<!-- dreamd:lesson id="{event.id}" cluster="rust" -->\n{event.content}\n<!-- /dreamd:lesson -->\n'
    )
    assert [hit.source for hit in searcher.search("clippy", 5)] == ["semantic"]


def test_a_log_near_the_limit_is_left_to_another_process_and_search_says_so(
    repo, project, searcher, monkeypatch
):
    monkeypatch.setattr("dreamhooks._search.stores.WAIT_SECONDS", 0)
    event = log(repo, "Deploy with helm. " * 3000)
    (repo / LOG).write_text(event_line(event) * (99_000_000 // len(event_line(event))))
    with mock.patch("dreamhooks._core.detach.start_detached_child") as start:
        assert found(searcher, "helm") == []
    assert start.called
    assert "still being indexed" in searcher.problems[0]


def test_anchors_that_come_with_an_append_hold_for_each_event_with_its_text(repo, project, searcher):
    first = log(repo, "Limits are in limits.py.")
    assert searcher.search("limits", 5)[0].stale == ""
    append_event(project, first._replace(id=new_event_id(NOW)), (Anchor("limits.py"),))
    assert [hit.stale for hit in searcher.search("limits", 5)] == ["limits.py is gone"] * 2
    assert searcher.get(first.id).anchors == (Anchor("limits.py"),)
    (repo / ANCHORS).write_text((repo / ANCHORS).read_text().replace("limits.py", "caps.py"), "utf-16")
    assert [hit.stale for hit in searcher.search("limits", 5)] == ["caps.py is gone"] * 2
    (repo / ANCHORS).unlink()
    assert [hit.stale for hit in searcher.search("limits", 5)] == ["", ""]


def test_an_edit_that_comes_with_an_append_shows(repo, searcher):
    log(repo, "Deploy with helm.")
    assert found(searcher, "helm")
    (repo / LOG).write_text((repo / LOG).read_text().replace("helm", "flux"))
    log(repo, "Tag before release.")
    assert found(searcher, "helm") == []
    assert found(searcher, "flux") == ["Deploy with flux."]


def test_bad_lines_are_reported_and_the_rest_is_found(repo, searcher):
    log(repo, "Deploy with helm.")
    assert found(searcher, "deploy")
    with open(repo / LOG, "a") as file:
        file.write("<<<<<<< HEAD\n")
    log(repo, "Deploy on Mondays.")
    assert len(found(searcher, "deploy")) == 2
    assert "line 2" in searcher.problems[0]


def test_a_shared_memory_that_was_forgotten_here_is_left_out(repo, searcher):
    log(repo, "Deploy with helm.")
    log(repo, "Deploy on Mondays, never later in the week.")
    store_memories(repo, make_memory("Deploy with helm.", author="repository", status="forgotten"))
    assert found(searcher, "deploy helm", 1) == ["Deploy on Mondays, never later in the week."]


def test_salience_orders_equal_matches_and_buries_none(repo, searcher):
    log(repo, "Webhook retries stop after five attempts.", "a", days_ago=400, pain=1, importance=1)
    log(repo, "Webhook secrets rotate monthly.", "b", days_ago=1, pain=10, importance=10)
    log(repo, "Webhook payloads arrive unordered.", "c", days_ago=2)
    assert [text.split()[1] for text in found(searcher, "webhook retries")] == [
        "retries",
        "secrets",
        "payloads",
    ]


def test_a_setting_gives_the_formula_of_dreamd(repo, sandbox, searcher):
    log(repo, "Errors carry context.", "rust::errors", days_ago=2, pain=9, importance=9)
    for age in (20, 30, 40):
        log(repo, f"Errors, errors of day {age}.", "rust::errors", days_ago=age)
    assert searcher.search("errors", 1)[0].salience > 1
    set_search(sandbox, 'salience = "dreamd"')
    top, *rest = searcher.search("errors", 5)
    assert top.salience == pytest.approx(1.8323, abs=5e-5)
    assert rest[0].salience == pytest.approx(math.exp(-20 / 14) * 0.25 * (1 + math.log(5)))
    assert all(hit.score == hit.bm25 * hit.salience for hit in (top, *rest))


def test_a_topic_is_searched_too_unless_ranking_as_dreamd(repo, sandbox, searcher):
    log(repo, "Billing runs at night.", "jobs", days_ago=1)
    log(repo, "Amounts are in cents.", "shop::billing")
    assert found(searcher, "billing") == ["Billing runs at night.", "Amounts are in cents."]
    set_search(sandbox, 'salience = "dreamd"')
    assert found(searcher, "billing") == ["Billing runs at night."]


def test_ranking_as_dreamd_counts_a_word_as_rare_however_many_topics_hold_it(repo, sandbox, searcher):
    for text in (
        "Rust builds slowly.",
        "Errors are logged.",
        "Errors are typed.",
        "Tabs win.",
        "Ship daily.",
    ):
        log(repo, text, f"rust::{text[-4:-1]}", days_ago=text.startswith("Rust"))
    set_search(sandbox, 'salience = "dreamd"')
    assert found(searcher, "rust errors")[0] == "Rust builds slowly."


def test_a_match_gains_from_what_was_learned_beside_it(repo, searcher):
    def learned(text, session, line):
        return make_memory(text, evidence=(Evidence(session, line, text, NOW),))

    store_memories(
        repo,
        learned("Stripe webhooks arrive twice.", "one", 1),
        learned("Its timeout is ten seconds long.", "one", 2),
        learned("Tabs, not spaces.", "one", 0),
        learned("Linting has a timeout.", "two", 3),
    )
    assert found(searcher, "stripe webhook timeout")[1:] == [
        "Its timeout is ten seconds long.",
        "Linting has a timeout.",
    ]


def test_a_hit_says_why_it_is_stale(repo, searcher):
    store_memories(repo, make_memory("Limits are in limits.py.", anchors=(Anchor("limits.py"),)))
    assert searcher.search("limits", 1)[0].stale == "limits.py is gone"
    (repo / "limits.py").write_text("")
    assert searcher.search("limits", 1)[0].stale == ""


def test_get_takes_the_start_of_any_id(repo, searcher):
    (private,) = store_memories(repo, make_memory("Private."))
    event = log(repo, "Shared.")
    log(repo, "Shared too.")
    assert searcher.get(private.id[:4]) == private
    assert searcher.get(event.id[:-2].lower()).text == "Shared."
    with pytest.raises(DreamhooksError, match="several ids"):
        searcher.get("evt_")
    with pytest.raises(DreamhooksError, match="No memory"):
        searcher.get("uuuu")


def test_a_damaged_mirror_is_made_again(repo, project, searcher):
    log(repo, "The port is 3000.")
    assert found(searcher, "port")
    Path(project.checkout_cache("mirror")).write_bytes(b"rubbish" * 1000)
    assert found(searcher, "port") == ["The port is 3000."]


def test_search_works_where_no_mirror_can_be_saved(repo, project, searcher):
    log(repo, "The port is 3000.")
    Path(project.checkout_cache("mirror")).mkdir(parents=True)
    assert found(searcher, "port") == ["The port is 3000."]


def test_a_damaged_store_is_named(repo, project, searcher):
    store_memories(repo, make_memory("The port is 3000."))
    Path(store_path(project)).write_bytes(b"rubbish" * 1000)
    with pytest.raises(StoreDamaged):
        searcher.search("port", 1)


def test_salience_picks_among_many_equal_matches(repo, searcher):
    for number in range(200):
        log(repo, f"Flaky test {number}.", f"t{number}", days_ago=300 - number, pain=9 if number == 77 else 2)
    assert found(searcher, "flaky", 1) == ["Flaky test 77."]


def test_many_overruled_matches_do_not_hide_the_rest(repo, searcher):
    texts = [f"Helm {number}." for number in range(30)]
    for text in [*texts, "A far longer text that mentions helm in passing."]:
        log(repo, text, days_ago=len(text))
    store_memories(repo, *(make_memory(text, author="repository", status="forgotten") for text in texts))
    assert found(searcher, "helm", 1) == ["A far longer text that mentions helm in passing."]


def test_large_homes_are_indexed_and_shared_between_searchers(repo, project, searcher):
    store_memories(repo, *(make_memory(f"Private note p{number}.") for number in range(600)))
    for number in range(100):
        log(repo, f"Shared note s{number}. " + "padding " * 300)
    assert len(found(searcher, "p599 s99")) == 2
    log(repo, "The newest note.")
    with closing(Searcher(project)) as other:
        assert found(other, "newest") == found(searcher, "newest") == ["The newest note."]
    assert len(found(searcher, "note", 1000)) == 701


def test_searchers_that_append_side_by_side_each_see_their_own(repo, project, sandbox):
    def append_and_search(worker):
        with closing(Searcher(project)) as searcher:
            for number in range(15):
                log(repo, f"Lesson w{worker}n{number}.")
                assert found(searcher, f"w{worker}n{number}") == [f"Lesson w{worker}n{number}."]

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(append_and_search, range(4)))
    assert not (sandbox.state / "errors.log").exists()
