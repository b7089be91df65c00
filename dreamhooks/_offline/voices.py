"""Tells the person's own words from what they pasted without a mark, by the shape of the message.

It works on stored turns and changes none of their keys, so it also holds for those that an older version stored.
In doubt a passage is a paste: a rule that is missed gets said again, and a false one is obeyed in every session.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from dreamhooks._core.turn import Turn
from dreamhooks._offline import signals
from dreamhooks._offline.own_sentences import MAX_PROSE, OTHERS_TEXT
from dreamhooks._sources.transcripts.pastes import LIST_ITEM, LOG_LINE, WORD, is_prose
from dreamhooks._text.friction.friction import is_friction

_MAX_OWN_LIST_CHARS = 600
_MAX_LABEL_WORDS = 3
_MAX_POINTING_WORDS = 14
_OPENING_CHARS = 12

# "From now on:" and its like introduce the person's own words.
_OWN_FRAME = re.compile(
    rf"\b(?:{signals.FUTURE}|{signals.REMINDER}|{signals.TOLD})(?!\w)|(?:^|[.!?,] )(?:(?:{signals.CHATTER}),? ?)+:"
    rf"|^rules\b|{signals.SCOPE}:|\b(?:i|we) (?:already |just )?(?:said|wrote)\b"
)
_NAMES_OTHERS_TEXT = re.compile(rf"{OTHERS_TEXT}\b", re.IGNORECASE)
# Without a colon, a line can still point at the text below it.
_POINTS_DOWN = re.compile(r"\b(?:here(?:['’]s| is| are)|the following|below)\b", re.IGNORECASE)
_POINTS = re.compile(r"\b(?:this|these)\b", re.IGNORECASE)
_COLON = re.compile(r"(?:(?<!\d):(?: +|$)|:$|：)")
_SENTENCE_END = re.compile(r"[.!?](?:\s|$)|[。！？]")
_ENCLOSED = re.compile(
    r"^[ \t]*(```|~~~|\"\"\").*?(?:\1|\Z)"
    r"|<([a-z]+(?:[-_][a-z]+)+|[a-z]+(?= [\w-]+=))(?: [^<>\n]{0,400})?>(?=[ \t]*\n).*?</\2>"
    r"|^[ \t]*[\"“][^\"“”]{30,2000}[\"”][ \t]*$|^[ \t]*>[^\n]*",
    re.DOTALL | re.MULTILINE,
)
_OPENING_TAG = re.compile(r"<([A-Za-z][\w-]{2,30})>")
_HEADING = re.compile(r"#{1,4} \S|\*\*[^*]{1,120}\*\*:?$|(?:-{3,}|={3,}|_{3,})$")
_FIELD = re.compile(r"\**[A-Z][\w-]*(?: [\w-]+)?\**:\** +\S")
_CHAT_HEADER = re.compile(r"\S.{0,40}\s\[?\d{1,2}:\d\d(?: ?[AP]M\]?|\])$|\[\d{1,2}:\d\d[^\]]{0,12}\] \S")


@dataclass(slots=True)
class _Line:
    turn: int  # its place among the message's turns
    text: str
    is_pasted: bool = False
    is_output: bool = False  # of a program: a dump, or a line of a log
    is_log: bool = False

    @property
    def bare(self) -> str:
        return self.text.strip().rstrip("\\").rstrip()  # some terminals make a newline with a backslash


def with_voices(turns: Sequence[Turn]) -> list[Turn]:
    """The turns, with each pasted part of a "user" turn as a "paste" turn of the same record."""
    voiced: list[Turn] = []
    for (_, is_said), group in groupby(turns, lambda turn: (turn.line, turn.speaker in ("user", "paste"))):
        message = list(group)
        voiced += _message_with_voices(message) if is_said else message
    return voiced


def _message_with_voices(message: list[Turn]) -> Iterator[Turn]:
    lines = [line for number, turn in enumerate(message) for line in _lines(number, turn)]
    if len(lines) > 1:
        _mark_output(lines)
    start = min(_after_introduction(lines), _after_pointer(lines), _start_of_document(lines))
    for line in lines[start:]:
        line.is_pasted = True
    for before, line in pairwise(lines):
        if not line.bare:
            line.is_pasted = before.is_pasted  # so that a blank line cuts no turn in two
    for (number, is_pasted), run in groupby(lines, lambda line: (line.turn, line.is_pasted)):
        turn, text = message[number], "\n".join(line.text for line in run).strip()
        if text:
            yield (
                replace(turn, speaker="paste", text=text, friction=False)
                if is_pasted
                else replace(turn, text=text)
            )


def _lines(number: int, turn: Turn) -> Iterator[_Line]:
    if turn.speaker == "paste":
        is_log = any(map(LOG_LINE.match, turn.text.split("\n")))
        yield _Line(number, turn.text, is_pasted=True, is_output=True, is_log=is_log)
        return
    at = 0
    for enclosed in _ENCLOSED.finditer(turn.text):
        before = turn.text[at : enclosed.start()].removesuffix("\n")
        yield from (_Line(number, text) for text in before.split("\n") if before)
        yield _Line(number, enclosed[0], is_pasted=True)
        at = enclosed.end() + turn.text.startswith("\n", enclosed.end())
    yield from (_Line(number, text) for text in turn.text[at:].split("\n"))


def _mark_output(lines: list[_Line]) -> None:
    """Marks a log from its first line to its last, with the sentences that it printed in between."""
    for line in lines:
        if not line.is_pasted and LOG_LINE.match(line.text):
            line.is_pasted = line.is_output = line.is_log = True
    for run in (lines, lines[::-1]):
        follows_output = False
        for line in (line for line in run if line.bare):
            if follows_output and not line.is_pasted and _is_debris(line):
                line.is_pasted = line.is_output = True
            follows_output = line.is_output
    outputs = [at for at, line in enumerate(lines) if line.is_output]
    is_log = any(line.is_log for line in lines)
    for first, last in pairwise(outputs):
        if not _is_remark(between := lines[first + 1 : last], in_log=is_log):
            for line in between:
                line.is_pasted = True


def _is_debris(line: _Line) -> bool:
    return not is_prose(line.text) and not line.bare.endswith(":") and not _is_plain(line.bare)


def _is_plain(text: str) -> bool:
    return len(WORD.findall(text)) == len(text.split())


def _is_remark(between: list[_Line], *, in_log: bool) -> bool:
    """Whether the person spoke between two pieces of output."""
    said = [line.bare for line in between if line.bare and not line.is_pasted]
    if not said or _is_own_frame(said[0]):
        return True
    if not all(is_prose(text) or text.endswith(":") for text in said):
        return False
    if not in_log:
        return True
    # A program starts its sentences with a capital, and seldom sets them apart or introduces anything.
    is_apart = not between[0].bare and not between[-1].bare
    opening = said[0][:_OPENING_CHARS]
    is_casual = (
        opening[0].isalpha() and opening == opening.lower() and (_is_plain(said[0]) or not opening.isascii())
    )
    return len(said) <= 2 and (is_casual or (is_apart and _is_plain(said[0])) or _introduces_output(said[-1]))


def _introduces_output(text: str) -> bool:
    return text.endswith(":") and len(text.split()) > _MAX_LABEL_WORDS


def _is_own_frame(text: str) -> bool:
    plain = text.lower().replace("’", "'")
    return bool(_OWN_FRAME.search(plain) or signals.TO_WRITE_DOWN.search(f"{plain} "))


def _after_introduction(lines: list[_Line]) -> int:
    """The index of the first line of the prose that a colon introduces, or the end. May split a line in two.

    Nothing shows where pasted prose ends, so it runs to the end of the message.
    """
    for at, line in enumerate(lines):
        if line.is_pasted or LIST_ITEM.match(line.text):
            continue
        for colon in _COLON.finditer(line.bare[:MAX_PROSE]):
            lead = _SENTENCE_END.split(line.bare[: colon.start()])[-1].strip() + ":"
            rest = line.bare[colon.end() :]
            if _is_own_frame(lead) or lead.count("`") % 2:
                continue
            if not rest and _is_pasted_below(lead, [each for each in lines[at + 1 :] if each.bare]):
                return at + 1
            if rest and _is_pasted_beside(lead, rest):
                lines[at : at + 1] = [_Line(line.turn, line.bare[: colon.end()]), _Line(line.turn, rest)]
                return at + 1
    return len(lines)


def _after_pointer(lines: list[_Line]) -> int:
    """The line at which a paste starts: 1 if a short first line points at prose below it, as "Please triage this
    issue." does.

    Else the end. "This" may as well point back, so it takes a passage of several sentences below a line that is
    no complaint.
    """
    lead, below = lines[0].bare, [line for line in lines[1:] if line.bare]
    if not below or lines[0].is_pasted or below[0].is_pasted or len(lead.split()) > _MAX_POINTING_WORDS:
        return len(lines)
    first = below[0].bare
    is_passage = _FIELD.match(first) or len(_SENTENCE_END.findall(" ".join(line.bare for line in below))) >= 2
    points = _POINTS_DOWN.search(lead) or (_POINTS.search(lead) and is_passage and not is_friction(lead))
    is_own = _is_own_frame(f"{lead.rstrip('.:')}:") or not first[0].isupper()
    return 1 if points and not is_own else len(lines)


def _is_pasted_below(lead: str, below: list[_Line]) -> bool:
    if not below or below[0].is_pasted:
        return False  # the person may speak again after a block whose end shows
    if (tag := _OPENING_TAG.fullmatch(below[0].bare)) and _mark_element(below, f"</{tag[1]}>"):
        return False
    if _NAMES_OTHERS_TEXT.search(lead):
        return True
    is_short = sum(len(line.text) for line in below) <= _MAX_OWN_LIST_CHARS
    return not (is_short and (LIST_ITEM.match(below[0].text) or below[0].bare[0].islower()))


def _mark_element(lines: list[_Line], closing: str) -> bool:
    """Marks the lines up to a closing tag, and returns whether there is one."""
    end = next((at + 1 for at, line in enumerate(lines) if closing in line.text), 0)
    for line in lines[:end]:
        line.is_pasted = True
    return bool(end)


def _is_pasted_beside(lead: str, rest: str) -> bool:
    """Whether the rest of a line is a text of its own. A person's own sentence goes on in lower case."""
    if rest[0].islower() or rest[0] == "`":
        return False
    is_long = len(_SENTENCE_END.findall(rest)) >= 2 and len(lead.split()) > _MAX_LABEL_WORDS
    return is_long or bool(_NAMES_OTHERS_TEXT.search(lead))


def _start_of_document(lines: list[_Line]) -> int:
    """The index of the line where headings, header fields, a chat or sheer length begin, or the end."""
    said = [(at, line.bare) for at, line in enumerate(lines) if line.bare and not line.is_pasted]
    for (at, text), (_, following) in pairwise(said):
        is_header = _FIELD.match(text) and _FIELD.match(following) and not _is_own_frame(following)
        is_marked = is_header or _HEADING.match(text) or _CHAT_HEADER.match(text)
        if is_marked and not _is_own_frame(text.strip("#*: ") + ":"):
            return at
    if sum(len(text) for _, text in said) > MAX_PROSE:
        return said[0][0] + 1  # the first line may be the request
    return len(lines)
