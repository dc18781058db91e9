"""The sentences that every format of a report shares."""

from collections import defaultdict

from copair.agents import drivers
from copair.base.text import count, listed
from copair.config.model import AgentName
from copair.jobs.usage_log import Spending
from copair.workflows.review.findings import Finding
from copair.workflows.review.model import Coverage, Result

VERDICTS = {
    "pass": "Pass",
    "changes_needed": "Changes needed",
    "inconclusive": "Inconclusive",
    "nothing_to_review": "Nothing to review",
}


def reason(result: Result) -> str:
    """Why the verdict is what it is."""
    findings, skipped = result.findings, result.coverage.skipped
    if result.verdict == "nothing_to_review":
        return nothing_to_review(result.coverage)
    blocking = sum(finding.blocks(result.fail_on) for finding in findings)
    unverified = sum(f.status == "unverified" and f.is_serious(result.fail_on) for f in findings)
    unread = sum(not entry.by_rule for entry in skipped)
    others = len(findings) - blocking - unverified
    facts = [
        *([count(blocking, "blocking finding")] if blocking else []),
        *([f"{count(unverified, 'serious finding')} that could not be verified"] if unverified else []),
        *([f"{count(unread, 'file')} not read"] if unread else []),
        *([f"{count(others, 'finding')} not blocking"] if others else []),
    ]
    return f"{', '.join(facts) or 'No findings'}."


def nothing_to_review(covered: Coverage) -> str:
    if covered.skipped:
        return "Every changed file is skipped."
    return "No changes in this scope. For the last commit, run `copair review --commit HEAD`."


def scope(description: str, base: str | None) -> str:
    return f"{description} (base {base[:10]})" if base else description


def tags(finding: Finding, result: Result) -> list[str]:
    return [
        finding.status,
        *(["pre-existing"] if finding.preexisting else []),
        *(["in removed code"] if finding.side == "old" else []),
        *([f"found by {' and '.join(finding.by)}"] if len(result.reviewers) > 1 else []),
        *(["the file has changed since"] if finding.file in result.moved_on else []),
    ]


def paragraphs(finding: Finding) -> list[tuple[str, str]]:
    rows = [("Scenario", finding.scenario), ("Fix", finding.fix)]
    if finding.note:
        rows.append((finding.status.capitalize(), f"{finding.note[0].upper()}{finding.note[1:]}."))
    if debate := finding.debate:
        stance = "objects" if debate.refuted else "could not refute it"
        rows.append(("Challenge", f"{drivers.agent(debate.challenger).title} {stance}: {debate.objection}"))
        if debate.defence is not None:
            rows.append(("Withdrawn" if finding.status == "withdrawn" else "Insists", debate.defence))
    rows += [
        ("Also", f"{echo.by} ({echo.severity}): {echo.title}. {echo.scenario} {echo.fix}") for echo in finding.also
    ]
    return rows


def facts(result: Result) -> list[tuple[str, str]]:
    """The foot of a report."""
    rows = [("Scope", scope(result.scope, result.base))]
    rows += coverage(result.coverage)
    if result.reviewers:
        rows.append(("Opened", listed(result.opened, 12) or "no files beyond the listing"))
    for credit in result.reviewers:
        who = model_choice(credit.agent, credit.model, credit.effort)
        caveat = "" if credit.independent else " (not independent: it reviewed its own work)"
        rows.append(("Reviewer", f"{who}, {result.lens} lens{caveat}"))
    if result.widened:
        rows.append(("Widened", " ".join(result.widened)))
    if result.reused_from:
        rows.append(("Usage", f"none: the result of job {result.reused_from} was reused (--fresh reviews again)"))
    elif result.usage.turns:
        rows.append(("Usage", usage(result.usage)))
    return rows


def coverage(covered: Coverage, label: str = "Reviewed") -> list[tuple[str, str]]:
    files = covered.reviewed
    rows = [(label, f"{count(len(files), 'file')}: {listed(files, 8)}")] if files else []
    return [*rows, *skipped(covered)]


def skipped(covered: Coverage) -> list[tuple[str, str]]:
    """Return a row for each reason why files were not reviewed."""
    rows, groups = [], defaultdict(list)
    for entry in covered.skipped:
        groups[entry.by_rule, entry.reason].append(entry.file)
    for (by_rule, why), files in sorted(groups.items()):
        rows.append(("Skipped" if by_rule else "Not read", f"{listed(files, 12)} ({why})"))
    return rows


def notices(result: Result) -> list[str]:
    moved = f"{listed(result.moved_on)} changed since the snapshot that was reviewed. Findings refer to that."
    return [*result.notices, *([moved] if result.moved_on else [])]


def model_choice(agent: AgentName, model: str | None, effort: str) -> str:
    return f"{drivers.agent(agent).title}, {model or 'its configured model'}, {effort} effort"


def usage(spent: Spending) -> str:
    tokens = f"{spent.input_tokens:,} tokens in, {spent.output_tokens:,} out"
    billing = {True: "billed to an API key", False: "no API key billed", None: "billing unknown"}[spent.api_key_billed]
    return f"{count(spent.turns, 'turn')}, {tokens}, {cost(spent)}, {billing}"


def cost(spent: Spending) -> str:
    if spent.known_cost_usd is None:
        return "cost not reported"
    amount = f"${spent.known_cost_usd:.2f}" if spent.known_cost_usd >= 0.1 else f"${spent.known_cost_usd:.3f}"
    return amount if spent.cost_usd is not None else f"at least {amount}"
