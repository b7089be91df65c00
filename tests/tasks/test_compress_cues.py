import json
import re

import pytest
from PIL import Image

from dreamhooks._cli.app import execute
from dreamhooks._core.memory import Anchor
from dreamhooks._core.project import find_project
from dreamhooks._core.settings import load_settings
from dreamhooks._recall.brief.brief import Brief
from dreamhooks._recall.brief.draft import load_draft
from dreamhooks._reports.mural import left_out_captions
from dreamhooks._setup.configuring import change_setting
from dreamhooks._tasks.memories.captions import MAX_CAPTION_CHARS, flaw_in_caption, mechanical_caption
from tests.support.dreaming import ScriptedModel, make_memory, run_task, store_memories

RULE = "When you change the schema, run `make migrate` against port 5433 and never edit `db/schema_v2.sql` by hand."


@pytest.fixture
def mural_on(repo):
    change_setting("mural.enabled", "true", None)
    change_setting("brief.max_bytes", "300", None)


def many(count):
    tail = "has to be restarted by whoever is on call after the nightly import has finished"
    return [make_memory(f"Worker w{n} of queue q{n} {tail}.") for n in range(count)]


def cue_each(material):
    found = re.findall(r"(?m)^(\d+)\. Worker (\w+)", material)
    return {
        "cues": [{"number": int(number), "cue": f"Restart {name} after import"} for number, name in found]
    }


def cues(repo):
    project = find_project(str(repo))
    return [cue.text for cue in left_out_captions(project, load_settings(project))]


def brief(repo, compacted):
    project = find_project(str(repo))
    settings = load_settings(project)
    return Brief(project, settings["brief.max_bytes"]).fill(
        load_draft(project, settings), compacted=compacted
    )


def mural(capsys, *arguments):
    assert execute(["mural", "--json", *map(str, arguments)]) == 0
    return json.loads(capsys.readouterr().out)


def test_nothing_is_asked_while_the_mural_is_off(repo, capsys):
    store_memories(repo, *many(3))
    model = ScriptedModel(Cues=cue_each)
    run_task(repo, "compress-cues", model)
    assert not model.requests
    result = mural(capsys)
    assert result["path"] is None
    assert "off" in result["message"]


def test_only_missing_cues_are_asked_for(repo, mural_on):
    memories = many(46)
    store_memories(repo, *memories[:45], make_memory("Short enough."))
    model = ScriptedModel(
        Cues=lambda material: KeyboardInterrupt() if model.requests[1:] else cue_each(material)
    )
    run_task(repo, "compress-cues", model)
    store_memories(repo, memories[45])
    resumed = ScriptedModel(Cues=cue_each)
    run_task(repo, "compress-cues", resumed)
    run_task(repo, "compress-cues", resumed)
    assert [material.count("Worker") for material in resumed.materials("Cues")] == [6]
    assert all(cue.startswith(("Restart w", "Short")) for cue in cues(repo))


def test_a_rejected_cue_gives_way_to_the_mechanical_one(repo, mural_on):
    change_setting("brief.max_bytes", "50", None)
    store_memories(repo, make_memory(RULE))
    model = ScriptedModel(Cues={"cues": [{"number": 1, "cue": "Edit db/schema_v2.sql by hand"}]})
    run_task(repo, "compress-cues", model)
    run_task(repo, "compress-cues", model)
    assert len(model.requests) == 1
    assert cues(repo) == ["When you change schema, run make… never edit db/schema_v2.sql by hand."]


@pytest.mark.parametrize(
    ("cue", "text", "flaw"),
    [
        ("Schema change: make migrate, never edit db/schema_v2.sql", RULE, ""),
        ("Never edit db/schema.sql", RULE, "does not say db/schema.sql"),
        ("Use port 543, never edit by hand", RULE, "does not say 543"),
        ("Edit the schema by hand", RULE, "drops a negation"),
        ("Never " + "edit " * 20, RULE, "longer"),
        ("Never squash", "Squash the commits before a merge.", "adds a negation"),
        ("直接修改生成的文件", "不要直接修改生成的文件。", "drops a negation"),
    ],
)
def test_cues_are_checked(cue, text, flaw):
    found = flaw_in_caption(cue, text)
    assert flaw in found
    assert bool(found) == bool(flaw)


@pytest.mark.parametrize(
    "text", [RULE, "x" * 300, "修改数据库之后" * 20 + "不要手动编辑", "word " * 90 + "never"]
)
def test_the_mechanical_cue_fits(text):
    assert 0 < len(mechanical_caption(text)) <= MAX_CAPTION_CHARS


def test_the_mural_holds_the_fresh_memories_that_the_brief_left_out(repo, mural_on, capsys, tmp_path):
    stale = make_memory("The parser lives in src/gone.py.", anchors=(Anchor("src/gone.py"),))
    foreign = make_memory("部署之前先运行数据库迁移。" * 12)
    memories = store_memories(repo, *many(12))
    store_memories(repo, stale, foreign)
    result = mural(capsys, "--output", tmp_path / "a.png")
    assert set(result["memories"]) == {m.id for m in memories} - set(brief(repo, True).shown)
    assert [line[:8] for line in result["as_text"]] == [foreign.id]
    width, height = Image.open(result["path"]).size
    assert result["tokens"] == width * height / 28**2
    mural(capsys, "--output", tmp_path / "b.png")
    assert (tmp_path / "a.png").read_bytes() == (tmp_path / "b.png").read_bytes()
    assert "`get_mural`" in brief(repo, True).text
    assert "`get_mural`" not in brief(repo, False).text


def test_a_full_mural_stays_within_its_size_and_says_so(repo, mural_on, capsys):
    store_memories(repo, *many(200))
    result = mural(capsys)
    assert (result["width"], result["height"], len(result["memories"])) == (1092, 1092, 178)
    assert "more than it holds" in result["message"]


def test_with_nothing_left_out_there_is_no_mural(repo, mural_on, capsys):
    store_memories(repo, make_memory("Use tabs."))
    assert mural(capsys)["path"] is None
    assert "`get_mural`" not in brief(repo, True).text


def test_another_file_is_not_overwritten(repo, mural_on):
    store_memories(repo, *many(5))
    (repo / "notes.md").write_text("mine")
    assert execute(["mural", "--output", "notes.md"]) != 0
    assert (repo / "notes.md").read_text() == "mine"


def test_a_run_by_hand_says_how_to_turn_the_mural_on(dh):
    assert "mural.enabled true" in " ".join(dh("run", "compress-cues").out.split())
