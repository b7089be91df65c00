import json
import os

import pytest

from dreamhooks._core.memory import Anchor
from dreamhooks._core.tokens import estimate_tokens
from tests.support.checkout import commit, write
from tests.support.dreaming import ScriptedModel, run_task, stored_memories
from tests.support.sandbox import git
from tests.support.tending import anchored, fresh_texts, labels_in, refutations, texts, undo

CLAIM = "MAX_RETRIES in src/config.py is {}."
THREE, FIVE = CLAIM.format(3), CLAIM.format(5)


def config(retries, more=""):
    return {"src/config.py": f"MAX_RETRIES = {retries}\nTIMEOUT_SECONDS = 30\n{more}"}


def says(verdict, text="", *quotes):
    item = {"verdict": verdict, "text": text, "quotes": quotes, "reason": "as shown"}
    return ScriptedModel(Verdicts=lambda m: {"verdicts": [{"memory": n, **item} for n in labels_in(m)]})


def corrects(retries):
    return says("correct", CLAIM.format(retries), f"MAX_RETRIES = {retries}")


def calls(repo, task="verify"):
    model = says("keep")
    assert run_task(repo, task, model).run.state == "done"
    return len(model.requests)


@pytest.fixture
def shop(repo):
    commit(repo, config(3))
    anchored(repo, THREE)
    return repo


def test_only_a_change_that_bears_on_the_claim_costs_a_call(repo):
    def cart(rounding, before="", after=""):
        return {"cart.py": f"{before}def total(cart):\n    return {rounding}(sum(cart))\n{after}"}

    commit(repo, cart("floor"))
    anchored(repo, "total() in cart.py rounds down.")
    assert calls(repo) == 0
    commit(repo, cart("floor", "import os\n# total is slow\n", "def show(cart):\n    print(total(cart))\n"))
    assert calls(repo) == 0
    commit(repo, cart("floor "))
    assert calls(repo) == 0
    write(repo, cart("ceil"))
    assert [calls(repo), calls(repo)] == [1, 0]
    commit(repo, cart("ceil", "import sys\n"))
    assert calls(repo) == 0


def test_a_key_at_the_end_of_its_block_is_read(repo):
    commit(repo, {"package.json": '{\n  "scripts": {\n    "lint": "biome"\n  }\n}\n'})
    anchored(repo, "`npm run lint` starts biome.")
    assert calls(repo) == 0
    commit(repo, {"package.json": '{\n  "scripts": {\n    "lint": "eslint"\n  }\n}\n'})
    assert calls(repo) == 1


def test_a_stale_memory_is_not_asked_about_at_every_edit(shop):
    write(shop, config(5))
    assert calls(shop) == 1
    write(shop, config(5, "DEBUG = True\n"))
    assert calls(shop) == 0


@pytest.mark.parametrize(("on_main", "after"), [("ceil", "up"), ("floor", "down")])
def test_on_a_detached_head_a_correction_waits_only_if_main_lacks_the_change(repo, on_main, after):
    def cart(rounding, more=""):
        return {"cart.py": f"def total(cart):\n    return {rounding}(sum(cart))\n{more}"}

    commit(repo, cart("floor"))
    anchored(repo, "total() in cart.py rounds down.")
    calls(repo)
    commit(repo, cart(on_main, "A = 1\n"))
    git(repo, "switch", "--quiet", "--detach")
    commit(repo, cart("ceil", "B = 2\n"))
    run_task(repo, "verify", says("correct", "total() in cart.py rounds up.", "return ceil(sum(cart))"))
    assert texts(repo) == [f"total() in cart.py rounds {after}."]


def test_a_detached_head_at_the_remotes_tip_speaks_for_the_project(shop):
    git(shop, "switch", "--quiet", "--detach")
    commit(shop, config(5))
    git(shop, "update-ref", "refs/remotes/origin/main", "HEAD")
    run_task(shop, "verify", corrects(5))
    assert texts(shop) == [FIVE]


def test_a_correction_is_fresh_has_evidence_and_stays_undone(shop):
    calls(shop)
    write(shop, config(5))
    model = corrects(5)
    run_task(shop, "verify", model)
    assert "-MAX_RETRIES = 3\n+MAX_RETRIES = 5" in model.requests[0].material
    [memory] = stored_memories(shop)
    assert fresh_texts(shop) == [FIVE]
    assert memory.anchors == (Anchor("src/config.py", "MAX_RETRIES", "5"),)
    assert [(e.source, e.position) for e in memory.evidence if e.voice == "code"] == [("src/config.py", 1)]
    assert calls(shop) == 0
    undo(shop)
    assert (calls(shop), calls(shop, "verify-broad"), texts(shop)) == (0, 0, [THREE])


