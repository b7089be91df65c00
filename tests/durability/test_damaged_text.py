"""Files that were cut short or garbled, and what fuzzing found."""

import random

import pytest

from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.project import Project
from dreamhooks._core.settings_file import read_settings
from dreamhooks._core.text_files import decode
from dreamhooks._freshness.anchors.asserted import asserted_text
from dreamhooks._team.episode_log import event_line, read_log
from dreamhooks._text.markdown import blocks
from tests.support.agents import event

JUNK = (b"\0\0\0", b"\xff\xfe", b"\xe7\xbb", b"<<<<<<< HEAD", b"=======", b"[" * 3000, b'{"id": 1}', b"\r")


@pytest.fixture
def lines():
    return [event_line(event(number, content=f"Café {number} 结账")).encode() for number in range(3)]


def read(tmp_path, data):
    (tmp_path / "log").write_bytes(data)
    return [each.content for each in read_log(str(tmp_path / "log")).events]


def test_a_log_cut_at_any_byte_keeps_every_whole_event(tmp_path, lines):
    data, contents = b"".join(lines), [f"Café {number} 结账" for number in range(3)]
    for end in range(len(data) + 1):
        assert read(tmp_path, data[:end]) == contents[: data[: end + 1].count(b"\n")], end


def test_junk_between_events_costs_none_of_them(tmp_path, lines):
    rng, clean = random.Random(0), read(tmp_path, b"".join(lines))
    for _ in range(200):
        damaged = lines.copy()
        for junk in rng.sample(JUNK, 3):
            damaged.insert(rng.randint(1, len(damaged)), junk + rng.choice([b"\n", b"\r\n"]))
        assert read(tmp_path, rng.choice([b"", b"\xef\xbb\xbf"]) + b"".join(damaged)) == clean


UNREADABLE_SETTINGS = {
    "a long number": ("dream.sessions = " + "9" * 5000, "Line 1"),
    "a number too long to print": ("dream.sessions = 0x" + "f" * 3900, "cannot be read"),
    "a long dotted key": ("\n" + "a." * 400_000 + "a = 1", "Line 2"),
    "a deep key": ("a." * 1500 + "a = 1", "cannot be read"),
    "a NUL in a folder": ('[projects."~\\u0000"]', "cannot be read"),
    "a no-break space": ('backend =\u00a0"none"', "no-break space"),
    "curly quotes": ("backend = “none”", "curly quotes"),
    "a fence": ('```toml\nbackend = "none"\n```', "Markdown fence"),
}


@pytest.mark.parametrize(("text", "cause"), UNREADABLE_SETTINGS.values(), ids=UNREADABLE_SETTINGS)
def test_settings_that_cannot_be_read_say_why(tmp_path, text, cause):
    (tmp_path / "config.toml").write_text(text, encoding="utf-8")
    chosen, problems = read_settings(str(tmp_path / "config.toml"), Project(str(tmp_path)))

    assert chosen == {}
    assert cause in problems[""]


@pytest.mark.parametrize("opening", ["<!--", "````sh"])
def test_openings_that_nothing_closes_are_searched_for_once_and_hide_nothing(opening):
    *_, code, item = blocks(f"{opening}\n" * 30_000 + "```\nmake\n```\n- Kept")  # else minutes of searching

    assert (code.text, item.text) == ("```\nmake\n```", "- Kept")


def test_a_long_run_of_punctuation_is_searched_for_code_once():
    assert asserted_text("|" * 300_000 + " never a.py").split() == [
        "|" * 300_000
    ]  # else minutes of searching


def test_a_nul_in_a_text_is_named():
    with pytest.raises(DreamhooksError, match="NUL bytes"):
        decode(b"- The till closes\0 at six.\n")
