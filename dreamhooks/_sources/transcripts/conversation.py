"""Follows a session's events and keeps the turns worth mining.

Nothing carries over from one exchange (a prompt and the work on it) to the next but an interruption. That is
what lets a grown file be read again from the start of its last exchange.

A stored turn's key is made from its id and its text, so changing either has finished work paid for again.
To keep something more, add an extra turn beside it.
"""

import re
from dataclasses import dataclass, field

from dreamhooks._core.turn import INTERRUPTED, Speaker, Turn
from dreamhooks._sources.transcripts.events import Call, Event, Prompt, Reply, Result, Stamp
from dreamhooks._sources.transcripts.failures import FailureFinder
from dreamhooks._sources.transcripts.fixes import FixFinder, hides_failure
from dreamhooks._sources.transcripts.lines import Position
from dreamhooks._sources.transcripts.pastes import split_pastes
from dreamhooks._sources.transcripts.replies import is_finding, is_narration, named_items
from dreamhooks._sources.transcripts.text import abridged_by_sentence, clean, split_sentences
from dreamhooks._text.friction.friction import is_friction

MAX_TYPED_CHARS = 4000  # longer text becomes several turns
MAX_PASTE_CHARS = 1200
MAX_REPLY_CHARS = 1500
_MAX_QUESTION_CHARS = 400

_SAYS_SOMETHING = re.compile(r"/\S+\s+(?:(?:\S+\s+){2}\S|.*[\u3040-\u9fff\uac00-\ud7af]{4})")


@dataclass(slots=True)
class _Exchange:
    ours: bool = False  # the agent is relaying one of our commands
    words: Reply | None = None  # the agent's latest text, unless it has been kept
    action: Call | None = None  # its latest call, if that came after those words
    abridged: Reply | None = None  # its latest text to be kept, if that lost its middle
    fixes: FixFinder = field(default_factory=FixFinder)
    failures: FailureFinder = field(default_factory=FailureFinder)


