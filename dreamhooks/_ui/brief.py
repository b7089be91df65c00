"""What the next session is told, how that spends its budget, and what it is not told."""

from flask import Blueprint, Response, abort

from dreamhooks._core.extras import require_extra
from dreamhooks._core.memory import Memory
from dreamhooks._core.settings import Settings, load_settings
from dreamhooks._core.switch import why_off
from dreamhooks._recall.brief.brief import Brief
from dreamhooks._recall.brief.draft import load_draft
from dreamhooks._reports.delivery_reasons import in_brief
from dreamhooks._reports.mural import Mural, compose, draw, left_out_captions
from dreamhooks._store.schema import open_store
from dreamhooks._ui.catalogue import Catalogue, Filters
from dreamhooks._ui.charts import stacked
from dreamhooks._ui.page import paged, project, render

pages = Blueprint("brief", __name__)

_PAGE_SIZE = 10


@pages.get("/brief")
def listing() -> str:
    settings = load_settings(project())
    draft = load_draft(project(), settings)
    brief = Brief(project(), settings["brief.max_bytes"]).fill(draft)
    shown = set(brief.shown)
    with open_store(project()) as db:
        catalogue = Catalogue(db, project())
        absent = [card for card in catalogue.choose(Filters()) if card.id not in shown]
        # The brief itself only notes those that it met before it was full.
        stale = {
            card.id: problem
            for card in absent
            if card.kind != "rule" and (problem := catalogue.freshness.problem(card.anchors, card.text))
        }
        page = paged([card.id for card in absent if card.id not in stale], _PAGE_SIZE)
        left_out = [
            (memory, _why_left_out(memory, settings, catalogue))
            for memory in catalogue.load(list(page.items))
        ]
        withheld = [(memory, stale[memory.id]) for memory in catalogue.load(list(stale)[:_PAGE_SIZE])]
    size = len(brief.text.encode("utf-8", "replace"))
    parts = brief.section_bytes | ({"frame": size - sum(brief.section_bytes.values())} if size else {})
    return render(
        "brief.html",
        brief=brief,
        size=size,
        segments=stacked(parts, brief.max_bytes),
        withheld=withheld,
        withheld_total=len(stale),
        off=why_off(project()),
        left_out=left_out,
        page=page,
        mural=_mural(),
    )


@pages.get("/brief/mural.png")
def mural() -> Response:
    made = _mural()
    if not (made and made.drawn):
        abort(404)
    require_extra("mural")
    return Response(draw(made.drawn).png, mimetype="image/png")


def _why_left_out(memory: Memory, settings: Settings, catalogue: Catalogue) -> str:
    _, why = in_brief(project(), settings, memory, catalogue.freshness.problem(memory.anchors, memory.text))
    return why.partition("; `dreamhooks pin")[0]


def _mural() -> Mural | None:
    settings = load_settings(project())
    return compose(left_out_captions(project(), settings)) if settings["mural.enabled"] else None
