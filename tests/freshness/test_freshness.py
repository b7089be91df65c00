import os
import shutil
import subprocess
import sys

import pytest

from dreamhooks._core.memory import Anchor
from dreamhooks._core.project import find_project
from dreamhooks._freshness import freshness as freshness_module
from dreamhooks._freshness.anchors.finder import AnchorFinder
from dreamhooks._freshness.checkout import MAX_SOURCE_BYTES, read_source
from dreamhooks._freshness.freshness import Freshness
from tests.support.checkout import commit, write
from tests.support.sandbox import git

CONFIG = "MAX_RETRIES = 3\n" + "".join(f"SETTING_{number} = 'x'\n" for number in range(20))
CHANGED = CONFIG.replace("= 3", "= 4")
RETRIES = ("src/config.py", "MAX_RETRIES", "3")
OTHER_VALUE = "MAX_RETRIES in src/config.py has another value"
SYMBOL_GONE = "MAX_RETRIES in src/config.py is gone"
GONE = "src/config.py is gone"


@pytest.fixture(autouse=True)
def cache_at_once(monkeypatch, repo):
    monkeypatch.setattr(freshness_module, "_SETTLED_NS", 0)
    commit(repo, {"src/config.py": CONFIG})


def problem(root, anchor=RETRIES, text=""):
    """One session start."""
    freshness = Freshness(find_project(str(root)))
    found = freshness.problem([anchor], text)
    freshness.save()
    return found


def test_only_a_change_to_the_claim_withholds(repo):
    assert problem(repo) == ""
    write(repo, {"src/config.py": "\ufeffMAX_RETRIES=3\r\nNEW = 1\r\n"})
    assert problem(repo) == ""
    write(repo, {"src/config.py": CHANGED})
    assert problem(repo) == OTHER_VALUE
    write(repo, {"src/config.py": ""})
    assert problem(repo) == SYMBOL_GONE
    (repo / "src/config.py").unlink()
    assert problem(repo) == GONE


