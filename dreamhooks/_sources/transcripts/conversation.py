"""Follows a conversation record by record and keeps the turns worth mining.

Nothing carries over from one exchange (a prompt and the work on it) to the next but an interruption. That is
what lets a grown file be read again from the start of its last exchange.
"""

import re
from dataclasses import dataclass, field

from dreamhooks._core.clock import parse_time
from dreamhooks._core.turn import Speaker, Turn
from dreamhooks._sources.transcripts import records
from dreamhooks._sources.transcripts.calls import Call
from dreamhooks._sources.transcripts.fixes import FixFinder, hides_failure
from dreamhooks._sources.transcripts.lines import Record
from dreamhooks._sources.transcripts.pastes import split_pastes
from dreamhooks._sources.transcripts.records import string, text_of
from dreamhooks._sources.transcripts.replies import is_finding, is_narration
from dreamhooks._sources.transcripts.text import abridge, clean, split_sentences
from dreamhooks._text.friction.friction import is_friction

MAX_TYPED_CHARS = 4000  # longer text becomes several turns
MAX_PASTE_CHARS = 1200
MAX_REPLY_CHARS = 1500
_MAX_OPEN_CALLS = 64

_PROMPTS = ("typed", "headless", "command", "shell", "plan")
_SAYS_SOMETHING = re.compile(r"/\S+\s+(?:(?:\S+\s+){2}\S|.*[\u3040-\u9fff\uac00-\ud7af]{4})")

Place = tuple[int, int]  # a line's offset, and its number
Block = tuple[Record, Record, int, int]  # a content block, its record, its index there, and the line


class PromptQueue:
    def __init__(self) -> None:
        self.delivered: list[tuple[Record, int]] = []
        self._waiting: list[Record] = []
        self._recorded: set[str] = set()

    def changed(self, record: Record, line: int) -> None:
        """A "remove" hands a prompt over mid-turn. After a "dequeue" it gets a record of its own."""
        operation = record.get("operation")
        if operation == "enqueue":
            self._waiting.append(record)
        elif operation == "popAll":  # taken back for editing
            self._waiting.clear()
        elif operation in ("remove", "dequeue") and self._waiting:
            named = (
                at for at, old in enumerate(self._waiting) if old.get("content") == record.get("content")
            )
            prompt = self._waiting.pop(next(named, 0))
            if operation == "remove":
                self.delivered.append((prompt, line))

    def recorded(self, content: object) -> None:
        """Newer clients write an attachment as well, and that is the copy to keep."""
        self._recorded.add(text_of(content).strip())

    def take_unrecorded(self) -> list[tuple[Record, int]]:
        delivered, self.delivered = self.delivered, []
        return [
            (prompt, line)
            for prompt, line in delivered
            # Tags and JSON are notices from background tasks.
            if not (text := text_of(prompt.get("content")).strip()).startswith(
                ("{", "/", "<task", "<bash", "<agent")
            )
            and text not in self._recorded
        ]


@dataclass(slots=True)
class _Exchange:
    ours: bool = False  # the agent is relaying one of our commands
    words: Block | None = None  # the agent's latest text, unless it has been kept
    action: Block | None = None  # its latest call, if that came after those words
    open_calls: list[Block] = field(default_factory=list)
    queue: PromptQueue = field(default_factory=PromptQueue)
    fixes: FixFinder = field(default_factory=FixFinder)


