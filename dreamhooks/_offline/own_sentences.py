"""Split a turn into the sentences that the person wrote, leaving out what they pasted or quoted."""

import re
from dataclasses import dataclass

from dreamhooks._offline.known_commands import PROGRAMS

MAX_TURN = 20_000
# More prose than this is a specification or a template, whose rules are for one task.
MAX_PROSE = 2_000
MAX_SENTENCE = 500

_BLOCKS = re.compile(
    r"(```|~~~|\"\"\").*?(?:\1|\Z)|^[ \t]*<([a-z][\w-]{2,30})(?: [^<>\n]{0,200})?>.*?(?:</\2>|\Z)"
    r"|^[ \t]*[\"“][^\"“”]{30,2000}[\"”][ \t]*$",
    re.DOTALL | re.MULTILINE,
)
_TEMPLATE = re.compile(
    r"\A\W*(?:implement the following|this session is being continued|base directory for|you(?: are|'re) an? "
    r"(?!idiot|moron)|your (?:task|job|goal) is|act as )|^(?:high|medium|low) severity$",
    re.IGNORECASE | re.MULTILINE,
)
_HEADING = re.compile(r"^(?:#{1,4} \S|\*\*[^*\n]{1,60}\*\*:?[ \t]*$)", re.MULTILINE)
# Whatever one of these introduces is someone else's text, or the text of a task.
OTHERS_TEXT = (
    r"\b(?:says?|said|wrote|reads|prints?|shows?|following"
    r"|error|errors|output|logs?|comments?|feedback|review"
    r"|requirements|criteria|constraints|spec|plan|prompt|message|text|translate|summari[sz]e|proofread)"
)
_HANDOVER = re.compile(rf"{OTHERS_TEXT}(?: this| is| was| from \w+)? ?:(?=\s)", re.IGNORECASE)
_MACHINE_LINE = re.compile(
    r"^(?:\t| {4})(?!\s*[-*] )|^\s*(?:[>$#|│⎿⏺●❯✓✗{}+]|//|/\*"
    r"|--|==|@@|\[[\w:. /-]+\]|\d+\s*[|→+]|\d+[-:/]\d+[-:/]"
    r"|(?i:error|warn(?:ing)?|fatal|hint|info|debug|remote|npm "
    r"(?:err|warn)|user|assistant|claude)[:!]|[A-Z]\w+Error\b)"
    r"|\.\w{1,4}:\d+:|[{};]\s*$"
)
_INLINE = re.compile(r"`[^`\n]+`|\"[^\"\n]+\"|“[^”\n]+”|「[^」\n]+」|«[^»\n]+»|(?<!\w)'[^'\n]+'(?!\w)")
_WRAPPED = re.compile(
    r"(?:(?<=[,，、])|(?<= the)|(?<= and)|(?<= to)|(?<= a)|(?<= of)|(?<= because)) ?\n(?= *[^\W\dA-Z])"
    r"|\n(?= *(?:because|otherwise|instead of) )|(?<=[^\n]{65}[a-z])\n(?= *[a-z])"
)
_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<![ .])[.!?]++(?=\s|\\\n|$)|[。！？]+|\\?\n|\Z")
_BULLET = re.compile(r"\s*(?:[-*•] +|\d{1,2}[.)] +)?")


@dataclass(frozen=True, slots=True)
class Sentence:
    start: int
    end: int
    # As long as the sentence, in lower case, with quoted words blanked so that no signal is found in them.
    plain: str


def own_sentences(text: str) -> list[Sentence]:
    """The person's sentences in order; none if the turn is a plan or a template."""
    prose = _BLOCKS.sub(lambda block: "\n" * len(block[0]), text[:MAX_TURN].replace("\r", " "))
    if _TEMPLATE.search(prose) or len(_HEADING.findall(prose)) >= 2:
        return []
    prose = "\n".join(" " * len(line) if _MACHINE_LINE.search(line) else line for line in prose.split("\n"))
    prose = _INLINE.sub(_blanked, prose)
    prose = prose[: _handover(prose)]
    if len(" ".join(prose.split())) > MAX_PROSE:
        return []
    prose = _WRAPPED.sub(lambda wrap: " " * len(wrap[0]), prose)
    prose = prose.replace("\u0130", "i").lower().replace("’", "'").replace("\u00a0", " ")
    sentences, start = [], 0
    for end in _END.finditer(prose):
        piece = prose[start : end.end()].rstrip().removesuffix("\\").rstrip()
        indent = bullet.end() if (bullet := _BULLET.match(piece)) else 0
        if 1 < len(piece) - indent <= MAX_SENTENCE:
            sentences.append(Sentence(start + indent, start + len(piece), piece[indent:]))
        start = end.end()
    return sentences


def _blanked(quoted: re.Match[str]) -> str:
    """The quoted code, blanked out. Only the name of a program stays legible, joined to what followed it."""
    words = quoted[0][1:-1]
    name = words.partition(" ")[0]
    kept = f"{name}-"[: len(words)] if quoted[0][0] == "`" and name in PROGRAMS else ""
    return f"`{kept.ljust(len(words), '_')}`"


def _handover(prose: str) -> int:
    """Where the person stops speaking and introduces other text."""
    for found in _HANDOVER.finditer(prose):
        is_own = re.search(r"(?i)\b(?:i|we) (?:already |just )?$", prose[: found.start()][-12:])
        # A block or a log that followed is blank by now, and the person may speak again after it.
        is_gone = prose[found.end() : found.end() + 12].isspace()
        if not is_own and not is_gone:
            return found.end()
    return len(prose)
