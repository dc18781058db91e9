"""Puts the files and the findings back to an earlier round, where the later ones made the work worse."""

from copair.workflows.build import stop_reasons
from copair.workflows.build.model import Round, StopReason
from copair.workflows.build.state import BuildState


def go_back_to_best_round(build: BuildState, outcome: StopReason) -> None:
    step = f"round-{len(build.rounds)}/back"
    best = stop_reasons.round_to_offer(build.rounds[build.first_to_offer :], outcome)
    converged = build.converged
    if outcome != "converged" and converged and _can_fall_back(build, step, converged):
        best, build.outcome = converged, "converged"
    elif best.tree == build.tree:
        return
    if build.outcome == "no_change":  # There was work, and the last round wiped it out.
        build.outcome = "flapping"
    build.files.reset(step, best.tree)
    build.news.append(f"Your later work was set aside, and the files are back as they were after round {best.number}.")
    build.checkpoints.restore(best)
    if build.outcome == "converged":
        build.checkpoints.close_later_findings(best, len(build.rounds))
    build.rerun_scripts(step, best.tree)


def _can_fall_back(build: BuildState, step: str, converged: Round) -> bool:
    """Return whether the rounds since one that had converged have shown nothing against it."""
    if build.tree == converged.tree and build.outcome == "unfinished":
        return False
    return build.checkpoints.still_stands(step, converged)
