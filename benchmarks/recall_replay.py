"""Replays a project's sessions in order through the hooks, learning only from the earlier ones.

    python -m benchmarks.recall_replay FOLDER [--verbose]

FOLDER holds the project's transcripts. The back end `none` learns. The checkout is empty, so no memory has an
anchor and no file has a gotcha. REPEATS is for the published sessions of github.com/obsessiondb/chkit.
"""

import argparse
import json
import os
import re
import statistics
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.decisions import delivered, dream, enter_sandbox
from dreamhooks._sources.transcripts.readers.claude_code import text_of
from dreamhooks._sources.transcripts.transcript import Position, read_transcript
from tests.support.sandbox import make_repo

# Model-labelled: the prompts that say again what the user said in an earlier session, by session and line,
# with a pattern for a line that carries the lesson.
REPEATS = {
    "correction": {
        ("403e3b5f", 178): r"(?=.*\bPRs?\b).*change ?set",
        ("8e52f68a", 3): r"only.{0,20}patch|patch.{0,20}only",
    },
    "instruction": {
        ("a88d2249", 91): r"delete the plan",
        ("6c511b63", 98): r"delete the plan",
        ("3d20c148", 114): r"delete the plan",
        ("359d7e91", 80): r"mark.{0,60}done",
        ("5975c878", 62): r"mark.{0,60}done",
        ("e57e71f0", 3): r"(?=.*\bPRs?\b).*bun verify",
    },
}


def events(path, reading):
    """The line, event and fields of each typed prompt and each failed command."""
    commands = {}
    for number, line in enumerate(path.read_bytes().split(b"\n"), 1):
        if number in reading.malformed_lines or not line.strip():
            continue
        try:
            content = json.loads(line).get("message", {}).get("content")
        except ValueError:
            continue
        if number in reading.typed_lines:
            yield number, "UserPromptSubmit", {"prompt": text_of(content)}
        for block in content if isinstance(content, list) else ():
            if block.get("name") == "Bash":
                commands[block["id"]] = block["input"]
            elif block.get("is_error") and (call := commands.get(block.get("tool_use_id"))):
                yield number, "PostToolUseFailure", {"tool_input": call, "error": text_of(block["content"])}


def replay(folder, verbose):
    """Yields each session with its deliveries: line, event and text."""
    readings = {path: read_transcript(str(path), Position()) for path in folder.glob("*.jsonl")}
    for path in sorted((p for p in readings if readings[p].turns), key=lambda p: readings[p].turns[0].at):
        reading, said = readings[path], []
        for line, event, fields in [(0, "SessionStart", {"source": "startup"}), *events(path, reading)]:
            said.append((line, event, text := delivered(event, reading.session, **fields)))
            if verbose and text and line:
                asked = " ".join(
                    fields.get("error", fields.get("prompt")).split("</system_instruction>")[-1].split()
                )
                print(f"--- {reading.session[:8]} line {line}: {asked[:300]}\n{text}")
        yield reading.session[:8], said
        dream(path)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--verbose", action="store_true")
    options = parser.parse_args()
    transcripts = options.folder.resolve()
    with tempfile.TemporaryDirectory() as folder:
        enter_sandbox(Path(folder))
        os.chdir(make_repo(Path(folder, "project")))
        sessions = dict(replay(transcripts, options.verbose))
    calls = Counter(event for said in sessions.values() for _, event, _ in said)
    answered = Counter(event for said in sessions.values() for _, event, text in said if text)
    for event, count in calls.items():
        sizes = [sum(len(text) for _, each, text in said if each == event) for said in sessions.values()]
        print(
            f"{event}: a delivery for {answered[event]} of {count} ({answered[event] / count:.1%});"
            f" characters a session: mean {statistics.mean(sizes):,.0f}, most {max(sizes):,}"
        )
    for kind, repeats in REPEATS.items():
        met = [
            any(re.search(lesson, text, re.I) for at, _, text in sessions[session] if at < line)
            for (session, line), lesson in repeats.items()
            if session in sessions
        ]
        print(f"Repeated {kind}s whose lesson had been delivered beforehand: {sum(met)} of {len(met)}")


if __name__ == "__main__":
    main()
