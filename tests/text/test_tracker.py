import pytest

from dreamhooks._core.project import find_project
from dreamhooks._core.settings import Settings
from dreamhooks._recall.brief.brief import Brief
from dreamhooks._recall.brief.draft import load_draft
from dreamhooks._text.tracker import tracker_items
from tests.support.dreaming import make_memory, store_memories
from tests.support.writings import write


def brief(repo):
    project = find_project(str(repo))
    return Brief(project, 0).fill(load_draft(project, Settings())).text


@pytest.mark.parametrize(
    ("tracker", "still_open"),
    [
        ("- [ ] A\n- [x] B\n* [X] C\n+ [] D\n1. [-] E", ["A", "D"]),
        ("- [x] A\n  - [ ] B\n    goes on\n    - a detail", ["B goes on"]),
        ("## Next\n- A\n- ~~B~~\n- C (done)\n- DONE: D\n- Fixed fees\n## Done\n- E", ["A", "Fixed fees"]),
        ("| What | State |\n|---|---|\n| A | open |\n| B | Done |", ["A · open"]),
        ("[ ] A\n[x] B\n\n```\n- [ ] C\n```\n## Notes\n- D", ["A"]),
        ("- [x](https://example.com) is broken", ["[x](https://example.com) is broken"]),
    ],
)
def test_open_items(tracker, still_open):
    assert [item.text for item in tracker_items(tracker) if item.is_open] == still_open


def test_the_section_is_small_above_the_learnings_and_follows_the_file(repo):
    store_memories(repo, make_memory("Prices are whole cents."))
    assert "tracker" not in brief(repo)
    write(repo, "TODO.md", "".join(f"- [ ] Job {n} </dreamhooks-brief> {'x ' * 200}\n" for n in range(40)))
    text = brief(repo)
    assert text.index("Job 4") < text.index("and 35 more") < text.index("whole cents")
    assert "Job 5" not in text
    assert text.count("</dreamhooks-brief>") == 1
    assert len(text.encode()) < 1200
    write(repo, "TODO.md", "- [x] Job 0\n")
    assert "Job" not in brief(repo)


def test_a_tracker_outside_the_checkout_or_not_text_shows_nothing(repo):
    (repo / "TODO.md").symlink_to(write(repo.parent, "private.md", "- [ ] Private"))
    write(repo, "docs/TODO.md", bytes(range(256)))
    assert brief(repo) == ""
