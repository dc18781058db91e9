"""Everything that a review needs before a model is called: its settings, its coverage and its prompts."""

from collections import Counter
from collections.abc import Callable

from msgspec import Struct

from copair.agents.prompt import Material, UserWords, compose, instructions
from copair.base.errors import Refused
from copair.base.text import listed
from copair.config import guidance
from copair.config.layers import Settings
from copair.config.model import ExtraPermissions, Severity
from copair.git.change import changed_files, renamed_secrets
from copair.git.store import Store
from copair.workflows.review import authors, parts, trusted
from copair.workflows.review.evidence import Evidence
from copair.workflows.review.material import ChangeContents, read_change, shown_path
from copair.workflows.review.model import Assignment, Coverage, Request
from copair.workflows.review.scope import Scope

MAX_COMMIT_CHARACTERS = 32_000
# A change is measured up to this size even past the limit, so that the refusal can say what it would take.
MEASURED_BYTES = 20_000_000


class Options(Struct, frozen=True):
    lens: str | None = None
    focus: str = ""
    fail_on: Severity | None = None
    max_parts: int | None = None
    purpose: str = ""
    """What the user asked the author to do."""
    background: list[Material] = []
    """What else the reviewer should know of the work, such as its plan and the results of its checks."""
    honour_excludes: bool = True
    trusted: str | None = None
    """Where guidance and settings come from, if the base is itself a model's work."""


def prepare(
    store: Store, scope: Scope, options: Options, permissions_under: Callable[[Settings], ExtraPermissions]
) -> Request:
    """Return a request that lacks only its reviewers. Its settings are those of the change's base."""
    source = options.trusted or trusted.trusted_commit(store, scope)
    entries = scope.entries if not scope.whole_files else changed_files(store, source, scope.tree) if source else []
    changed = [version.path for entry in entries for version in entry.versions]
    with trusted.files_of(store, source) as read:
        settings, ignored = trusted.settings_of(store, read, changed)
        review = settings.values.review
        lens, max_parts = options.lens or review.lens, options.max_parts or review.max_parts
        lens_prompt = trusted.lens_prompt(read, settings, lens)
        most_bytes = max(max_parts * review.part_kb * 1000, MEASURED_BYTES)
        reading = read_change(store, scope, review.exclude if options.honour_excludes else [], most_bytes)
        advice, notices = guidance.project_guidance(read, review.guidance, reading.touched)
    if reading.size > most_bytes:
        raise _too_big(reading, f"over {most_bytes // (review.part_kb * 1000)}", max_parts)
    fence = permissions_under(settings)
    briefing = _briefing(scope, reading, lens_prompt, advice, options, fence)
    pieces = parts.split(reading.file_diffs, _room(briefing, review.part_kb * 1000))
    if len(pieces) > max_parts:
        raise _too_big(reading, str(len(pieces)), max_parts)
    return Request(
        source=store.project,
        scope=scope.description,
        base=scope.base,
        lens=lens,
        fail_on=options.fail_on or review.fail_on,
        evidence=Evidence(scope.base_tree, scope.tree, reading.touched, renamed_secrets(entries), scope.whole_files),
        coverage=Coverage([file_diff.path for file_diff in reading.file_diffs], reading.skipped),
        assignments=_assignments(briefing, pieces, settings.values.lenses[lens].investigations),
        dependencies=scope.dependencies,
        permissions=fence,
        timeouts=settings.values.limits,
        parallel=review.parallel,
        author=authors.author_of(store.project, [e for e in scope.entries if e.path in reading.touched]),
        notices=[*ignored, *notices, *trusted.changed_guidance(settings, changed), *_masking_notices(reading)],
    )


def _briefing(
    scope: Scope, reading: ChangeContents, lens: str, advice: str, options: Options, fence: ExtraPermissions
) -> list[str | Material]:
    """What every part is told."""
    files = [file_diff.heading for file_diff in reading.file_diffs]
    files += [f"{shown_path(skipped.file)} (not shown: {skipped.reason})" for skipped in reading.skipped]
    commits = scope.commit_messages
    if len(commits) > MAX_COMMIT_CHARACTERS:
        commits = commits[:MAX_COMMIT_CHARACTERS].rpartition("\n")[0] + "\n(older messages are left out)"
    return [
        lens,
        instructions(__file__, "rules"),
        instructions(__file__, "whole-files" if scope.whole_files else "change"),
        Material("guidance", advice, "The project's guidance. Use it to judge what is correct here:"),
        UserWords("request", options.purpose, "What the user asked the author for. Failing to deliver it is a fault:"),
        *options.background,
        UserWords(
            "focus", options.focus, "The user asks for particular attention to this. Still report any serious fault:"
        ),
        Material("folders", "\n".join([*scope.dependencies, *fence.add_dirs]), "You may also read these folders:"),
        Material("commits", commits, "What the author says that the change does, newest first:"),
        Material("files", "\n".join(files), "Every file under review:"),
    ]


def _room(briefing: list[str | Material], part_bytes: int) -> int:
    """What a part has left for code. A long list of files makes it bigger, and does not crowd the code out."""
    return max(part_bytes - len(compose(*briefing).encode()), part_bytes // 2)


def _assignments(
    briefing: list[str | Material], pieces: list[parts.Part], investigations: list[str]
) -> list[Assignment]:
    assignments = []
    for number, part in enumerate(pieces, 1):
        code = part.text
        share = f"You have part {number} of {len(pieces)}. Others review the rest, which you can read for context."
        for index, investigation in enumerate(investigations or [""], 1):
            prompt = compose(
                *briefing,
                share if len(pieces) > 1 else "",
                investigation and f"Others cover the remaining angles. Your investigation is this. {investigation}",
                Material("code", code, "What you are to review:"),
                "Review it now, and reply with the JSON object.",
            )
            name = f"part-{number}/investigation-{index}" if investigation else f"part-{number}"
            assignments.append(Assignment(name, prompt, code, part.files))
    return assignments


def _masking_notices(reading: ChangeContents) -> list[str]:
    notice = f"Keys were masked in {listed(reading.masked)}. If they are real, keep them out of git."
    return [notice] if reading.masked else []


def _too_big(reading: ChangeContents, needed: str, max_parts: int) -> Refused:
    sizes: Counter[str] = Counter()
    for file_diff in reading.file_diffs:
        sizes[file_diff.path.partition("/")[0]] += len(file_diff.body)
    largest = ", ".join(f"{name} ({size // 1000:,} KB)" for name, size in sizes.most_common(3))
    return Refused(
        f"This change needs {needed} parts, and the limit is {max_parts}. Most of it is in {largest}. "
        "Narrow it with paths (`copair review src/`), --base or --commit, or raise the limit with --max-parts N."
    )
