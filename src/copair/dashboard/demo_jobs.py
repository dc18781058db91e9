"""The jobs of the demo shop's last night, written as real jobs store themselves."""

import random
import time
from pathlib import Path

from msgspec.structs import asdict, replace

from copair.agents.turn import Usage
from copair.base import records
from copair.base.project import Project
from copair.config.model import AgentName
from copair.git.store import Store
from copair.jobs import usage_log
from copair.jobs.folder import Gate, JobFolder, Limits, Problem, Record, WorkSoFar
from copair.workflows.build import model as build
from copair.workflows.review.findings import Excerpt, Finding, Proof, ScriptRun
from copair.workflows.work import model as work
from copair.workspace.checks import CheckResult

_HOUR = 3600
_BEFORE = '''\
"""Refunds. Amounts are in cents."""


def refund(order, gateway):
    gateway.credit(order.card, order.paid)
    order.refunded = order.paid
'''
_AFTER = '''\
"""Refunds. Amounts are in cents."""


def refund(order, gateway, amount=None):
    if amount is None:
        amount = order.paid - order.refunded
    if not 0 < amount <= order.paid:
        raise ValueError("That is more than was paid")
    gateway.credit(order.card, amount)  # the gateway retries by itself
    order.refunded += amount
'''
_FINDING = Finding(
    id="F1",
    severity="high",
    title="Two refunds can add up to more than was paid",
    file="refunds.py",
    side="new",
    line_start=7,
    line_end=7,
    quote="if not 0 < amount <= order.paid:",
    excerpt=Excerpt(5, _AFTER.splitlines()[4:9]),
    scenario="On an order of $50, two refunds of $30 both pass the test, and the customer gets $60.",
    fix="Compare the amount with what is left to refund.",
    preexisting=False,
    status="verified",
    by=["codex"],
    repro="python -m shop.simulate --pay 5000 --refund 3000 --refund 3000",
    proof=Proof("regression", old=ScriptRun(0, "refunded 5000 of 5000"), new=ScriptRun(1, "refunded 6000 of 5000")),
)


class DemoProject(Project, frozen=True):
    """A project that keeps its state in its own folder, so that nothing of it is left behind."""

    @property
    def state(self) -> Path:
        return self.root / "state"


def create(folder: Path) -> Project:
    project = DemoProject(folder)
    _waiting_build(project)
    _run(project)
    limit = Problem("usage_limit", "Codex has reached its usage limit.")
    review = _job(project, "review", "The branch passkeys, against main", hours_ago=1)
    review.update(state="limited", error=limit, resets_at=time.time() + 2 * _HOUR)
    chance = random.Random(5)
    for days_ago in range(1, 14):
        for turn in _turns("build", time.time() - days_ago * 24 * _HOUR, size=chance.uniform(1, 7)):
            records.append(project.state / usage_log.LEDGER, turn)
    return project


def _waiting_build(project: Project) -> None:
    folder = _job(project, "build", "Refund part of an order", hours_ago=3)
    store = Store.create(project, folder.store)
    written = WorkSoFar(_tree(store, _BEFORE), _tree(store, _AFTER))
    records.write(folder.work_file, written)
    rebuttal = build.Exchange(2, "author", "rebutted", "The gateway refuses to credit more than it charged.")
    ruling = build.Exchange(2, "reviewer", "insist", "The script still refunds 6000 of 5000.")
    result = replace(
        _build_result(folder, "refund() takes an amount, and refunds the rest if it gets none."),
        outcome="capped",
        tree=written.tree,
        changed=["refunds.py"],
        findings=[build.TrackedFinding(**asdict(_FINDING), history=(rebuttal, ruling))],
    )
    records.write(folder.handoff_file, result)
    gate = Gate("4f2a9c", "gate", "Apply this change?", objection="F1 is still open.", takes_rounds=True, is_last=True)
    folder.update(state="waiting", gate=gate, summary="capped")


def _run(project: Project) -> None:
    run = _job(project, "work", "The open tasks in search", hours_ago=9)
    items = []
    for slot, (task, title) in enumerate([("SHOP-011", "Rank what is in stock first"), ("SHOP-015", "Tolerate typos")]):
        folder = _job(project, "build", title, hours_ago=8 - slot, parent=run.id)
        result = replace(_build_result(folder, "Done, with tests."), applied=True, changed=["search/query.py"])
        records.write(folder.result_file, result)
        folder.update(summary="integrated", complete=True)
        attempt = work.Attempt(task=task, title=title, job=folder.id, slot=slot, state="integrated")
        items.append(work.Item(attempt, findings=[], seconds=folder.stored().worked, usage=result.usage))
    report = work.Result(
        branch="copair/work",
        remote=None,
        base="5d1c0e7b42",
        tip="9be3a4f610",
        items=items,
        left=[],
        stopped=None,
        seconds=sum(item.seconds for item in items),
        usage=usage_log.spent_by(run),
        notices=[],
    )
    records.write(run.handoff_file, report)
    gate = Gate(
        "b81d07", "gate", "Merge copair/work into main, and close its 2 tasks?", is_last=True, takes_reply=False
    )
    run.update(state="waiting", gate=gate, summary="2 integrated, 0 blocked")


def _build_result(folder: JobFolder, summary: str) -> build.Result:
    check = CheckResult(command="pytest -q", passed=True, exit_code=0, seconds=14, output="", log=folder.log_file)
    return build.Result(
        task=folder.stored().title,
        roles={"implementer": "claude", "reviewer": "codex"},
        independent=True,
        stage="build",
        fail_on="high",
        outcome="converged",
        rounds=[build.Round(1, "", "A first version.", reviewed=True), build.Round(2, "", summary, reviewed=True)],
        offered_round=2,
        checks=[check],
        check_commands=[check.command],
        usage=usage_log.spent_by(folder),
    )


def _job(project: Project, kind: str, title: str, *, hours_ago: int, parent: str | None = None) -> JobFolder:
    created = time.time() - hours_ago * _HOUR
    name = f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime(created))}-000demo"
    folder = JobFolder.of(project, name)
    folder.path.mkdir(parents=True)
    record = Record(id=name, kind=kind, title=title, root=str(project.root), created=created, limits=Limits())
    records.write(folder.record_file, replace(record, state="done", parent=parent, worked=740))
    if kind == "build":
        for turn in _turns(kind, created, size=1 + hours_ago / 10):
            usage_log.record(folder, project, turn)
    return folder


def _turns(kind: str, when: float, size: float) -> list[usage_log.TurnUsage]:
    used: dict[AgentName, Usage] = {
        "claude": Usage(int(size * 210_000), output_tokens=int(size * 9000), cost_usd=size * 0.62),
        "codex": Usage(int(size * 120_000), output_tokens=int(size * 4000)),
    }
    return [
        usage_log.TurnUsage(when, kind, step="turn", agent=agent, model=None, api_key_billed=False, usage=usage)
        for agent, usage in used.items()
    ]


def _tree(store: Store, text: str) -> str:
    blob = store.line("hash-object", "-w", "--stdin", stdin=text.encode())
    return store.line("mktree", stdin=f"100644 blob {blob}\trefunds.py\n".encode())
