"""Measure redaction: which planted kinds it catches, and everything it takes out of real transcripts.

    python -m benchmarks.redaction [FOLDER]

Each distinct hit is printed with its surroundings so that false alarms can be counted. Real secrets are
printed too: keep the output to yourself.
"""

import argparse
import json
import time
from collections import Counter
from pathlib import Path

from dreamhooks._core.secrets.redact import redact, secret_spans
from tests.support.secrets import planted_secrets


def strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from strings(item)
    elif isinstance(value, dict) and value.get("type") != "base64":
        yield from strings([item for key, item in value.items() if key != "signature"])


def transcript_strings(folder):
    for path in sorted(folder.rglob("*.jsonl")):
        for line in path.read_bytes().splitlines():
            try:
                yield from strings(json.loads(line))
            except ValueError:
                continue


def report_planted(seeds):
    planted = [case for seed in range(seeds) for case in planted_secrets(seed)]
    missed = Counter(kind for kind, line, secret in planted if secret in redact(line))
    print(f"{len(planted) - missed.total()} of {len(planted)} planted secrets caught", end=", ")
    print(f"of {len(planted) // seeds} kinds")
    for kind, count in missed.most_common():
        print(f"  missed {count} of {seeds}: {kind}")


def report_hits(folder):
    texts = list(dict.fromkeys(transcript_strings(folder)))
    started = time.process_time()
    changed = [text for text in texts if redact(text) != text]
    seconds = time.process_time() - started
    hits = {}
    for text in changed:
        for start, end in secret_spans(text):
            hits[text[start:end]] = f"{text[max(0, start - 50) : start]}«{text[start:end][:80]}»"
    for hit in hits.values():
        print(f"  {hit!r}")
    millions = sum(map(len, texts)) / 1e6
    print(f"{len(hits)} distinct hits, in {len(changed)} of {len(texts)} distinct strings")
    print(f"{millions:.1f} million characters in {seconds:.1f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, nargs="?", help="a folder of .jsonl transcripts")
    parser.add_argument("--seeds", type=int, default=100, help="how many fakes to plant of each kind")
    arguments = parser.parse_args()
    if arguments.folder and not arguments.folder.is_dir():
        parser.error(f"{arguments.folder} is not a folder")
    report_planted(arguments.seeds)
    if arguments.folder:
        report_hits(arguments.folder)
