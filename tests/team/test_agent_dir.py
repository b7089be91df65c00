"""Reading `.agent/` as people and other tools leave it."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dreamhooks._core.clock import rfc3339
from dreamhooks._core.memory import Anchor
from dreamhooks._core.project import find_project
from dreamhooks._team.episode_log import event_line, parse_line, read_log
from dreamhooks._team.folder import shared_memories
from dreamhooks._team.lessons_format import new_lesson, split_lessons
from dreamhooks._team.memory_file import parse_memory, render_memory
from dreamhooks._team.paths import LESSONS, LOG, MEMORIES, PREFERENCES, shared_signature
from dreamhooks._text.merge_conflicts import conflict_sides
from tests.support.agents import event, log_events
from tests.support.checkout import write
from tests.support.dreaming import make_memory

SAVED = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "unmarked utf-16": lambda text: text.encode("utf-16-be"),
    "ansi": lambda text: text.encode("cp1252"),
    "blank lines": lambda text: f"\n{text}".replace("\n", "\n\n").encode(),
    "no final newline": lambda text: text.rstrip().encode(),
}


def read(repo):
    return shared_memories(find_project(str(repo)))


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_files_as_people_save_them_read_like_clean_ones(repo, save):
    files = {
        LOG: event_line(event(1, content="Größe counts.")) + event_line(event(2)),
        LESSONS: '---\nlast_updated: "2026-03-01T09:00:00Z"\n---\n'
        f'<!-- dreamd:lesson id="{event(1).id}" cluster="python" -->\nSize counts.\n<!-- /dreamd:lesson -->\n',
        f"{MEMORIES}/cents.md": '---\nkind: decision\ndate: 2026-03-01\nanchors: ["a.py"]\n---\nCents, né.\n',
    }

    def seen():
        shared = read(repo)
        return [(m.id, m.text, m.kind, m.created_at, m.anchors) for m in shared.memories], shared.problems

    write(repo, files)
    clean = seen()
    assert (len(clean[0]), clean[1]) == (4, [])
    write(repo, {name: save(text) for name, text in files.items()})
    assert seen() == clean


@pytest.mark.parametrize(
    "head",
    [
        "Kind: Decision\nDate: March 1, 2026\nPain: 7,5",
        "kind: 'decision'\ndate: 1.3.2026\npain: 7.5/10",
        "kind: decision\ndate: 2026/3/1\npain: 7.50",
    ],
)
def test_front_matter_is_read_as_people_type_it(repo, head):
    write(repo, {f"{MEMORIES}/cents.md": f"---\n{head}\n---\nCents.\n"})
    shared = read(repo)
    assert [(m.kind, rfc3339(m.created_at), m.pain) for m in shared.memories] == [
        ("decision", "2026-03-01T00:00:00Z", 7.5)
    ]
    assert shared.problems == []


@pytest.mark.parametrize("field", ["kind: ruel", "date: 01/03/2026", "pain: high", "importance: nan"])
def test_an_unclear_field_is_named_and_the_memory_kept(repo, field):
    write(repo, {f"{MEMORIES}/cents.md": f"---\n{field}\n---\nCents.\n"})
    shared = read(repo)
    assert [memory.text for memory in shared.memories] == ["Cents."]
    assert f"cents.md is read without its {field.partition(':')[0]}." in shared.problems[0]


def test_each_bad_line_is_skipped_and_named(repo):
    good = json.loads(event_line(event(1)))
    flaws = [{"id": "evt_1"}, {"pain": 11}, {"pain": True}, {"timestamp": "soon"}, {"content": None}]
    bad = ["=======", "[1]", "{", "[" * 100_000, *(json.dumps(good | flaw) for flaw in flaws)]
    later = json.dumps(good | {"x_extra": 1, "timestamp": "2026-03-01T09:00:00.123456789+00:00"})
    write(repo, {LOG: "\n".join([*bad, later]).encode() + b"\n\x81\xff\n"})
    events, problems = read_log(str(repo / LOG))
    assert [(made.id, made.line) for made in events] == [(good["id"], 10)]
    assert list(problems) == [*range(1, 10), 11]
    assert "conflict marker" in problems[1]


def test_a_line_that_a_merge_doubled_counts_once(repo):
    log_events(repo, event(1), event(1, pinned=True), event(1, content="Other words."))
    events, problems = read_log(str(repo / LOG))
    assert ([made.pinned for made in events], list(problems)) == ([True], [3])


@pytest.mark.parametrize(
    "anchors",
    [
        " [a.py, 'web/b c.ts']",
        "\n  - a.py\n  - web/b c.ts",
        " a.py, web/b c.ts",
        " [a.py, web/b c.ts]  # the main ones",
        ' ["a.py", "web/b c.ts"]',
    ],
)
def test_anchors_may_be_a_plain_list_of_paths(repo, anchors):
    write(repo, {f"{MEMORIES}/a.md": f"---\nanchors:{anchors}\n---\nText."})

    assert read(repo).memories[0].anchors == (Anchor("a.py"), Anchor("web/b c.ts"))


def test_a_file_cannot_claim_the_users_trust_or_cite_outside_the_checkout(repo):
    write(
        repo,
        {
            f"{MEMORIES}/a.md": '---\ntrust: approved\npinned: true\nanchors: [["a.py", "x"]]\n---\nNever rebase.',
            f"{MEMORIES}/b.md": '---\nanchors: ["../secret"]\n---\nText.',
            f"{MEMORIES}/c.md": "<<<<<<< HEAD\nOne.\n=======\nTwo.\n>>>>>>> other\n",
            f"{MEMORIES}/d.md": b"\x00\x01\x02\x00\x00\x00",
            PREFERENCES: "I like tabs.",
        },
    )
    (repo / MEMORIES / "e.md").symlink_to(repo / PREFERENCES)
    shared = read(repo)
    (memory,) = shared.memories
    assert (memory.author, memory.trust, memory.pinned, memory.kind) == (
        "repository",
        "confirmed",
        False,
        "rule",
    )
    assert memory.anchors == (Anchor("a.py", "x"),)
    assert [problem.split()[0][-4:] for problem in shared.problems] == ["b.md", "c.md", "d.md", "e.md"]


def test_lessons_that_a_person_wrote_outside_blocks_are_memories(repo):
    write(repo, {LESSONS: "# Ours\n\n- Deploy on weekdays.\n<!-- a remark -->\n"})
    assert [memory.text for memory in read(repo).memories] == ["Deploy on weekdays."]


def test_both_sides_of_a_conflict_in_the_lessons_are_read(repo):
    write(
        repo,
        {LESSONS: "Ours\n=======\n<<<<<<< a\n- One.\n||||||| base\n- Old.\n=======\n- Two.\n>>>>>>> b\n"},
    )
    shared = read(repo)
    assert [memory.text for memory in shared.memories] == ["One.", "Two."]
    assert "merge conflict" in shared.problems[0]


def test_the_signature_follows_every_file(repo):
    project = find_project(str(repo))
    seen = [shared_signature(project)]
    for name in (LOG, LESSONS, f"{MEMORIES}/a.md", f"{MEMORIES}/a.md"):
        write(repo, {name: "x" * len(seen)})
        seen.append(shared_signature(project))
    assert len(set(seen)) == 5


SYNTAX = ["\n", "\n---\n", "kind: rule", '"', "'", "\\", "\u2028", "\x85", "é", "结", " ", "#", ": "]
SYNTAX += ["<!-- /dreamd:lesson -->", '\n<!-- dreamd:lesson id="a" cluster="b" -->', "\n=======\n"]
TEXTS = st.lists(st.sampled_from(SYNTAX), max_size=8).map(lambda parts: f"{''.join(parts)}x".strip())


@given(TEXTS)
def test_any_event_is_one_line_that_reads_back(text):
    (line,) = event_line(event(1, content=text)).encode().splitlines()
    assert parse_line(line).content == text


@given(st.lists(TEXTS, max_size=3))
def test_any_lessons_read_back_as_their_blocks(texts):
    lessons = [new_lesson(f"evt_{number}", "python", text) for number, text in enumerate(texts)]
    saved = "".join(lesson.source for lesson in lessons)
    assert (split_lessons(saved), conflict_sides(saved)) == (("", lessons), None)


@given(TEXTS, TEXTS.map(lambda text: text.replace("\n", " ")), TEXTS)
def test_any_shared_memory_reads_back(text, topic, value):
    fields = {"text": text, "kind": "gotcha", "topic": topic, "anchors": (Anchor("a.py", "name", value),)}
    problems = []
    found = parse_memory("a.md", render_memory(make_memory(**fields)), 0, problems)
    assert ({name: getattr(found, name) for name in fields}, problems) == (fields, [])
