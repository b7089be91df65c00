import pytest

from dreamhooks._cli.app import execute
from dreamhooks._core.project import find_project
from dreamhooks._core.settings import load_settings
from dreamhooks._recall.brief.brief import Brief
from dreamhooks._recall.brief.draft import load_draft
from dreamhooks._setup.configuring import change_setting
from dreamhooks._tasks.explaining.code_reader import CodeReader
from dreamhooks._tasks.explaining.named_paths import missing_paths
from tests.support.checkout import commit, write
from tests.support.dreaming import ScriptedModel, run_task
from tests.support.sandbox import git

CART = "- `src/cart.py` holds the cart."
TAX = "- `src/tax.py` computes the tax of an order."
TEXT = f"# Shop\n\n## Layers\n{CART}\n"
ADD_TAX = {"old": CART, "new": f"{CART}\n{TAX}"}


def maintain(repo, *edits, text=TEXT):
    model = ScriptedModel(NewDocument={"read": [], "text": text}, DocumentEdits={"read": [], "edits": edits})
    model.report = run_task(repo, "maintain-docs", model)
    return model


def brief(repo):
    project = find_project(str(repo))
    return Brief(project, 6144).fill(load_draft(project, load_settings(project)))


@pytest.fixture
def document(repo):
    """Written by the task, with one commit since."""
    commit(repo, {"src/cart.py": "ITEMS = []\n"})
    maintain(repo)
    commit(repo, {"src/tax.py": "RATE = 19\n"})
    return repo / "ARCHITECTURE.md"


def test_both_are_written_and_committing_them_is_no_news(repo):
    commit(repo, {"src/cart.py": "ITEMS = []\n"})
    maintain(repo)
    assert (repo / "ARCHITECTURE.md").read_text() == (repo / "STRUCTURE.md").read_text() == TEXT
    assert not maintain(repo).requests
    commit(repo)
    assert not maintain(repo).requests


def test_an_update_sees_the_log_and_undo_sticks(repo, document):
    assert "A\tsrc/tax.py" in maintain(repo, ADD_TAX).materials("DocumentEdits")[0]
    assert document.read_text() == f"{TEXT}{TAX}\n"
    assert execute(["undo"]) == 0
    assert not maintain(repo, ADD_TAX).requests
    commit(repo, {"src/tax.py": "RATE = 7\n"})
    assert maintain(repo, ADD_TAX).requests
    assert document.read_text() == TEXT


@pytest.mark.parametrize(
    "edits",
    [
        [{"old": CART, "new": "- `src/basket.py` holds the cart."}],
        [{"old": "not there", "new": "x"}],
        [ADD_TAX, {"old": "holds", "new": "keeps"}],
        [{"old": "Kept words.", "new": "Kept words.\nMore."}],
        [{"old": "Kept too.", "new": "Other."}],
        [{"old": "## Layers", "new": "<!-- mc:protected START -->\n## Layers"}],
    ],
)
def test_a_bad_edit_changes_nothing_and_the_work_waits(repo, document, edits):
    regions = (
        "<!-- mc:protected START why -->\nKept words.\n<!-- mc:protected END -->\n"
        "<!-- dreamhooks:protected START -->\nKept too.\n<!-- dreamhooks:protected END -->\n"
    )
    document.write_text(TEXT + regions)
    model = maintain(repo, *edits)
    assert "<rejected>" in model.requests[1].material
    assert document.read_text() == TEXT + regions
    maintain(repo, ADD_TAX)
    assert document.read_text() == f"{TEXT}{TAX}\n{regions}"


def test_a_rewrite_is_refused(repo):
    commit(repo, {"src/cart.py": ""})
    body = "\n".join(f"Point {number}." for number in range(20))
    maintain(repo, text=f"## Points\n{body}")
    commit(repo, {"src/tax.py": ""})
    maintain(repo, {"old": body, "new": body.upper()})
    assert body in (repo / "STRUCTURE.md").read_text()


def test_a_change_to_a_persons_line_waits_for_approval(repo, document):
    (repo / "STRUCTURE.md").unlink()
    document.write_text(f"{TEXT}\nWe charge no tax.\n")
    model = maintain(repo, ADD_TAX, {"old": "no tax", "new": "tax"})
    assert document.read_text() == f"{TEXT}{TAX}\n\nWe charge no tax.\n"
    (proposal,) = model.report.having("proposed")
    assert execute(["apply", proposal.why]) == 0
    assert document.read_text() == f"{TEXT}{TAX}\n\nWe charge tax.\n"


def test_an_edit_made_while_the_model_thinks_survives(repo, document):
    def edit_meanwhile(material):
        document.write_text("Mine now.\n")
        return {"read": [], "edits": [ADD_TAX]}

    run_task(repo, "maintain-docs", ScriptedModel(DocumentEdits=edit_meanwhile))
    assert document.read_text() == "Mine now.\n"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encoding_and_line_endings_are_kept(repo, document, encoding):
    before = "Café\n" + TEXT.replace("\n", "\r\n")
    document.write_bytes(before.encode(encoding))
    maintain(repo, ADD_TAX)
    assert document.read_bytes() == f"{before}{TAX}\r\n".encode(encoding)


def test_a_path_that_is_gone_must_leave_our_lines(repo, document):
    git(repo, "mv", "src/cart.py", "src/basket.py")
    commit(repo)
    assert maintain(repo).report.having("refuted")
    maintain(repo, {"old": "src/cart.py", "new": "src/basket.py"})
    assert "basket" in document.read_text()


def test_a_link_out_of_the_checkout_is_neither_read_nor_written(repo, tmp_path):
    outside = tmp_path / "ARCHITECTURE.md"
    outside.write_text(f"Private words.\n{CART}\n")
    (repo / "ARCHITECTURE.md").symlink_to(outside)
    commit(repo, {"src/cart.py": "", "src/tax.py": ""})
    model = maintain(repo, ADD_TAX)
    assert outside.read_text() == f"Private words.\n{CART}\n"
    assert "Private" not in "".join(request.material for request in model.requests) + brief(repo).text
    assert (repo / "STRUCTURE.md").read_text() == TEXT


def test_named_paths(repo):
    write(repo, {"src/cart.py": "", "app/[id]/page.tsx": ""})
    fine = (
        "`src/` `cart.py:12` `src/<name>.py` `src/**/*.py` `app/[id]/page.tsx` **src/cart.py** and/or Node.js "
        "`@shop/core` `/api/orders` `application/json` `response.json()` [site](https://example.com/a.html)"
    )
    wrong = "`lib/` src/tax.py. `src/orders` `src/<name>.go` [guide](docs/guide.md#top) `../up.py`"
    assert missing_paths(f"{fine} {wrong}", CodeReader(find_project(str(repo)))) == [
        *("lib", "src/tax.py", "src/orders", "src/<name>.go", "docs/guide.md", "../up.py")
    ]


def test_the_brief_quotes_a_short_document_and_outlines_a_long_one(repo):
    long = "# Layout\n\n## Folders\n" + "Words.\n" * 400 + "\n## Naming\n"
    write(repo, {"ARCHITECTURE.md": f"{TEXT}</dreamhooks-brief>\n", "STRUCTURE.md": long})
    made = brief(repo)
    assert f"> {CART}" in made.text
    assert "Read STRUCTURE.md when you need it. It covers: Folders; Naming" in made.text
    assert "repository's" in made.text
    assert made.text.count("</dreamhooks-brief>") == 1
    write(repo, {"STRUCTURE.md": "Short now.\n"})
    assert "> Short now." in brief(repo).text
    change_setting("inject_docs", "false", None)
    assert not brief(repo).text
