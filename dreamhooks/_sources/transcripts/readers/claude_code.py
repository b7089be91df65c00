"""Claude Code's transcripts, whatever version wrote them."""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from glob import escape, glob
from typing import Any

from dreamhooks._core.paths import client_dir
from dreamhooks._core.secrets.private import without_private
from dreamhooks._sources.transcripts.events import Call, Event, Prompt, PromptKind, Reply, Result, Stamp
from dreamhooks._sources.transcripts.lines import Json, Position, Scan, label, mapping, string
from dreamhooks._sources.transcripts.readers.reader import Reader
from dreamhooks._sources.transcripts.text import split_blocks, without_blocks

# Known to hold nothing that we keep. Any other type is counted as unknown.
_IGNORED_TYPES = frozenset(
    {
        *("progress", "system", "summary", "file-history-snapshot", "last-prompt"),
        *("pr-link", "agent-name", "mode", "permission-mode", "tools-used"),
        *("api-request", "api-request-blob", "api-request-shape", "api-request-route"),
        *("call-started", "declined-call", "cost-state", "atis-latch"),
    }
)

_WRAPPER = re.compile(r"<(system-reminder|system[_-]instruction|ide_opened_file|ide_selection)>")
_OPENINGS: dict[PromptKind, tuple[str, ...]] = {
    "interrupt": ("[Request interrupted by user",),
    "command": ("<command-name>", "<command-message>"),
    "shell": ("<bash-input>",),
    "plan": ("Implement the following plan:",),
    "notice": (
        *("<local-command-", "<bash-stdout>", "<bash-stderr>", "<task-notification>", "<teammate-message"),
        *("<user-prompt-submit-hook>", "Operation stopped by hook", "Stop hook feedback"),
        *("<ci-monitor-event>", "<create-pr-command>", "Unknown skill:", "Unknown slash command"),
        "This session is being continued from a previous conversation",
        # The client adds one of these after a task's notice.
        *("Read the output file to retrieve the result:", "Full transcript available at:"),
    ),
}
_ATTRIBUTES = r"(?:\s[^<>]{0,600})?>"
_OTHER_AGENT = re.compile(rf"<((?:teammate|agent|cross-session)-message|channel(?= source=)){_ATTRIBUTES}")
_NOTICE = re.compile(
    r"<(local-command-\w+|bash-std(?:out|err)|task-notification|user-prompt-submit-hook|ci-monitor-event"
    rf"|create-pr-command|external-event|system-reminder){_ATTRIBUTES}"
)
_LATER_OPENING = re.compile("\n(?:" + "|".join(map(re.escape, _OPENINGS["notice"])) + ")")
_COMMAND_NAME = re.compile(r"<command-name>/?([^<]*)</command-name>")
_REFUSAL = "The user doesn't want to "
_REFUSAL_ENDING = "\n\nNote: The user's next message"
# What the client carries out itself is written with its name first. These few reach the model as prompts.
_BUILT_IN_PROMPTS = ("/init", "/insights", "/statusline")
_HOOK_REFUSAL = re.compile(
    r"(?:<tool_use_error>)?(?:PreToolUse:\S+ hook (?:blocking )?error|\w+ operation blocked by hook):"
    r"\s*(?:- )?(?:\[.{0,500}?\]: )?"
)


def find() -> Iterator[str]:
    """Every session of every project: a folder's name does not say reliably whose sessions it holds."""
    pattern = os.path.join(escape(client_dir()), "projects", "*", "*.jsonl")
    yield from glob(pattern, include_hidden=True)


