"""Turns conversations, commits and decision records into entries, and notes what the hooks need to know."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from sqlite3 import Row
from typing import Literal

from dreamhooks.recall.session._at_failure import error_shape
from dreamhooks.recall.session._words import root, telling_words
from dreamhooks.store._record import NewEntry, entry_key

_PASSAGE_CHARS = 8_000
_PAUSE_SECONDS = 6 * 3600
_SUBJECT_WORDS = 28
_LEAST_ANSWER_BYTES = 60
_LEAST_COMMIT_WORDS = 12

_LOCATION = re.compile(r"^\S+\.\w+(?:(?::\d+)+:?|\(\d+,\d+\):) ")
_RULING = re.compile(
    r"\b(?:never|always|must|should(?:n['’]t)?|don['’]t|do not|not\b|no[,.!—]|no -|only|instead|rather than"
    r"|keep|exactly|ha(?:s|ve) to|from now on|decid\w+|decision|agreed|settled|go with|stick (?:to|with)|rule"
    r"|policy|convention|prefer|cho(?:se|ose)|because|we use|let['’]s use|we['’]ll use|wrong|wins?\b)",
    re.IGNORECASE,
)
_AMENDING = re.compile(
    r"\b(?:amend\w*|super[sc]ed\w+|revis(?:e|ed|ing|it\w*)|reverts?\b|reversal|overrul\w+|rethink\w*|backfired"
    r"|scra(?:tch|p) th(?:at|e)|update (?:on|to) (?:the|that|our)"
    r"|second thoughts?|changed? (?:of plan|my mind|our mind)|we (?:had )?(?:decided|agreed|settled)"
    r"|(?:new|updated|old|earlier|previous|original) (?:[\w-]+ )?(?:rule|policy|decision)"
    r"|(?:chang|updat|replac|correct|revers|dropp?)\w* (?:to |of |on )?(?:the|that|our) (?:[\w-]+ ){0,3}"
    r"(?:rule|policy|decision))",
    re.IGNORECASE,
)
_CHANGING = re.compile(
    r"\b(?:no longer|any ?more|from now on|going forward|we said|used to\b|switch\w* (?:back|from|to)"
    r"|last (?:week|month|time|sprint|quarter)|after all|actually|instead of \d|(?:raise|lower) (?:it|that)"
    r"|turn(?:s|ed) out|heads[ -]up|too (?:short|long|low|high|small|large|big|strict|loose|aggressive|slow))",
    re.IGNORECASE,
)


def session_entries(session: str, turns: Sequence[Row]) -> Iterator[NewEntry]:
    yield from (_fix(session, turn) for turn in turns if turn["speaker"] == "tool")
    for passage in _passages([turn for turn in turns if turn["speaker"] != "tool"]):
        first, last = passage[0], passage[-1]
        said = [turn for turn in passage if turn["speaker"] == "user"]
        words = "\n".join(turn["text"] for turn in said)
        text = "\n".join(f"{turn['speaker']}: {' '.join(turn['text'].split())}" for turn in passage)
        # An amendment is announced by the user, or in the agent's summing up.
        yield NewEntry(
            entry_key(first["record"]),
            "conversation",
            session,
            last["at"],
            text,
            cues=_subject("\n".join(turn["text"] for turn in passage if turn["speaker"] != "paste")),
            decides=_decides(said) or bool(_AMENDING.search(words)),
            revises=_revises(f"{words}\n{last['text']}"),
            first_turn=first["id"],
            last_turn=last["id"],
            first_line=first["line"],
            last_line=last["line"],
        )


def written_entry(
    key: str, kind: Literal["commit", "decision"], source: str, at: float, text: str
) -> NewEntry:
    """A commit that only names its change explains nothing, so it is left to search."""
    explains = kind == "decision" or len(text.split()) >= _LEAST_COMMIT_WORDS or bool(_RULING.search(text))
    return NewEntry(key, kind, source, at, text, _subject(text), explains, _revises(text))


def _decides(said: Sequence[Row]) -> bool:
    """The user laid something down, or answered the agent at some length. A chore that went through does neither."""
    return any(turn["friction"] or _RULING.search(turn["text"]) for turn in said) or any(
        len(turn["text"].encode("utf-8", "replace")) > _LEAST_ANSWER_BYTES for turn in said[1:]
    )


def _revises(text: str) -> int:
    return 2 if _AMENDING.search(text) else 1 if _CHANGING.search(text) else 0


def _passages(turns: Sequence[Row]) -> Iterator[Sequence[Row]]:
    """Cut before a prompt where one can, but never between the agent's words and their correction."""
    start = size = 0
    for at, turn in enumerate(turns):
        opens = turn["speaker"] == "user" and not turn["friction"]
        is_late = at > start and turn["at"] - turns[at - 1]["at"] > _PAUSE_SECONDS
        if is_late or size > (_PASSAGE_CHARS if opens else 2 * _PASSAGE_CHARS):
            yield turns[start:at]
            start, size = at, 0
        size += len(turn["text"])
    if turns:
        yield turns[start:]


def _fix(session: str, turn: Row) -> NewEntry:
    error = turn["text"].partition("\nError: ")[2].partition("\n")[0]
    # A line that was cut, or lost a secret, is known by what comes before.
    lines = (re.split(r"\S*(?:…|REDACTED)", line)[0] for line in error.split(" | "))
    if not re.search(r"(?m)^Between: (?:.*; )?edited ", turn["text"]):  # then it mends the error in any file
        lines = (_LOCATION.sub("", line) for line in lines)
    cues = "\n".join(filter(None, map(error_shape, lines))) if error != "no output" else ""
    place = (turn["id"], turn["id"], turn["line"], turn["line"])
    return NewEntry(
        entry_key(turn["record"]), "fix", session, turn["at"], turn["text"], cues, False, 0, *place
    )


def _subject(text: str) -> str:
    """Its most repeated telling words, names from the code first."""
    spelling: dict[str, str] = {}
    counts: Counter[str] = Counter()
    for word, times in Counter(filter(None, telling_words(text))).items():
        counts[spelling.setdefault(root(word), word)] += times * (2 if " " in word else 1)
    return "\n".join(word for word, _ in counts.most_common(_SUBJECT_WORDS))
