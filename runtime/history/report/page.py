"""One HTML page of a life's curves, which loads nothing from elsewhere."""

import base64
import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import datetime, tzinfo
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from vagus.actors.bond import table as bond_table
from vagus.actors.dlc.actor import Cards
from vagus.actors.labels import label_in
from vagus.actors.locale import DAY, Locale
from vagus.config.extras import require
from vagus.config.setup import Setup
from vagus.history.bonds import bonds_of, most_familiar
from vagus.history.causes import day_of
from vagus.history.quantities import ACTOR_OF, Channel, quantities_of
from vagus.history.report.drawing import COLUMNS, Axis, Scale
from vagus.history.report.words import WORDS
from vagus.history.timeline import Curve, Timeline

HERE = Path(__file__).parent
LISTED = 50  # rows in each list
CHANNELS = 40  # drawn for each card
SPEAKERS = 6  # whose affection is drawn
TICKS = {"wide": 9, "narrow": 4}  # at most, by the width of the page
DETAILS = 8  # lines of events on hover
WIDEST_RANGE = 1e6  # a channel with wider bounds is as good as unbounded
LANES = {
    "messages": ("message", "praise", "blame", "apology"),
    "failures": ("failure", "setback"),
    "emotions": ("emotion",),
    "commands": ("card",),
    "items": ("add", "resolve"),
}
TALLIES = {
    "messages": LANES["messages"],
    "turns": ("turn",),
    "failures": ("failure",),
    "setbacks": ("setback",),
    "urges": ("urge",),
}


class ChartRow(NamedTuple):
    """One strip of the page: a curve, or else bands and strokes by their CSS class."""

    label: str
    style: str = "lane"
    line: str = ""
    floor: float = 100.0
    scale: tuple[tuple[float, str], ...] = ()  # heights and their values
    thresholds: tuple[tuple[float, str], ...] = ()
    values: tuple[str, ...] = ()  # at each column
    bands: tuple[tuple[str, str], ...] = ()
    strokes: tuple[tuple[str, str], ...] = ()


class Section(NamedTuple):
    title: str
    rows: list[ChartRow]
    legend: tuple[tuple[str, str], ...] = ()  # CSS class and words


def render(
    timeline: Timeline, setup: Setup, name: str, notes: list[str], why_zone: tzinfo | None = None
) -> str:
    """`why_zone` is that in which `vagus why` reads a time, if it can ask this being."""
    script = (HERE / "charts.js").read_text("utf-8") + "followPointer();\n"
    template = templates().get_template("report.html")
    page: str = template.render(
        ReportPage(timeline, Locale(setup.zone, setup.settings.general.language)).context(),
        name=name,
        notes=notes,
        why_at=why_zone and f"{datetime.fromtimestamp(timeline.end, why_zone):%Y-%m-%d %H:%M:%S}",
        script=script,
        script_hash=hash_of(script),
    )
    return page


