"""Lives through a history, and keeps all that the agent was given. It resumes at the last dream begun."""

import json
import os
import shutil
import subprocess
import sys
from bisect import bisect_left
from pathlib import Path

from benchmarks.repeats._answers import StandIn, save
from benchmarks.repeats._history import Event, History, Json, Session
from benchmarks.repeats._product import Product, rfc3339

PATIENCE_SECONDS = 540  # the product gives up on a call after 600


class Life:
    def __init__(self, history: History, product: Product, api: StandIn, work: Path) -> None:
        self._history = history
        self._product = product
        self._api = api
        self._work = work
        self._written: dict[str, int] = {}
        self._lived: Json = {"deliveries": [], "dreams": []}

    def live(self, backend: str, every: int) -> Json:
        """The deliveries, the dreams, and the brief and memories after the last dream."""
        if (result := self._work / "lived.json").exists():
            return json.loads(result.read_bytes())
        product, events = self._product, self._history.events
        starts = [index for index, event in enumerate(events) if event.line == 0]
        ends = [*starts[every::every], len(events)]
        for transcript in product.transcripts.glob("*.jsonl"):
            transcript.unlink()
        resumed = max((int(path.parent.name) for path in self._work.glob("saved/*/lived.json")), default=-1)
        if resumed < 0:
            shutil.rmtree(product.state, ignore_errors=True)
            product.now = events[0].at
            product.check_out()
            product.lift_limits()
        for number, (start, end) in enumerate(zip([0, *ends], ends, strict=False)):
            if number < resumed:
                continue
            dream_at = events[end].at if end < len(events) else events[-1].at + 60
            if number == resumed:
                self._advance(events[:end], dream_at)
            else:
                with product.without_background_runs():
                    self._play(events[start:end])
                    for session in self._advance(events[:end], dream_at):
                        product.hook("Stop", session, {})
                self._save(number)
            while not self._dream(number, backend):
                print("An answer was late. The dream starts again.", file=sys.stderr)
            print(f"Dream {number + 1} of {len(ends)}, {rfc3339(dream_at)}", file=sys.stderr)
        self._lived["brief"] = product.ask("brief")["text"]
        self._lived["memories"] = [memory["text"] for memory in product.ask("list")["memories"]]
        save(result, self._lived)
        return self._lived

    def _play(self, events: list[Event]) -> None:
        tried = set()
        for event in events:
            if event.name == "PreToolUse":  # once for each file or command, which halves the time
                arguments = event.fields["tool_input"]
                target = (
                    event.session,
                    event.fields["tool_name"],
                    str(arguments.get("file_path", arguments)),
                )
                if target in tried:
                    continue
                tried.add(target)
            self._product.now = event.at
            if event.name == "SessionStart":
                self._product.check_out()
            self._write(self._history.sessions[event.session], event.line - 1)
            text = self._product.hook(event.name, event.session, event.fields)
            if text or event.name == "SessionStart":
                delivery = {"session": event.session, "line": event.line, "at": event.at, "hook": event.name}
                self._lived["deliveries"].append(delivery | {"text": text})

    def _advance(self, past: list[Event], at: float) -> list[str]:
        """The sessions still open, once the code and the transcripts are as they were at that time."""
        self._product.now = at
        self._product.check_out()
        ended = {event.session for event in past if event.name == "SessionEnd"}
        begun = [self._history.sessions[event.session] for event in past if event.line == 0]
        for session in begun:
            self._write(
                session, len(session.lines) if session.id in ended else bisect_left(session.times, at)
            )
        return [session.id for session in begun if session.id not in ended]

    def _write(self, session: Session, lines: int) -> None:
        written = self._written.get(session.id, 0)
        if lines > written:
            path = self._product.transcripts / f"{session.id}.jsonl"
            with path.open("ab") as file:
                file.writelines(session.lines[written:lines])
            os.utime(path, (session.times[lines - 1],) * 2)
            self._written[session.id] = lines

    def _save(self, number: int) -> None:
        saved = self._work / "saved" / str(number)
        shutil.rmtree(saved, ignore_errors=True)
        shutil.copytree(self._product.state, saved / "state", symlinks=True)
        save(saved / "lived.json", self._lived)
        shutil.rmtree(saved.with_name(str(number - 1)), ignore_errors=True)

    def _dream(self, number: int, backend: str) -> bool:
        """False if it was stopped before a call could time out, which would have counted as a failure."""
        saved = self._work / "saved" / str(number)
        shutil.rmtree(self._product.state, ignore_errors=True)
        shutil.copytree(saved / "state", self._product.state, symlinks=True)
        self._lived = json.loads((saved / "lived.json").read_bytes())
        dream = self._product.start("dream", "--backend", backend)
        try:
            output = self._outcome(dream)
        finally:
            dream.kill()
        calls, tokens = self._api.take_spending()
        if output is not None:
            spent = {"at": self._product.now, "calls": calls, "tokens": tokens}
            self._lived["dreams"].append(spent | {"report": output})
        return output is not None

    def _outcome(self, dream: "subprocess.Popen[str]") -> Json | None:
        while self._api.longest_wait() < PATIENCE_SECONDS:
            try:
                output, errors = dream.communicate(timeout=1)
            except subprocess.TimeoutExpired:
                continue
            if '"tasks"' not in output:
                sys.exit(f"The dream failed: {output}{errors}")
            return json.loads(output)
        return None
