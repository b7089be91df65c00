"""Times the dashboard's pages over a store of generated memories.

    python -m benchmarks.dashboard [--memories 10000]

Each page is rendered in this process, so that its processor time can be told from the machine's load.
"""

import argparse
import os
import statistics
import tempfile
import time

from benchmarks._fill import fill_store
from dreamhooks._core.project import find_project
from dreamhooks._store.memories import select_memories
from dreamhooks._store.schema import open_store
from dreamhooks._ui.app import create_app
from dreamhooks._ui.keys import HOST, Launch
from dreamhooks._ui.state import Dashboard

ROUNDS = 7


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--memories", type=int, default=10_000)
    count = parser.parse_args().memories
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(DREAMHOOKS_HOME=f"{folder}/state", CLAUDE_CONFIG_DIR=f"{folder}/client")
        os.mkdir(f"{folder}/project")
        project = find_project(f"{folder}/project")
        fill_store(project, count)
        measure(project)


def measure(project):
    with open_store(project) as db:
        (memory,) = select_memories(db, "LIMIT 1")
    launch = Launch.new(1)
    client = create_app(Dashboard(launch, {project.key: project})).test_client()
    client.set_cookie(launch.cookie, launch.token, domain=HOST)
    pages = {
        "overview": "",
        "list": "memories",
        "last page": "memories?page=1000000",
        "search": f"memories?q={'+'.join(memory.text.split()[:4])}",
        "by file": "memories?file=module_7.py",
        "by freshness": "memories?freshness=stale",
        "one memory": f"memories/{memory.id}",
    } | {name: name for name in ("review", "guards", "audit", "sessions", "brief", "dreams", "settings")}
    print(f"{'page':14}{'first':>8}{'median':>8}{'by the clock':>14}  (ms of processor time, but the last)")
    for name, path in pages.items():
        used, waited = [], []
        for _ in range(1 + ROUNDS):
            before = time.process_time(), time.perf_counter()
            response = client.get(f"/{project.key}/{path}", base_url=launch.origin)
            assert response.status_code == 200, response.text
            used.append(1000 * (time.process_time() - before[0]))
            waited.append(1000 * (time.perf_counter() - before[1]))
        print(
            f"{name:14}{used[0]:8.0f}{statistics.median(used[1:]):8.0f}{statistics.median(waited[1:]):14.0f}"
        )


if __name__ == "__main__":
    main()
