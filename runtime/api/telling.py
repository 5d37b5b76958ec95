"""Takes a report to a being, wherever that runs."""

from collections.abc import Callable
from functools import partial

from vagus.api.runner import Runner
from vagus.api.verdicts import with_verdict
from vagus.core import remembering, reports
from vagus.core.engine import Call, Engine
from vagus.core.remembering import Cue
from vagus.core.reports import Report

# Named here, as an inner function's annotations are worked out anew on each call.
Told = Call[str]
ToldOrCue = Call[str | Cue]


async def tell(runner: Runner, report: Report) -> str:
    """The line that it asks for. The host's `tone_of` first judges its messages."""
    if runner.graph.setup.tone_of:
        report = report._replace(events=[await with_verdict(runner, one) for one in report.events])

    def step(engine: Engine, report: Report = report) -> Told:
        return reports.tell(engine, runner.intake, report)

    if report.line is None:
        return await runner.run(step)
    line, _ = await with_recall(runner, report, step)
    return line


async def with_recall(
    runner: Runner, report: Report, step: Callable[[Engine, Report], Call[str]]
) -> tuple[str, Report]:
    """The line of `step`, and the report that it got, which has any memories that bear on it.

    Only a call is sure to have the being's own settings, so the first one finds out if any may.
    """

    def first(engine: Engine) -> ToldOrCue:
        return reports.cue_of(engine, report) or (yield from step(engine, report))

    if not isinstance(outcome := await runner.run(first), Cue):
        return outcome, report
    found = await runner.read_logs(partial(remembering.recall, outcome))
    report = report._replace(recalled=found)
    return await runner.run(lambda engine: step(engine, report)), report
