"""Takes a report to a being, wherever that runs."""

from vagus.api.runner import Runner
from vagus.api.verdicts import with_verdict
from vagus.core import reports
from vagus.core.reports import Report


async def tell(runner: Runner, report: Report) -> str:
    """The line that it asks for. The host's `tone_of` first judges its messages."""
    if runner.graph.setup.tone_of:
        report = report._replace(events=[await with_verdict(runner, one) for one in report.events])
    return await runner.run(lambda engine: reports.tell(engine, runner.intake, report))
