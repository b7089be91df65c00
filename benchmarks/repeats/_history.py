"""A labelled history, read as the events that the client would have sent to a plugin."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

Json = dict[str, Any]

_NOT_TYPED = ("<command-", "<local-command-", "<task-notification", "<bash-", "[Request interrupted")
_ADDED_BY_TOOLS = re.compile(r"<(system[_-]\w+)>.*?</\1>", re.DOTALL)


@dataclass(frozen=True)
class Event:
    at: float
    session: str
    line: int  # from 1; a tool's events are at its result, which is when the agent reads what they add
    name: str
    fields: Json


@dataclass
class Session:
    """One transcript, with `checkout` in place of the folder that it was recorded in."""

    id: str
    lines: list[bytes] = field(default_factory=list)
    times: list[float] = field(default_factory=list)  # of each line, never falling
    events: list[Event] = field(default_factory=list)
    talk: list[tuple[int, str, str]] = field(default_factory=list)  # line, who, text

    def turn_before(self, line: int) -> list[tuple[int, str, str]]:
        """From the last prompt before `line` up to it. Empty at the session's first prompt."""
        earlier = [said for said in self.talk if said[0] < line]
        prompts = [index for index, (_, who, _) in enumerate(earlier) if who == "user"]
        return earlier[prompts[-1] :] if prompts else []


class History:
    def __init__(self, labels: Path, folder: Path, checkout: Path, first: int | None) -> None:
        labelled = json.loads(labels.read_bytes())
        seen: set[str] = set()
        self.sessions = {
            name: _read_session(folder / f"{name}.jsonl", checkout, seen)
            for name in labelled["sessions"][:first]
        }
        self.lessons: list[Json] = labelled["lessons"]
        self.failures: list[Json] = labelled["failures"]
        # By the clock, since sessions overlap and a dream must not read what has yet to be said.
        self.events = sorted((e for s in self.sessions.values() for e in s.events), key=lambda e: e.at)

    def repeats(self, labelled: Json) -> list[Json]:
        """The occurrences of a lesson or failure outside its first session."""
        order = list(self.sessions)
        found = [one for one in labelled["occurrences"] if one["session"] in self.sessions]
        first = min((one["session"] for one in found), key=order.index, default="")
        return [one for one in found if one["session"] != first]

    def sparable_repeats(self) -> list[tuple[Json, Json]]:
        sparable = [lesson for lesson in self.lessons if lesson["sparable"] != "no"]
        return [(lesson, repeat) for lesson in sparable for repeat in self.repeats(lesson)]

    def time_of(self, occurrence: Json) -> float:
        return self.sessions[occurrence["session"]].times[occurrence["line"] - 1]


def cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most // 2]} […] {text[-most // 2 :]}"


def _read_session(path: Path, checkout: Path, seen: set[str]) -> Session:
    data = path.read_bytes()
    if recorded_in := re.search(rb'"cwd": ?"([^"]+)"', data):
        data = re.sub(re.escape(recorded_in[1]) + rb"(?![\w-])", lambda _: bytes(checkout), data)
    session = Session(path.stem, data.splitlines(keepends=True))
    calls: dict[str, Json] = {}
    at, events = 0.0, []
    for line, raw in enumerate(session.lines, 1):
        record = _parsed(raw)
        if "timestamp" in record:
            at = max(at, datetime.fromisoformat(record["timestamp"]).timestamp())
        session.times.append(at)
        if record.get("isSidechain"):
            continue
        happened = list(_happenings(record, line, calls, session))
        if record.get("uuid") not in seen:  # a resumed session starts with copies of its parent's records
            events += [Event(at, session.id, line, name, fields) for name, fields in happened]
        if "REDACTED" not in record.get("uuid", "REDACTED"):
            seen.add(record["uuid"])
    start = Event(events[0].at if events else at, session.id, 0, "SessionStart", {"source": "startup"})
    end = Event(at, session.id, len(session.lines) + 1, "SessionEnd", {"reason": "other"})
    session.events = [start, *events, end]
    return session


def _parsed(raw: bytes) -> Json:
    try:
        return json.loads(raw)
    except ValueError:
        return {}


def _happenings(
    record: Json, line: int, calls: dict[str, Json], session: Session
) -> Iterator[tuple[str, Json]]:
    """The hooks that a record fires. What it says is added to the session's talk."""
    if record.get("subtype") == "compact_boundary":
        yield "SessionStart", {"source": "compact"}
    if (
        record.get("type") not in ("user", "assistant")
        or record.get("isMeta")
        or record.get("isCompactSummary")
    ):
        return
    content = record["message"]["content"]
    text = _text(content)
    if record["type"] == "assistant" and text.strip():
        session.talk.append((line, "agent", text))
    elif text.strip() and not text.lstrip().startswith(_NOT_TYPED):
        session.talk.append((line, "user", _ADDED_BY_TOOLS.sub("", text).strip()))
        yield "UserPromptSubmit", {"prompt": text}
    for block in content if isinstance(content, list) else []:
        if block["type"] == "tool_use":
            calls[block["id"]] = {"tool_name": block["name"], "tool_input": block["input"]}
        elif block["type"] == "tool_result" and (call := calls.pop(block["tool_use_id"], None)):
            output = _text(block.get("content") or "")
            shown = cut(json.dumps(call["tool_input"], ensure_ascii=False), 240)
            session.talk.append((line, "tool", f"{call['tool_name']} {shown} -> {cut(output, 200)}"))
            yield "PreToolUse", call
            if block.get("is_error"):
                yield "PostToolUseFailure", call | {"error": output}
            else:
                yield "PostToolUse", call | {"tool_response": record.get("toolUseResult", output)}


def _text(content: str | list[Json]) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(block["text"] for block in content if block["type"] == "text")
