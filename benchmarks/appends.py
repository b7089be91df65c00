"""Append from many MCP servers beside dreams and random kills, then weigh an idle server.

    python -m benchmarks.appends [--writers 20] [--appends 50] [--seed 0]

One call in ten gets a `kill -9` at a random moment, and is then sent again to a new server.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.agents import Server, command
from tests.support.sandbox import Sandbox, make_repo
from tests.support.torture import torture


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("--writers", 20), ("--appends", 50), ("--seed", 0)):
        parser.add_argument(name, type=int, default=default)
    options = parser.parse_args()
    has_failed = False
    with tempfile.TemporaryDirectory() as folder:
        environment = Sandbox(Path(folder)).environment()
        os.environ.clear()
        os.environ.update(environment)
        for home in ("shared", "private"):
            repo = make_repo(Path(folder, home))
            if home == "shared":
                command(repo, "init")
            outcome = torture(repo, options.writers, options.appends, seed=options.seed)
            has_failed |= bool(outcome.lost or outcome.duplicated or outcome.integrity != "ok")
            print(f"{home}: {outcome}\n  {resident_memory(repo)}", flush=True)
    sys.exit(has_failed)


def resident_memory(repo: Path) -> str:
    with Server(repo) as server:

        def megabytes() -> str:
            kilobytes = subprocess.check_output(["ps", "-o", "rss=", "-p", str(server.process.pid)])
            return f"{int(kilobytes) / 1024:.1f} MB"

        server.request("initialize")
        server.request("tools/list")
        idle = megabytes()
        assert server.search("learned thing")
        searched = megabytes()
        server.append("One more thing was learned.")
        return f"idle {idle}, after a search {searched}, after an append too {megabytes()}"


if __name__ == "__main__":
    main()
