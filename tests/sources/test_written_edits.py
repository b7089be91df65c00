from pathlib import Path

import pytest
import yaml

from dreamhooks._core.file_edit import content_hash
from dreamhooks._sources.written.edits import NeedsAPerson, NoSuchWords, WrittenDraft
from tests.support.secrets import planted_secrets
from tests.support.writings import memory_folder, read_written, topic, write


def drafting(repo):
    written = read_written(repo)
    return WrittenDraft(written), lambda words: next(e for e in written.entries if words in e.text)


def applied(draft):
    results = {}
    for edit in draft.finish():
        path = Path(edit.path)
        before = path.read_bytes() if path.exists() else None
        assert edit.expected == content_hash(before)
        results[path.name] = edit.apply_to(before)
    return results


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_every_other_byte_stays(repo, encoding, newline):
    def saved(text):
        return text.replace("\n", newline).encode(encoding)

    before = "Café on port 80  \n\n## Notes\n* Use port\n  80, not port 8000. \n* Old.\n\n1) Last"
    after = "Café on port 80  \n\n## Notes\n* Use port 90, not port 8000. \n\n1) Last\n2) Déjà vu."
    write(repo, "CLAUDE.md", saved(before))
    draft, entry = drafting(repo)
    draft.replace(entry("Use port"), "port 80", "port 90")
    draft.remove(entry("Old."))
    draft.add_after(entry("Last"), "Déjà\nvu.")
    assert applied(draft) == {"CLAUDE.md": saved(after)}


def test_a_longer_name_that_holds_the_words_is_left_alone(repo):
    write(repo, "CLAUDE.md", "## Notes\n- On Python 3.11 and s3_3 we retry 3 times.\n")
    draft, entry = drafting(repo)
    draft.replace(entry("retry"), "3", "5")
    assert applied(draft) == {"CLAUDE.md": b"## Notes\n- On Python 3.11 and s3_3 we retry 5 times.\n"}


def test_words_outside_the_entry_are_not_replaced(repo):
    write(repo, "CLAUDE.md", "## Notes\n- Use tabs.\n- Use port 8080.\n")
    draft, entry = drafting(repo)
    with pytest.raises(NoSuchWords):
        draft.replace(entry("tabs"), "8080", "9090")


@pytest.mark.parametrize("description", ["Use the old till", '"Use the old till"', "'Use the old till'"])
def test_front_matter_stays_valid(repo, description):
    write(memory_folder(repo), "till.md", topic("till", description, "Always the old till."))
    draft, entry = drafting(repo)
    draft.replace(entry("Always"), "the old till", 'Bo\'s "new": till')
    _, fields, body = applied(draft)["till.md"].decode().split("---")
    assert 'Bo\'s "new"' in yaml.safe_load(fields)["description"]
    assert body == '\n\nAlways Bo\'s "new": till.\n'


@pytest.fixture
def linked(repo):
    folder = memory_folder(repo)
    write(folder, "MEMORY.md", "- [Old](old_way.md) — a\r\n- [New](new.md) — b\r\n\r\nThe end")
    write(folder, "old_way.md", topic("old-way", "First", "Goes away."))
    write(folder, "new.md", topic("new-way", "Second", "Stays, like [[old_way]]."))
    write(folder, "other.md", "See [[old-way|this]], [that](./old_way.md#top), old_way.md, [[old]].\n")
    return drafting(repo)


def test_a_merge_repoints_and_lists_every_reference(linked):
    draft, entry = linked
    draft.remove(entry("Goes away"), entry("Stays"))
    draft.extend(entry("Stays"), "Also on Sundays.")
    assert applied(draft) == {
        "old_way.md": None,
        "MEMORY.md": b"- [New](new.md) \xe2\x80\x94 b\r\n\r\nThe end",
        "new.md": topic("new-way", "Second", "Stays, like old_way.\n\nAlso on Sundays.").encode(),
        "other.md": b"See [[new-way|this]], [that](new.md), new.md, [[old]].\n",
    }
    assert len(draft.references) == 5
    assert "auto memory: other.md:1 [[old-way|this]] → [[new-way|this]]" in draft.references


def test_a_drop_leaves_no_dead_link(linked):
    draft, entry = linked
    draft.remove(entry("Goes away"))
    assert applied(draft)["other.md"] == b"See this, that, old_way.md, [[old]].\n"


def test_a_new_topic_gets_a_free_name_and_a_line_in_the_index(repo, linked):
    draft, _ = linked
    write(memory_folder(repo), "feedback_ask-first.md", "Taken.")
    draft.add_topic("../Ask first", 'Ask: "may I?"', "feedback")
    results = applied(draft)
    assert results["MEMORY.md"].decode().split("\r\n")[2:] == [
        *('- [../Ask first](feedback_ask-first-2.md) — Ask: "may I?"', "", "The end")
    ]
    assert yaml.safe_load(results["feedback_ask-first-2.md"].split(b"---")[1]) == {
        "name": "ask-first-2",
        "description": 'Ask: "may I?"',
        "metadata": {"type": "feedback"},
    }


def test_what_cannot_be_kept_safely_is_left_to_a_person(repo):
    _, line, _ = next(iter(planted_secrets()))
    write(repo, "CLAUDE.md", f"## Notes\n- Key {line}\n- Café.\n".encode("cp1252"))
    draft, entry = drafting(repo)
    draft.remove(entry("Key"))
    with pytest.raises(NeedsAPerson, match="secret"):
        draft.finish()
    draft, entry = drafting(repo)
    draft.add_after(entry("Café"), "喫茶店")
    with pytest.raises(NeedsAPerson, match="cp1252"):
        draft.finish()
