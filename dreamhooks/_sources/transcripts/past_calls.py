"""The commands and edits in a transcript, each with what the user said before and after it."""

from collections.abc import Iterator
from dataclasses import dataclass

from dreamhooks._core.clock import parse_time
from dreamhooks._core.tool_names import EDITING_TOOLS, SHELL_TOOLS
from dreamhooks._sources.transcripts import records
from dreamhooks._sources.transcripts.calls import Call
from dreamhooks._sources.transcripts.lines import Record
from dreamhooks._sources.transcripts.records import label, mapping, string
from dreamhooks._sources.transcripts.transcript import Position, Scan

_KEPT_ARGUMENTS = ("command", "file_path", "notebook_path")
_MAX_PROMPT_CHARS = 4_000


@dataclass(slots=True)
class PastCall:
    id: str  # the same in every fork of its session
    call: Call
    session: str
    line: int
    at: float
    first_cwd: str  # of its session
    asked: str  # the user's message before it
    answered: str | None = None  # their next one, if any
    was_refused: bool = False  # or interrupted
    was_blocked: bool = False  # by a guard


def past_calls(path: str) -> list[PastCall]:
    calls: dict[str, PastCall] = {}
    unanswered: list[PastCall] = []
    asked = first_cwd = ""
    with open(path, "rb") as file:
        for record, (_, line) in Scan(file, Position()):
            first_cwd = first_cwd or label(record.get("cwd"))
            for block in _blocks(record, "tool_use"):
                if call := _call(block, record):
                    at = parse_time(string(record.get("timestamp"))) or 0.0
                    key = string(block.get("id")) or f"{path}:{line}"
                    calls[key] = PastCall(
                        key, call, label(record.get("sessionId")), line, at, first_cwd, asked
                    )
                    unanswered.append(calls[key])
            said = _note_results(record, calls) or _said(record, unanswered)
            if said:
                asked = said[:_MAX_PROMPT_CHARS]
                for each in unanswered:
                    each.answered = asked
                unanswered.clear()
    return list(calls.values())


def _blocks(record: Record, kind: str) -> Iterator[Record]:
    content = mapping(record.get("message")).get("content")
    return (
        block
        for block in (content if isinstance(content, list) else ())
        if mapping(block).get("type") == kind
    )


def _call(block: Record, record: Record) -> Call | None:
    call = Call.of(block, record)
    if call.tool not in SHELL_TOOLS + EDITING_TOOLS:
        return None
    return Call(call.tool, {name: call.arguments.get(name) for name in _KEPT_ARGUMENTS}, label(call.cwd))


def _note_results(record: Record, calls: dict[str, PastCall]) -> str:
    """Returns what the user said on refusing a call."""
    for block in _blocks(record, "tool_result"):
        past = calls.get(string(block.get("tool_use_id")))
        if past and (block.get("is_error") or "userFeedback" in record):
            output = records.text_of(block.get("content"))
            comment = records.denial_comment(record, output)
            past.was_refused, past.was_blocked = comment is not None, "dreamhooks guard" in output[:200]
            if comment:
                return comment
    return ""


def _said(record: Record, unanswered: list[PastCall]) -> str:
    attachment = mapping(record.get("attachment"))
    if record.get("isSidechain") or records.has_other_author(attachment or record):
        return ""
    if attachment.get("type") == "queued_command":
        kind, text = records.classify(attachment, attachment.get("prompt"))
    elif record.get("type") == "user":
        kind, text = records.classify(record, mapping(record.get("message")).get("content"))
    else:
        return ""
    if kind == "interrupt" and unanswered:
        unanswered[-1].was_refused = True
    return text if kind in ("typed", "plan") else ""
