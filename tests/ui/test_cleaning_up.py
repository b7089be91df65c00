"""Working through a store in a real browser: selections, keys, notices and ways out."""

import os
import threading

from playwright.sync_api import expect

from dreamhooks._core.memory import Anchor
from dreamhooks._core.project import find_project
from dreamhooks._store.schema import open_store
from dreamhooks._store.user import Spending, open_receipt, open_user_store
from dreamhooks._ui.keys import checkout_key
from tests.cli.test_review import NOTES, commit, rewriting
from tests.support.commands import briefing, decision
from tests.support.dreaming import make_memory, store_memories
from tests.support.sandbox import git, make_repo
from tests.support.transcripts import Session
from tests.ui.chromium import go, press

GONE = (Anchor("printer.py"),)


def notice(page):
    return page.locator(".notice:visible p")


def test_a_selection_is_one_run_with_one_undo_and_keeps_the_search_and_the_place(dh, repo, page, show):
    shelves = (make_memory(f"Shelf {number} is full.") for number in range(45))
    store_memories(repo, make_memory("The till is red."), *shelves)
    show("memories?q=shelf&kind=fact")
    address, boxes = page.url, page.locator(".tick input")

    boxes.nth(20).click()
    boxes.nth(22).click(modifiers=["Shift"])
    page.keyboard.press("Enter")
    page.keyboard.type("jjx")
    expect(page.locator("#bulk output")).to_have_text("4 selected")
    scrolled = page.evaluate("scrollY")
    go(page, "f")
    expect(notice(page)).to_have_text("Forgot 4 memories.")
    assert (page.url, page.evaluate("scrollY"), len(dh.texts())) == (address, scrolled, 42) and scrolled
    expect(page.locator("[data-item]").nth(24)).to_be_focused()

    page.keyboard.type("*")
    press(page, "Forget")
    assert dh.texts() == ["The till is red."]
    go(page, "u")
    assert (page.url, len(dh.texts())) == (address, 42)

    page.keyboard.type("*")
    dh.remember("The shelf by the door is oak.")
    go(page, "f")
    expect(notice(page)).to_contain_text("nothing was done")
    assert len(dh.texts()) == 43

    go(page, "j Enter")
    go(page, "p")
    go(page, "l")
    assert page.url == address


def test_a_stale_memory_is_checked_or_kept_and_notices_say_what_is_so(dh, repo, site, page, show):
    (stale,) = store_memories(repo, make_memory("Printing is slow.", anchors=GONE, trust="confirmed"))
    show(f"memories/{stale.id}")
    go(page, "p")
    expect(notice(page)).to_contain_text("It is not in the brief: it is withheld because printer.py is gone")
    page.get_by_role("button", name="Check now").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Run verify")

    show(f"memories/{stale.id}")
    press(page, "Still true")
    expect(notice(page)).to_have_text("Kept 1 memory as true. In the brief it is number 1 of 1.")
    assert dh.texts("--stale") == []
    go(page, "u")
    assert dh.texts("--stale") == [stale.text]


def test_typed_text_survives_keys_and_a_double_press_counts_once(dh, site, page, show):
    till = dh.remember("The till closes at six.")
    show(f"memories/{till}")
    page.keyboard.type("e Daily.")
    for key in ("Escape", "p", "g", "r"):
        page.keyboard.press(key)
    expect(page.get_by_label("Your wording")).to_have_value("The till closes at six. Daily.")
    assert not dh.json("show", till)["pinned"]

    show(f"memories/{till}")
    with page.expect_navigation():
        page.get_by_role("button", name="Pin").evaluate("b => { b.click(); setTimeout(() => b.click()) }")
    expect(notice(page)).to_contain_text("Pinned 1 memory.")
    assert page.get_by_role("alert").count() == 0


