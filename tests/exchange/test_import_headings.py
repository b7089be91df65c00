"""An imported entry keeps the headings and the table header that may reverse it."""

import pytest

from dreamhooks._core.memory import MAX_TEXT_CHARS, Evidence, Memory
from dreamhooks._exchange.imported_memories import imported_id
from tests.support.dreaming import store_memories
from tests.support.writings import read_written, write

NOTES = """# Team notes

## Prohibited

### Git

- Push straight to the release branch

## Things we tried that failed

Run migrations at start-up.

**Schlechte Ideen**

- Use global state

## Tools

| Don't | Do |
|---|---|
| Use npm | Use pnpm |
"""
KEPT = {
    "Team notes > Prohibited > Git: Push straight to the release branch",
    "Team notes > Things we tried that failed: Run migrations at start-up.",
    "Team notes > Things we tried that failed > Schlechte Ideen: Use global state",
    "Team notes > Tools:\n| Don't | Do |\n| Use npm | Use pnpm |",
}
BARE = (
    "Push straight to the release branch",
    "Run migrations at start-up.",
    "Use global state",
    "Tools:\n| Use npm | Use pnpm |",
)


@pytest.fixture
def notes(repo):
    return write(repo, "notes.md", NOTES)


def import_as_released(repo):
    said = {text: Evidence("import: notes.md", 1, text, 1e9, "agent", "import") for text in BARE}
    store_memories(
        repo,
        *(Memory(imported_id(text), text, "rule", "import", 1e9, evidence=(said[text],)) for text in BARE),
    )


def test_every_entry_keeps_its_headings_and_its_tables_header(dh, notes):
    dh("import", notes)
    assert set(dh.texts()) == KEPT
    assert "Prohibited > Git: Push straight" in dh("brief").out
    assert dh.json("import", notes)["imported"] == 0


@pytest.mark.parametrize("opening", ["", "We compared these.\n\n"])
def test_each_part_of_a_long_table_has_them(dh, repo, opening):
    rows = [f"| Use tool {number} | Use its successor {number} |" for number in range(200)]
    dh("import", write(repo, "notes.md", f"# Tools\n{opening}| Don't | Do |\n|---|---|\n" + "\n".join(rows)))
    parts = dh.texts()
    assert len(parts) > 3 and all(any(row in part for part in parts) for row in rows)
    assert all(part.startswith("Tools:") and part.count("| Don't | Do |") == 1 for part in parts)
    assert max(map(len, parts)) <= MAX_TEXT_CHARS


def test_a_sentence_that_negates_a_list_stays_with_each_item(dh, repo):
    text = "We got burnt. Never do any of these.\n\n- Force push\n\nPrices are cents.\n\n- Round last\n"
    dh("import", write(repo, "notes.md", text))
    assert set(dh.texts()) == {
        "We got burnt. Never do any of these.",
        "Never do any of these. Force push",
        "Prices are cents.",
        "Round last",
    }


def test_the_same_words_under_opposite_headings_are_two_memories(dh, repo):
    dh.remember("Mock the till")
    dh("import", write(repo, "notes.md", "# In unit tests\n- Mock the till\n# Banned\n- Mock the till\n"))
    assert set(dh.texts()) == {"Mock the till", "In unit tests: Mock the till", "Banned: Mock the till"}


def test_importing_again_replaces_what_came_in_without_its_heading(dh, repo, notes):
    import_as_released(repo)
    assert "replace 4 memories" in dh("import", notes).out
    assert set(dh.texts()) == KEPT
    dh("undo")
    assert set(dh.texts()) == set(BARE)


def test_what_the_user_forgot_or_edited_stays_so(dh, repo, notes):
    import_as_released(repo)
    dh("forget", imported_id(BARE[0]))
    dh("edit", imported_id(BARE[2]), "Never use global state")
    for heading in ("Team notes", "Our notes"):
        notes.write_text(NOTES.replace("Team notes", heading))
        dh("import", notes)
        others = {
            text.replace("Team notes", heading)
            for text in KEPT
            if "Push" not in text and "global" not in text
        }
        assert set(dh.texts()) == {"Never use global state", *others}


def test_a_private_passage_that_spans_entries_is_neither_imported_nor_read(dh, repo):
    passage = "<private>\n\n- Ask Zoe.\n\n- She knows.\n\n</private>"
    text = f"- Prices are cents.\n{passage}\n- Round last.\n- <private>Hush</private>"
    dh("import", write(repo, "CLAUDE.md", text))
    assert set(dh.texts()) == {"Prices are cents.", "Round last."}
    assert [(entry.line, entry.text) for entry in read_written(repo).entries] == [
        (1, "Prices are cents."),
        (9, "Round last."),
    ]
