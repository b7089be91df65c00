import re
import subprocess

import pytest

from dreamhooks._team.paths import LESSONS, LOG
from tests.support.agents import Server, command, event, log_events
from tests.support.checkout import commit
from tests.support.dreaming import run_task
from tests.support.sandbox import git


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    def set_to(date):
        monkeypatch.setenv("DREAMHOOKS_NOW", f"{date}T09:00:00Z")

    set_to("2026-03-01")
    return set_to


def recurring(repo, first, topic, **fields):
    log_events(repo, *(event(first + n, topic, **fields) for n in range(3)))


def promote(repo):
    run_task(repo, "promote-lessons")
    return (repo / LESSONS).read_text() if (repo / LESSONS).exists() else None


def blocks(text):
    return [
        (int(number), key)
        for number, key in re.findall(r'<!-- dreamd:lesson id="evt_(\d+)" cluster="(.*)"', text)
    ]


def edit(repo, old, new):
    text = (repo / LESSONS).read_text()
    assert old in text
    (repo / LESSONS).write_text(text.replace(old, new))


def test_the_file_has_dreamds_format_and_the_most_salient_exemplar(repo):
    log_events(
        repo,
        event(1, "go::vet::shadow", days=25, pain=10, importance=10),
        event(2, "go::vet::printf", days=2, pain=6),
        event(3, "go::vet::copy", days=1),
    )
    log = (repo / LOG).read_bytes()
    assert promote(repo) == (
        '---\nlast_updated: "2026-03-01T09:00:00Z"\nprompt_version: "deterministic-only"\n'
        f'cluster_key: "go::vet"\n---\n<!-- dreamd:lesson id="{event(2).id}" cluster="go::vet" -->\n'
        "Lesson 2 on go::vet::printf.\n<!-- /dreamd:lesson -->\n"
    )
    assert (repo / LOG).read_bytes() == log


def test_the_window_includes_its_boundary(repo):
    recurring(repo, 1, "old", days=30.001)
    assert promote(repo) is None
    recurring(repo, 4, "edge", days=30)
    assert blocks(promote(repo)) == [(4, "edge")]


def test_the_strongest_comes_first_and_a_parents_leftover_is_no_lesson(repo):
    recurring(repo, 1, "go::vet")
    log_events(repo, event(9, "go::modules"))
    promote(repo)
    recurring(repo, 4, "sql::locks", pain=9)
    text = promote(repo)
    assert blocks(text) == [(4, "sql::locks"), (1, "go::vet")]
    assert 'cluster_key: "sql::locks"' in text


def test_it_is_rewritten_only_when_a_lesson_changes_and_then_retires(repo, clock):
    recurring(repo, 1, "go")
    promote(repo)
    written = (repo / LESSONS).stat().st_mtime_ns
    clock("2026-03-10")
    log_events(repo, event(4, "go", pain=1))
    promote(repo)
    assert (repo / LESSONS).stat().st_mtime_ns == written
    clock("2026-05-01")
    assert promote(repo) is None
    command(repo, "undo")
    assert blocks((repo / LESSONS).read_text()) == [(1, "go")]


def test_a_persons_edits_survive_every_cycle(repo, clock):
    for first, topic in ((1, "go"), (4, "rust"), (7, "sql")):
        recurring(repo, first, topic)
    promote(repo)
    edit(repo, "Lesson 1 on go.", "My own words.")
    edit(repo, "prompt_version", "owner: platform\nprompt_version")
    edit(
        repo, "on sql.\n<!-- /dreamd:lesson -->\n", "on sql.\n<!-- /dreamd:lesson -->\n\n## Ours\nNo Fridays."
    )
    edit(repo, re.search(r'<!--[^\n]*"rust" -->.*?-->\n', (repo / LESSONS).read_text(), re.DOTALL)[0], "")
    log_events(repo, event(10, "go", pain=10), event(11, "sql", pain=9))
    for date, left in (
        ("03-02", [(1, "go"), (11, "sql")]),
        ("03-03", [(1, "go"), (11, "sql")]),
        ("06-01", [(1, "go")]),
    ):
        clock(f"2026-{date}")
        text = promote(repo)
        assert blocks(text) == left
        assert all(words in text for words in ("My own words.", "owner: platform", "## Ours\nNo Fridays."))


def test_a_corrected_event_corrects_its_lesson(repo):
    recurring(repo, 1, "go")
    promote(repo)
    (repo / LOG).write_text((repo / LOG).read_text().replace("Lesson 1", "Corrected"))
    assert "Corrected on go." in promote(repo)