class Conversation:
    def __init__(self, start: Position, *, undated: float) -> None:
        self.restart = start
        self.typed_lines: list[int] = []
        self.friction_lines: list[int] = []
        self.has_person = False
        self.has_script = False
        self._in_subagent_file = False
        self._turns: dict[str, Turn] = {}
        self._time = undated
        self._exchange = _Exchange()
        self._interrupted: Position | None = None

    def follow(self, event: Event, *, in_subagent_file: bool) -> None:
        self._in_subagent_file = in_subagent_file
        if event.stamp.by_subagent and not in_subagent_file:
            self.has_script = True
        elif isinstance(event, Prompt):
            self._prompt(event)
        elif isinstance(event, Result):
            self._result(event)
        elif not self._exchange.ours:
            self._interrupted = None
            self._work(event)

    def finish(self) -> list[Turn]:
        self._keep_reply()
        return sorted(self._turns.values(), key=lambda turn: turn.line)

    def _work(self, event: Reply | Call) -> None:
        exchange = self._exchange
        if isinstance(event, Call):
            if exchange.words and not exchange.action and is_finding(exchange.words.text):
                self._keep_words()
            exchange.action = event
        else:
            self._keep_reply()
            echoes_us = exchange.action and exchange.action.is_ours()
            exchange.words, exchange.action = None if echoes_us else event, None

    def _prompt(self, prompt: Prompt) -> None:
        if prompt.opens_exchange:
            self._open_exchange(prompt)
        elif prompt.kind == "interrupt":
            self._keep_objected()
            if not (self._exchange.ours or self._in_subagent_file):
                self._keep("agent", INTERRUPTED, prompt.stamp, "interrupt", is_extra=True)
            self._interrupted = prompt.stamp.position
        elif prompt.kind == "notice":
            self._keep_reply()
        elif not prompt.is_ours() and self._keep_said(prompt.text, prompt.stamp, "said"):
            self._keep_objected()

    def _open_exchange(self, prompt: Prompt) -> None:
        kind, text, stamp, ours = prompt.kind, prompt.text, prompt.stamp, prompt.is_ours()
        self.has_script |= prompt.by_script
        self.has_person |= not prompt.by_script
        if kind == "typed" and not prompt.by_script:
            self.typed_lines.append(stamp.line)
        self._keep_reply()
        self.restart = self._interrupted or stamp.position
        speaks = kind == "typed" or (kind in ("command", "built-in") and _SAYS_SOMETHING.match(text))
        if kind == "plan":
            self._keep("agent", abridged_by_sentence(clean(text), MAX_REPLY_CHARS), stamp, "plan")
        elif speaks and not ours and self._keep_said(text, stamp, "said"):
            self._keep_objected()
        elif kind == "command" and not (speaks or ours or self._in_subagent_file):
            self._keep(
                "user", abridged_by_sentence(clean(text), MAX_PASTE_CHARS), stamp, "command", is_extra=True
            )
        self._interrupted = None
        self._exchange = _Exchange(ours)

    def _result(self, result: Result) -> None:
        exchange, stamp = self._exchange, result.stamp
        call = None if exchange.ours else result.call
        if result.refusal is not None:
            exchange.action = call or exchange.action
            self._keep_objected()
            self._interrupted = stamp.position
            if result.refusal:
                self._keep_said(result.refusal, stamp, f"comment{result.index}")
                self._interrupted = None
        elif result.answers is not None and not exchange.ours:
            for number, (question, answer) in enumerate(result.answers):
                if answer:
                    self._keep(
                        "agent",
                        abridged_by_sentence(clean(question), _MAX_QUESTION_CHARS),
                        stamp,
                        f"question{number}",
                    )
                    self._keep_said(answer, stamp, f"answer{number}")
        elif call and not call.is_ours():
            self._outcome(call, result)

    def _outcome(self, call: Call, result: Result) -> None:
        fixes = self._exchange.fixes
        if result.failed or hides_failure(call, result.output):
            fixes.failed(call, result.output)
        elif fixes.failures:
            self._keep("tool", fixes.worked(call, result.output), result.stamp, f"fix{result.index}")
        for number, text in enumerate(dict.fromkeys(self._exchange.failures.follow(call, result))):
            self._keep("failure", text, result.stamp, f"failure{result.index}.{number}", is_extra=True)

    def _keep_said(self, text: str, stamp: Stamp, part: str) -> bool:
        """Keeps the person's words and what they pasted. Returns whether the words show friction."""
        if self._in_subagent_file:
            return False
        pieces = [(speaker, piece.strip()) for speaker, piece in split_pastes(clean(text))]
        typed = "\n".join(piece for speaker, piece in pieces if speaker == "user" and piece)
        friction = bool(typed) and is_friction(typed, after_interrupt=self._interrupted is not None)
        if friction and stamp.line not in self.friction_lines[-1:]:
            self.friction_lines.append(stamp.line)
        self._keep_named(typed)
        for number, (speaker, piece) in enumerate(pieces):
            if speaker == "paste":
                self._keep(speaker, abridged_by_sentence(piece, MAX_PASTE_CHARS), stamp, f"{part}.{number}")
                continue
            for cut, sentences in enumerate(split_sentences(piece, MAX_TYPED_CHARS)):
                self._keep(speaker, sentences, stamp, f"{part}.{number}.{cut}", friction=friction)
        return friction

    def _keep_named(self, typed: str) -> None:
        """Keeps what the person names of the middle that a long reply lost."""
        if reply := self._exchange.abridged:
            text = clean(reply.text)
            items = named_items(text, abridged_by_sentence(text, MAX_REPLY_CHARS), typed[:MAX_TYPED_CHARS])
            self._keep("agent", items, reply.stamp, f"{reply.index}.named", is_extra=True)

    def _keep_reply(self) -> None:
        """Keeps the agent's latest words if it stopped on them."""
        words = self._exchange.words
        if words and not self._exchange.action and not is_narration(words.text):
            self._keep_words()

    def _keep_objected(self) -> None:
        """Keeps what the agent was saying and doing when the person stepped in."""
        self._keep_words()
        if (call := self._exchange.action) and not call.is_ours():
            self._keep("agent", f"Action: {call.describe()}", call.stamp, str(call.index))

    def _keep_words(self) -> None:
        if words := self._exchange.words:
            self._keep(
                "agent",
                abridged_by_sentence(clean(words.text), MAX_REPLY_CHARS),
                words.stamp,
                str(words.index),
            )
            self._exchange.abridged = words if len(words.text) > MAX_REPLY_CHARS else None
            self._exchange.words = None

    def _keep(
        self,
        speaker: Speaker,
        text: str,
        stamp: Stamp,
        part: str,
        *,
        friction: bool = False,
        is_extra: bool = False,
    ) -> None:
        if not text:
            return
        at = stamp.at or self._time
        self._time = self._time if is_extra else at
        key = f"{stamp.id}:{part}"
        turn = Turn(key, stamp.line, speaker, text, at, stamp.cwd, friction, stamp.prompt_id, is_extra)
        self._turns.setdefault(key, turn)