def test_shared_imported_and_guarded_memories(dh, repo, page, show):
    dh("init")
    (repo / ".agent" / "memories").mkdir(exist_ok=True)
    (repo / ".agent" / "memories" / "till.md").write_text("The till closes at six.\n")
    (repo / "notes.md").write_text("- Prices are always integer cents.\n")
    (shared,) = dh.memories()
    dh("forget", shared["id"])
    dh("import", "notes.md")
    guarded = dh.json("guard", "add", "Never run npm.", "--run", "npm")["id"]

    show("memories?status=forgotten")
    go(page, "j Enter")
    press(page, "Restore")
    expect(page.get_by_role("heading", level=1)).to_have_text("The till closes at six.")
    assert shared["id"] in page.url

    for words in ("nteg", '"integer cents"'):
        show(f"memories?q={words}")
        expect(page.locator(".rows .text")).to_have_text(["Prices are always integer cents."])
    go(page, "j Enter")
    expect(page.locator("figcaption")).to_contain_text("Imported from")

    show(f"memories/{guarded}")
    press(page, "Remove the guard")
    assert dh.json("guard", "test", "npm ci")["decision"] is None and "Never run npm." in dh.texts()


def test_review_keys_decide_only_the_marked_proposal_in_view(dh, repo, page, show):
    for number in range(6):
        (notes := repo / f"notes{number}.md").write_bytes(NOTES)
        commit(repo, rewriting(notes, b"3000", b"3001"))
    show("review")
    go(page, "j j a")
    go(page, "u")
    expect(page.locator("article:focus h2")).to_have_text("Proposal 3")

    page.evaluate("scrollTo(0, 1e6)")
    page.keyboard.press("a")
    expect(page.locator("article:focus h2")).to_be_in_viewport()
    page.keyboard.type("?a?")
    go(page, "g g r")
    assert len(dh.json("review")["proposals"]) == 6


def test_settings_tell_own_from_inherited_and_namesakes_apart(dh, tmp_path, monkeypatch, page, show):
    monkeypatch.chdir(make_repo(tmp_path / "other" / "shop"))
    (tmp_path / "notes.md").write_text("- Prices are always integer cents.\n")
    dh("import", tmp_path / "notes.md")
    row = page.locator('[id="row-recall.prompts"]')

    show("settings?scope=project")
    page.keyboard.type("gp")
    with page.expect_navigation():
        page.get_by_role("link", name="other/shop").click()
    expect(page.locator(".tabs [aria-current]")).to_have_text("Only other/shop")
    expect(row.locator(".tag")).to_have_text("inherited")
    press(page, "Keep", row)
    expect(row.locator(".tag")).to_have_text("this project's own")

    show("settings")
    row.locator("select").select_option("Off")
    press(page, "Save", row)
    expect(notice(page)).to_have_text("recall.prompts is Off. other/shop still has its own: On.")


def test_the_brief_counts_all_that_is_withheld_and_a_worktree_has_its_own_tab(dh, repo, site, page, show):
    dh("config", "set", "brief.max_bytes", 400)
    rules = (make_memory(f"Always {word * 12}.", "rule", trust="approved") for word in "abcdefghijklmnop")
    stale = (make_memory(f"Printer {name * 5} jams.", anchors=GONE) for name in "qrstuvw")
    store_memories(repo, *rules, *stale)
    git(repo, "commit", "--allow-empty", "-m", "Start")
    git(repo, "worktree", "add", tree := repo.with_name("side"))
    (tree / "printer.py").write_text("")
    show("brief")
    page.request.post(
        f"{site.launch.origin}/projects", data=str(tree), headers={"Origin": site.launch.origin}
    )

    page.reload()
    expect(page.get_by_role("heading", name="Withheld")).to_have_text("Withheld 7")
    show("brief", checkout_key(find_project(str(tree))))
    expect(page.get_by_role("heading", name="Left out")).to_be_visible()
    assert page.get_by_role("heading", name="Withheld").count() == 0


def test_a_run_is_stopped_and_its_work_waits(dh, repo, site, model, api, page, show):
    asked, may_answer = threading.Event(), threading.Event()
    api.respond = lambda body: (asked.set(), may_answer.wait(60), model.respond(body))[2]
    for number in range(3):
        Session(repo).user(f"Shelf {number} holds the maps").agent("Noted.").write()
    show("dreams")
    press(page, "Run now")
    try:
        assert asked.wait(60)
        press(page, "Stop")
    finally:
        may_answer.set()

    expect(page.locator(".heading .tag")).to_have_text("interrupted")
    assert dh.json("status")["spending"]["today"]["calls"] == 1


