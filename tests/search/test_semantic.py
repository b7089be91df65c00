"""Search by meaning, through the real child process, ONNX runtime and cache."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest

from dreamhooks._core.project import find_project
from dreamhooks._core.settings import load_settings
from dreamhooks._dreamer.run import RunRequest, run_tasks
from dreamhooks._search.searcher import Searcher
from dreamhooks._search.semantic.vectors import vector_coverage, vectors_path
from dreamhooks._store.notices import take_notices
from dreamhooks._store.schema import open_store
from dreamhooks._tasks.embed import TASK
from dreamhooks._tasks.memories.neighbours import nearby_memories
from tests.support.dreaming import make_memory, store_memories
from tests.support.tiny_model import GROUPS, write_tiny_model

CAR, TABS = "The automobile is quick.", "Indent with tabs."


@pytest.fixture
def configure(sandbox):
    def configure(semantic=True, model_dir=""):
        sandbox.state.mkdir(exist_ok=True)
        lines = f"semantic = {json.dumps(semantic)}\nmodel_dir = {json.dumps(str(model_dir))}"
        (sandbox.state / "config.toml").write_text(f"[search]\n{lines}\n")

    return configure


@pytest.fixture
def model(tmp_path):
    return write_tiny_model(tmp_path / "model")


@pytest.fixture
def project(repo, configure, model):
    configure(model_dir=model)
    store_memories(repo, make_memory(CAR), make_memory(TABS))
    return find_project(str(repo))


@pytest.fixture
def searcher(project):
    with closing(Searcher(project, patience=60)) as searcher:
        yield searcher


def found(searcher, query):
    return [hit.memory.text for hit in searcher.search(query, 5)]


def embed(project, **request):
    return run_tasks(project, load_settings(project), RunRequest("test", [TASK], backend="none", **request))


def test_a_memory_is_found_without_a_shared_word(repo, searcher, configure):
    assert found(searcher, "fast car") == [CAR]
    store_memories(repo, make_memory("Postgres listens locally."))
    assert found(searcher, "database") == ["Postgres listens locally."]
    assert found(searcher, "indent") == [TABS]
    assert found(searcher, "nothing known") == []
    assert searcher.problems == []
    configure(semantic=False)
    assert found(searcher, "fast car") == []


def test_a_child_that_has_left_is_replaced(searcher):
    assert found(searcher, "car") == [CAR]
    os.kill(searcher._meaning._child.pid, signal.SIGKILL)
    assert found(searcher, "vehicle") == [CAR]


def test_an_idle_child_makes_the_missing_vectors_and_leaves(project):
    start = "import sys, dreamhooks._search.semantic.child as child; child.IDLE_SECONDS = 0.5; child.main(sys.argv[1])"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", start, project.root], **pipes) as child:
        print(json.dumps({"query": "car", "ids": [], "count": 1}), file=child.stdin, flush=True)
        assert len(json.loads(child.stdout.readline())["cosines"]) == 1
        assert child.wait(60) == 0
    assert vector_coverage(project) == (2, 2)


def test_a_slow_start_costs_no_search_and_mixes_up_no_answers(project):
    with closing(Searcher(project, patience=0.1)) as searcher:
        assert found(searcher, "indent car") == [TABS]
        assert "not ready yet" in searcher.problems[0]
        deadline = time.monotonic() + 60
        while searcher.problems and time.monotonic() < deadline:
            time.sleep(0.1)
            last = found(searcher, "tabs")
        assert (last, searcher.problems) == ([TABS], [])


@pytest.mark.parametrize(("damage", "why"), [(Path.unlink, "no ONNX model"), (Path.touch, "does not work")])
def test_a_broken_model_leaves_words_and_a_trace(project, searcher, model, sandbox, damage, why):
    (model / "model.onnx").write_bytes(b"rubbish")
    damage(model / "model.onnx")
    assert found(searcher, "automobile") == [CAR]
    assert why in searcher.problems[0]
    assert "search.model_dir" in take_notices(project)[0]
    assert why in (sandbox.state / "errors.log").read_text()


def test_a_dream_makes_the_missing_vectors(repo, project, model):
    assert vector_coverage(project) == (0, 2)
    embed(project, dry_run=True)
    assert vector_coverage(project) == (0, 2)
    embed(project)
    store_memories(repo, make_memory("Postgres listens locally."))
    assert vector_coverage(project) == (2, 3)
    Path(vectors_path(project)).write_bytes(b"rubbish" * 1000)
    embed(project)
    assert vector_coverage(project) == (3, 3)
    write_tiny_model(model, (*GROUPS, "another"))
    assert vector_coverage(project) == (0, 3)


def test_a_dream_makes_none_while_the_setting_is_off(project, configure, model):
    configure(semantic=False, model_dir=model)
    embed(project)
    assert not os.path.exists(vectors_path(project))


def test_a_dream_goes_on_without_the_model(project, model):
    shutil.rmtree(model)
    assert embed(project).run.state == "done"
    assert "words alone" in take_notices(project)[0]


def test_likeness_in_meaning_nominates_a_neighbour(repo, project):
    (lesson,) = store_memories(repo, make_memory("Our vehicle goes fast.", status="candidate"))
    with open_store(project) as db:
        assert nearby_memories(db, lesson) == []
    embed(project)
    with open_store(project) as db:
        assert [memory.text for memory in nearby_memories(db, lesson)] == [CAR]
