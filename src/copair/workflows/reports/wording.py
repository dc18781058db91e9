"""The sentences that every format of a report shares."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from copair.agents import drivers
from copair.base.text import count, listed, one_line
from copair.config.model import AgentName
from copair.jobs.usage_log import Spending
from copair.workflows.reports import proof_wording
from copair.workflows.review.findings import Finding, Status
from copair.workflows.review.model import Coverage, Result
from copair.workflows.review.verdict import Verdict

VERDICTS = {
    "pass": "Pass",
    "changes_needed": "Changes needed",
    "inconclusive": "Inconclusive",
    "nothing_to_review": "Nothing to review",
}
STATUSES: dict[Status, str] = {
    "verified": "quote found",
    "disputed": "disputed",
    "unverified": "quote not found",
    "withdrawn": "withdrawn",
}
VERDICT_COLOURS = {"pass": "green", "changes_needed": "red", "inconclusive": "yellow", "nothing_to_review": "blue"}


class Headline(NamedTuple):
    label: str
    colour: str
    sentence: str


def verdict_colour(verdict: Verdict, findings: Sequence[Finding]) -> str:
    if passes_with_open_findings(verdict, findings):
        return "yellow"
    return VERDICT_COLOURS[verdict]


def headline(verdict: Verdict, findings: Sequence[Finding]) -> str:
    """Return the verdict in words. A pass with open findings does not read as a clean one."""
    if passes_with_open_findings(verdict, findings):
        return "Pass with open findings"
    return VERDICTS[verdict]


def passes_with_open_findings(verdict: Verdict, findings: Sequence[Finding]) -> bool:
    return verdict == "pass" and any(finding.is_open for finding in findings)


def reason(result: Result) -> str:
    """Return the sentence that explains the verdict."""
    if result.verdict == "nothing_to_review":
        return nothing_to_review(result.coverage)
    blocking = [finding for finding in result.findings if finding.blocks(result.fail_on)]
    serious = [finding for finding in result.findings if finding.is_serious(result.fail_on)]
    unverified = [finding for finding in serious if finding.status == "unverified"]
    unread = [entry for entry in result.coverage.skipped if not entry.by_rule]
    withdrawn = [finding for finding in result.findings if finding.status == "withdrawn"]
    dismissed = [finding for finding in result.findings if finding.dismissal]
    undecided = [finding for finding in result.findings if finding.is_undecided]
    told_apart = (*blocking, *unverified, *undecided)
    not_blocking = [finding for finding in result.findings if finding.is_open and finding not in told_apart]
    parts = []
    if blocking:
        parts.append(count(len(blocking), "blocking finding") + _how_many_proved(blocking))
    if unverified:
        parts.append(f"{count(len(unverified), 'serious finding')} whose quote was not found")
    if undecided:
        parts.append(f"{count(len(undecided), 'finding')} whose script could not be run")
    if unread:
        parts.append(f"{count(len(unread), 'file')} not read")
    if not_blocking:
        parts.append(f"{count(len(not_blocking), 'finding')} not blocking{_how_many_proved(not_blocking)}")
    if dismissed:
        parts.append(f"{count(len(dismissed), 'finding')} dismissed")
    if withdrawn:
        parts.append(f"{count(len(withdrawn), 'finding')} withdrawn")
    if result.fixed:
        parts.append(f"{count(len(result.fixed), 'earlier finding')} fixed")
    return f"{', '.join(parts) or 'No findings'}."


def _how_many_proved(findings: list[Finding]) -> str:
    if proved := sum(finding.is_proved for finding in findings):
        return f" ({proved} proved)"
    return ""


def nothing_to_review(covered: Coverage) -> str:
    if covered.skipped:
        return "Every changed file is skipped."
    return "No changes in this scope. For the last commit, run `copair review --commit HEAD`."


def scope(description: str, base: str | None) -> str:
    if base:
        return f"{description} (base {base[:10]})"
    return description


def standing(finding: Finding) -> str:
    """Return how far a finding has been checked: a script proves it, or only its quote was looked for."""
    if not finding.is_proved:
        return STATUSES[finding.status]
    if finding.status == "verified":
        return "proved"
    return f"proved, {STATUSES[finding.status]}"


def in_reading_order(findings: list[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: (not finding.is_open, not finding.is_proved))


def tags(finding: Finding, result: Result) -> list[str]:
    labels = [standing(finding)]
    if finding.progress and finding.is_open:
        labels.append(finding.progress.replace("_", " "))
    if finding.dismissal:
        labels.append("dismissed")
    if finding.preexisting:
        labels.append("pre-existing")
    if finding.side == "old":
        labels.append("in removed code")
    if len(result.reviewers) > 1:
        labels.append(f"found by {' and '.join(finding.by)}")
    if finding.file in result.moved_on:
        labels.append("the file has changed since")
    return labels


def paragraphs(finding: Finding) -> list[tuple[str, str]]:
    """Return the labelled paragraphs that explain a finding."""
    rows = [("Scenario", finding.scenario)]
    if finding.fix:
        rows.append(("Fix", finding.fix))
    if dismissal := finding.dismissal:
        rows.append(("Dismissed", f"By {dismissal.by}, as {dismissal.id}: {dismissal.reason}"))
    if finding.cwe:
        rows.append(("Weakness", finding.cwe))
    if finding.exploitability:
        rows.append(("Exploitability", finding.exploitability))
    if finding.note:
        label = "Note" if finding.is_confirmed else STATUSES[finding.status].capitalize()
        rows.append((label, f"{finding.note[0].upper()}{finding.note[1:]}."))
    if debate := finding.debate:
        stance = "objects" if debate.refuted else "could not refute it"
        rows.append(("Challenge", f"{drivers.agent(debate.challenger).title} {stance}: {debate.objection}"))
        if debate.defence is not None:
            rows.append(("Withdrawn" if finding.status == "withdrawn" else "Insists", debate.defence))
    for other in finding.also:
        rows.append(("Also", f"{other.by} ({other.severity}): {other.title}. {other.scenario} {other.fix}"))
    return [*rows, *proof_wording.paragraphs(finding)]


def conversation(result: Result) -> list[tuple[str, str]]:
    """Return the labelled paragraphs of the replies to a review, each with its answers and its effect."""
    rows = []
    verdicts = [*(exchange.verdict_before for exchange in result.replies), result.verdict]
    for exchange, verdict in zip(result.replies, verdicts[1:], strict=True):
        rows.append(("Confined reply" if exchange.confined else "Reply", exchange.text))
        rows += [(drivers.agent(answer.agent).title, answer.text or "(no answer)") for answer in exchange.answers]
        effect = "Nothing was withdrawn."
        if exchange.withdrawn:
            effect = f"Withdrawn: {', '.join(exchange.withdrawn)}."
        if exchange.withdrawn and verdict != exchange.verdict_before:
            effect += f' The verdict went from "{VERDICTS[exchange.verdict_before]}" to "{VERDICTS[verdict]}".'
        rows.append(("Effect", effect))
    return rows


def facts(result: Result) -> list[tuple[str, str]]:
    """Return the labelled rows at the foot of a report."""
    rows = [("Fixed", one_line(f"{finding.title} ({finding.place}): {finding.note}")) for finding in result.fixed]
    if result.follows:
        sent = "what has changed since" if result.only_changes else "the whole change again"
        rows.append(("Follow-up", f"of job {result.follows}; the reviewer was sent {sent}"))
    rows.append(("Scope", scope(result.scope, result.base)))
    rows += coverage(result.coverage)
    if result.reviewers:
        rows.append(("Opened", listed(result.opened, 12) or "no files beyond the listing"))
    for credit in result.reviewers:
        who = model_choice(credit.agent, credit.model, credit.effort)
        description = f"{who}, {result.lens} lens"
        if not credit.independent:
            description += " (not independent: it reviewed its own work)"
        rows.append(("Reviewer", description))
    if result.widened:
        rows.append(("Extra permissions", " ".join(result.widened)))
    if result.reused_from and result.usage.turns:
        rows.append(("Usage", f"{usage(result.usage)}, after the result of job {result.reused_from} was reused"))
    elif result.reused_from:
        rows.append(("Usage", f"none: the result of job {result.reused_from} was reused (--fresh reviews again)"))
    elif result.usage.turns:
        rows.append(("Usage", usage(result.usage)))
    return rows


def coverage(covered: Coverage, label: str = "Reviewed") -> list[tuple[str, str]]:
    files = covered.reviewed
    if not files:
        return skipped(covered)
    return [(label, f"{count(len(files), 'file')}: {listed(files, 8)}"), *skipped(covered)]


def skipped(covered: Coverage) -> list[tuple[str, str]]:
    """Return a row for each reason why files were not reviewed."""
    rows, groups = [], defaultdict(list)
    for entry in covered.skipped:
        groups[entry.by_rule, entry.reason].append(entry.file)
    for (by_rule, why), files in sorted(groups.items()):
        rows.append(("Skipped" if by_rule else "Not read", f"{listed(files, 12)} ({why})"))
    return rows


def notices(result: Result) -> list[str]:
    if not result.moved_on:
        return list(result.notices)
    moved = f"{listed(result.moved_on)} changed since the snapshot that was reviewed. Findings refer to that."
    return [*result.notices, moved]


def model_choice(agent: AgentName, model: str | None, effort: str) -> str:
    return f"{drivers.agent(agent).title}, {model or 'its configured model'}, {effort} effort"


def usage(spent: Spending) -> str:
    tokens = f"{spent.input_tokens:,} tokens in, {spent.output_tokens:,} out"
    line = f"{count(spent.turns, 'turn')}, {tokens}, {cost(spent)}, {_billing(spent)}"
    if spent.fallback_models:
        line += f"; {listed(spent.fallback_models)} answered in place of the model that was asked for"
    return line


def _billing(spent: Spending) -> str:
    billed = [f"billed as {name}" for name in spent.billed_as]
    if spent.api_key_billed:
        billed.append("billed to an API key")
    if billed:
        return ", ".join(billed)
    if spent.api_key_billed is None:
        return "billing unknown"
    return "no API key billed"


def cost(spent: Spending) -> str:
    if spent.known_cost_usd is None:
        return "cost not reported"
    decimals = 2 if spent.known_cost_usd >= 0.1 else 3
    amount = f"${spent.known_cost_usd:.{decimals}f}"
    if spent.cost_usd is None:
        return f"at least {amount}"
    return amount


def concerns(result: Result) -> list[tuple[str, str]]:
    return [*(("Risk", risk) for risk in result.risks), *(("Blind spot", spot) for spot in result.blind_spots)]
