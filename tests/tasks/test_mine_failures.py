import pytest

from dreamhooks._core.project import find_project
from dreamhooks._sources.transcripts.error_lines import broken_rules
from dreamhooks._store.schema import open_store
from tests.support.dreaming import ScriptedModel, run_task, stored_memories
from tests.support.scenarios import NOTHING_NEW
from tests.support.transcripts import Session

EDIT = {"file_path": "src/till.py", "old_string": "a", "new_string": "b"}


def hidden_by_a_pipe(session):
    session.bash("make check | tail -5", "Error: the schema cache is older than its source")
    return session.bash("make schema").bash("make check | tail -5", "ok")


def with_an_option(session):
    session.bash("cargo test", "error: linking with the system allocator failed", failed=True)
    return session.bash("cargo test --features jemalloc")


def refused_by_a_hook(session):
    reason = "PreToolUse:Bash hook error: [./check.sh]: Deploys go through the release job."
    return session.tool("Bash", {"command": "fly deploy --now"}, reason, failed=True)


def with_a_refused_option(session):
    return session.bash("git log | nice grep -oP 'x+'", "grep: invalid option -- P", failed=True)


def with_a_missing_program(session):
    session.bash('python -c "print(1)"', "zsh: command not found: python", failed=True)
    return session.bash('python3 -c "print(2)"', "2")


def in_another_folder(session):
    session.tool("Read", {"file_path": f"{session.cwd}/lib/till.py"}, "File does not exist.", failed=True)
    return session.tool("Read", {"file_path": f"{session.cwd}/src/till.py"})


def after_a_forgotten_cd(session):
    session.cwd += "/web"
    return session.bash("cd web && npm test", "cd: no such file or directory: web", failed=True).bash(
        "npm test"
    )


def breaking(*rules):
    def steps(session):
        report = "\n".join(f"src/till.py:{3 + n}:1: {rule}" for n, rule in enumerate(rules))
        return session.bash("make fmt && make lint | head", report).tool("Edit", EDIT).bash("make lint")

    return steps


def held(repo, steps, *days):
    return [steps(Session(repo, start=f"2026-03-{day:02}T09:00:00Z").user("Go on")).write() for day in days]


def learned(repo):
    assert run_task(repo, "extract").run.problem == ""
    return [memory.text for memory in stored_memories(repo)]


@pytest.mark.parametrize(
    ("steps", "lesson"),
    [
        (hidden_by_a_pipe, "is older than its source”, run `make schema` and try again."),
        (with_an_option, "allocator failed”, run it with `--features jemalloc`."),
        (refused_by_a_hook, "refusing `fly deploy`. It says: “Deploys go through the release job.”"),
        (with_a_refused_option, "`grep` does not take `-P` on this machine."),
        (with_a_missing_program, "`python` is not on the path here. Use `python3`."),
        (in_another_folder, "There is no folder `lib/`. Look in `src/`."),
        (after_a_forgotten_cd, "or use absolute paths."),
    ],
)
def test_the_second_session_makes_a_lesson_and_a_fork_does_not(repo, steps, lesson):
    first = steps(Session(repo).user("Go on"))
    first.write()
    steps(first.fork().user("And again")).write()
    assert learned(repo) == []

    held(repo, steps, 9)
    [text] = learned(repo)
    assert text.endswith(lesson)
    assert stored_memories(repo)[0].witnesses == 2


@pytest.mark.parametrize(
    "steps",
    [
        lambda s: s.tool("Edit", EDIT, "<tool_use_error>File has not been read yet.", failed=True).tool(
            "Edit", EDIT
        ),
        lambda s: (
            s.bash("make check", "error: the sum is off by one", True).tool("Edit", EDIT).bash("make check")
        ),
        lambda s: s.bash("make check", "error: the server did not answer", True).bash("make check"),
        lambda s: s.bash("pytest", "error: the sum is off by one", True).bash("pytest tests/test_cart.py"),
        lambda s: s.bash("git commit", "error: the hook found three problems", True).bash(
            "git commit --no-verify"
        ),
        lambda s: (
            s.bash("make check", "error: the sum is off by one", True).bash("git stash").bash("make check")
        ),
        lambda s: (
            s.bash("cat build.log | tail", "error: the cache is too old").bash("make x").bash("cat build.log")
        ),
        lambda s: s.bash("jq . a", "zsh: command not found: jq", True).bash("brew install jq").bash("jq . a"),
        lambda s: s.tool(
            "Bash", {"command": "npm i"}, "PreToolUse:Bash hook error: A dreamhooks guard: no", True
        ),
    ],
)
def test_what_teaches_nothing_is_left_out(repo, steps):
    held(repo, steps, 1, 2, 3)
    assert learned(repo) == []


def test_different_ways_out_are_no_lesson(repo):
    for day, step in enumerate(["make a", "make a", "make b", "make c"], 1):
        failed = Session(repo, start=f"2026-03-0{day}T09:00:00Z").user("Go on")
        failed.bash("make check", "error: the server did not answer", True).bash(step).bash(
            "make check"
        ).write()
    assert learned(repo) == []


def test_a_checkers_lesson_grows_until_it_is_forgotten(repo, dh):
    held(repo, breaking("B904 Raise from the error", "E501 Line too long"), 1, 2)
    assert learned(repo) == []
    held(repo, breaking("B904 Raise from the error"), 3)
    [text] = learned(repo)
    assert text.startswith("`make lint`") and text.endswith("B904 (“Raise from the error”).")
    held(repo, breaking("E501 Line too long"), 4)
    [text] = learned(repo)
    assert text.endswith("E501 (“Line too long”).") and text in dh("brief").out

    dh("forget", stored_memories(repo)[0].id)
    held(repo, breaking("F401 Unused import"), 5, 6, 7)
    assert learned(repo) == []


def test_no_model_reads_a_failure_and_erasing_its_session_removes_it(repo, dh):
    [path] = held(repo, lambda s: refused_by_a_hook(s).agent("A hook is in the way. " * 30), 1)
    model = ScriptedModel(Extraction=NOTHING_NEW)
    run_task(repo, "extract", model)
    assert "in the way" in model.requests[0].material and "release job" not in model.requests[0].material

    def stored():
        with open_store(find_project(str(repo))) as db:
            return db.execute("SELECT count(*) FROM turns WHERE text LIKE '%release job%'").fetchone()[0]

    assert stored() == 1
    dh("forget", path.stem)
    assert stored() == 0


@pytest.mark.parametrize(
    ("output", "rule"),
    [
        ("a/b.go:3:2: G104: Errors unhandled (gosec)", "gosec"),
        ("a.py:3: error: Function is missing a type annotation  [no-untyped-def]", "no-untyped-def"),
        ("F401 [*] `os` imported but unused\n --> a.py:1:8", "F401"),
        ("a.rb:1:1: C: [Correctable] Style/FrozenString: Missing comment.", "Style/FrozenString"),
        (
            "/a.ts\n  4:7  error  Unexpected any  @typescript-eslint/no-explicit-any",
            "@typescript-eslint/no-explicit-any",
        ),
        ("a.ts:4:7 lint/style/useConst  FIXABLE  ━━━\n\n  × This let is only assigned once.", "useConst"),
        (
            "error: unneeded `return`\n --> a.rs:2:5\n  = help: see rust-clippy/master/index.html#needless_return",
            "needless_return",
        ),
    ],
)
def test_common_linters_name_their_rule(output, rule):
    assert list(broken_rules(output)) == [rule]
