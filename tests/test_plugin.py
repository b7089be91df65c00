"""The plugin's files, and what the real client makes of them."""

import json
import subprocess
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from subprocess import PIPE

import pytest

from dreamhooks import __version__
from dreamhooks._install import TIME_LIMIT
from tests.support.plugin import copy_plugin, declared_hooks, report_entry_points
from tests.support.sandbox import ROOT, git, make_repo

AWKWARD = """it's $(touch made); "q" `touch made` 記憶"""


@pytest.fixture
def plugin(tmp_path):
    return report_entry_points(copy_plugin(tmp_path / "Zoë's 插件 $HOME"))


def command_report(api):
    """What the last command's entry point saw, as the model received it."""
    texts = [
        block["text"]
        for message in api.requests[-1]["messages"]
        for block in _blocks(message["content"])
        if '"isolated"' in block.get("text", "")
    ]
    return json.JSONDecoder().raw_decode(texts[-1][texts[-1].rindex('{"argv"') :])[0]


def _blocks(content):
    return [{"text": content}] if isinstance(content, str) else content


def test_the_two_manifests_are_identical_and_carry_the_version():
    manifest = (ROOT / "plugin.json").read_text()
    assert manifest == (ROOT / ".claude-plugin" / "plugin.json").read_text()
    assert json.loads(manifest)["version"] == __version__


def test_a_command_has_time_for_set_up_and_the_longest_dream():
    assert declared_hooks()["UserPromptExpansion"]["timeout"] > TIME_LIMIT + 600


def test_the_client_validates_the_plugin(client):
    for manifest in ("marketplace.json", "plugin.json"):
        done = client.run("plugin", "validate", "--strict", ROOT / ".claude-plugin" / manifest)
        assert "Validation passed" in done.stdout


def test_installed_from_a_folder_commands_get_their_arguments_and_options(client, api, repo, plugin):
    client.install_plugin(plugin, consent="true", api_key="own-key")
    for command in ("/dream", "/ctx-dream", "/dreamhooks:dream"):
        api.requests.clear()
        client.ask(f"{command} {AWKWARD}", cwd=repo)
        seen = command_report(api)
        assert seen["arguments"] == AWKWARD
    assert seen["environment"]["CLAUDE_PLUGIN_OPTION_CONSENT"] == "true"
    assert seen["environment"]["CLAUDE_PLUGIN_OPTION_API_KEY"] == "own-key"
    assert git(repo, "status", "--porcelain", "--ignored") == ""


def test_the_client_appends_when_allowed_and_searches_without_asking(client, api, repo, tmp_path):
    client.install_plugin(copy_plugin(tmp_path / "Zoë's 插件"))

    def call(tool, *options, **arguments):
        api.requests.clear()
        steps = iter([{"tool": f"mcp__plugin_dreamhooks_memory__{tool}", "input": arguments}])
        api.respond = lambda body: next(steps, {"text": "Done."})
        client.run("-p", "Go on", "--permission-mode", "manual", *options, cwd=repo)
        sent = [block for message in api.requests[-1]["messages"] for block in _blocks(message["content"])]
        return next(block for block in sent if block.get("type") == "tool_result")

    lesson = {
        "content": "Carts expire hourly.",
        "source_harness": "claude-code",
        "skill_action": "shop::carts",
    }
    assert call("append_node", **lesson)["is_error"]
    allowed = call("append_node", "--allowedTools", "mcp__plugin_dreamhooks_memory__append_node", **lesson)
    assert "deduplicated" in json.dumps(allowed)
    assert lesson["content"] in json.dumps(call("search_nodes", query="expiring cart"))


def test_other_commands_do_not_reach_us(client, api, repo, plugin):
    (repo / ".claude" / "commands").mkdir(parents=True)
    (repo / ".claude" / "commands" / "daydream.md").write_text("Think of holidays.")
    client.install_plugin(plugin)
    client.ask("/daydream", cwd=repo)
    sent = json.dumps(api.requests)
    assert "Think of holidays." in sent
    assert 'arguments\\":' not in sent


def test_without_hooks_a_command_names_the_launcher(client, api, repo, plugin):
    client.install_plugin(plugin)
    client.configure(disableAllHooks=True)
    client.ask("/dream", cwd=repo)
    assert "/scripts/dreamhooks" in json.dumps(api.requests)
    assert "CLAUDE_PLUGIN_ROOT" not in json.dumps(api.requests)


def test_an_interactive_session_takes_prompts_and_the_bare_command(client, api, repo, plugin):
    client.install_plugin(plugin)
    with client.session(repo) as session:
        session.type("Add a discount")
        session.type("/dream")
        assert command_report(api)["arguments"] == ""
        session.type("/dream status")
        assert command_report(api)["arguments"] == "status"
    records = [json.loads(line) for line in session.transcript.read_bytes().splitlines()]
    typed = [record["message"]["content"] for record in records if record.get("promptSource") == "typed"]
    assert typed == ["Add a discount"]


def test_it_installs_and_updates_from_a_git_url(client, api, repo, plugin):
    make_repo(plugin)
    (plugin / ".gitignore").write_text("__pycache__/\n")

    def release(version):
        for manifest in (plugin / "plugin.json", plugin / ".claude-plugin" / "plugin.json"):
            manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"version": version}))
        git(plugin, "add", ".")
        git(plugin, "commit", "--message", version)

    def running_version():
        client.ask("/dream", cwd=repo)
        return command_report(api)["environment"]["DREAMHOOKS_LAUNCHER"].split("/")[-3]

    with git_server(plugin) as url:
        release("1.0.0")
        client.install_plugin(url)
        assert running_version() == "1.0.0"
        release("1.0.1")
        client.run("plugin", "marketplace", "update", "dreamhooks")
        client.run("plugin", "update", "dreamhooks@dreamhooks")
        assert running_version() == "1.0.1"


@contextmanager
def git_server(repository):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(GitHandler, directory=repository)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/dreamhooks.git"
        server.shutdown()


class GitHandler(SimpleHTTPRequestHandler):
    """Git's smart protocol, because the client's shallow clones fail on plain files."""

    def do_GET(self):
        self._answer("advertisement", b"001e# service=git-upload-pack\n0000", "--advertise-refs")

    def do_POST(self):
        self._answer("result", b"")

    def _answer(self, kind, opening, *options):
        request = self.rfile.read(int(self.headers.get("content-length", 0)))
        command = ["git", "upload-pack", "--stateless-rpc", *options, self.directory]
        reply = opening + subprocess.run(command, input=request, stdout=PIPE).stdout
        self.send_response(200)
        self.send_header("content-type", f"application/x-git-upload-pack-{kind}")
        self.send_header("content-length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)
