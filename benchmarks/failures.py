"""Which lessons does a first dream with no model draw from the failures that an agent repeats?

    python -m benchmarks.failures TRANSCRIPTS [LABELS]

LABELS is a labelled history, as for benchmarks.repeats. Its failures are listed for a reader to compare.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

from benchmarks.decisions import dream, enter_sandbox
from tests.support.dreaming import stored_memories
from tests.support.sandbox import make_repo


def main(transcripts: Path, labels: Path | None) -> None:
    with tempfile.TemporaryDirectory() as folder:
        enter_sandbox(Path(folder))
        os.chdir(repo := make_repo(Path(folder) / "project"))
        dream(transcripts)
        lessons = [m for m in stored_memories(repo) if any(item.voice == "tool" for item in m.evidence)]
    for memory in sorted(lessons, key=lambda memory: -memory.witnesses):
        print(f"{memory.witnesses:3} sessions, {memory.trust}: {memory.text}")
    for failure in json.loads(labels.read_bytes())["failures"] if labels else ():
        sessions = len({occurrence["session"] for occurrence in failure["occurrences"]})
        print(f"{sessions:3} sessions, labelled {failure['kind']}: {failure['cause']} {failure['fix']}")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve() if sys.argv[2:] else None)
