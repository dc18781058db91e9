"""Everything that a review needs before a model is called: its settings, its coverage and its prompts."""

from collections import Counter

from msgspec import Struct

from copair.agents import widening
from copair.agents.prompt import Material, compose, instructions
from copair.config import layers
from copair.config.layers import PROJECT_FILE, Settings
from copair.config.model import Severity, Widening
from copair.errors import Refused
from copair.findings.verify import Evidence
from copair.git import revisions
from copair.git.store import Store
from copair.review import guidance, parts
from copair.review.material import Reading, read_change, shown_path, withheld_paths
from copair.review.model import Assignment, Coverage, Request
from copair.review.scope import Scope
from copair.text import listed

MAX_COMMIT_CHARACTERS = 32_000
# A change is measured up to this size even past the limit, so that the refusal can say what it would take.
MEASURED_BYTES = 20_000_000


class Options(Struct, frozen=True):
    lens: str | None = None
    focus: str = ""
    fail_on: Severity | None = None
    max_parts: int | None = None
    widening: Widening = Widening()


def prepare(store: Store, scope: Scope, options: Options) -> tuple[Request, Settings]:
    """A request that lacks only its reviewers."""
    trusted = revisions.head(store) if scope.whole_files else scope.base_tree
    with guidance.files_of(store, trusted) as read:
        settings = layers.load_with(store.project, read(PROJECT_FILE), f"{PROJECT_FILE} in the base of the change")
        review = settings.values.review
        lens, max_parts = options.lens or review.lens, options.max_parts or review.max_parts
        lens_prompt = guidance.lens_prompt(read, settings, lens)
        most_bytes = max(max_parts * review.part_kb * 1000, MEASURED_BYTES)
        reading = read_change(store, scope, review.exclude, most_bytes)
        advice, notices = guidance.project_guidance(read, settings, reading.touched)
    if reading.size > most_bytes:
        raise _too_big(reading, f"over {most_bytes // (review.part_kb * 1000)}", max_parts)
    fence = widening.combined(settings.values.fence, options.widening)
    briefing = _briefing(scope, reading, lens_prompt, advice, options.focus, fence)
    pieces = parts.split(reading.sheets, _room(briefing, review.part_kb * 1000))
    if len(pieces) > max_parts:
        raise _too_big(reading, str(len(pieces)), max_parts)
    request = Request(
        source=store.project,
        scope=scope.description,
        base=scope.base,
        lens=lens,
        fail_on=options.fail_on or review.fail_on,
        evidence=Evidence(scope.base_tree, scope.tree, reading.touched, withheld_paths(scope), scope.whole_files),
        coverage=Coverage([sheet.path for sheet in reading.sheets], reading.skipped),
        assignments=_assignments(briefing, pieces, settings.values.lenses[lens].investigations),
        dependencies=scope.dependencies,
        widening=fence,
        patience=settings.values.limits,
        parallel=review.parallel,
        notices=[*notices, *_notices(scope, settings, reading)],
    )
    return request, settings


def _briefing(
    scope: Scope, reading: Reading, lens: str, advice: str, focus: str, fence: Widening
) -> list[str | Material]:
    """What every part is told."""
    files = [sheet.heading for sheet in reading.sheets]
    files += [f"{shown_path(skipped.file)} (not shown: {skipped.reason})" for skipped in reading.skipped]
    commits = scope.commit_messages
    if len(commits) > MAX_COMMIT_CHARACTERS:
        commits = commits[:MAX_COMMIT_CHARACTERS].rpartition("\n")[0] + "\n(older messages are left out)"
    return [
        lens,
        instructions(__file__, "rules"),
        instructions(__file__, "whole-files" if scope.whole_files else "change"),
        Material("guidance", advice, "The project's guidance. Use it to judge what is correct here:"),
        Material("focus", focus, "The user asks for particular attention to this. Still report any serious fault:"),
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
                Material("investigation", investigation, "Your investigation. Others cover the remaining angles:"),
                Material("code", code, "What you are to review:"),
                "Review it now, and reply with the JSON object.",
            )
            name = f"part-{number}/investigation-{index}" if investigation else f"part-{number}"
            assignments.append(Assignment(name, prompt, code, part.files))
    return assignments


def _notices(scope: Scope, settings: Settings, reading: Reading) -> list[str]:
    changed = [] if scope.whole_files else [version.path for entry in scope.entries for version in entry.versions]
    masked = [f"Keys were masked in {listed(reading.masked)}. If they are real, keep them out of git."]
    return [*guidance.changed_guidance(settings, changed), *(masked if reading.masked else [])]


def _too_big(reading: Reading, needed: str, max_parts: int) -> Refused:
    sizes: Counter[str] = Counter()
    for sheet in reading.sheets:
        sizes[sheet.path.partition("/")[0]] += len(sheet.body)
    largest = ", ".join(f"{name} ({size // 1000:,} KB)" for name, size in sizes.most_common(3))
    return Refused(
        f"This change needs {needed} parts, and the limit is {max_parts}. Most of it is in {largest}. "
        "Narrow it with paths (`copair review src/`), --base or --commit, or raise the limit with --max-parts N."
    )
