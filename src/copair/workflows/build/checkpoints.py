"""What was known after each reviewed round, for when the work goes back to one."""

from typing import NamedTuple

from copair.workflows.build.critic import Critic
from copair.workflows.build.model import Round, TrackedFinding
from copair.workflows.build.reruns import Reruns
from copair.workflows.review.model import Coverage


class _Checkpoint(NamedTuple):
    findings: list[TrackedFinding]
    coverage: Coverage | None
    unread: list[str]


class Checkpoints:
    def __init__(self, critic: Critic, reruns: Reruns) -> None:
        self._critic = critic
        self._ledger = critic.ledger
        self._reruns = reruns
        self._by_round: dict[int, _Checkpoint] = {}

    def save(self, round_: Round) -> None:
        self._by_round[round_.number] = _Checkpoint(self._ledger.all(), self._critic.coverage, self._critic.unread)

    def restore(self, round_: Round) -> None:
        """Put the findings and the coverage back as they were after a round, if that was reviewed."""
        if checkpoint := self._by_round.get(round_.number):
            self._ledger.restore(checkpoint.findings)
            self._critic.coverage = checkpoint.coverage
            self._critic.unread = checkpoint.unread

    def still_stands(self, step: str, round_: Round) -> bool:
        """Return whether no serious fault that was reported after a round is in that round's files too."""
        fail_on = self._ledger.fail_on
        settled = {old.id for old in self._by_round[round_.number].findings if old.is_serious(fail_on)}
        serious = [finding for finding in self._ledger.all() if finding.is_serious(fail_on)]
        since = [finding for finding in serious if finding.id not in settled and finding.status != "withdrawn"]
        reopened = [finding for finding in serious if finding.id in settled and finding.fate == "open"]
        return not any(self._applies_to(step, round_, finding) for finding in [*since, *reopened])

    def close_later_findings(self, round_: Round, latest_number: int) -> None:
        """Close the open findings that came after a round, and are not about its code."""
        known = {finding.id for finding in self._by_round[round_.number].findings}
        later = [finding for finding in self._ledger.open() if finding.id not in known]
        gone = [
            finding
            for finding in later
            if finding.is_serious(self._ledger.fail_on) or not self._critic.quotes_from(finding, round_.tree)
        ]
        self._ledger.close_as_set_aside(latest_number, gone)

    def _applies_to(self, step: str, round_: Round, finding: TrackedFinding) -> bool:
        if finding.needs_passing_script:
            return bool(self._reruns.failing(step, round_.tree, [finding]))
        # Without a quote that was found, there is no telling.
        return not finding.is_confirmed or self._critic.quotes_from(finding, round_.tree)