def test_a_killed_first_dream_can_be_undone_and_brought_back(dh, repo, site, page, show):
    Session(repo).user("Always use pnpm in this repo.").agent("Yes.").write()
    dh("dream")
    with open_store(site.project, write=True) as db:
        db.execute("UPDATE runs SET state = 'running', ended_at = NULL")
    show("dreams")
    expect(page.locator(".runs .tag")).to_have_text("interrupted")
    press(page, "Undo")
    assert dh.texts() == []

    go(page, "g m")
    press(page, "Bring it back")
    expect(page.locator(".rows .text")).to_have_text(["Always use pnpm in this repo."])


def test_the_first_page_says_what_was_repeated_and_loses_no_week_or_dollar(dh, repo, site, page, show):
    with open_user_store(write=True) as user:
        open_receipt(user, site.project, 1, "verify", "api", Spending(1, 900, 0.25))
    show()
    expect(page.locator(".figures")).to_contain_text("Spent on this project$0.25")

    for start in ("2025-01-06T09:00:00Z", "2026-03-01T09:00:00Z"):
        Session(repo, start=start).user("Always use pnpm in this repo.").agent("Yes.").write()
    Session(repo).user("Never push to main.").agent("Yes.").write()
    dh("dream")
    page.reload()
    expect(page.locator(".answer p")).to_contain_text(
        "1 thing in more than one session. For 1 it is too early"
    )
    expect(page.locator(".lessons .text")).to_have_text(["Always use pnpm in this repo."])
    expect(page.locator(".chart td").first).to_have_text("6 Jan 2025")


def test_a_moved_project_has_a_way_out(dh, repo, site, monkeypatch, page, show):
    dh.remember("The till closes at six.")
    monkeypatch.chdir(repo.rename(repo.with_name("moved")))
    show("memories")
    expect(page.get_by_role("alert")).to_contain_text("doctor --repair")

    dh("doctor", "--repair")
    page.reload()
    page.get_by_role("link", name="moved").click()
    expect(page.get_by_role("link", name="1 memory")).to_be_visible()


def test_a_broken_rule_becomes_a_guard_with_its_replay(dh, repo, page, show):
    (repo / "CLAUDE.md").write_text("- Never run `npm install`.\n- Always ask yourself why, then decide.\n")
    os.utime(repo / "CLAUDE.md", (1e9, 1e9))
    Session(repo).user("Add zod").bash("npm install zod").user("No, that's wrong").write()
    show("audit")
    expect(page.locator(".answer p")).to_contain_text("In 1 past session the agent broke 1.")
    press(page, "Make it a guard")
    expect(page.get_by_role("link", name="It has a guard")).to_be_visible()

    go(page, "g u")
    page.get_by_text("it would have stopped 1").click()
    expect(page.locator(".call")).to_contain_text("npm install zod")
    assert decision("npm install zod") == "deny"
    page.locator(".tick input").check()
    press(page, "Pause the guard")
    expect(page.locator(".rows .tag")).to_have_text("paused")
    assert dh.json("guard", "test", "npm install zod")["decision"] is None

    go(page, "g a")
    page.get_by_role("button", name="Have a model read them").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Audit:")


def test_a_global_memory_is_added_delivered_shown_with_its_session_and_forgotten(dh, repo, page, show):
    Session(repo, start="2020-03-01T09:00:00Z").user("Always use pnpm in this repo.").agent("Yes.").write()
    dh("dream")
    show("memories?everywhere=1")
    page.keyboard.type("nAlways answer in English.")
    go(page, "Control+Enter")
    assert "Always answer in English." in briefing()

    go(page, "g h")
    expect(page.locator(".rows .text")).to_have_text(
        ["A session that no dream has read", "Always use pnpm in this repo."]
    )
    go(page, "j Enter")
    expect(page.get_by_role("heading", level=3)).to_contain_text("In the brief")
    expect(page.get_by_role("link", name="Always answer in English.")).to_be_visible()

    show("memories?everywhere=1")
    go(page, "X f")
    assert dh.texts() == ["Always use pnpm in this repo."]