def test_an_edit_that_keeps_size_and_date_is_seen(repo):
    before = (repo / "src/config.py").stat()
    assert problem(repo) == ""
    write(repo, {"src/config.py": CHANGED})
    os.utime(repo / "src/config.py", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert problem(repo) == OTHER_VALUE


def test_branches_and_worktrees_have_their_own_verdicts(repo, tmp_path):
    git(repo, "worktree", "add", "-b", "side", tmp_path / "side")
    commit(tmp_path / "side", {"src/config.py": CHANGED})
    assert [problem(root) for root in (repo, tmp_path / "side", repo)] == ["", OTHER_VALUE, ""]
    git(repo, "switch", "--detach", "side")
    assert problem(repo) == OTHER_VALUE
    git(repo, "switch", "main")
    assert problem(repo) == ""


def test_follows_committed_chained_and_staged_renames(repo):
    (repo / "src/config.py").rename(repo / "src/one [1].py")
    assert problem(repo) == GONE
    git(repo, "add", "--all")
    assert problem(repo) == ""
    commit(repo)
    git(repo, "mv", "src", "lib")
    commit(repo)
    git(repo, "mv", "lib", "app")
    write(repo, {"src/__pycache__/config.pyc": b"\0"})
    freshness = Freshness(find_project(str(repo)))
    assert (freshness.locate("src/config.py"), freshness.locate("src")) == ("app/one [1].py", "app")
    write(repo, {"app/one [1].py": CHANGED})
    assert problem(repo) == "MAX_RETRIES in app/one [1].py has another value"


def test_a_directory_emptied_into_its_parent_is_gone(repo):
    commit(repo, {"src/jobs/nightly.py": CHANGED})
    git(repo, "mv", "src/jobs/nightly.py", "src")
    commit(repo)
    assert problem(repo, ("src/jobs", "", "")) == "src/jobs is gone"


def test_follows_a_rename_from_a_merged_branch(repo):
    git(repo, "switch", "--create", "side")
    git(repo, "mv", "src/config.py", "src/settings.py")
    commit(repo)
    git(repo, "switch", "main")
    commit(repo, {"other.py": "x"})
    git(repo, "merge", "--no-edit", "side")
    assert Freshness(find_project(str(repo))).locate("src/config.py") == "src/settings.py"


def test_a_symbol_may_move_unless_the_memory_names_its_file(repo):
    write(repo, {"src/config.py": "from limits import MAX_RETRIES", "src/limits.py": "MAX_RETRIES = 3"})
    assert problem(repo, text="MAX_RETRIES is 3") == ""
    assert problem(repo, text="MAX_RETRIES in config.py is 3") == SYMBOL_GONE
    write(repo, {"src/limits.py": "MAX_RETRIES = 40", "tests/test_limits.py": "MAX_RETRIES = 3"})
    assert problem(repo, text="MAX_RETRIES is 3") == SYMBOL_GONE


def test_a_plain_word_has_moved_only_if_it_is_defined_elsewhere(repo):
    anchor = ("src/config.py", "draw", "")
    commit(repo, {"src/game.py": "if result == 'draw': ..."})
    assert problem(repo, anchor, "`draw` overwrites") == "draw in src/config.py is gone"
    commit(repo, {"src/tools.py": "def draw(): ..."})
    assert problem(repo, anchor, "`draw` overwrites") == ""


def test_a_namesake_does_not_excuse_a_changed_value(repo):
    write(repo, {"src/config.py": CHANGED, "src/other.py": "MAX_RETRIES = 3"})
    assert problem(repo, text="MAX_RETRIES is 3") == OTHER_VALUE


def test_shallow_rewritten_and_absent_history(repo, tmp_path):
    git(repo, "mv", "src/config.py", "src/settings.py")
    commit(repo)
    git(repo, "clone", "--depth=1", repo.as_uri(), tmp_path / "shallow")
    assert problem(repo) == ""
    git(repo, "switch", "--orphan", "rewritten")
    commit(repo, {"src/settings.py": CONFIG})
    write(tmp_path / "plain", {"src/settings.py": CONFIG})
    for root in (tmp_path / "shallow", repo, tmp_path / "plain"):
        assert problem(root) == GONE
        assert problem(root, ("src/settings.py", "MAX_RETRIES", "3")) == ""


def test_a_sparse_checkout_hides_files_without_losing_them(repo):
    git(repo, "sparse-checkout", "set", "docs")
    assert not (repo / "src").exists()
    assert problem(repo) == ""


@pytest.mark.parametrize("kind", ["binary", "huge", "fifo", "link"])
def test_doubt_withholds_nothing(repo, tmp_path, kind):
    path = repo / "src/config.py"
    path.unlink()
    write(tmp_path, {"outside.py": CHANGED})
    {
        "binary": lambda: path.write_bytes(b"\0" + CHANGED.encode()),
        "huge": lambda: path.write_text(CHANGED + " " * MAX_SOURCE_BYTES),
        "fifo": lambda: os.mkfifo(path),
        "link": lambda: path.symlink_to(tmp_path / "outside.py"),
    }[kind]()
    assert read_source(str(repo), "src/config.py") is None
    assert problem(repo) == ""


def test_nothing_outside_the_checkout_is_read(repo, tmp_path):
    write(tmp_path, {"outside.py": CHANGED})
    for path in ("../outside.py", str(tmp_path / "outside.py"), ".git/config", "a\0b", ""):
        assert read_source(str(repo), path) is None
        assert problem(repo, (path, "MAX_RETRIES", "3")) == ""


def test_reads_utf16(repo):
    write(repo, {"a.ps1": "$limit = 3\r\n".encode("utf-16")})
    assert read_source(str(repo), "a.ps1") == "$limit = 3\n"


def test_a_damaged_or_unwritable_cache_changes_no_verdict(repo, sandbox):
    write(repo, {"src/config.py": CHANGED})
    problem(repo)
    (cache,) = sandbox.state.rglob("freshness*")
    cache.write_bytes(cache.read_bytes()[:20])
    assert problem(repo) == OTHER_VALUE
    shutil.rmtree(sandbox.state)
    sandbox.state.write_text("not a folder")
    assert problem(repo) == OTHER_VALUE


def test_the_usual_path_imports_nothing_heavy_and_asks_git_once(repo):
    script = f"""
import sys
sys.path.insert(0, {os.environ["PYTHONPATH"]!r})
from dreamhooks._core.project import find_project
from dreamhooks._freshness.freshness import Freshness
freshness = Freshness(find_project("."))
print(freshness.problem([{RETRIES!r}, ("old.py", "", "")]))
freshness.save()
print(sorted({{"re", "subprocess", "collections", "typing"}} & set(sys.modules)))
"""
    command = [sys.executable, "-I", "-S", "-c", script]
    assert "subprocess" in subprocess.check_output(command, text=True)
    write(repo, {"src/config.py": CONFIG + "# edited"})
    assert subprocess.check_output(command, text=True) == "old.py is gone\n[]\n"


def test_a_renamed_constant_only_withholds_the_memory_that_names_it(repo):
    write(repo, {"src/config.py": "RETRY_LIMIT = 3\n"})
    assert problem(repo, text="We retry 3 times") == ""
    assert problem(repo, text="MAX_RETRIES is 3") == SYMBOL_GONE
    write(repo, {"src/config.py": "RETRY_LIMIT = 4\nMAX_WORKERS = 3\n"})
    assert problem(repo, text="We retry 3 times") == SYMBOL_GONE


def test_a_package_may_move_to_another_manifest(repo):
    commit(repo, {"package.json": "{}", "web/package.json": '{"dependencies": {"zod": "3"}}'})
    assert problem(repo, ("package.json", "zod", ""), "We use zod") == ""
    assert problem(repo, ("package.json", "yup", ""), "We use yup") == "yup in package.json is gone"


@pytest.mark.parametrize(
    ("anchor", "holds", "differs"),
    [
        (("Makefile", "seed:", ""), "seed reset: db\n", "reset: seed\n"),
        (("compose.yaml", "redis", "7"), "image: redis:7.2-alpine\n", "image: redis:72\n"),
        (
            ("cli.py", "--jobs", "4"),
            "add('--jobs', type=int, default=4)",
            "add('--jobs', nargs=4, default=2)",
        ),
    ],
)
def test_reads_targets_image_tags_and_option_defaults(repo, anchor, holds, differs):
    write(repo, {anchor[0]: holds})
    assert problem(repo, anchor) == ""
    write(repo, {anchor[0]: differs})
    assert problem(repo, anchor)


@pytest.mark.parametrize(
    ("text", "claim", "before", "refactored", "changed"),
    [
        (
            "We lint with pylint",
            ("pylint",),
            {"requirements.txt": "pylint==3.1\n"},
            {"requirements.txt": "", "requirements/lint.txt": "PyLint==3.1\n"},
            {"requirements/lint.txt": "# pylint\n", "package.json": '{"dependencies": {"pylint": "1"}}'},
        ),
        (
            "The shop is on Django 5",
            ("Django", "5"),
            {"requirements.txt": "Django==5.0.1\n"},
            {"requirements.txt": "", "pyproject.toml": 'dependencies = ["django>=5.0"]'},
            {"pyproject.toml": 'dependencies = ["django>=6.0"]'},
        ),
        (
            "We use cobra for commands",
            ("github.com/spf13/cobra",),
            {"go.mod": "require github.com/spf13/cobra v1.8.0\n"},
            {"go.mod": "require (\n\tgithub.com/spf13/cobra/v2 v2.0.0\n)\n"},
            {"go.mod": "require github.com/urfave/cli v1.22.0\n"},
        ),
        (
            "The max complexity is 12",
            ("max-complexity", "12"),
            {"setup.cfg": "[flake8]\nmax-complexity = 12\n"},
            {"setup.cfg": "", "tox.ini": "[flake8]\nmax-complexity = 12\n"},
            {"tox.ini": "[flake8]\nmax-complexity = 15\n"},
        ),
        (
            "The preview is on port 4400",
            ("4400",),
            {"package.json": '{"scripts": {"preview": "astro preview --port 4400"}}'},
            {"package.json": "{}", "astro.config.mjs": "export default {server: {port: 4400}}"},
            {"astro.config.mjs": "export default {server: {port: 4500}}", "pnpm-lock.yaml": "size: 4400"},
        ),
        (
            "PUT /shop/v2/carts replaces the cart",
            ("/shop/v2/carts",),
            {"carts.js": "app.put('/shop/v2/carts', save)"},
            {"carts.js": "router.put('/carts', save)", "app.js": "app.use('/shop', v); v.use('/v2', router)"},
            {"app.js": "app.use('/shop', v); v.use('/v3', router)"},
        ),
    ],
)
def test_a_refactoring_holds_and_a_change_after_it_withholds(repo, text, claim, before, refactored, changed):
    commit(repo, before)
    (anchor,) = AnchorFinder(find_project(str(repo))).holding(text, [Anchor(*before, *claim)])
    commit(repo, refactored)
    assert problem(repo, anchor, text) == ""
    commit(repo, changed)
    assert problem(repo, anchor, text)
