"""What follows the implementer's turn in a round: the scope, new dependencies, the checks and the review."""

from itertools import count

from copair.agents.prompt import Material
from copair.workflows.build import stop_reasons
from copair.workflows.build.briefing import failed_checks_of
from copair.workflows.build.model import StopReason
from copair.workflows.build.state import BuildState
from copair.workflows.build.suite import wording
from copair.workspace import install
from copair.workspace.checks import check_tree, checked_tree, describe_failures


def check_and_review(build: BuildState, step: str) -> StopReason | None:
    """Review the latest round, unless it leaves the scope or fails a check. That goes back without a review."""
    if outside := build.files.changed_outside_scope():
        build.update_round(out_of_scope=outside)
        introduction = "These are outside the scope. Undo that, or ask for a wider one:"
        build.news.append(Material("paths", "\n".join(outside), introduction))
        return None
    if not _offer_to_install(build, step):
        build.sent_back = True
        build.rounds_left += 1  # A round that the user sends back does not count.
        return None
    results = check_tree(build.workspaces, f"{step}/checks", build.tree, base=build.request.start.tree)
    rewritten = checked_tree(results, build.tree)
    if rewritten != build.tree:
        build.files.write_rewrite(f"{step}/rewritten", rewritten)
        build.record_rewrite(rewritten)
    build.update_round(tree=build.tree, checks=results)
    build.suite.remember(build.tree, results)
    build.rerun_scripts(step, build.tree)
    if describe_failures(results):
        build.news.append(failed_checks_of(build.rounds[-1]))
        return None
    if build.request.tests_the_tests:
        old_tests, new_tests = build.suite.run(step, build.base, build.tree)
        build.update_round(old_tests=old_tests, new_tests=new_tests)
    return _review(build, step)


def _review(build: BuildState, step: str) -> StopReason | None:
    latest, critic = build.rounds[-1], build.critic
    critic.brief_on(latest)
    stop_reason = critic.review(f"{step}/review", latest.number, build.tree)
    build.update_round(reviewed=True, old_tests=critic.old_tests)
    build.checkpoints.save(latest)
    if latest.unfinished:
        build.news.append(Material("unfinished", "\n".join(latest.unfinished), "You left this undone. Finish it:"))
    if critic.old_tests and critic.old_tests.blocks:
        build.news.append(wording.for_implementer(critic.old_tests))
    if stop_reason == "converged":
        return stop_reasons.when_no_finding_blocks(build.rounds)
    return stop_reason


def _offer_to_install(build: BuildState, step: str) -> bool:
    """Offer to install what a changed manifest asks for. Return False if the user sends the work back instead."""
    offer = install.offer_for(build.workspaces, build.installed_for, build.tree, declined=build.declined_for)
    if not offer:
        return True
    is_manual = build.request.roles.is_manual
    question = offer.question
    if is_manual:
        question += " A reply with no edits goes on without it."
    problem = ""
    attempt_step = f"{step}/setup"
    for next_attempt in count(2):
        answer = build.ask_user(f"{attempt_step}-gate", problem + question)
        if build.early_turn:  # The offer is made again if the new edits still call for it.
            return False
        build.update_round(tree=build.tree)
        # Any edits at this gate are part of the latest round, so that round can still be offered.
        build.first_to_offer = min(build.first_to_offer, len(build.rounds) - 1)
        if answer.action != "approve":
            break
        build.installed_for, build.declined_for = build.tree, None
        installed = install.install(build.files.writer, attempt_step, offer.command, build.tree)
        if not installed.problem:
            if installed.tree != build.tree:
                build.record_rewrite(installed.tree)
            build.installed_for = build.tree
            return True
        problem = f"{installed.problem}\n"
        attempt_step = f"{step}/setup-{next_attempt}"
    build.declined_for = build.tree
    if not build.request.follows_declined_install:
        build.installed_for = build.tree
    build.news += ["The dependencies were not installed.", Material("install", problem, "The attempt failed:")]
    if is_manual:  # The reply is the writer's own, so there is nobody to send the work back to.
        build.update_round(summary=f"{build.rounds[-1].summary}\n\n{answer.text}".strip())
        return True
    build.tell(answer.text)
    return False
