"""The narration of a card, as its author writes it."""

from attrs import field

from vagus.actors.dlc.format.model import Condition
from vagus.actors.dlc.format.written import Written, spelled


class PipelineStep(Written, tag_key="op"):
    """One step of a pipeline."""


class InterpStep(PipelineStep, tag="interp"):
    """The text, with its variables filled."""

    template: str = field(metadata=spelled("template", "text", bare=True))


class RangeStep(PipelineStep, tag="range"):
    """The text of the bracket that holds a channel's value, or else the level."""

    channel: str = ""
    brackets: tuple[tuple[float | None, float | None], ...] = ()
    texts: tuple[str, ...] = ()
    read: str = field(default="after", metadata={"known": ("before", "after")})

    def bracket_of(self, value: float) -> int | None:
        reached = [
            (index, high)
            for index, (low, high) in enumerate(self.brackets)
            if low is None or low <= value
        ]
        for index, high in reached:
            if high is None or value < high or (value == high and not self.channel):
                return index
        # Some cards write 0-30, 31-70, and mean no gap between the two.
        near = [index for index, high in reached if high is not None and value < high + 1]
        return near[-1] if near else None


class SwitchStep(PipelineStep, tag="switch"):
    """The case that a channel, flag or variable names, or else the level."""

    key: str = ""
    cases: dict[str, str] = field(factory=dict)
    default: str = ""


class CondStep(PipelineStep, tag="cond"):
    """`base`, and the text of each test that holds."""

    tests: tuple[Condition, ...] = field(default=(), metadata=spelled("if", single=True))
    texts: tuple[str, ...] = field(default=(), metadata=spelled(single=True))
    base: str = ""


class Span(Written):
    """Holds if min ≤ the channel, or else the level, ≤ max."""

    channel: str = ""
    min: float | None = None
    max: float | None = None


class ConditionalStep(PipelineStep, tag="conditional"):
    """The text, if the condition holds."""

    condition: Span = Span()
    text: str = ""


class Variant(Written):
    """One text that chance may pick."""

    text: str = field(default="", metadata=spelled(bare=True))
    weight: float = field(default=1.0, metadata=spelled(least=0))
    id: str | float = ""


class RandStep(PipelineStep, tag="rand"):
    """One variant, by weight."""

    variants: tuple[Variant, ...] = ()


class TextStep(PipelineStep, tag="text"):
    """The first text."""

    texts: tuple[str, ...] = field(default=(), metadata=spelled("texts", "text", single=True))


class EventStep(PipelineStep, tag="event"):
    """Another event."""

    event_id: str
    severity: str = "warning"


class FlagStep(PipelineStep, tag="flag_check"):
    """`texts.true` or `texts.false`, by a flag. `default` stands in for one that is absent."""

    flag: str
    default: bool | float = False
    texts: dict[str, str] = field(factory=dict)


class UnknownStep(PipelineStep):
    op: str


class FlagCondition(Written):
    """Flags that must be set, and flags that must not be."""

    flag_set: tuple[str, ...] = field(default=(), metadata=spelled(single=True))
    flag_unset: tuple[str, ...] = field(default=(), metadata=spelled(single=True))


class Passage(Written):
    """An event or an assembly: a pipeline, texts by severity, or one text."""

    text: str = field(default="", metadata=spelled("text", "narrative", bare=True))
    pipeline: tuple[PipelineStep, ...] = field(default=(), metadata=spelled(bare=True))
    texts: dict[str, str] = field(factory=dict)
    condition: FlagCondition = FlagCondition()


class Template(Written):
    """`<command>.json`: a command's texts by level, and by variant."""

    levels: dict[str, Passage] | tuple[Passage, ...] = field(
        default=(), metadata=spelled("STIMULATE")
    )
    variants: dict[str, str | dict[str, Passage] | tuple[Passage, ...]] = field(
        factory=dict, metadata=spelled("NARRATIVES")
    )


class Sections(Written):
    """A file of narration. Any other key with a dot in it is a whole narrative id."""

    events: dict[str, Passage] = field(factory=dict)
    command_assembly: dict[str, Passage] = field(factory=dict)
    emergence: dict[str, Passage] = field(factory=dict)