def test_code_that_goes_back_and_forth_is_followed(shop):
    for retries in (5, 3, 5, 3):
        write(shop, config(retries))
        run_task(shop, "verify", corrects(retries))
        assert fresh_texts(shop) == [CLAIM.format(retries)]


@pytest.mark.parametrize(
    ("model", "why"),
    [
        (says("correct", CLAIM.format(7), "MAX_RETRIES = 7"), "not in the code"),
        (says("correct", CLAIM.format(2), "MAX_RETRIES = 5"), "lacks 2"),
        (says("correct", "", "MAX_RETRIES = 5"), "empty"),
        (says("archive"), "cites no line"),
        (ScriptedModel(Verdicts={"verdicts": [{"memory": "M9", "verdict": "keep"}]}), "M9"),
    ],
)
def test_an_unproved_verdict_changes_nothing_and_waits(shop, model, why):
    write(shop, config(5))
    report = run_task(shop, "verify", model)
    assert why in refutations(report)
    assert (texts(shop), report.tasks[0].waiting) == ([THREE], 1)


def test_the_stale_go_first_and_the_unanswered_wait(repo):
    commit(repo, config(3))
    anchored(repo, "TIMEOUT_SECONDS in src/config.py is long enough.", at=1)
    anchored(repo, THREE)
    write(repo, {"src/config.py": "MAX_RETRIES = 5\nTIMEOUT_SECONDS = 2\n"})
    verdict = {"memory": "m1", "verdict": "correct", "text": FIVE, "quotes": ["1: MAX_RETRIES = 5"]}
    report = run_task(repo, "verify", ScriptedModel(Verdicts={"verdicts": [verdict]}))
    assert FIVE in texts(repo)
    assert report.tasks[0].waiting == 1


def test_a_keep_in_doubt_does_not_deliver_the_old_value(shop):
    write(shop, config(5))
    run_task(shop, "verify", says("keep", "", "MAX_RETRIES = 5"))
    assert (texts(shop), fresh_texts(shop), calls(shop)) == ([THREE], [], 0)


def test_a_keep_follows_a_value_to_its_new_file(repo):
    commit(repo, config(3))
    anchored(repo, "MAX_RETRIES is 3.")
    commit(repo, {"src/config.py": "DEBUG = 1\n", "limits.rb": "MAX_RETRIES = 3\n"})
    assert fresh_texts(repo) == []
    model = says("keep")
    run_task(repo, "verify", model)
    assert 'path="limits.rb"' in model.requests[0].material
    assert fresh_texts(repo) == ["MAX_RETRIES is 3."]


@pytest.mark.parametrize(("quotes", "is_fresh"), [(["return tries >= 4"], True), ([], False)])
def test_a_cited_line_mends_an_anchor_that_a_refactoring_broke(repo, quotes, is_fresh):
    commit(repo, {"retry.py": "def gives_up(n):\n    return n > 3\n"})
    anchored(repo, "retry.py gives up after a few tries.", anchors=(Anchor("retry.py", "n > 3"),))
    write(repo, {"retry.py": "def gives_up(tries):\n    return tries >= 4\n"})
    assert fresh_texts(repo) == []
    run_task(repo, "verify", says("keep", "", *quotes))
    assert bool(fresh_texts(repo)) == is_fresh


def test_a_rename_is_followed(shop):
    git(shop, "mv", "src/config.py", "src/settings.py")
    text = "MAX_RETRIES in src/settings.py is 3."
    run_task(shop, "verify", says("correct", text, "src/config.py was renamed to src/settings.py"))
    assert stored_memories(shop)[0].anchors == (Anchor("src/settings.py", "MAX_RETRIES", "3"),)
    assert (fresh_texts(shop), calls(shop)) == ([text], 0)


def test_a_renamed_symbol_is_shown_without_git(tmp_path):
    padding = "".join(f"x{n} = {n}\n" for n in range(200))
    write(tmp_path, {"cart.py": f"{padding}def calc_total(cart):\n    return 1\n"})
    anchored(tmp_path, "`calc_total()` adds it all up.")
    write(tmp_path, {"cart.py": f"{padding}def calculate_total(cart):\n    return 1\n"})
    text = "`calculate_total()` adds it all up."
    run_task(tmp_path, "verify", says("correct", text, "def calculate_total(cart):"))
    assert fresh_texts(tmp_path) == [text]


def test_a_deleted_file_is_cited_even_after_history_was_rewritten(shop):
    calls(shop)
    git(shop, "rm", "--quiet", "src/config.py")
    git(shop, "commit", "--quiet", "--amend", "--allow-empty", "--message=Other")
    git(shop, "reflog", "expire", "--expire=now", "--all")
    git(shop, "gc", "--quiet", "--prune=now")
    run_task(shop, "verify", says("archive", "", "src/config.py no longer exists"))
    assert [memory.status for memory in stored_memories(shop, None)] == ["archived"]