class Conversation:
    def __init__(self, start: Place, *, subagent: bool, undated: float) -> None:
        self.restart = start
        self.typed_lines: list[int] = []
        self.friction_lines: list[int] = []
        self.has_person = False
        self.has_script = subagent
        self._subagent = subagent
        self._turns: dict[str, Turn] = {}
        self._time = undated
        self._exchange = _Exchange()
        self._interrupted: Place | None = None

    def finish(self) -> list[Turn]:
        self._keep_reply()
        return sorted(self._turns.values(), key=lambda turn: turn.line)

    def assistant(self, record: Record, content: object, place: Place) -> None:
        exchange = self._exchange
        if (
            exchange.ours
            or record.get("isApiErrorMessage")
            or record["message"].get("model") == "<synthetic>"
        ):
            return
        if record.get("isSidechain") and not self._subagent:
            return
        if exchange.queue.delivered:
            for queued, line in exchange.queue.take_unrecorded():
                self._keep_queued(queued, queued.get("content"), {"cwd": record.get("cwd"), **queued}, line)
        self._interrupted = None
        blocks = content if isinstance(content, list) else [{"type": "text", "text": content}]
        for index, block in enumerate(blocks):
            kind = block.get("type") if isinstance(block, dict) else None
            if kind == "tool_use":
                if (
                    exchange.words
                    and not exchange.action
                    and is_finding(string(exchange.words[0].get("text")))
                ):
                    self._keep_words()
                exchange.action = (block, record, index, place[1])
                exchange.open_calls.append(exchange.action)
                del exchange.open_calls[:-_MAX_OPEN_CALLS]
            elif kind == "text" and string(block.get("text")).strip():
                self._keep_reply()
                echoes_us = exchange.action and Call.of(*exchange.action[:2]).is_ours()
                exchange.words = None if echoes_us else (block, record, index, place[1])
                exchange.action = None

    def user(self, record: Record, content: object, place: Place) -> None:
        sidechain = record.get("isSidechain")
        if sidechain and not self._subagent:
            self.has_script = True
            return
        is_result = False
        if isinstance(content, list):
            for index, block in enumerate(content):
                if isinstance(block, dict) and block.get("type") == "tool_result":
                    is_result = True
                    self._result(block, record, index, place)
        if is_result:
            return
        kind, text = records.classify(record, content)
        if kind == "typed" and not sidechain:
            self.typed_lines.append(place[1])
        if kind == "interrupt":
            self._keep_objected()
            self._interrupted = place
        elif kind in _PROMPTS and not sidechain and not records.has_other_author(record):
            self._prompt(kind, text, record, place)
        else:
            self._keep_reply()

    def queued(self, record: Record, attachment: Record, place: Place) -> None:
        """A prompt typed while the agent was working."""
        if attachment.get("commandMode", "prompt") != "prompt" or records.has_other_author(attachment):
            return
        self._exchange.queue.recorded(attachment.get("prompt"))
        self._keep_queued(attachment, attachment.get("prompt"), record, place[1])

    def queue_changed(self, record: Record, place: Place) -> None:
        self._exchange.queue.changed(record, place[1])

    def _keep_queued(self, flags: Record, content: object, record: Record, line: int) -> None:
        kind, text = records.classify(flags, content)
        if kind != "typed" or record.get("isSidechain") or records.is_our_command(text):
            return
        if self._keep_said(text, record, line, "said"):
            self._keep_objected()

    def _prompt(self, kind: records.Kind, text: str, record: Record, place: Place) -> None:
        if records.is_headless(record):
            self.has_script = True
        else:
            self.has_person = True
        self._keep_reply()
        self.restart = self._interrupted or place
        if kind == "command":
            text = records.command_line(text)
        ours = records.is_our_command(text)
        speaks = kind in ("typed", "headless") or (kind == "command" and _SAYS_SOMETHING.match(text))
        if kind == "plan":
            self._keep("agent", abridge(clean(text), MAX_REPLY_CHARS), record, place[1], "plan")
        elif speaks and not ours and self._keep_said(text, record, place[1], "said"):
            self._keep_objected()
        self._interrupted = None
        self._exchange = _Exchange(ours)

    def _result(self, block: Record, record: Record, index: int, place: Place) -> None:
        exchange = self._exchange
        use = self._close_call(block.get("tool_use_id"))
        failed = block.get("is_error")
        if failed or "userFeedback" in record:
            comment = records.denial_comment(record, text_of(block.get("content")))
            if comment is not None:
                exchange.action = use or exchange.action
                self._keep_objected()
                self._interrupted = place
                if comment:
                    self._keep_said(comment, record, place[1], f"comment{index}")
                    self._interrupted = None
                return
        failed = failed or (use and hides_failure(use[0], block.get("content")))
        result = record.get("toolUseResult")
        if isinstance(result, dict) and "answers" in result and not exchange.ours:
            self._keep_answers(result, record, place[1])
        elif use and (failed or exchange.fixes.failures) and not (call := Call.of(*use[:2])).is_ours():
            output = text_of(block.get("content"))
            if failed:
                exchange.fixes.failed(call, output)
            else:
                self._keep("tool", exchange.fixes.worked(call, output), record, place[1], f"fix{index}")

    def _close_call(self, call_id: object) -> Block | None:
        calls = self._exchange.open_calls
        for index, use in enumerate(calls):
            if use[0].get("id") == call_id:
                return calls.pop(index)
        return None

    def _keep_answers(self, result: Record, record: Record, line: int) -> None:
        for number, (question, answer) in enumerate(records.answers(result)):
            if answer and "questions" in result:
                self._keep("agent", abridge(clean(question), 400), record, line, f"question{number}")
                self._keep_said(answer, record, line, f"answer{number}")

    def _keep_said(self, text: str, record: Record, line: int, part: str) -> bool:
        """Keep the person's words and what they pasted. Returns whether the words show friction."""
        if self._subagent:
            return False
        pieces = [(speaker, piece.strip()) for speaker, piece in split_pastes(clean(text))]
        typed = "\n".join(piece for speaker, piece in pieces if speaker == "user" and piece)
        friction = bool(typed) and is_friction(typed, after_interrupt=self._interrupted is not None)
        if friction and line not in self.friction_lines[-1:]:
            self.friction_lines.append(line)
        for number, (speaker, piece) in enumerate(pieces):
            if speaker == "paste":
                self._keep(speaker, abridge(piece, MAX_PASTE_CHARS), record, line, f"{part}.{number}")
                continue
            for cut, sentences in enumerate(split_sentences(piece, MAX_TYPED_CHARS)):
                self._keep(speaker, sentences, record, line, f"{part}.{number}.{cut}", friction)
        return friction

    def _keep_reply(self) -> None:
        """Keep the agent's latest words if it stopped on them."""
        words = self._exchange.words
        if words and not self._exchange.action and not is_narration(words[0]["text"]):
            self._keep_words()

    def _keep_objected(self) -> None:
        """Keep what the agent was saying and doing when the person stepped in."""
        self._keep_words()
        if self._exchange.action:
            block, record, index, line = self._exchange.action
            if not (call := Call.of(block, record)).is_ours():
                self._keep("agent", f"Action: {call.describe()}", record, line, str(index))

    def _keep_words(self) -> None:
        if self._exchange.words:
            block, record, index, line = self._exchange.words
            self._keep("agent", abridge(clean(block["text"]), MAX_REPLY_CHARS), record, line, str(index))
            self._exchange.words = None

    def _keep(
        self, speaker: Speaker, text: str, record: Record, line: int, part: str, friction: bool = False
    ) -> None:
        if not text:
            return
        self._time = parse_time(string(record.get("timestamp"))) or self._time
        key = f"{records.identity(record)}:{part}"
        cwd, prompt_id = records.label(record.get("cwd")), records.label(record.get("promptId"))
        self._turns.setdefault(key, Turn(key, line, speaker, text, self._time, cwd, friction, prompt_id))
