import pytest

from dreamhooks._offline.fix_lessons import fix_lesson
from dreamhooks._sources.transcripts.transcript import read_transcript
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
        ("mypy --strcit src", "error: unrecognized arguments: --strcit", "mypy --strict src"),
        ("cargo build --relase", "error: unexpected argument '--relase' found", "cargo build --release"),
        ("pnpm test:browser", 'Missing script: "test:browser"', "pnpm test:api"),
        ("pnpm test:browser", 'Missing script: "test:browser"', "pnpm test"),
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


def lessons(folder, failed, error, *later):
    session = Session("/shop").bash(failed, error, failed=True)
    for command in later:
        session.bash(command, "ok")
    return [found[0] for text in fixes(folder, session) if (found := fix_lesson(text))]


@pytest.mark.parametrize(
    ("failed", "error", "later", "lesson"),
    [
        (
            "pnpm lint",
            "eslint: not found",
            ["pnpm install", "pnpm lint"],
            "Run `pnpm install` when a package",
        ),
        (
            "npm test -- cart",
            "Cannot find module '@shop/ui'",
            ["node --version", "npm run build 2>&1 | tail", "npm test -- cart"],
            "Run `npm run build` before `npm test`,",
        ),
        (
            "pytest tests/db",
            "error: connection refused",
            ["docker compose up -d db", "pytest tests/db"],
            "Run `docker compose up -d db` before `pytest`,",
        ),
        (
            "git commit -m 'Add the cart'",
            "Error: stale strings, run make i18n",
            ["make i18n", "git add . && git commit -m 'Add the cart'"],
            "Run `make i18n` before `git commit`,",
        ),
        (
            "pytest -q",
            "No module named django",
            ["source .venv/bin/activate && pytest -q"],
            "Run `source .venv/bin/activate` before `pytest`,",
        ),
        (
            "cargo test",
            "could not find Cargo.toml",
            ["cd /shop/api && cargo test"],
            "Run `cargo test` in `api/`",
        ),
        (
            "npm test",
            'Missing script: "test"',
            ["npm run test:unit"],
            "Run `npm run test:unit`, not `npm test`",
        ),
        ("npm run docs", "No module named 'sphinx'", ["uv sync", "npm run docs"], "Run `uv sync` when"),
        ("pytest -x", "pytest: command not found", ["make test"], "Run `make test`, not `pytest`"),
        (
            "npx vitest --runInBand",
            "Error: Unknown option `--runInBand`",
            ["npx vitest"],
            "`npx vitest` does not take `--runInBand`",
        ),
    ],
)
def test_a_missing_step_folder_script_or_option_teaches_a_lesson(tmp_path, failed, error, later, lesson):
    [found] = lessons(tmp_path, failed, error, *later)
    assert found.startswith(lesson)


@pytest.mark.parametrize(
    ("failed", "error", "later"),
    [
        ("pytest", "No module named yaml", ["pip install pyyaml", "pytest"]),
        ("make serve", "No module named 'uvicorn'", ["yarn install", "make serve"]),
        ("npx tsc", "tsc: not found", ["bundle install", "npx tsc"]),
        ("npm test", "error: expected 2, got 3", ["npm run build", "npm test"]),
        ("npm test", "Cannot find module 'a'", ["git stash", "npm install", "npm test"]),
        ("npm test", "error: port in use", ["pkill node", "npm test"]),
        ("npm test", "no such file: package.json", ["cd /elsewhere && npm test"]),
        ("npm test", "no such file: package.json", ["cd .. && npm test"]),
        ("npm test", "error: 3 failed", ["npm run test:unit"]),
        ("npm test", "error: TOKEN is not set", ["export TOKEN=$(cat key) && npm test"]),
        ("npm test", "error: TOKEN is not set", ["export TOKEN=abc123 && npm test"]),
    ],
)
def test_a_step_that_does_not_explain_the_error_or_is_done_once_teaches_none(tmp_path, failed, error, later):
    assert lessons(tmp_path, failed, error, *later) == []


def test_a_pipe_does_not_hide_a_command_that_could_not_start(tmp_path):
    session = (
        Session("/shop").bash("grep -r found logs 2>&1 | head", "python: command not found").bash("grep a b")
    )
    session.bash("python tool.py 2>&1 | tail", "python: command not found").bash("python3 tool.py", "ok")
    [text] = fixes(tmp_path, session)
    assert fix_lesson(text)[0].startswith("Run `python3`, not `python`")