def read(scan: Scan) -> Iterator[Event]:
    scan.is_subagent = scan.stem.startswith("agent-")
    queue, is_named, users_title = _PromptQueue(), False, ""
    for fields, position in scan:
        scan.cwd = scan.cwd or label(fields.get("cwd"))
        # Older clients begin a resumed session with lines of the one before.
        if not is_named and (session := fields.get("sessionId")):
            scan.session, is_named = label(session) or scan.stem, session == scan.stem
        kind, message = fields.get("type"), fields.get("message")
        if kind == "assistant" and isinstance(message, dict):
            yield from _from_agent(fields, position, queue)
        elif kind == "user" and isinstance(message, dict):
            if results := list(_results(fields, position)):
                yield from results
                continue
            prompt = _prompt(fields, position)
            queue = _PromptQueue() if prompt.opens_exchange else queue
            yield prompt
        elif kind == "attachment":
            yield from queue.attached(fields, position)
        elif kind == "queue-operation":
            queue.changed(fields, position)
        elif kind in ("custom-title", "ai-title"):
            users_title = string(fields.get("customTitle")) or users_title
            scan.title = users_title or string(fields.get("aiTitle"))
        elif not isinstance(kind, str) or kind not in _IGNORED_TYPES:
            scan.unknown_objects += 1


class _PromptQueue:
    """Prompts typed while the agent works. Newer clients write an attachment too, which is the copy to keep."""

    def __init__(self) -> None:
        self._waiting: list[Json] = []
        self._delivered: list[tuple[Json, Position]] = []
        self._attached: set[str] = set()

    def changed(self, fields: Json, position: Position) -> None:
        """Follows one operation on the queue.

        A "remove" hands a prompt over mid-turn. After a "dequeue" it gets a line of its own.
        """
        operation, content = fields.get("operation"), fields.get("content")
        if operation == "enqueue":
            self._waiting.append(fields)
        elif operation == "popAll":  # taken back for editing
            self._waiting.clear()
        elif operation in ("remove", "dequeue") and self._waiting:
            named = (at for at, old in enumerate(self._waiting) if old.get("content") == content)
            prompt = self._waiting.pop(next(named, 0))
            if operation == "remove":
                self._delivered.append((prompt, position))

    def attached(self, fields: Json, position: Position) -> Iterator[Prompt]:
        attachment = mapping(fields.get("attachment"))
        is_prompt = attachment.get("commandMode", "prompt") == "prompt"
        if attachment.get("type") == "queued_command" and is_prompt and not _has_other_author(attachment):
            self._attached.add(text_of(attachment.get("prompt")).strip())
            yield from _queued(attachment, attachment.get("prompt"), _stamp(fields, position))

    def take_unattached(self, cwd: object) -> Iterator[Prompt]:
        while self._delivered:
            fields, position = self._delivered.pop(0)
            text = text_of(fields.get("content")).strip()
            # Tags and JSON are notices from background tasks.
            if not text.startswith(("{", "/", "<task", "<bash", "<agent")) and text not in self._attached:
                yield from _queued(fields, fields.get("content"), _stamp({"cwd": cwd, **fields}, position))


def _queued(flags: Json, content: object, stamp: Stamp) -> Iterator[Prompt]:
    kind, text = _classify(flags, content)
    if kind == "typed" and not _is_headless(flags) and not stamp.by_subagent:
        yield Prompt(stamp, "queued", text)


def _from_agent(fields: Json, position: Position, queue: _PromptQueue) -> Iterator[Event]:
    if fields.get("isApiErrorMessage") or fields["message"].get("model") == "<synthetic>":
        return
    stamp, content = _stamp(fields, position), fields["message"].get("content")
    if not stamp.by_subagent:
        yield from queue.take_unattached(fields.get("cwd"))
    blocks = content if isinstance(content, list) else [{"type": "text", "text": content}]
    for index, block in enumerate(map(mapping, blocks)):
        if block.get("type") == "tool_use":
            yield Call(
                stamp, index, string(block.get("id")), string(block.get("name")), mapping(block.get("input"))
            )
        elif block.get("type") == "text" and string(block.get("text")).strip():
            yield Reply(stamp, index, block["text"])


def _results(fields: Json, position: Position) -> Iterator[Result]:
    content = fields["message"].get("content")
    for index, block in enumerate(map(mapping, content if isinstance(content, list) else ())):
        if block.get("type") != "tool_result":
            continue
        output, failed = text_of(block.get("content")), bool(block.get("is_error"))
        result = Result(_stamp(fields, position), index, string(block.get("tool_use_id")), output, failed)
        if failed or "userFeedback" in fields:
            result.refusal = _refusal(fields, output)
        if failed and (opening := _HOOK_REFUSAL.match(output)):
            result.hook_refusal = output[opening.end() :].removesuffix("</tool_use_error>").strip()
        if "answers" in (details := mapping(fields.get("toolUseResult"))):
            result.answers = _answers(details) if "questions" in details else []
        yield result


