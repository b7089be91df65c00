import pytest

from dreamhooks._core.secrets.private import without_private, without_private_across
from dreamhooks._sources.code.code_search import redacted_lines


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("Use pnpm. <private>plum</private>", "Use pnpm."),
        ("<PRIVATE>plum</Private>", ""),
        ("İ use <private>plum</private> daily", "İ use [private] daily"),
        ("One.\n<private>\nplum\n</private>\nTwo.", "One.\n\nTwo."),
        ("One. <private>a <private>b</private> plum</private> Two.", "One. Two."),
        ("One. <private>plum</private> Two. <private>plum</private> Three.", "One. Two. Three."),
        ("One. <private>plum, and it never ends", "One."),
        ("One. <private>a <private>b</private> plum", "One."),
        ("the start was cut, plum</private> Two.", "Two."),
        ("One. <private>a `</private>` plum</private> Two.", "One. Two."),
        ("One. < private >plum</ private >", "One."),
        ('One. <private why="mine">plum<\\/private>', "One."),
        ("Use `<private>` tags. <private>plum</private> Two.", "Use `<private>` tags. Two."),
        ('echo "<private>plum</private>"', 'echo "[private]"'),
    ],
)
def test_a_passage_is_taken_out(text, kept):
    assert without_private(text) == kept
    assert without_private(kept) == kept


@pytest.mark.parametrize(
    "text",
    [
        "The `<private>` tag keeps a passage out, and this sentence stays.",
        'OPEN = "<private>"\nsize = 3\nCLOSE = "</private>"',
        "fn sign(key: PKey<Private>) -> Vec<u8>",
        "<private-notes>kept</private-notes> <privateKey> a < private && b > 2",
    ],
)
def test_a_mention_loses_nothing(text):
    assert without_private(text) == text


def test_a_passage_may_span_the_pieces_of_a_message():
    pieces = ["One. <private>plum", "plum", "plum</private> Two.", "Three."]
    assert without_private_across(pieces) == ["One.", "", "Two.", "Three."]


def test_code_keeps_its_line_numbers_and_what_follows_a_lone_tag():
    code = "a = 1\n# <private>\nplum = 2\n# </private>\n# logs show <private>\nb = 3\n"
    assert redacted_lines(code) == ["a = 1", "# [REDACTED]", "", "", "# logs show <private>", "b = 3"]
