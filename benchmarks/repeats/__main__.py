"""Lives through a labelled history, and counts the repeats whose lesson the agent had been given.

A request that has no answer yet appears in WORK/queue/NAME, and the run waits until the file that it names as
`answer_file` holds JSON that fits its schema. The queues are `model` (the product's requests), `judge`, and
`with` and `without` (for --behaviour). Give each to a different answerer that sees nothing else.
Run the same command again to resume.
"""

import argparse
import json
from pathlib import Path

from benchmarks.repeats._answers import Queue, StandIn, save
from benchmarks.repeats._behaviour import behaviour
from benchmarks.repeats._history import History
from benchmarks.repeats._judging import judge
from benchmarks.repeats._living import Life
from benchmarks.repeats._product import Product
from benchmarks.repeats._report import as_text, figures


def parse() -> argparse.Namespace:
    def path(text: str) -> Path:
        return Path(text).resolve()

    parser = argparse.ArgumentParser("python -m benchmarks.repeats", description=__doc__)
    parser.add_argument("labels", type=path, help="a JSON file of sessions, lessons and failures")
    parser.add_argument("sessions", type=path, help="the folder of their transcripts")
    parser.add_argument("repository", type=path, help="a clone of the repository that they worked on")
    parser.add_argument("work", type=path, help="a folder for this run")
    parser.add_argument("--checkout", type=path, default=Path(__file__).parents[2], help="the product to run")
    parser.add_argument("--answers", type=path, help="answers to share between runs (WORK/answers)")
    parser.add_argument("--backend", choices=["api", "none"], default="api")
    parser.add_argument("--every", type=int, choices=range(1, 6), default=5, help="sessions between dreams")
    parser.add_argument(
        "--no-tools", action="store_true", help="leave out the tool hooks, which take most of the time"
    )
    parser.add_argument("--first", type=int, help="only so many sessions")
    parser.add_argument(
        "--behaviour", action="store_true", help="also ask whether the brief changes behaviour"
    )
    parser.add_argument("--json", action="store_true", help="print WORK/report.json, with every verdict")
    options = parser.parse_args()
    run = {
        key: str(getattr(options, key))
        for key in ("labels", "checkout", "backend", "every", "first", "no_tools")
    }
    marker = options.work / "run.json"
    options.work.mkdir(parents=True, exist_ok=True)
    if any(options.work.iterdir()) and not (marker.exists() and json.loads(marker.read_bytes()) == run):
        parser.error(f"{options.work} holds other files or another run. Name an empty folder.")
    save(marker, run)
    return options


def main() -> None:
    options = parse()
    work = options.work
    model, judging, *arms = (
        Queue(name, work, options.answers or work / "answers")
        for name in ("model", "judge", "with", "without")
    )
    api = StandIn(model)
    product = Product(options.checkout, work, options.repository, api.url)
    history = History(options.labels, options.sessions, product.project, options.first)
    if options.no_tools:
        history.events = [event for event in history.events if "ToolUse" not in event.name]
    lived = Life(history, product, api, work).live(options.backend, options.every)
    model.close()
    report = figures(history, lived, judge(history, lived, product, judging))
    save(work / "report.json", report)
    if options.behaviour:
        report["behaviour"] = behaviour(
            history, lived, product, {"with": arms[0], "without": arms[1]}, judging
        )
        save(work / "report.json", report)
    for queue in (judging, *arms):
        queue.close()
    print(json.dumps(report, indent=1) if options.json else as_text(report))


if __name__ == "__main__":
    main()
