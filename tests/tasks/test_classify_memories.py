from pathlib import Path

from dreamhooks._core.project import find_project
from dreamhooks._store.location import store_path
from tests.support.checkout import write
from tests.support.dreaming import ScriptedModel, make_memory, run_task, store_memories, stored_memories
from tests.support.sandbox import make_repo
from tests.support.tending import labels_in, texts

TASK = "classify-memories"


def rates(scope):
    item = {"importance": 8, "scope": scope, "shareable": True}
    return ScriptedModel(
        Classifications=lambda m: {"classifications": [{"memory": n, **item} for n in labels_in(m)]}
    )


def offered(repo):
    return [entry.change.summary for entry in run_task(repo, TASK).having("proposed")]


def test_private_text_is_neither_shareable_nor_offered(repo, tmp_path):
    public, private = "Ask before pushing.", "The dumps are in /home/mara/dumps."
    store_memories(repo, make_memory(public, pinned=True), make_memory(private))
    model = rates("universal")
    report = run_task(repo, TASK, model)
    assert {(m.text, m.importance, m.shareable) for m in stored_memories(repo)} == {
        (public, 8, True),
        (private, 8, False),
    }
    assert ["offered" in entry.change.reason for entry in report.having("applied")] == [True, False]
    assert (offered(repo), len(model.requests)) == ([], 1)
    other = make_repo(tmp_path / "blog")
    assert (offered(other), offered(other), texts(other)) == ([public], [], [])


def test_offers_are_few_fit_the_ecosystem_and_skip_a_broken_store(repo, tmp_path):
    broken, python, rust = (make_repo(tmp_path / name) for name in ("broken", "python", "rust"))
    run_task(broken, TASK)
    Path(store_path(find_project(str(broken)))).write_bytes(b"not a database" * 100)
    for folder, manifest in ((repo, "pyproject.toml"), (python, "setup.py"), (rust, "Cargo.toml")):
        write(folder, {manifest: ""})
    store_memories(repo, *(make_memory(f"Python has trap {n}.") for n in range(5)))
    run_task(repo, TASK, rates("ecosystem"))
    assert [len(offered(folder)) for folder in (python, python, rust)] == [3, 0, 0]


def test_an_unchanged_rating_is_reported_with_its_memory_and_not_on_the_screen(dh, model):
    dh.remember("The till closes at six.")

    assert "importance" not in dh("run", TASK).out
    assert "closes at six.\n  - Why: importance 5" in dh("log", 2).out
