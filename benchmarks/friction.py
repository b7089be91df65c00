"""Recall, share of prompts flagged and cost of the friction detector.

    python -m benchmarks.friction PROMPTS.jsonl [--source NAME ...] [--errors] [--cost]

Each line holds `text`, `friction` (true or false) and `source`. The detector sees only the text.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path

from dreamhooks._text.friction.friction import is_friction

ROOT = Path(__file__).resolve().parent.parent
FIRST_CALL = """
import sys, time
sys.path.insert(0, sys.argv[1])
import dreamhooks._text
start = time.process_time()
from dreamhooks._text.friction.friction import is_friction
is_friction(sys.argv[2])
print(time.process_time() - start)
"""
SAMPLES = {
    "English": "Add a flag to the export command that writes the report as CSV",
    "German": "Füge dem Export eine Option hinzu, die den Bericht als CSV schreibt",
    "Chinese": "幫匯出指令加一個輸出 CSV 的選項",
}


def summary(name: str, prompts: list[dict]) -> str:
    positives = sum(prompt["friction"] for prompt in prompts)
    flagged = [prompt for prompt in prompts if is_friction(prompt["text"])]
    caught = sum(prompt["friction"] for prompt in flagged)
    return (
        f"{name:24} recall {caught:3}/{positives:<3} {caught / max(positives, 1):.2f}   "
        f"flagged {len(flagged):3}/{len(prompts):<4} {len(flagged) / len(prompts):5.1%}   "
        f"precision {caught / max(len(flagged), 1):.2f}"
    )


def first_call_ms(text: str) -> float:
    """CPU time of the import and one call in a fresh interpreter; an extra first run caches the bytecode."""
    with tempfile.TemporaryDirectory() as cache:
        python = [sys.executable, "-I", "-S", "-X", f"pycache_prefix={cache}"]
        runs = [subprocess.check_output([*python, "-c", FIRST_CALL, ROOT, text]) for _ in range(16)]
    return 1000 * statistics.median(map(float, runs[1:]))


def print_costs() -> None:
    for language, text in SAMPLES.items():
        print(f"import and first call, {language}: {first_call_ms(text):.2f} ms")
    huge = f"{SAMPLES['English']}. " * 100_000
    shapes = {
        "1 kB of prose": huge[:1000],
        "6 MB of prose": huge,
        "6 MB paste": f'<pasted_content id="1">{huge}</pasted_content id="1"> {SAMPLES["English"]}',
    }
    for name, text in shapes.items():
        seconds = min(timeit.repeat(lambda text=text: is_friction(text), number=1, repeat=50))
        print(f"later call, {name}: {1000 * seconds:.2f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("prompts", type=Path)
    parser.add_argument("--source", nargs="+", help="measure only these sources")
    parser.add_argument("--errors", action="store_true", help="print the misses and false alarms")
    parser.add_argument("--cost", action="store_true", help="time the detector too")
    args = parser.parse_args()
    with args.prompts.open(encoding="utf-8") as lines:
        prompts = [json.loads(line) for line in lines if line.strip()]
    prompts = [prompt for prompt in prompts if not args.source or prompt["source"] in args.source]
    if not prompts:
        parser.error("no prompts to measure")
    for source in sorted({prompt["source"] for prompt in prompts}):
        print(summary(source, [prompt for prompt in prompts if prompt["source"] == source]))
    print(summary("all", prompts))
    if args.errors:
        for prompt in sorted(prompts, key=lambda prompt: not prompt["friction"]):
            if prompt["friction"] != is_friction(prompt["text"]):
                print("missed" if prompt["friction"] else "alarm ", repr(prompt["text"][:260]))
    if args.cost:
        print_costs()


if __name__ == "__main__":
    main()
