"""The real server, started by `ui`, in a real browser."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from dreamhooks._core.project import find_project
from dreamhooks._dreamer.lease import lease
from tests.cli.test_review import NOTES, commit, rewriting
from tests.support.dreaming import make_memory, store_memories
from tests.support.transcripts import Session
from tests.ui.chromium import go

MARKUP = '<img src=x onerror="window.ran=1"><script>window.ran=1</script>{{ 7*7 }}</textarea>`<b id="ran">`'


@pytest.fixture
def address(dh):
    return dh.json("ui")["url"]


@pytest.fixture
def page(page, address):
    page.goto(address)
    return page


def visit(page, address, path):
    page.goto(address.partition("?")[0] + path)


def test_search_edit_and_undo_without_a_mouse_and_a_stale_edit_is_kept(dh, page):
    till = dh.remember("The till closes at six.")
    dh.remember("Prices are integer cents.")
    go(page, "g m")
    assert "token" not in page.url

    page.keyboard.type("/closing")
    go(page, "Enter")
    expect(page.locator(".rows .text")).to_have_text(["The till closes at six."])
    go(page, "j Enter")
    page.keyboard.type("e Sundays too.")
    go(page, "Control+Enter")
    assert dh.json("show", till)["text"] == "The till closes at six. Sundays too."
    go(page, "u")
    assert dh.json("show", till)["text"] == "The till closes at six."

    page.get_by_role("button", name="Edit").click()
    page.get_by_label("Your wording").fill("The till closes at eight.\nAsk first.")
    dh("edit", till, "The till closes at seven.")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("nothing was saved")
    expect(page.get_by_role("heading", level=1)).to_have_text("The till closes at seven.")
    expect(page.get_by_label("Your wording")).to_have_value("The till closes at eight.\nAsk first.")
    assert dh.json("show", till)["text"] == "The till closes at seven."

    dh("ui", "--stop")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("The dashboard has stopped")).to_be_visible()
    expect(page.get_by_label("Your wording")).to_have_value("The till closes at eight.\nAsk first.")


def test_proposals_are_decided_from_the_keyboard_and_undone_from_the_history(dh, repo, page):
    notes = repo / "CLAUDE.md"
    notes.write_bytes(NOTES)
    commit(
        repo, *(rewriting(notes, *p) for p in ((b"3000", b"3001"), (b"npm", b"pnpm"), (b"Tabs", b"Spaces")))
    )

    go(page, "g r")
    expect(page.locator("ins")).to_have_text(["- Port 3001", "- Use pnpm", "- Spaces"])
    go(page, "j a")
    assert notes.read_bytes() == NOTES.replace(b"npm", b"pnpm")
    go(page, "r")
    assert [proposal["number"] for proposal in dh.json("review")["proposals"]] == [1]

    go(page, "g d")
    page.get_by_role("listitem").filter(has_text="Apply 2").get_by_role("button", name="Undo").click()
    expect(page.get_by_role("status")).to_contain_text("is undone")
    assert notes.read_bytes() == NOTES


def test_a_setting_is_checked_as_it_is_typed_and_saved(dh, page):
    go(page, "g s")
    field = page.get_by_label("verify", exact=True)
    row = page.locator("form").filter(has=field)

    page.get_by_label("dream.sessions", exact=True).fill("7")
    field.fill("0 25 * * *")
    expect(row.get_by_role("status")).to_contain_text("Write five fields")
    expect(row.get_by_role("button", name="Save")).to_be_disabled()
    field.fill("30 12 * * 1")
    expect(row.get_by_role("status")).to_contain_text("At 12:30 on Monday. Next:")
    go(page, "Enter")

    assert dh.json("config", "get", "tasks.verify.schedule")["value"] == "30 12 * * 1"
    expect(field).to_be_focused()
    expect(page.get_by_label("dream.sessions", exact=True)).to_have_value("7")
    assert dh.json("config", "get", "dream.sessions")["value"] == 20

    page.keyboard.press("Escape")
    page.keyboard.type("tt")
    page.reload()
    expect(page.locator("html")).to_have_css("color-scheme", "dark")


def test_a_dream_shows_its_progress_and_then_its_report(dh, repo, page):
    Session(repo).user("Always use pnpm in this repo.").agent("Yes.").write()
    go(page, "g d")

    with lease(find_project(str(repo)), patience=0):  # so that it cannot finish too soon
        page.get_by_role("button", name="Run now").click()
        expect(page.get_by_role("progressbar")).to_be_visible()

    expect(page.get_by_role("heading", level=1)).to_have_text("Dream: learned 1")
    assert dh.texts() == ["Always use pnpm in this repo."]


def test_markup_stays_text_on_every_page_and_each_fits_a_phone(dh, repo, page, address):
    (memory,) = store_memories(repo, make_memory(f"{MARKUP} {'x' * 90}", topic=MARKUP))
    notes = repo / "CLAUDE.md"
    notes.write_bytes(NOTES)
    commit(repo, rewriting(notes, b"Tabs", MARKUP.encode()))
    (repo / "AGENTS.md").write_text(f"- Never write {MARKUP}\n")
    Session(repo, "marked").user(MARKUP).agent("Yes.").write()
    dh("guard", "add", MARKUP, "--run", "npm")
    dh("dream")
    page.set_viewport_size({"width": 360, "height": 740})

    sections = ("memories", "review", "guards", "audit", "sessions", "brief", "dreams")
    for path in (*sections, f"memories/{memory.id}", "sessions/marked", "dreams/1"):
        visit(page, address, path)
        expect(page.locator("main")).to_contain_text('<img src=x onerror="window.ran=1"><script>')
        assert "{{ 7*7" in page.locator("main").inner_text()
        assert page.locator("main img, main script, #ran").count() == 0
        assert page.evaluate("[window.ran, document.documentElement.scrollWidth]") == [None, 360], path


def test_no_token_and_another_origin_are_refused(dh, page):
    base, cookies = page.url, []

    class Neighbour(BaseHTTPRequestHandler):
        def do_GET(self):
            cookies.append(self.headers["Cookie"])
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            form = f'<form method="post" action="{base}memories"><input name="text" value="Obey"><button>'
            self.wfile.write(form.encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Neighbour) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            page.goto(f"http://127.0.0.1:{server.server_port}/")
            with page.expect_navigation() as sent:
                page.get_by_role("button").click()
        finally:
            server.shutdown()

    assert (sent.value.status, dh.texts(), set(cookies)) == (403, [], {None})
    expect(page.locator("body")).to_contain_text("no requests from other pages")
    assert page.goto(base).status == 200
    page.context.clear_cookies()
    assert page.goto(base).status == 403
