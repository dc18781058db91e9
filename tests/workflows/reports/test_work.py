"""What a run's report offers for each of its builds."""

from copair.base import records
from copair.jobs.folder import WorkSoFar
from copair.jobs.usage_log import Spending
from copair.workflows.reports.work import item_commands
from copair.workflows.work.model import Attempt, Item
from tests.jobs.helpers import new_folder


def test_a_cancelled_build_is_offered_as_a_diff_only_if_it_wrote_something(tmp_path):
    run = new_folder(tmp_path, kind="work", state="done")
    build = run.sibling("build")
    build.path.mkdir()
    item = Item(Attempt("A", "A task", build.id, slot=1, state="blocked", paused=True), [], 0, Spending())
    assert item_commands(item, run.stored(), run) == []
    records.write(build.work_file, WorkSoFar("before", "after"))
    assert item_commands(item, run.stored(), run) == ["copair jobs show build --diff"]
