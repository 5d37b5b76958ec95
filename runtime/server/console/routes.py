"""The console's page, and the parts of it that its script fetches as HTML."""

import asyncio
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Annotated, Any, TypeVar, cast, get_args

from litestar import Response, Router, get
from litestar.params import FromQuery, QueryParameter

from vagus.actors.emotion.kinds import KINDS
from vagus.actors.labels import label_in
from vagus.actors.locale import DAY, MINUTE, Language
from vagus.api.being import runner_of
from vagus.bus.errors import ActorError, StoreError
from vagus.core.engine import Engine
from vagus.habitat.api import HabitatBeing
from vagus.habitat.database import UnreachableError
from vagus.habitat.runner import HabitatRunner
from vagus.history.emotions import emotion_in
from vagus.history.report import page as report
from vagus.history.report.words import WORDS as REPORT_WORDS
from vagus.history.timeline import Timeline
from vagus.history.why import explain
from vagus.persistence.store import Store
from vagus.server.console import view
from vagus.server.console.memories import remembered
from vagus.server.console.words import FAILURES, MEANINGS, WORDS
from vagus.server.service import Answer, HttpRequest, answer, service_of, stored, up_to_date
from vagus.storage.journal import journal_files

HERE = Path(__file__).parent
LISTED = 30  # beings on a page
SCRIPTS = "page", "server", "parts", "history", "model", "talk", "beings", "navigation"
SAMPLES = 1_000  # of each curve
Lang = FromQuery[Language]
T = TypeVar("T")


def language_of(wanted: str, accepted: str) -> Language:
    """That which the URL asks for, or else the browser's first."""
    chosen = wanted if wanted in get_args(Language) else accepted
    return "zh" if chosen.lower().startswith("zh") else "en"


@cache
def page(language: Language) -> bytes:
    """It holds nothing of any being, so a caller with no token gets it too, to be asked for one."""
    files = report.HERE / "charts.js", *(HERE / f"{name}.js" for name in SCRIPTS)
    script = "".join(file.read_text("utf-8") for file in files)
    return _render("console.html", language, script=script, script_hash=report.hash_of(script))


@get("/")
async def show_page(request: HttpRequest, lang: FromQuery[str] = "") -> Answer:
    return _html(page(language_of(lang, request.headers.get("accept-language", ""))))


@get("/console/list")
async def show_list(
    request: HttpRequest, lang: Lang = "en", text: FromQuery[str] = "", after: FromQuery[str] = ""
) -> Answer:
    habitat = service_of(request).habitat
    ids = await habitat.ids(after=after or None, limit=LISTED + 1, containing=text)
    rows = await asyncio.gather(*(_glance(habitat.being(id), lang) for id in ids[:LISTED]))
    context = {"text": text, "after": after, "more": len(ids) > LISTED}
    return _html(_render("list.html", lang, rows=list(zip(ids, rows, strict=False)), **context))


@get("/console/being")
async def show_being(request: HttpRequest, id: FromQuery[str], lang: Lang = "en") -> Answer:
    being = await _being(request, id)
    seen = await _look(being, lang, view.whole)
    if proxy := service_of(request).upstream:
        seen["facts"]["upstream"] = "with-card" if proxy.upstream.with_card else "plain"
    return _html(_render("being.html", lang, id=id, **seen))


@get("/console/memories")
async def show_memories(
    request: HttpRequest, id: FromQuery[str], lang: Lang = "en", text: FromQuery[str] = ""
) -> Answer:
    being = await _being(request, id)
    found = await remembered(being, text, await runner_of(being).read(lambda engine: engine.locale))
    return _html(_render("memories.html", lang, memories=found, text=text))


@get("/console/instructions")
async def get_instructions(request: HttpRequest, id: FromQuery[str]) -> Answer:
    """The system prompt of the console's chat, in which the model is offered no tools."""
    being = await up_to_date(await _being(request, id))
    return answer({"instructions": being.instructions_for([]), "card": bool(being.cards)})


@get("/console/heard")
async def get_heard(request: HttpRequest, id: FromQuery[str]) -> str:
    return view.heard(await (await _being(request, id)).snapshot())


@get("/console/why")
async def show_why(
    request: HttpRequest, id: FromQuery[str], name: FromQuery[str], lang: Lang = "en"
) -> Answer:
    being = await _being(request, id)
    present = await _look(being, lang, Engine.copy)
    why = await runner_of(being).read_store(lambda store: explain(store, present, name, None))
    return _html(_render("why.html", lang, why=why))


@get("/console/curves")
async def show_curves(
    request: HttpRequest,
    id: FromQuery[str],
    lang: Lang = "en",
    days: Annotated[int, QueryParameter(ge=1, le=30)] = 3,
) -> Answer:
    being = await _being(request, id)
    present = await _look(being, lang, Engine.copy)
    return _html(await runner_of(being).read_store(partial(_curves, present, days)))


def _curves(present: Engine, days: int, store: Store) -> bytes:
    end, locale = present.now, present.locale
    born = min((file.start for file in journal_files(store)), default=end)
    start = min(max(end - days * DAY, born), end - MINUTE)
    timeline = Timeline(start, end, step=(end - start) / SAMPLES).live(store)
    notes = [damage.told(locale) for damage in timeline.damage]
    if timeline.began is None:
        return _render("curves.html", locale.language, notes=notes, sections=[])
    timeline.curves.pop("activity", None)  # a habitat has no workspace
    context = report.ReportPage(timeline, locale).context()
    return _render("curves.html", **context, notes=notes)


async def _being(request: HttpRequest, id: str) -> HabitatBeing:
    return await stored(request, service_of(request).habitat.being(id))


async def _look(being: HabitatBeing, language: Language, look: Callable[[Engine], T]) -> T:
    runner = cast(HabitatRunner, runner_of(being))
    return await runner.read(lambda engine: look(runner.translated(engine, language)))


async def _glance(being: HabitatBeing, language: Language) -> dict[str, Any] | None:
    try:
        return await _look(being, language, view.glance)
    except UnreachableError:
        raise
    except (StoreError, ActorError):  # One being's damage must not hide the others.
        return None


def _render(template: str, language: Language, **context: Any) -> bytes:
    text: str = report.templates(HERE).get_template(template).render(context | _words(language))
    return text.encode(errors="replace")


@cache
def _words(language: Language) -> dict[str, Any]:
    words, meanings = (
        {key: getattr(phrase, language) for key, phrase in phrases.items()}
        for phrases in (REPORT_WORDS | WORDS | FAILURES, MEANINGS)
    )
    return {
        "language": language,
        "words": words,
        "meanings": meanings,
        "label": partial(label_in, language),
        "emotion": partial(emotion_in, language),
        "is_pleasant": lambda name: KINDS[name].valence > 0,
    }


def _html(body: bytes) -> Answer:
    return Response(body, media_type="text/html")


PARTS = show_list, show_being, show_memories, show_why, show_curves
ROUTER = Router("/", route_handlers=[show_page, *PARTS, get_instructions, get_heard])
