"""The real Claude Code client, in the sandbox, talking to the stand-in API."""

import json
import os
import subprocess
from pathlib import Path

from tests.support.plugin import copy_plugin
from tests.support.terminal import PATIENCE, Session

# Read on import: the sandbox removes both from the environment.
BINARY = os.environ.get("TEST_CLIENT", "") and os.path.abspath(os.environ["TEST_CLIENT"])
REQUIRED = os.environ.get("CI", "").lower() in ("true", "1")
LOGIN = "client-login"


class Client:
    """On PATH as `claude`, and logged in through `apiKeyHelper`, so that no key is in the environment."""

    def __init__(self, sandbox, monkeypatch):
        self._sandbox = sandbox
        self.folder = sandbox.home / ".claude"
        self.folder.mkdir(exist_ok=True)
        (sandbox.bin / "claude").unlink()
        (sandbox.bin / "claude").symlink_to(BINARY)
        monkeypatch.setenv("CLAUDE_CODE_TMPDIR", str(sandbox.tmp))
        monkeypatch.setenv("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")
        monkeypatch.setenv("CLAUDE_CODE_MAX_RETRIES", "1")
        monkeypatch.setenv("DISABLE_AUTOUPDATER", "1")
        monkeypatch.setenv("CLAUDE_CODE_DISABLE_TERMINAL_TITLE", "1")  # titles cost a request of their own
        self.configure(apiKeyHelper=f"echo {LOGIN}")

    def configure(self, **settings):
        """Change the user's settings.json. None removes a setting: `apiKeyHelper=None` logs out."""
        _update_json(self.folder / "settings.json", settings)

    def run(self, *args, cwd=None, check=True):
        done = subprocess.run(
            ["claude", *map(str, args)],
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=PATIENCE,
        )
        assert done.returncode == 0 or not check, done.stdout + done.stderr
        return done

    def install_plugin(self, source=None, **options):
        """Install from a folder or git URL, by default a copy of this checkout. Options are userConfig."""
        source = source or copy_plugin(self._sandbox.root / "plugin")
        config = [word for name, value in options.items() for word in ("--config", f"{name}={value}")]
        self.run("plugin", "marketplace", "add", source)
        self.run("plugin", "install", "dreamhooks@dreamhooks", *config)
        return source

    def ask(self, prompt, cwd=None):
        """One headless session. Returns the reply."""
        return self.run("-p", prompt, cwd=cwd).stdout.strip()

    def session(self, cwd, *args):
        """An interactive session, with the first-run dialogs already answered."""
        key = os.environ.get("ANTHROPIC_API_KEY", "")
        _update_json(
            self._sandbox.home / ".claude.json",
            {
                "hasCompletedOnboarding": True,
                "theme": "dark",
                "customApiKeyResponses": {"approved": [key[-20:]], "rejected": []},
                "projects": {str(Path(cwd).resolve()): {"hasTrustDialogAccepted": True}},
            },
        )
        return Session(cwd, args)

    def transcripts(self):
        return sorted(self.folder.glob("projects/*/*.jsonl"), key=lambda path: path.stat().st_mtime)


def _update_json(path, changes):
    values = (json.loads(path.read_text()) if path.exists() else {}) | changes
    path.write_text(json.dumps({name: value for name, value in values.items() if value is not None}))
