"""Applies what a reviewer says of findings that were reported before."""

from msgspec.structs import replace

from copair.agents import drivers
from copair.base.text import one_line
from copair.config.model import AgentName
from copair.workflows.review.findings import Finding, Withdrawal


def reasons_by_id(rulings: list[Withdrawal]) -> dict[str, str]:
    return {
        ruling.id.strip().upper(): one_line(ruling.reason).rstrip(".") or "no reason was given" for ruling in rulings
    }


def after_withdrawals(findings: list[Finding], agent: AgentName, withdrawals: list[Withdrawal]) -> list[Finding]:
    """Return the findings after an agent's withdrawals. One that two agents found stands until both give way."""
    reasons = reasons_by_id(withdrawals)

    def ruled(finding: Finding) -> Finding:
        if finding.id not in reasons or agent not in finding.by or finding.status == "withdrawn":
            return finding
        if others := [finder for finder in finding.by if finder != agent]:
            title, other = drivers.agent(agent).title, drivers.agent(others[0]).title
            return replace(
                finding, by=others, note=f"{other} stands by it, but {title} does not: {reasons[finding.id]}"
            )
        note = f"the reviewer withdrew it: {reasons[finding.id]}"
        return replace(finding, status="withdrawn", note=note, seconded=False, dismissal=None, progress=None)

    return [ruled(finding) for finding in findings]