@pytest.mark.parametrize("fields", [{"kind": "rule"}, {"pinned": True}, {"trust": "approved"}])
def test_rules_and_the_users_memories_change_only_by_proposal(repo, fields):
    commit(repo, config(3))
    anchored(repo, THREE, **fields)
    write(repo, config(5))
    report = run_task(repo, "verify", corrects(5))
    assert (len(report.having("proposed")), texts(repo), calls(repo)) == (1, [THREE], 0)


def test_a_worktree_gets_its_own_version_until_it_is_merged(shop, tmp_path):
    side = tmp_path / "side"
    git(shop, "worktree", "add", "--quiet", "-b", "retry", side)
    commit(side, config(5))
    run_task(side, "verify", corrects(5))
    assert (calls(side), calls(shop), calls(side, "verify-broad")) == (0, 0, 1)
    assert (fresh_texts(side), fresh_texts(shop)) == ([FIVE], [THREE])
    git(shop, "merge", "--quiet", "retry")
    assert (calls(shop), texts(shop)) == (0, [FIVE])


def test_a_side_branch_archives_nothing_that_holds_on_main(shop):
    git(shop, "switch", "--quiet", "--create", "drop")
    git(shop, "rm", "--quiet", "src/config.py")
    commit(shop)
    model = says("archive", "", "src/config.py no longer exists")
    run_task(shop, "verify", model)
    assert (texts(shop), calls(shop)) == ([THREE], 0)
    git(shop, "switch", "--quiet", "main")
    git(shop, "merge", "--quiet", "drop")
    run_task(shop, "verify", model)
    assert texts(shop) == []


def test_a_fact_of_a_branch_survives_main_while_the_branch_does(repo):
    commit(repo, config(3))
    git(repo, "switch", "--quiet", "--create", "retry")
    commit(repo, config(5))
    anchored(repo, FIVE)
    git(repo, "switch", "--quiet", "main")
    assert (calls(repo), texts(repo)) == (0, [FIVE])
    git(repo, "branch", "-D", "retry")
    run_task(repo, "verify", corrects(3))
    assert texts(repo) == [THREE]


def test_a_branch_that_is_only_behind_protects_nothing(shop):
    git(shop, "switch", "--quiet", "--create", "old")
    commit(shop, config(3, "DEBUG = True\n"))
    git(shop, "switch", "--quiet", "main")
    commit(shop, config(5))
    run_task(shop, "verify", corrects(5))
    assert texts(shop) == [FIVE]


@pytest.mark.parametrize("path", [".env", "link.py", "logo.bin", "huge.py", "../outside.py"])
def test_what_may_not_be_read_is_never_sent(repo, path):
    write(
        repo, {".env": "A=plain\n", "logo.bin": b"\0\1", "huge.py": "x\n" * 600_000, "../outside.py": "A=1"}
    )
    os.symlink(".env", repo / "link.py")
    anchored(repo, "It is set there.", anchors=(Anchor(path),), at=1)
    model = says("archive", "", "A=plain")
    report = run_task(repo, "verify", model)
    assert (model.requests, len(texts(repo))) == ([], 1)
    assert f"{path} is binary" in report.having("noted")[-1].change.reason


def test_one_memory_takes_under_3000_tokens_whatever_its_files(repo):
    def files(mark):
        body = "".join(f"retry_policy_{n} = '{mark * 150}'\n" for n in range(300))
        return {f"m{n}.py": body for n in range(12)}

    commit(repo, files("a "))
    anchors = tuple(Anchor(f"m{n}.py", f"retry_policy_{n}") for n in range(12))
    anchored(repo, "The retry policy is spread about. " * 50, anchors=anchors)
    write(repo, files("語"))
    model = says("keep")
    run_task(repo, "verify", model)
    [request] = model.requests
    assert "retry_policy_0" in request.material
    assert estimate_tokens(request.instructions + request.material + json.dumps(request.schema)) <= 3_000


def test_a_file_that_becomes_readable_is_checked_even_with_its_old_date(repo):
    write(repo, {"rates.py": b"\0\1"})
    anchored(repo, "The rates are set there.", anchors=(Anchor("rates.py"),))
    assert "its check waits" in run_task(repo, "verify").having("noted")[-1].change.reason
    assert run_task(repo, "verify").tasks[0].finished == 0
    write(repo, {"rates.py": "RATE = 19\n"})
    os.utime(repo / "rates.py", (1, 1))
    assert [calls(repo), calls(repo)] == [1, 0]
