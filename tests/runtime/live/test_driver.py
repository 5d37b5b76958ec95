from vagus.actors.locale import DAY
from vagus.config.setup import Setup
from vagus.simulation.subject import open_subject
from vagus.simulation.workload import START, Step
from vagus.storage.journal import journal_files


async def test_a_journal_file_that_begins_between_marks_prunes_the_old_ones_at_once():
    async with open_subject(Setup({"timezone": "UTC", "journal": {"days": 1}})) as subject:
        await subject.live([Step(START + day * DAY, []) for day in (1, 2, 3)])
        kept = [file.start for file in journal_files(subject.driver.store)]
    assert kept == [START + 2 * DAY, START + 3 * DAY]
