"""Feeds our own parsers mutated input. It is not part of the suite: keep what it finds as a test.

    python -m tests.fuzz [SECONDS_FOR_EACH] [SEED]

A parser may refuse an input with a DreamhooksError. Any other exception is a finding, and so is a slow answer.
"""

import json
import os
import random
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from dreamhooks._cli.app import command_line
from dreamhooks._cli.slash import to_arguments
from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.fastjson import parse_object
from dreamhooks._core.project import find_project
from dreamhooks._core.secrets.redact import redact
from dreamhooks._core.settings import load_settings
from dreamhooks._core.settings_file import read_settings
from dreamhooks._exchange.importing import Request, plan_import
from dreamhooks._freshness.anchors.mentions import read_mentions
from dreamhooks._freshness.code import Code
from dreamhooks._guards.from_wording import guard_for
from dreamhooks._guards.guard import command_pattern, path_pattern
from dreamhooks._guards.matching import caught_by
from dreamhooks._guards.steps import Checkout, steps_of
from dreamhooks._mcp.server import reply
from dreamhooks._mcp.tool import Memories
from dreamhooks._notes.rules import compile_by_rules
from dreamhooks._offline.stated_rules import stated_rules
from dreamhooks._sources.transcripts.transcript import read_transcript
from dreamhooks._sources.written.logbooks import file_writeups
from dreamhooks._sources.written.written import written_entries
from dreamhooks._store.schema import open_store
from dreamhooks._team.episode_log import event_line
from dreamhooks._team.folder import shared_memories
from dreamhooks._team.lessons_format import new_lesson
from dreamhooks._team.paths import LESSONS, LOG, MEMORIES
from dreamhooks._text.friction.friction import is_friction
from dreamhooks._text.stated_date import stated_time
from tests.support.agents import event
from tests.support.sandbox import ROOT, Sandbox, make_repo
from tests.support.secrets import planted_secrets

SLOW_SECONDS = 2
PIECES = (
    *(bytes([byte]) for byte in b"\0\t\n\r \"#$'()*,-./0:<=>[\\]`{|}\x81\xff"),
    *(
        text.encode()
        for text in ("\ufeff", "\u2028", "结", "²", "٣", "İ", "💶", "\\ud800", "\\u0000", "\n---\n")
    ),
    *(b"null", b"true", b"[]", b"{}", b"1e999", b"NaN", b"-1", b"9999", b"9" * 30, b"```", b"<!--", b"<<EOF"),
)
MARKDOWN = (
    '---\nkind: rule\ntopic: "a::b"\npain: 7,5\ndate: 1 Mar 2026\nanchors: [["a.py", "b", "3"]]\n---\n'
    "# Notes\nStatus: accepted\n@other.md\n## [1.2] - 2026-03-01\n"
    "- [ ] Use `pnpm`, see [[b]].\n  ```sh\n  make\n  ```\n"
    "| a | b |\n|---|---|\n| 1 | 2 |\n<!-- remark -->\n"
)
PROSE = (
    "No, never run `npm install` in src/web; use pnpm instead, because MAX_ITEMS in a.py is 3.",
    "From now on:\n- don't edit generated/ without asking\n- 不要用 npm。We decided on port 8080.",
)
SHELL = (
    "cd web && FOO=$(npm i | tee -a a.ts) bash -c 'sed -i s/a/b/ a.ts' 2>&1; cat <<EOF > a.ts\n`npm`\nEOF",
    "for x in {a,b}; do case \"$x\" in a) sudo -u me npx npm <(ls) $'\\x41' ${y:-$((1+2))};; esac; done",
)
CONDITIONS = (
    *(
        "after March 1, 2027",
        "Friday at 3pm",
        "in 2 weeks or 13/04/2027 at 09:30",
        "2027-03-01T09:00:00+02:00",
    ),
    *('a.py no longer contains "3.13" and b/c is merged into main', "v2.1 or later is tagged"),
)
SETTINGS = (
    'consent = true\nbudget.daily_dollars = 1.5\n[tasks.verify]\nschedule = "0 3 * * *"\n'
    '[projects."~/a"]\nmodel = "a"'
)
CALLS = {
    "search_nodes": {"query": "pnpm OR npm", "k": 3},
    "append_node": {"content": "Use pnpm.", "source_harness": "a", "skill_action": "b::c", "pain": 5},
    "ctx_note": {"content": "Ask", "condition": "in 2 weeks"},
    "report_wrong": {"id": "a", "reason": "No"},
}


def mutated(rng, data):
    for _ in range(rng.randint(1, 4)):
        start = rng.randint(0, len(data))
        end = start + rng.choice((0, 0, 1, 4, 30))
        repeated = data[start : end + 1] * rng.choice((2, 2, 2, 50, 2000))
        data = data[:start] + rng.choice((b"", repeated, *rng.sample(PIECES, 4))) + data[end:]
    return data[:100_000]


