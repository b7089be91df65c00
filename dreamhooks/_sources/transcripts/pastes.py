"""Cuts marked pastes and dumps out of a message, so that they can be capped. In doubt it cuts nothing.

The pieces are stored under keys made from their text, so a change here would have finished work read again.
`_offline/voices.py` makes the finer judgement, on the stored pieces.
"""

import re
from collections.abc import Iterator

from dreamhooks._core.turn import Speaker
from dreamhooks._sources.transcripts.text import split_blocks

_MIN_DUMP_LINES = 4
_MIN_DUMP_CHARS = 600  # for a dump of fewer lines, such as minified JSON

_MARKED = re.compile(r'<(pasted_content(?: id="[^"<>\n]{0,40}")?)>')
_FENCED = re.compile(r"^```[\w+-]*\\?\n((?:(?!```).*\n){4,})```\\?$", re.M)
LOG_LINE = re.compile(
    r"""\s*(?:
        [$❯➜]\s | => | @@ | //\s | \+\s\s | \#\d+\s\S*\d | [│┃╭╰├└━─✓✔✗✘×⎿🦋]
      | \[?\d{4}-\d\d-\d\d[T\s]\d | \[?\d\d:\d\d:\d\d | \[\w+\]\s*\[
      | \[?(?:ERROR|WARN|WARNING|INFO|DEBUG|TRACE|FATAL|FAIL|FAILED|PASS)\b
      | npm\s(?:ERR!|WARN|error|warn|notice) | (?:error|warning|fatal|hint|remote)(?:\[\w+\])?:\s
      | [\w.]{0,80}(?:Error|Exception):\s | Traceback\s\( | File\s".*",\sline | at\s.*:\d+\)?$
      | [\w./@-]{1,200}(?::\d+:\d+|\(\d+,\d+\)): | [\w/@-]{1,80}:[\w-]{1,40}:\s
    )""",
    re.X,
)
LIST_ITEM = re.compile(r"\s*(?:[-*•]|\d{1,2}[.)]) \S")
WORD = re.compile(r"""(?<!\S)(?:[("'*]*[^\W\d_]+(?:['’-][^\W\d_]+)*|`[^`\s]+`)[)"'*]*[.,:;!?]*(?!\S)""")
_UNSPACED_SCRIPT = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]{2}")


def split_pastes(text: str) -> Iterator[tuple[Speaker, str]]:
    for marked, piece in split_blocks(text, _MARKED):
        if marked:
            yield "paste", piece
            continue
        # re.split alternates what is outside and inside the fences.
        for index, part in enumerate(_FENCED.split(piece)):
            if index % 2 and not _is_mostly_prose(part):
                yield "paste", part
            else:
                yield from _split_dumps(part)


def _split_dumps(text: str) -> Iterator[tuple[Speaker, str]]:
    """The text in typed and pasted pieces.

    Older clients do not mark pastes. There, a dump is a run of lines without a sentence.
    """
    lines = text.split("\n")
    if len(lines) < _MIN_DUMP_LINES and len(text) < _MIN_DUMP_CHARS:
        yield "user", text
        return
    typed_from = run_from = 0
    for index in range(len(lines) + 1):
        if index < len(lines) and not is_prose(lines[index]):
            continue
        run = [line for line in lines[run_from:index] if line.strip(" \t*-\\")]
        if len(run) >= _MIN_DUMP_LINES or sum(map(len, run)) >= _MIN_DUMP_CHARS:
            yield "user", "\n".join(lines[typed_from:run_from])
            yield "paste", "\n".join(lines[run_from:index])
            typed_from = index
        run_from = index + 1
    yield "user", "\n".join(lines[typed_from:])


def _is_mostly_prose(text: str) -> bool:
    lines = [line for line in text.split("\n") if line.strip()]
    return sum(is_prose(line) and len(line) > 30 for line in lines) * 2 > len(lines)


def is_prose(line: str) -> bool:
    line = line.rstrip("\\ \t")  # a backslash is how a newline is typed in some terminals
    if not line or LOG_LINE.match(line):
        return False
    if LIST_ITEM.match(line) or (not line.isascii() and _UNSPACED_SCRIPT.search(line)):
        return True
    words, tokens = len(WORD.findall(line)), len(line.split())
    if line[0].isspace() or line.endswith(("{", "}", ";")):
        return words >= 5 and words * 4 >= tokens * 3
    if tokens == 1:
        return words == 1 and line.endswith(("?", "!", "."))
    return words >= 4 or (words >= 2 and words * 2 >= tokens)
