"""Measures the transcript reader: python -m benchmarks.reading FOLDER [--megabytes 1000]

Prints its agreement with FOLDER/expected.json, if there is one, the share of bytes sent to a model,
and its time and peak memory against a bare orjson.loads of every line.
"""

import argparse
import json
import math
import resource
import sys
import time
from pathlib import Path

import orjson

from dreamhooks._sources.transcripts.transcript import read_transcript
from dreamhooks._sources.transcripts.windows import cut_windows, render_window


def parse_only(path):
    with open(path, "rb", buffering=1 << 18) as file:
        for line in file:
            try:
                orjson.loads(line)
            except orjson.JSONDecodeError:
                pass


def bytes_sent(path):
    """Read, redact, window and render one transcript."""
    earlier, sent = [], 0
    for window in cut_windows(read_transcript(str(path)).turns):
        sent += len(render_window(window, earlier).encode())
        earlier += window
    return sent


def report_agreement(folder):
    expected = json.loads((folder / "expected.json").read_text())["files"]
    differing = []
    for name, counts in expected.items():
        reading = read_transcript(str(folder / name))
        found = (reading.typed_lines, reading.malformed_lines, reading.objects)
        if found != (counts["typed_prompt_lines"], counts["malformed_lines"], counts["records"]):
            differing.append(name)
    print(f"Files whose lines and counts agree: {len(expected) - len(differing)} of {len(expected)}")
    for name in differing:
        print(f"  differs: {name}")
    return not differing


def report_share(folder, paths):
    groups = {"all": paths}
    for path in paths:
        if path.parent != folder:
            groups.setdefault(path.relative_to(folder).parts[0], []).append(path)
    sent = {path: bytes_sent(path) for path in paths}
    for name, group in groups.items():
        size, share = sum(path.stat().st_size for path in group), sum(sent[path] for path in group)
        print(f"Sent to a model, {name}: {share:,} of {size:,} bytes ({share / max(size, 1):.2%})")


def report_speed(paths, megabytes):
    size = sum(path.stat().st_size for path in paths) / 1e6
    passes = math.ceil(megabytes / size)
    seconds = {parse_only: 0.0, bytes_sent: 0.0}
    for _ in range(passes):  # in turn, so that a busy machine slows both alike
        for work in seconds:
            began = time.process_time()
            for path in paths:
                work(path)
            seconds[work] += time.process_time() - began
    bare, ours = seconds.values()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    total = size * passes
    print(
        f"{total:,.0f} MB in {passes} passes: orjson {total / bare:.0f} MB/s, reader {total / ours:.0f} MB/s"
    )
    print(f"The reader takes {ours / bare:.2f} times the processor time; peak memory {peak:.0f} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--megabytes", type=float, default=100, help="go over the folder until this much is read"
    )
    options = parser.parse_args()
    paths = sorted(path for path in options.folder.rglob("*.jsonl") if path.stat().st_size)
    if not paths:
        parser.error(f"{options.folder} holds no .jsonl transcripts")
    agrees = not (options.folder / "expected.json").exists() or report_agreement(options.folder)
    report_share(options.folder, paths)
    report_speed(paths, options.megabytes)
    return 0 if agrees else 1


if __name__ == "__main__":
    sys.exit(main())
