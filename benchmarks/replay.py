"""Runs real commands against a model that is a folder of answers.

    python benchmarks/replay.py FOLDER "dream --transcripts PATH --limit 37" brief

Each request is written to FOLDER/NAME.request.md. Whoever answers sees only that file, and writes the JSON to
FOLDER/NAME.answer.json. Later requests depend on earlier answers, so repeat until none is unanswered (exit 0;
otherwise 3). Every round starts from an empty store, in the working directory's project.
REPLAY_CLIENT_DIR stands in for ~/.claude, which is never read.
"""

import argparse
import hashlib
import json
import os
import shlex
import shutil
import sys
import tempfile
from pathlib import Path
from unittest import mock

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from dreamhooks._cli.app import execute
from dreamhooks._core.tokens import estimate_tokens
from dreamhooks._dreamer.model_access import ModelAccess
from dreamhooks._models.protocol import Refused, Reply, Unavailable, Usage

REQUEST = """# Instructions

{instructions}

# Answer

Only a JSON object that fits this schema:

{schema}

# Material

{material}
"""


class FolderModel:
    name = "replay"
    payer = "nobody (answers are replayed)"
    default_model = "replay"
    is_local = False

    def __init__(self, folder):
        self.folder = folder
        self.answered = []
        self.unanswered = []

    def complete(self, request):
        kind = request.schema["title"]
        if self.unanswered and not self.unanswered[0].name.startswith(f"{kind}-"):
            raise Unavailable("Earlier requests are unanswered.", "Answer them first.")
        text = REQUEST.format(**vars(request) | {"schema": json.dumps(request.schema)})
        name = f"{kind}-{hashlib.sha256(text.encode()).hexdigest()[:10]}"
        question, answer = self.folder / f"{name}.request.md", self.folder / f"{name}.answer.json"
        question.write_text(text, encoding="utf-8")
        if not answer.exists():
            self.unanswered.append(question)
            raise Refused(f"{name} is unanswered.")
        self.answered.append(request)
        reply = answer.read_text(encoding="utf-8")
        return Reply(reply, Usage(estimate_tokens(text), estimate_tokens(reply), 0.0))

    def close(self):
        pass


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("commands", nargs="+", help="dreamhooks commands, each in quotes")
    parser.add_argument("--seed", type=Path, help="a DREAMHOOKS_HOME to start from a copy of")
    parser.add_argument("--keep", type=Path, help="copy the resulting DREAMHOOKS_HOME here")
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    for question in args.folder.glob("*.request.md"):
        question.unlink()
    model = FolderModel(args.folder.resolve())
    with tempfile.TemporaryDirectory() as home, mock.patch.object(ModelAccess, "_choose", return_value=model):
        os.environ.update(DREAMHOOKS_HOME=home, CLAUDE_CONFIG_DIR=os.environ.get("REPLAY_CLIENT_DIR", home))
        if args.seed:
            shutil.copytree(args.seed, home, dirs_exist_ok=True)
        for command in args.commands:
            if not model.unanswered:
                print(f"$ dreamhooks {command}", flush=True)
                execute(shlex.split(command))
        if args.keep:
            shutil.copytree(home, args.keep, dirs_exist_ok=True)
    sent = sum(len(request.material.encode()) for request in model.answered)
    print(
        f"\n{len(model.answered)} requests replayed ({sent:,} bytes of material), {len(model.unanswered)} unanswered"
    )
    for question in model.unanswered:
        print(question)
    return 3 if model.unanswered else 0


if __name__ == "__main__":
    sys.exit(main())
