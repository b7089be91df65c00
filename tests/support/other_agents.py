"""Sessions that the real Codex and Gemini clients held with a stand-in model, less their own instructions."""

from pathlib import Path

from tests.support.checkout import write
from tests.support.sandbox import ROOT

CODEX_SESSION = "01a2cb03-31c7-7c81-a8a1-c6538fb31486"
_FIRST_PROMPT = "Run the tests"


def write_codex(cwd="/shop", prompt=_FIRST_PROMPT):
    path = f".codex/sessions/2026/03/01/rollout-2026-03-01T09-00-00-{CODEX_SESSION}.jsonl"
    return _write(path, "codex-0.177.4", cwd, prompt)


def write_gemini(cwd="/shop", prompt=_FIRST_PROMPT):
    write(Path.home(), {".gemini/tmp/shop/.project_root": str(cwd)})
    return _write(
        ".gemini/tmp/shop/chats/session-2026-03-01T09-00-949cca34.jsonl", "gemini-0.72.0", cwd, prompt
    )


def _write(path, name, cwd, prompt):
    recorded = (ROOT / "tests/sources/recorded" / f"{name}.jsonl").read_text(encoding="utf-8")
    write(Path.home(), {path: recorded.replace("/shop", str(cwd)).replace(_FIRST_PROMPT, prompt)})
    return Path.home() / path
