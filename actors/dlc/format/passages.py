"""The narration of a card, as its author writes it."""

from attrs import field, frozen

from vagus.actors.dlc.format.model import Operator
from vagus.actors.dlc.format.written import Family, Tagged, Written, spelled


class Step(Written, Tagged):
    """One step of a pipeline."""

    __slots__ = ()


@frozen(kw_only=True, eq=False, repr=False)
class InterpStep(Step):
    """The text, with its variables filled."""

    template: str = field(metadata=spelled("template", "text", bare=True))


@frozen(kw_only=True, eq=False, repr=False)
class RangeStep(Step):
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


@frozen(kw_only=True, eq=False, repr=False)
class SwitchStep(Step):
    """The case that a channel, flag or variable names, or else the level."""

    key: str = ""
    cases: dict[str, str] = field(factory=dict)
    default: str = ""


@frozen(kw_only=True, eq=False, repr=False)
class Test(Written):
    """Compares a channel, or asks whether a flag is set."""

    channel: str = ""
    op: Operator = ">="
    value: float = 0.0
    flag: str = ""
    set: bool = True


@frozen(kw_only=True, eq=False, repr=False)
class CondStep(Step):
    """`base`, and the text of each test that holds."""

    tests: tuple[Test, ...] = field(default=(), metadata=spelled("if", single=True))
    texts: tuple[str, ...] = field(default=(), metadata=spelled(single=True))
    base: str = ""


@frozen(kw_only=True, eq=False, repr=False)
class Span(Written):
    """Holds if min ≤ the channel, or else the level, ≤ max."""

    channel: str = ""
    min: float | None = None
    max: float | None = None


@frozen(kw_only=True, eq=False, repr=False)
class ConditionalStep(Step):
    """The text, if the condition holds."""

    condition: Span = Span()
    text: str = ""


@frozen(kw_only=True, eq=False, repr=False)
class Variant(Written):
    """One text that chance may pick."""

    text: str = field(default="", metadata=spelled(bare=True))
    weight: float = field(default=1.0, metadata=spelled(least=0))
    id: str | float = ""


@frozen(kw_only=True, eq=False, repr=False)
class RandStep(Step):
    """One variant, by weight."""

    variants: tuple[Variant, ...] = ()


@frozen(kw_only=True, eq=False, repr=False)
class TextStep(Step):
    """The first text."""

    texts: tuple[str, ...] = field(default=(), metadata=spelled("texts", "text", single=True))


@frozen(kw_only=True, eq=False, repr=False)
class EventStep(Step):
    """Another event."""

    event_id: str
    severity: str = "warning"


@frozen(kw_only=True, eq=False, repr=False)
class FlagStep(Step):
    """`texts.true` or `texts.false`, by a flag. `default` stands in for one that is absent."""

    flag: str
    default: bool | float = False
    texts: dict[str, str] = field(factory=dict)


@frozen(kw_only=True, eq=False, repr=False)
class UnknownStep(Step):
    op: str


Step.family = Family(
    "op",
    {
        "interp": InterpStep,
        "range": RangeStep,
        "switch": SwitchStep,
        "cond": CondStep,
        "conditional": ConditionalStep,
        "rand": RandStep,
        "text": TextStep,
        "event": EventStep,
        "flag_check": FlagStep,
    },
    default=InterpStep,
    unknown=UnknownStep,
)


@frozen(kw_only=True, eq=False, repr=False)
class Gate(Written):
    """Flags that must be set, and flags that must not be."""

    flag_set: tuple[str, ...] = field(default=(), metadata=spelled(single=True))
    flag_unset: tuple[str, ...] = field(default=(), metadata=spelled(single=True))


@frozen(kw_only=True, eq=False, repr=False)
class Passage(Written):
    """An event or an assembly: a pipeline, texts by severity, or one text."""

    text: str = field(default="", metadata=spelled("text", "narrative", bare=True))
    pipeline: tuple[Step, ...] = field(default=(), metadata=spelled(bare=True))
    texts: dict[str, str] = field(factory=dict)
    condition: Gate = Gate()


@frozen(kw_only=True, eq=False, repr=False)
class Template(Written):
    """`<command>.json`: a command's texts by level, and by variant."""

    levels: dict[str, Passage] | tuple[Passage, ...] = field(
        default=(), metadata=spelled("STIMULATE")
    )
    variants: dict[str, str | dict[str, Passage] | tuple[Passage, ...]] = field(
        factory=dict, metadata=spelled("NARRATIVES")
    )


@frozen(kw_only=True, eq=False, repr=False)
class Sections(Written):
    """A file of narration. Any other key with a dot in it is a whole narrative id."""

    events: dict[str, Passage] = field(factory=dict)
    command_assembly: dict[str, Passage] = field(factory=dict)
    emergence: dict[str, Passage] = field(factory=dict)
