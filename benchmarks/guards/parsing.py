"""How many real commands the guards can parse, and what a check costs.

python -m benchmarks.guards.parsing TRANSCRIPTS
"""

import statistics
import subprocess
import sys
import time

from dreamhooks._guards.matching import caught_by
from dreamhooks._guards.steps import MAX_COMMAND_CHARS, Checkout, steps_of
from dreamhooks._shell.syntax import simple_commands
from dreamhooks._sources.transcripts.events import Call
from dreamhooks._sources.transcripts.sweep import transcripts_at
from dreamhooks._sources.transcripts.transcript import read_events

PATTERNS = ("run npm", "run git --no-verify", "run git push --force|-f", "run pip|pip3", "edit generated/")
HOSTILE = ("npm;", "$(npm)", "'npm' ", "sudo ", "eval ", "<<E npm\n", "npm -a ", '"npm ', "cd a;echo>b;")


def milliseconds(command: str) -> float:
    started = time.process_time()
    for step in steps_of("Bash", {"command": command}, "/", Checkout("/")):
        for pattern in PATTERNS:
            caught_by(pattern, step)
    return (time.process_time() - started) * 1000


def is_valid(command: str) -> bool:
    """`bash -n` parses without running anything."""
    return subprocess.run(["bash", "-n"], input=command.encode(), capture_output=True).returncode == 0


def main(folder: str) -> None:
    calls = (
        event for path in transcripts_at(folder) for event in read_events(path) if isinstance(event, Call)
    )
    commands = sorted({call.command for call in calls if call.command})
    valid = [command for command in commands if is_valid(command)]
    parsed = sum(len(command) <= MAX_COMMAND_CHARS and bool(simple_commands(command)) for command in valid)
    print(f"{len(commands):,} distinct commands; bash accepts {len(valid):,}; of those, {parsed:,} parse")
    milliseconds("npm")  # the imports
    times = sorted(map(milliseconds, commands))
    print(f"processor time per check: median {statistics.median(times):.3f} ms, most {times[-1]:.1f} ms")
    worst = max(milliseconds(piece * (MAX_COMMAND_CHARS // len(piece) - 2) + "git") for piece in HOSTILE)
    print(f"hostile commands at the size limit: at most {worst:.1f} ms")
    print(f"a megabyte: {milliseconds('npm;' * 250_000):.3f} ms")


if __name__ == "__main__":
    main(sys.argv[1])
