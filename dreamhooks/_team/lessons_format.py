"""The format of `semantic/LESSONS.md`: front matter, dreamd's blocks, and what people wrote around them."""

import re
from typing import NamedTuple

from dreamhooks._core.secrets.redact import redact

_OPENING = r'<!--[ \t]*dreamd:lesson[ \t]+id="([^"\n]*)"[ \t]+cluster="([^"\n]*)"[ \t]*-->'
_BLOCK = re.compile(
    rf"^[ \t]*{_OPENING}((?:(?!<!--[ \t]*dreamd:lesson).)*?)<!--[ \t]*/dreamd:lesson[ \t]*-->[ \t]*\n?",
    re.MULTILINE | re.DOTALL | re.IGNORECASE,
)
_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(?:(?:[\w-]+:.*|[ \t]+.*|#.*|- .*)?\n)*?---[ \t]*(?:\n|\Z)")


class Lesson(NamedTuple):
    event: str  # the exemplar's id
    cluster: str
    body: str
    source: str  # the whole block as written


def split_lessons(text: str) -> tuple[str, list[Lesson | str]]:
    """The front matter and the pieces after it, which together are the whole text."""
    head = _FRONT_MATTER.match(text)
    at = head.end() if head else 0
    pieces: list[Lesson | str] = []
    for block in _BLOCK.finditer(text, at):
        pieces += [text[at : block.start()], Lesson(block[1], block[2], block[3].strip(), block[0])]
        at = block.end()
    return head[0] if head else "", [piece for piece in (*pieces, text[at:]) if piece]


def new_lesson(event: str, cluster: str, content: str) -> Lesson:
    body = lesson_body(content)
    opening = f'<!-- dreamd:lesson id="{event}" cluster="{cluster}" -->'
    return Lesson(event, cluster, body, f"{opening}\n{body}\n<!-- /dreamd:lesson -->\n")


def lesson_body(content: str) -> str:
    """An event's content, unable to end its block or to pass for a merge conflict."""
    text = redact(content).replace("\r\n", "\n").replace("\r", "\n").strip()
    text = re.sub(r"(?i)<(?=!--\s*/?\s*dreamd:)", "‹", text)
    return re.sub(r"(?m)^(?=<{7}|\|{7}|={7}|>{7})", "\\\\", text)
