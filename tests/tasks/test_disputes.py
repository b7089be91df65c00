"""While a proposal of `verify` waits, the memory that it contradicts does not pass for true."""

import pytest

from dreamhooks._core.memory import Anchor
from tests.support.checkout import commit
from tests.support.commands import briefing
from tests.support.dreaming import ScriptedModel, run_task
from tests.support.sandbox import git
from tests.support.tending import anchored, fresh_texts

DOWN, UP = (f"total() in cart.py rounds {way}." for way in ("down", "up"))
OTHER = "total() in cart.py takes a cart."


def cart(rounding):
    return {"cart.py": f"def total(cart):\n    return {rounding}(sum(cart))\n"}


def verify(repo, text, quote, verdict="correct"):
    answer = {"memory": "M1", "verdict": verdict, "text": text, "quotes": [quote]}
    return run_task(repo, "verify", ScriptedModel(Verdicts={"verdicts": [answer]}))


def dispute(repo, kind="fact", verdict="correct"):
    commit(repo, cart("floor"))
    anchored(repo, DOWN, kind, trust="approved", at=1)
    assert DOWN in briefing()
    commit(repo, cart("ceil"))
    assert len(verify(repo, UP, "return ceil(sum(cart))", verdict).having("proposed")) == 1


@pytest.mark.parametrize("verdict", ["correct", "archive"])
def test_it_is_withheld_until_the_user_rejects_the_proposal(dh, repo, verdict):
    dispute(repo, verdict=verdict)
    anchored(repo, OTHER)
    assert (DOWN in briefing(), OTHER in briefing()) == (False, True)
    assert "see proposal 1" in dh("search", "rounds").out
    dh("reject", 1)
    assert DOWN in briefing()
    dh("undo")
    assert DOWN not in briefing()


def test_the_accepted_wording_is_delivered(dh, repo):
    dispute(repo)
    dh("apply", 1)
    assert UP in briefing()


def test_a_rule_is_flagged(repo):
    dispute(repo, "rule")
    assert f"{DOWN} (may be outdated: the code contradicts it, see proposal 1)" in briefing()


def test_it_holds_where_the_cited_line_is_absent(repo):
    dispute(repo)
    git(repo, "switch", "--quiet", "--detach", "HEAD~")
    assert fresh_texts(repo) == [DOWN]


def test_where_its_anchors_broke_they_alone_decide(repo):
    commit(repo, cart("floor"))
    anchored(repo, DOWN, trust="approved", anchors=(Anchor("cart.py"),))
    git(repo, "rm", "--quiet", "cart.py")
    commit(repo)
    assert verify(repo, "", "cart.py no longer exists", "archive").having("proposed")
    git(repo, "switch", "--quiet", "--detach", "HEAD~")
    assert fresh_texts(repo) == [DOWN]


def test_a_proposal_that_a_later_one_overtook_is_retired(dh, repo):
    dispute(repo)
    commit(repo, cart("round"))
    verify(repo, "total() in cart.py rounds to the nearest.", "return round(sum(cart))")
    dh("apply", 2)
    run_task(repo, "verify")
    assert "No proposals" in dh("review").out
