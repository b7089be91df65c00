import re
import runpy
import subprocess

from dreamhooks._cli.app import command_line
from tests.support.sandbox import ROOT


def test_the_command_and_settings_references_are_true():
    for path, text in runpy.run_path(ROOT / "scripts" / "reference.py")["pages"]():
        assert path.read_text(encoding="utf-8") == text, "Run python scripts/reference.py"


def test_every_link_leads_somewhere_and_the_readme_lists_every_page():
    pages = sorted(ROOT.glob("docs/*.md"))
    linked = {
        page: {
            (page.parent / target).resolve()
            for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
        }
        for page in (ROOT / "README.md", *pages)
    }

    assert [target for targets in linked.values() for target in targets if not target.exists()] == []
    assert set(pages) - linked[ROOT / "README.md"] == set()


def test_the_architecture_names_only_modules_that_exist():
    named = re.findall(r"`(_[\w/]+/\w+\.py)`", (ROOT / "docs" / "architecture.md").read_text())
    missing = [path for path in named if not (ROOT / "dreamhooks" / path).exists()]

    assert len(named) > len(missing)
    assert [path for path in missing if not path.endswith("name.py")] == []


def test_the_demo_shows_a_routine_and_a_guard_and_leaves_the_users_store_alone(sandbox):
    out = subprocess.run([ROOT / "scripts" / "demo"], capture_output=True, text=True, check=True).stdout

    assert "] Always use pnpm, not npm. (said in 2 sessions)\n" in out
    assert "] Before committing, run `make check`. (said in 3 sessions)\n" in out
    assert "A guard that denies running `npm`" in out and "it would have stopped 1" in out
    assert "because the next build overwrites them" in out
    assert "commit yet" not in out
    assert not sandbox.state.exists()


def test_every_command_line_in_the_docs_names_real_commands_and_options():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("skills/*/SKILL.md")]
    text = "\n".join(page.read_text() for page in pages)
    lines = re.findall(r"`(?:dreamhooks|/dream) ([a-z][^`]*)`", text)
    lines += re.findall(r"^(?: {4}dreamhooks|/dream) ([a-z][^#\n]*)", text, re.MULTILINE)
    root = command_line()

    assert len(lines) > 30
    for line in lines:
        name, *rest = line.split()
        if line in ("help", "help all"):  # pages, not commands
            continue
        command = root.commands[name]
        command = getattr(command, "commands", {}).get("".join(rest[:1]), command)
        options = {option for each in command.params for option in (*each.opts, *each.secondary_opts)}
        assert set(re.findall(r"--[a-z-]+", line)) <= options, line