def _prompt(fields: Json, position: Position) -> Prompt:
    stamp = _stamp(fields, position)
    kind, text = _classify(fields, fields["message"].get("content"))
    if kind != "interrupt" and (stamp.by_subagent or _has_other_author(fields)):
        kind = "notice"
    elif kind == "command":
        is_local, text = text.startswith("<command-name>"), _command_line(text)
        kind = "built-in" if is_local or text.partition(" ")[0] in _BUILT_IN_PROMPTS else kind
    return Prompt(stamp, kind, "" if kind == "notice" else text, _is_headless(fields))


def _stamp(fields: Json, position: Position) -> Stamp:
    return Stamp(
        _identity(fields),
        position,
        string(fields.get("timestamp")),
        label(fields.get("cwd")),
        label(fields.get("gitBranch")),
        label(fields.get("sessionId")),
        label(fields.get("promptId")),
        bool(fields.get("isSidechain")),
    )


def text_of(content: object) -> str:
    if not isinstance(content, list):
        return string(content)
    return "\n".join(string(block.get("text")) for block in content if mapping(block).get("type") == "text")


def _classify(fields: Json, content: object) -> tuple[PromptKind, str]:
    """The kind of a prompt, and its text without what the client wrapped around it."""
    if fields.get("isMeta") or fields.get("isCompactSummary"):
        return "notice", ""
    text = without_blocks(text_of(content), _WRAPPER).strip()
    if "<" in text or "\n" in text:
        text = _without_injected(text, is_human=mapping(fields.get("origin")).get("kind") == "human")
    for kind, openings in _OPENINGS.items():
        if text.startswith(openings):
            return kind, text
    return ("typed" if text else "notice"), text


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


def _is_headless(fields: Json) -> bool:
    """Whether a script sent it. "sdk-ts" does not count: editors that people type into are built on it."""
    return fields.get("entrypoint") in ("sdk-cli", "sdk-py")


def _has_other_author(fields: Json) -> bool:
    """Whether it came from a task, a channel or another agent, as recent clients say."""
    return string(mapping(fields.get("origin")).get("kind")) not in ("", "human")


def _command_line(text: str) -> str:
    """A slash command as it was typed."""
    name = _COMMAND_NAME.search(text)
    arguments = text.partition("<command-args>")[2].rpartition("</command-args>")[0]
    return f"/{name[1] if name else ''} {arguments}".strip()


def _refusal(fields: Json, output: str) -> str | None:
    """What the person said on refusing a call: empty if nothing, and None if they did not refuse it."""
    if comment := string(fields.get("userFeedback")):
        return comment
    if not output.startswith(_REFUSAL):
        return None
    return (
        without_blocks(output.partition("the user said:")[2], _WRAPPER).partition(_REFUSAL_ENDING)[0].strip()
    )


def _answers(result: Json) -> list[tuple[str, str]]:
    """The questions that the agent asked, each with what the person chose or wrote."""
    pairs = []
    for question, answer in mapping(result.get("answers")).items():
        chosen: list[Any] = answer if isinstance(answer, list) else [answer]
        notes = mapping(mapping(result.get("annotations")).get(question)).get("notes")
        pairs.append((question, "\n".join(filter(None, map(string, [*chosen, notes])))))
    return pairs


def _identity(fields: Json) -> str:
    """The same for every copy of a line, whichever session holds it."""
    uuid = string(fields.get("uuid"))
    if uuid.isascii() and 0 < len(uuid) <= 64 and "REDACTED" not in uuid:  # publishers' filters hit ids too
        return uuid
    try:
        content = json.dumps([fields.get(key) for key in ("timestamp", "message", "attachment", "content")])
    except RecursionError:
        content = string(fields.get("timestamp"))
    return hashlib.sha256(content.encode("utf-8", "replace")).hexdigest()[:32]


READER = Reader("claude-code", find, read)
