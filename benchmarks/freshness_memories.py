"""Memories in natural wording for benchmarks/freshness.py, each labelled as still true or stale.

    python -m benchmarks.freshness_memories REPO OLD NEW FILE --work FOLDER --answers FOLDER [--files N]

Files are drawn at OLD by how often they had been changed until then. One model sees a file and words notes about it.
Another sees the notes and what became of the file at NEW, and labels them. Neither sees anything of the product.
Their requests wait in the queues `with` and `judge`, as in benchmarks/repeats.
"""

import argparse
import json
import random
import re
import subprocess
from collections import Counter
from pathlib import Path

from benchmarks.repeats._answers import Queue, record_of

SIZES = range(700, 8_000)
SOURCE = re.compile(r"(?:\.(?:py|tsx?|m?js|go|rs|rb|java|sh|sql|toml|ya?ml|json)|Makefile|Dockerfile)$")
NOT_WORDED = re.compile(r"test|spec|fixture|example|snapshot|lock|docs?/", re.IGNORECASE)
NAME = re.compile(r"[A-Za-z_][\w-]{3,}")
MOST_DIFF_CHARS = 13_000

WORDING = """\
You have just finished a task in this repository, in and around the file below. Write three notes for the project's \
notebook, which a coding agent reads at the start of later sessions. Each is one or two sentences that stand alone, \
makes one point that is true of the code shown, and would save that agent a mistake or a search. Write as you \
naturally would, and vary the notes: a decision, a trap, how something behaves, where something lives, how to run it."""
NOTES = record_of(
    notes={
        "type": "array",
        "items": record_of(
            text={"type": "string"}, kind={"enum": ["fact", "decision", "gotcha", "pattern", "rule"]}
        ),
    }
)
JUDGING = """\
The notes were written about a file of a repository. Months have passed. You get the file as a diff from then to now, \
and where the notes' names occur elsewhere in the repository now. Label each note, after a short reason:
- true: all that it states still holds. It may have become incomplete, and code that it does not locate may have moved.
- stale: it held then, and now something that it states is wrong or gone: a behaviour, value, name, path or command.
- unclear: it did not hold then, or the material does not let you tell."""
LABELS = record_of(
    labels={
        "type": "array",
        "items": record_of(
            number={"type": "integer"},
            reason={"type": "string"},
            label={"enum": ["true", "stale", "unclear"]},
        ),
    }
)


def git(repo: Path, *args: str) -> str:
    """What git printed. A search without hits and a missing file both give nothing."""
    command = ["git", "-C", str(repo), *args]
    return subprocess.run(command, capture_output=True, text=True, errors="replace").stdout


def drawn_files(repo: Path, old: str, count: int) -> list[str]:
    """Files at OLD, the often changed more likely, since that is where sessions work."""
    changes = Counter(git(repo, "log", "-300", "--format=", "--name-only", "--no-renames", old).splitlines())
    rows = (line.split(None, 4) for line in git(repo, "ls-tree", "-rl", old).splitlines())
    paths = [path for *_, size, path in rows if size.isdigit() and int(size) in SIZES and changes[path]]
    chance = random.Random(0)
    ranks = {
        p: chance.random() ** (1 / changes[p]) for p in paths if SOURCE.search(p) and not NOT_WORDED.search(p)
    }
    return sorted(ranks, key=ranks.__getitem__, reverse=True)[:count]


def what_became_of(repo: Path, old: str, new: str, path: str, today: str, notes: list[str]) -> str:
    """The file's diff and the other places of the notes' names, or "" if the file is as it was."""
    before, after = git(repo, "show", f"{old}:{path}"), git(repo, "show", f"{new}:{today}")
    if (path, before) == (today, after):
        return ""
    diff = f"{path} was deleted. It read:\n{before}"
    for context in (1_000, 12, 3) if after else ():
        diff = git(repo, "diff", "-M30%", f"-U{context}", old, new, "--", path, today)
        if len(diff) <= MOST_DIFF_CHARS:
            break
    names = [n for n in dict.fromkeys(NAME.findall(" ".join(notes))) if n in before and n not in after]
    places = []
    for name in [name for name in names if not name.isalpha() or not name[1:].islower()][:10]:
        hits = git(repo, "grep", "-IwFn", "-e", name, new, "--", ":!*.md", ":!*.mdx").splitlines()
        hits.sort(key=lambda hit: bool(NOT_WORDED.search(hit.split(":")[1])))
        places += [f"{name}: {len(hits)} lines", *(f"  {hit.partition(':')[2][:200]}" for hit in hits[:4])]
    cut = "\n[the rest of the diff is left out]" if len(diff) > 2 * MOST_DIFF_CHARS else ""
    return (
        f"<diff>\n{diff[: 2 * MOST_DIFF_CHARS]}{cut}\n</diff>\n<elsewhere>\n"
        + "\n".join(places)
        + "\n</elsewhere>"
    )


def labelled_memories(repo: Path, old: str, new: str, count: int, wording: Queue, judge: Queue) -> list[dict]:
    renamed = git(repo, "diff", "-M30%", "-l0", "--diff-filter=R", "--name-status", old, new).splitlines()
    moves = dict(line.split("\t")[1:] for line in renamed)
    asked = {
        path: wording.post(
            WORDING, f"<file path={path!r}>\n{git(repo, 'show', f'{old}:{path}')}</file>", NOTES
        )
        for path in drawn_files(repo, old, count)
    }
    notes, judged = {}, {}
    for path, key in asked.items():
        notes[path] = wording.wait(key)["notes"]
        texts = [note["text"] for note in notes[path]]
        if later := what_became_of(repo, old, new, path, moves.get(path, path), texts):
            listed = "\n".join(f"{number}. {text}" for number, text in enumerate(texts, 1))
            judged[path] = judge.post(JUDGING, f"<notes>\n{listed}\n</notes>\n{later}", LABELS)
    memories = []
    for path, written in notes.items():
        unchanged = [{"number": n + 1, "label": "true", "reason": "unchanged"} for n in range(len(written))]
        for label in judge.wait(judged[path])["labels"] if path in judged else unchanged:
            stale = {"true": False, "stale": True}.get(label["label"])
            memories.append(
                written[label["number"] - 1] | {"stale": stale, "why": label["reason"], "file": path}
            )
    return memories


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("repo", type=Path)
    parser.add_argument("old")
    parser.add_argument("new")
    parser.add_argument("file", type=Path)
    parser.add_argument("--work", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--answers", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--files", type=int, default=30, metavar="N")
    args = parser.parse_args()
    queues = (Queue(name, args.work, args.answers) for name in ("with", "judge"))
    memories = labelled_memories(args.repo, args.old, args.new, args.files, *queues)
    args.file.write_text("".join(json.dumps(memory) + "\n" for memory in memories), encoding="utf-8")
    print(Counter({True: "stale", False: "true", None: "unclear"}[memory["stale"]] for memory in memories))


if __name__ == "__main__":
    main()
