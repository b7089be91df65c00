"""Run the speed benchmarks one after the other: python -m benchmarks [TRANSCRIPTS]

The real prompts and the reading benchmark run only with a folder of transcripts.
"""

import subprocess
import sys

RUNS = [["hooks", "--memories", "10000", "100000"], ["commands"], ["search"]]
RUNS += [["hooks", "--prompts", folder, "--rounds", "5"] for folder in sys.argv[1:2]]
RUNS += [["reading", folder, "--megabytes", "1000"] for folder in sys.argv[1:2]]

failed = []
for name, *arguments in RUNS:
    print(f"\n== {name} {' '.join(arguments)}", flush=True)
    if subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *arguments], check=False).returncode:
        failed.append(name)
if failed:
    sys.exit(f"Failed: {', '.join(failed)}. The cause stands under its heading above.")