@cache
def templates(*folders: Path) -> Any:
    """A Jinja environment for the templates here, and those in `folders`. It escapes all text."""
    jinja2 = require("jinja2", "report")
    return jinja2.Environment(
        loader=jinja2.FileSystemLoader([*folders, HERE]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def hash_of(script: str) -> str:
    """For a Content-Security-Policy that lets this script run, and no other."""
    return base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()


class ReportPage:
    def __init__(self, timeline: Timeline, locale: Locale) -> None:
        self._timeline, self._locale, self._engine = timeline, locale, timeline.engine
        self._axis = Axis(timeline.start, timeline.end, locale)
        self._words = {key: locale.say(phrase) for key, phrase in WORDS.items()}
        self._hormone = self._engine.actor("hormone").rules.settings
        self._bonds = bonds_of(self._engine)
        self._known = most_familiar(*self._bonds, timeline.end, LISTED) if self._bonds else []

    def context(self) -> dict[str, Any]:
        axis, marks, local = self._axis, self._timeline.marks, self._locale.local
        counts, urges = Counter(mark.kind for mark in marks), [m for m in marks if m.kind == "urge"]
        sections = [self._happened(), *self._levels(), self._outward()]
        sections += [self._affections(), *self._cards()]
        actor = self._engine.actor("unresolved_weight")
        items = actor.state and self._engine.read("unresolved_weight", actor.rules.reading)
        language = self._locale.language
        felt = list(self._timeline.emotions.items())
        own_time = axis._replace(locale=self._engine.locale)  # the page may show another zone
        clock = "%Y-%m-%d %H:%M" if axis.end - axis.start > DAY / 2 else "%Y-%m-%d %H:%M:%S"
        return {
            "words": self._words,
            "language": self._locale.language,
            "zone": self._locale.zone,
            "start": local(axis.start),
            "end": local(axis.end),
            "tallies": {key: sum(counts[k] for k in kinds) for key, kinds in TALLIES.items()}
            if self._timeline.began is not None
            else {},
            "ticks": {width: axis.ticks(most) for width, most in TICKS.items()},
            "days": " – ".join(dict.fromkeys(day_of(local(at), language) for at in axis[:2])),
            "nights": own_time.nights(self._hormone.night_from, self._hormone.night_until),
            "sections": (sections := [section for section in sections if section.rows]),
            "urges": [(local(urge.at), urge.text) for urge in urges[-LISTED:]],
            "unlisted_urges": max(0, len(urges) - LISTED),
            "emotions": [(local(one.since), text, one.peak) for one, text in felt[-LISTED:]],
            "unlisted_emotions": max(0, len(felt) - LISTED),
            "unresolved": items,
            "bonds": [(one, label_in(self._locale.language, one.stage)) for one in self._known],
            "unlisted_bonds": self._bonds
            and bond_table.size(self._bonds[1].bonds) - len(self._known),
            "data": {
                "times": [format(local(at), clock) for at in axis.columns],
                "values": [row.values for section in sections for row in section.rows],
                "events": self._details(),
            },
        }

    def _happened(self) -> Section:
        rows = [row for key, kinds in LANES.items() if (row := self._lane(key, *kinds)).strokes]
        if "activity" in self._timeline.curves:
            rows.append(self._curve("activity", Scale(0, 1))._replace(style="activity"))
        if off := self._axis.bands(self._timeline.off):
            rows.append(ChartRow(self._words["off"], bands=(("off", off),)))
        drawn = {kind for row in rows for kind, _ in row.strokes}
        legend = [
            kind
            for kind in ("praise", "blame", "apology", "setback", "add", "resolve")
            if kind in drawn
        ]
        return Section(self._words["happened"], rows, self._legend(*legend, "night"))

    def _lane(self, key: str, *kinds: str) -> ChartRow:
        marks = self._timeline.marks
        paths = {kind: self._axis.strokes(m.at for m in marks if m.kind == kind) for kind in kinds}
        return ChartRow(self._words[key], strokes=tuple(pair for pair in paths.items() if pair[1]))

    def _levels(self) -> Iterator[Section]:
        for actor in dict.fromkeys(ACTOR_OF.values()):
            rows = []
            for one in quantities_of(actor):
                if one.name in self._timeline.curves:
                    limits = (x for x in one.thresholds(self._hormone) if x is not None)
                    rows.append(self._curve(one.name, Scale(one.low, 1), *limits))
            legend = self._legend("threshold") if actor == "hormone" else ()
            yield Section(self._words[actor], rows, legend)

    def _outward(self) -> Section:
        rows, legend, axis, labels = [], dict[str, str](), self._axis, self._timeline.labels
        for key in ("underlying_tone", "tone") if labels.get("tone") else ():
            runs = axis.runs(labels[key])
            legend |= {tone: label_in(self._locale.language, tone) for tone in runs}
            values = tuple(legend[tone] for tone in axis.by_column(labels[key]))
            rows.append(ChartRow(self._words[key], values=values, bands=tuple(runs.items())))
        if gates := labels.get("gate"):
            bands = (("open", axis.runs(gates).get("open", "")),)
            rows += [ChartRow(self._words["gate"], bands=bands), self._lane("urges", "urge")]
        return Section(self._words["outward"], rows, tuple(legend.items()))

    def _affections(self) -> Section:
        rows, axis, scale = [], self._axis, Scale(-1, 1)
        if self._bonds:
            rules, times = self._bonds[0], axis.columns
            for speaker in (one.speaker or "" for one in self._known[:SPEAKERS]):
                values = self._timeline.bonds.affection(rules, speaker, times)
                line = axis.line(zip(times, values, strict=True), scale)
                shown = tuple(f"{value:z.2f}" for value in values)
                label = speaker or self._words["the_user"]
                row = ChartRow(label, "curve valence", line, scale.y(0), scale.labels())
                rows.append(row._replace(values=shown))
        return Section(self._words["bonds"], rows)

    def _cards(self) -> Iterator[Section]:
        deck: Cards = self._engine.actor("dlc").state or Cards()
        by_card = defaultdict[str, list[Channel]](list)
        for channel in self._timeline.curves:
            if isinstance(channel, Channel):
                by_card[channel.card].append(channel)
        for card_id, channels in by_card.items():
            name = deck.instances[card_id].game.card.name if card_id in deck.instances else card_id
            title = self._words["card_named"].format(name)
            if len(channels) > CHANNELS:
                title += f" ({self._words['more'].format(len(channels) - CHANNELS)})"
            several = len({channel.entity for channel in channels}) > 1
            yield Section(title, [self._channel(deck, one, several) for one in channels[:CHANNELS]])

    def _channel(self, deck: Cards, channel: Channel, with_entity: bool) -> ChartRow:
        limits: list[float] = []
        extent = [value for _, value in self._timeline.curves[channel]]
        card = table.game.card if (table := deck.instances.get(channel.card)) else None
        entity = card and card.entities.get(channel.entity)
        if card and entity and (bounds := entity.channels.get(channel.name)):
            rules = card.thresholds.values()
            limits = [rule.value for rule in rules if (rule.entity, rule.channel) == channel[1:]]
            extent += [x for x in (bounds.min, bounds.max, *limits) if abs(x) < WIDEST_RANGE]
        low, high = min(extent), max(extent)
        row = self._curve(
            channel, Scale(low, high if high > low else low + (abs(low) or 1)), *limits
        )
        return row._replace(label=".".join(channel[1 if with_entity else 2 :]))

    def _curve(self, key: str | Channel, scale: Scale, *limits: float) -> ChartRow:
        curve: Curve = self._timeline.curves[key]
        own = isinstance(key, str)
        return ChartRow(
            self._words[key] if isinstance(key, str) else str(key),
            f"curve {key}" if own else "curve channel",
            self._axis.line(curve, scale),
            scale.y(min(max(0.0, scale.low), scale.high)),
            scale.labels(),
            tuple((scale.y(limit), f"{limit:g}") for limit in dict.fromkeys(limits)),
            tuple(
                format(value, "z.2f" if own else "z.4g") for value in self._axis.by_column(curve)
            ),
        )

    def _legend(self, *kinds: str) -> tuple[tuple[str, str], ...]:
        return tuple((kind, self._words[kind]) for kind in kinds)

    def _details(self) -> list[list[str]]:
        """What is said of each column on hover. Events with a text of their own come first."""
        found = [Counter[str]() for _ in range(COLUMNS + 1)]
        for mark in sorted(self._timeline.marks, key=lambda mark: not mark.text):
            text = f": {mark.text[:200]}" if mark.text else ""
            found[self._axis.column(mark.at)][self._words[mark.kind] + text] += 1
        gates = self._timeline.labels.get("gate")
        states = [[self._words[gate]] for gate in self._axis.by_column(gates)] if gates else None
        return [
            [f"{text} × {count}" if count > 1 else text for text, count in events.items()][:DETAILS]
            + (states[column] if states else [])
            for column, events in enumerate(found)
        ]
