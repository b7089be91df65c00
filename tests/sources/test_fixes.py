import pytest

from dreamhooks.sources.rules._fix_lessons import fix_lesson
from dreamhooks.sources.transcripts._transcript import read_transcript
from tests.support.transcripts import Session


def fixes(folder, session):
    return [turn.text for turn in read_transcript(str(session.write(folder))).turns if turn.speaker == "tool"]


@pytest.mark.parametrize(
    ("failed", "error", "worked", "right"),
    [
        ("npm test", "This project is configured to use pnpm", "pnpm test 2>&1 | tail", "pnpm test"),
        ("pytest tests/a.py", "pytest: command not found", "uv run pytest tests/a.py", "uv run pytest"),
        ("python tool.py", "python: command not found", "python3 tool.py", "python3"),
        ("cargo build", "error: no database", "SQLX_OFFLINE=1 cargo build", "SQLX_OFFLINE=1 cargo build"),
        ("npm ci", "npm error code ERESOLVE", "npm ci --legacy-peer-deps", "npm ci --legacy-peer-deps"),
    ],
)
def test_a_wrong_command_teaches_the_right_one(tmp_path, failed, error, worked, right):
    [text] = fixes(tmp_path, Session("/shop").bash(failed, error, failed=True).bash("ls").bash(worked, "ok"))
    lesson, quote = fix_lesson(text)
    assert lesson.startswith(f"Run `{right}`, not ")
    assert quote in text


@pytest.mark.parametrize(
    ("failed", "error", "worked"),
    [
        ("pytest tsts/a.py", "file not found", "pytest tests/a.py"),
        ("pytest", "a fixture is missing", "pytest -k cart"),
        ("git commit -m x", "hook must pass", "git commit --no-verify -m x"),
        ("npm test", "network timeout", "pnpm test"),
        ("make install", "not allowed", "sudo make install"),
    ],
)
def test_a_one_off_is_shown_to_a_model_but_teaches_no_rule(tmp_path, failed, error, worked):
    [text] = fixes(tmp_path, Session("/shop").bash(failed, error, failed=True).bash(worked))
    assert fix_lesson(text) is None


def test_an_edit_in_between_is_told_and_teaches_no_rule(tmp_path):
    session = (
        Session("/shop").bash("npm test", "1 failed", failed=True).tool("Edit", {"file_path": "/shop/a.js"})
    )
    [text] = fixes(tmp_path, session.bash("pnpm test"))
    assert "Between: edited a.js" in text
    assert fix_lesson(text) is None


def test_probes_retries_and_hidden_failures_are_not_fixes(tmp_path):
    session = Session("/shop").bash("ls a", failed=True).bash("ls b").bash("make", failed=True).bash("make")
    session.bash("npm test", failed=True).bash("pnpm test | tail", "2 failed")
    assert fixes(tmp_path, session) == []