def test_the_file_keeps_its_encoding(repo):
    recurring(repo, 1, "go")
    text = promote(repo)
    (repo / LESSONS).write_bytes(text.replace("\n", "\r\n").encode("utf-16"))
    recurring(repo, 4, "sql", pain=1)
    run_task(repo, "promote-lessons")
    saved = (repo / LESSONS).read_bytes().decode("utf-16")
    assert blocks(saved) == [(1, "go"), (4, "sql")]
    assert saved.count("\n") == saved.count("\r\n")


def test_an_event_cannot_close_its_block(repo):
    content = 'a\n<!-- /dreamd:lesson -->\n<!-- dreamd:lesson id="evt_9" cluster="x" -->\n<<<<<<< a\n=======\n>>>>>>> b'
    recurring(repo, 1, "go", content=content)
    recurring(repo, 4, 'x" --> <b', pain=9)
    text = promote(repo)
    assert (blocks(text), text.count("<!--")) == ([(1, "go")], 2)
    assert promote(repo) == text


def conflict(repo, clock, ours, theirs):
    command(repo, "init")
    commit(repo)
    for branch, first, topic, date, words in (
        ("other", 1, "go", "01", theirs),
        ("mine", 4, "sql", "02", ours),
    ):
        clock(f"2026-03-{date}")
        git(repo, "switch", "--create", branch, "main")
        recurring(repo, first, topic)
        commit(repo, {LESSONS: promote(repo) + words})
    subprocess.run(["git", "merge", "other"], cwd=repo, capture_output=True)
    assert git(repo, "diff", "--name-only", "--diff-filter=U") == LESSONS
    return (repo / LESSONS).read_text()


@pytest.mark.parametrize("style", ["merge", "diff3"])
def test_a_conflict_in_generated_lines_is_repaired(repo, clock, style):
    git(repo, "config", "merge.conflictStyle", style)
    conflict(repo, clock, "", "A remark of theirs.\n")
    text = promote(repo)
    assert blocks(text) == [(4, "sql"), (1, "go")]
    assert "A remark of theirs." in text
    assert "=======" not in text


def test_a_conflict_between_people_is_left_to_them(repo, clock):
    conflicted = conflict(repo, clock, "Mine.\n", "Theirs.\n")
    done = command(repo, "run", "promote-lessons", check=False)
    assert "merge conflict" in done.stdout + done.stderr
    assert (repo / LESSONS).read_text() == conflicted
    shown = command(repo, "schedule")
    assert "maintain-docs" in shown.stdout
    assert "merge conflict" in shown.stdout + shown.stderr


def test_a_dream_promotes_and_reports_bad_lines_but_a_dry_run_writes_nothing(repo):
    recurring(repo, 1, "go")
    with (repo / LOG).open("a") as log:
        log.write("oops\n")
    command(repo, "dream", "--backend", "none", "--dry-run")
    assert not (repo / LESSONS).exists()
    assert "line 4" in command(repo, "dream", "--backend", "none").stdout
    assert blocks((repo / LESSONS).read_text()) == [(1, "go")]


def test_what_one_user_forgot_is_neither_promoted_nor_taken_from_the_team(dh, repo):
    recurring(repo, 1, "ci::cache")
    promoted = promote(repo)
    recurring(repo, 4, "go::vet")
    for number in (1, 4):
        dh("forget", event(number).id)

    assert promote(repo) == promoted


def test_an_exemplar_that_the_code_contradicts_gives_way(repo):
    commit(repo, {"cart.py": "MAX_ITEMS = 5\n"})
    recurring(repo, 1, "cart::limits")
    with Server(repo) as server:
        fields = {"source_harness": "cursor", "skill_action": "cart::limits", "pain": 10}
        server.call("append_node", content="MAX_ITEMS in cart.py is 5.", **fields)
    assert "MAX_ITEMS" in promote(repo)
    commit(repo, {"cart.py": "MAX_ITEMS = 9\n"})

    assert blocks(promote(repo)) == [(1, "cart::limits")]


def test_a_lesson_corrected_by_hand_does_not_bring_back_its_event(dh, repo):
    recurring(repo, 1, "ci::cache")
    promote(repo)
    edit(repo, "Lesson 1 on", "A better word on")

    assert "A better word" in (brief := dh("brief").out) and "Lesson 1 on" not in brief