def of_text(parse):
    return lambda data: parse(data.decode(errors="replace"))


def of_file(name, parse):
    def saved_and_parsed(data):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(data)
        try:
            parse()
        finally:
            os.remove(name)

    return saved_and_parsed


def targets(project):
    """By name: a function of bytes, and the good inputs that are mutated for it."""
    root, settings, commands, memories = (
        project.root,
        load_settings(project),
        command_line(),
        Memories(project),
    )
    patterns = [command_pattern("npm"), path_pattern("*.ts")]
    transcripts = [path.read_text() for path in sorted(ROOT.glob("examples/transcripts/*.jsonl"))]
    messages = [
        json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": n, "arguments": a}})
        for n, a in CALLS.items()
    ]
    log, lesson = event_line(event(1)), new_lesson(event(1).id, "python", "Use pnpm.").source

    def imported():
        with open_store(project) as db:
            plan_import(db, project, Request("import.md", by_user=True))

    def shared():
        shared_memories(project)

    def records():
        file_writeups(root, settings, [])

    return {
        "transcript": (of_file("t.jsonl", lambda: read_transcript("t.jsonl")), transcripts),
        "hook input": (parse_object, messages),
        "MCP message": (lambda data: json.dumps(reply(memories, data)), messages),
        "settings": (of_file("c.toml", lambda: read_settings("c.toml", project)), [SETTINGS]),
        "episode log": (of_file(LOG, shared), [log]),
        "lessons": (of_file(LESSONS, shared), [MARKDOWN + lesson]),
        "shared memory": (of_file(f"{MEMORIES}/a.md", shared), [MARKDOWN]),
        "CLAUDE.md": (of_file("CLAUDE.md", lambda: written_entries(project, settings)), [MARKDOWN]),
        "decisions": (of_file("DECISIONS.md", records), [MARKDOWN]),
        "changelog": (of_file("CHANGELOG.md", records), [MARKDOWN]),
        "import": (of_file("import.md", imported), [MARKDOWN, log]),
        "shell": (
            of_text(
                lambda text: [
                    caught_by(p, s)
                    for s in steps_of("Bash", {"command": text}, root, Checkout(root))
                    for p in patterns
                ]
            ),
            SHELL,
        ),
        "code": (of_text(lambda text: Code("a.ts", text).verdict("a.b", "3")), ["a = {b: 3} /* `b` */ // b"]),
        "slash line": (
            of_text(lambda text: to_arguments(commands, text)),
            ['note "a" b --when="c d" --json'],
        ),
        "condition": (of_text(lambda text: compile_by_rules(text[:500], root, time.time(), {})), CONDITIONS),
        "date": (of_text(stated_time), ["March 1, 2026", "1.3.2026", "2026年3月1日", "2026-03-01T09:00:00Z"]),
        "rules": (of_text(lambda text: (stated_rules(text[:4000]), guard_for(text[:2000]))), PROSE),
        "mentions": (of_text(lambda text: read_mentions(text[:2000])), PROSE),
        "friction": (of_text(is_friction), PROSE),
        "redaction": (of_text(redact), [line for _, line, _ in planted_secrets()]),
    }


def findings(parse, examples, seconds, rng):
    """How many inputs were tried, and the shortest for each kind of failure."""
    tried, found, end = 0, {}, time.monotonic() + seconds
    while time.monotonic() < end:
        data, started = mutated(rng, rng.choice(examples).encode()), time.process_time()
        try:
            with suppress(DreamhooksError):
                parse(data)
            failure = "slow" if time.process_time() - started > SLOW_SECONDS else ""
        except Exception as error:
            failure = repr(error)[:60]
        if failure:
            found[failure] = min(found.get(failure, data), data, key=len)
        tried += 1
    return tried, found


def main(seconds=5, seed=0):
    has_failed = False
    with tempfile.TemporaryDirectory() as folder:
        sandbox = Sandbox(Path(folder))
        environment = sandbox.environment()
        os.environ.clear()
        os.environ.update(environment)
        os.chdir(make_repo(sandbox.tmp / "shop"))
        for name, (parse, examples) in targets(find_project(".")).items():
            tried, found = findings(parse, examples, seconds, random.Random(seed))
            print(f"{name}: {tried:,} inputs", flush=True)
            for failure, data in found.items():
                print(f"  {failure} on {len(data):,} bytes: {data[:600]!r}")
            has_failed |= bool(found)
        if (log := sandbox.state / "errors.log").exists():  # where the MCP server leaves its bugs
            print(log.read_text()[-4000:])
            has_failed = True
    return has_failed


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
