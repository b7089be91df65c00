"""What one record of a transcript is, and who wrote it. Any field may be missing or mistyped."""

import hashlib
import json
import re
from typing import Any, Literal

from dreamhooks._core.secrets.private import without_private
from dreamhooks._sources.transcripts.lines import Record
from dreamhooks._sources.transcripts.text import split_blocks, without_blocks

Kind = Literal["typed", "headless", "command", "shell", "plan", "interrupt", "injected"]

# Known to hold nothing that we keep. Any other type is counted as unknown.
IGNORED_TYPES = frozenset(
    {
        *("progress", "system", "summary", "file-history-snapshot", "last-prompt"),
        *("pr-link", "custom-title", "ai-title", "agent-name", "mode", "permission-mode", "tools-used"),
        *("api-request", "api-request-blob", "api-request-shape", "api-request-route"),
        *("call-started", "declined-call", "cost-state", "atis-latch"),
    }
)

_WRAPPER = re.compile(r"<(system-reminder|system[_-]instruction|ide_opened_file|ide_selection)>")
_OPENINGS: dict[Kind, tuple[str, ...]] = {
    "interrupt": ("[Request interrupted by user",),
    "command": ("<command-name>", "<command-message>"),
    "shell": ("<bash-input>",),
    "plan": ("Implement the following plan:",),
    "injected": (
        *("<local-command-", "<bash-stdout>", "<bash-stderr>", "<task-notification>", "<teammate-message"),
        *("<user-prompt-submit-hook>", "Operation stopped by hook", "Stop hook feedback"),
        *("<ci-monitor-event>", "<create-pr-command>", "Unknown skill:", "Unknown slash command"),
        "This session is being continued from a previous conversation",
    ),
}
_ATTRIBUTES = r"(?:\s[^<>]{0,600})?>"
_OTHER_AGENT = re.compile(rf"<((?:teammate|agent|cross-session)-message|channel(?= source=)){_ATTRIBUTES}")
_NOTICE = re.compile(
    r"<(local-command-\w+|bash-std(?:out|err)|task-notification|user-prompt-submit-hook|ci-monitor-event"
    rf"|create-pr-command|external-event|system-reminder){_ATTRIBUTES}"
)
_LATER_OPENING = re.compile("\n(?:" + "|".join(map(re.escape, _OPENINGS["injected"])) + ")")
_COMMAND_NAME = re.compile(r"<command-name>/?([^<]*)</command-name>")
_OUR_COMMAND = re.compile(r"/(?:dreamhooks:\S+|dream|ctx-dream)(?:\s|$)")
_REFUSAL = "The user doesn't want to "
_REFUSAL_NOTE = "\n\nNote: The user's next message"


def string(value: object) -> str:
    return value if isinstance(value, str) else ""


def label(value: object) -> str:
    """A path or an id that can be stored: a lone surrogate or a NUL would make SQLite or the OS refuse it."""
    return string(value).encode("utf-8", "replace").decode().replace("\0", "")


def mapping(value: object) -> Record:
    return value if isinstance(value, dict) else {}


def text_of(content: object) -> str:
    if not isinstance(content, list):
        return string(content)
    return "\n".join(string(block.get("text")) for block in content if mapping(block).get("type") == "text")


def classify(record: Record, content: object) -> tuple[Kind, str]:
    """The kind of a prompt, and its text without what the client wrapped around it."""
    if record.get("isMeta") or record.get("isCompactSummary"):
        return "injected", ""
    text = without_blocks(text_of(content), _WRAPPER).strip()
    if "<" in text or "\n" in text:
        text = _without_injected(text, is_human=mapping(record.get("origin")).get("kind") == "human")
    for kind, openings in _OPENINGS.items():
        if text.startswith(openings):
            return kind, text
    if not text:
        return "injected", ""
    return ("headless" if is_headless(record) else "typed"), text


def _without_injected(text: str, *, is_human: bool) -> str:
    """The text without the notices and other agents' messages that stand anywhere in it."""
    if text.startswith((*_OPENINGS["command"], *_OPENINGS["shell"], *_OPENINGS["plan"])):
        return text
    has_block = _NOTICE.search(text) or _OTHER_AGENT.search(text)
    if not has_block and not _LATER_OPENING.search(text):
        return text
    text = without_private(text)  # before a cut can part its tags
    if is_human:
        return without_blocks(without_blocks(text, _OTHER_AGENT), _NOTICE).strip()
    if message := _OTHER_AGENT.search(text):
        # The client introduces such a message, and follows it with advice of its own.
        before = text[: message.start()].rstrip()
        if f"</{message[1]}>" in text or text[: message.start()].rstrip(" \t").endswith("\n"):
            text = before.rpartition("\n")[0] if before.endswith(":") else before
    pieces = list(split_blocks(text, _NOTICE))
    kept = [
        piece.rstrip().rpartition("\n")[0] if following and piece.rstrip().endswith(":") else piece
        for (inside, piece), (following, _) in zip(pieces, [*pieces[1:], (False, "")], strict=True)
        if not inside
    ]
    return _LATER_OPENING.split("".join(kept), maxsplit=1)[0].strip()


def is_headless(record: Record) -> bool:
    """Not "sdk-ts": editors that people type into are built on it."""
    return record.get("entrypoint") in ("sdk-cli", "sdk-py")


def has_other_author(record: Record) -> bool:
    """Recent clients say so when a prompt came from a task, a channel or another agent."""
    return string(mapping(record.get("origin")).get("kind")) not in ("", "human")


def command_line(text: str) -> str:
    """A slash command as it was typed."""
    name = _COMMAND_NAME.search(text)
    arguments = text.partition("<command-args>")[2].rpartition("</command-args>")[0]
    return f"/{name[1] if name else ''} {arguments}".strip()


def is_our_command(line: str) -> bool:
    return bool(_OUR_COMMAND.match(line))


def denial_comment(record: Record, output: str) -> str | None:
    """What the person said on refusing a call: empty if nothing, and None if they did not refuse it."""
    if comment := string(record.get("userFeedback")):
        return comment
    if not output.startswith(_REFUSAL):
        return None
    return without_blocks(output.partition("the user said:")[2], _WRAPPER).partition(_REFUSAL_NOTE)[0].strip()


def answers(result: Record) -> list[tuple[str, str]]:
    """The questions that the agent asked, each with what the person chose or wrote."""
    pairs = []
    for question, answer in mapping(result.get("answers")).items():
        chosen: list[Any] = answer if isinstance(answer, list) else [answer]
        notes = mapping(mapping(result.get("annotations")).get(question)).get("notes")
        pairs.append((question, "\n".join(filter(None, map(string, [*chosen, notes])))))
    return pairs


def identity(record: Record) -> str:
    """The same for every copy of a record, whichever session holds it."""
    uuid = string(record.get("uuid"))
    if uuid.isascii() and 0 < len(uuid) <= 64 and "REDACTED" not in uuid:  # publishers' filters hit ids too
        return uuid
    try:
        content = json.dumps([record.get(key) for key in ("timestamp", "message", "attachment", "content")])
    except RecursionError:
        content = string(record.get("timestamp"))
    return hashlib.sha256(content.encode("utf-8", "replace")).hexdigest()[:32]
