"""Prepares what a review needs before a model is called: its settings, its coverage and its prompts."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from copair.agents.prompt import Material, UserWords, instructions
from copair.base.errors import Refused
from copair.config import guidance
from copair.config.layers import DEFAULT, Settings
from copair.config.model import ExtraPermissions, Lens, Severity
from copair.git import revisions
from copair.git.change import ChangedFile, changed_files, renamed_secrets
from copair.git.store import Store
from copair.workflows.review import authors
from copair.workflows.review.assignments import assignments_for
from copair.workflows.review.change import parts, trusted
from copair.workflows.review.change.ignored_guidance import WithIgnoredFiles
from copair.workflows.review.change.material import ChangeContents, read_change
from copair.workflows.review.change.scope import Scope
from copair.workflows.review.findings import Finding
from copair.workflows.review.model import Coverage, Request, RunSettings
from copair.workflows.review.recall import dismissal_files

MAX_COMMIT_CHARACTERS = 32_000
# A change is measured up to this size even past the limit, so that the refusal can say what it would take.
MEASURED_BYTES = 20_000_000


class Options(Struct, frozen=True):
    lens: str | None = None
    focus: str = ""
    fail_on: Severity | None = None
    max_parts: int | None = None
    long_context: bool = False
    purpose: str = ""
    """What the user asked the author to do."""
    background: list[Material] = []
    """What else the reviewer should know of the work, such as its plan and the results of its checks."""
    description: str = ""
    """A pull request's title and description."""
    dismissed: list[Finding] = []
    """What has been dismissed on a pull request."""
    honour_excludes: bool = True
    run: bool = True
    trusted: str | None = None
    """Where guidance and settings come from, if the base is itself a model's work."""


class Prepared(NamedTuple):
    """A request, and what its prompts were made of."""

    request: Request
    contents: ChangeContents
    briefing: list[str | Material]
    lens: Lens
    part_bytes: int
    part_count: int
    max_parts: int


def prepare(
    store: Store, scope: Scope, options: Options, permissions_under: Callable[[Settings], ExtraPermissions]
) -> Request:
    """Return a request that lacks only its reviewers. Its settings are those of the change's base."""
    return prepare_with_material(store, scope, options, permissions_under).request


def prepare_with_material(
    store: Store, scope: Scope, options: Options, permissions_under: Callable[[Settings], ExtraPermissions]
) -> Prepared:
    """Return what `prepare` does, with the material from which a follow-up can write other prompts."""
    source = options.trusted or trusted.trusted_commit(store, scope)
    entries = _changes_since(store, source, scope)
    changed = [version.path for entry in entries for version in entry.versions]
    with trusted.files_of(store, source) as files:
        settings, settings_notices = trusted.settings_of(store, files, changed)
        review = settings.values.review
        lens = options.lens or review.lens
        max_parts = options.max_parts or review.max_parts
        part_bytes = review.part_kb * 1000
        lens_prompt = trusted.lens_prompt(files, settings, lens)
        max_bytes = max(max_parts * part_bytes, MEASURED_BYTES)
        excludes = review.exclude if options.honour_excludes else []
        marks = source if options.honour_excludes else None
        contents = read_change(store, scope, excludes=excludes, max_bytes=max_bytes, trusted=marks)
        guidance_files = WithIgnoredFiles(files, store, changed)
        project_guidance = guidance.for_reviewer(guidance_files, review.guidance, list(contents.touched))
        dismissed, dismissal_notices = dismissal_files.in_force(store.project, files, changed)
    if contents.size > max_bytes:
        raise _too_big(contents, f"over {max_bytes // part_bytes}", max_parts)
    if lens == "security":  # a reassuring description talks reviewers out of real vulnerabilities
        options = replace(options, description="")
    permissions = permissions_under(settings)
    run = _run_settings(store, scope, settings, options)
    task = [lens_prompt, *_rules(scope, runs_code=run is not None)]
    briefing = [
        *task,
        *_briefing(scope, contents, options, guidance_text=project_guidance.text, permissions=permissions),
    ]
    code_parts = parts.split(contents.file_diffs, parts.room_for_code(briefing, part_bytes))
    if len(code_parts) > max_parts and not options.long_context:  # which may make one part of them
        raise _too_big(contents, str(len(code_parts)), max_parts)
    request = Request(
        source=store.project,
        scope=scope.description,
        base=scope.base,
        lens=lens,
        fail_on=options.fail_on or review.fail_on,
        evidence=contents.evidence(scope, withheld=renamed_secrets(entries)),
        coverage=Coverage(contents.reviewed, contents.skipped),
        assignments=assignments_for(
            briefing, code_parts, settings.values.lenses[lens], part_bytes=part_bytes, whole_files=scope.whole_files
        ),
        dependencies=contents.scope.dependencies,
        permissions=permissions,
        timeouts=settings.values.limits,
        parallel=review.parallel,
        run=run,
        dismissed=[*dismissed, *options.dismissed],
        second_witness=options.fail_on is None and settings.origin("review.fail_on") == DEFAULT,
        commit_messages=_commit_messages(scope),
        author=authors.author_of(store.project, [entry for entry in scope.entries if entry.path in contents.touched]),
        notices=[
            *scope.notices,
            *settings_notices,
            *dismissal_notices,
            *project_guidance.notices,
            *trusted.changed_guidance(settings, changed, project_guidance.files),
            *contents.notices(),
        ],
    )
    return Prepared(
        request,
        contents,
        briefing,
        settings.values.lenses[lens],
        part_bytes=part_bytes,
        part_count=len(code_parts),
        max_parts=max_parts,
    )


def refuse_too_many_parts(prepared: Prepared, also: str) -> None:
    if prepared.part_count > prepared.max_parts:
        raise Refused(f"{also} {_too_big(prepared.contents, str(prepared.part_count), prepared.max_parts).message}")


def _run_settings(store: Store, scope: Scope, settings: Settings, options: Options) -> RunSettings | None:
    values = settings.values
    if not (options.run and values.review.run and store.project.git_dir):
        return None
    seconds = min(values.review.script_seconds, values.checks.timeout_seconds)
    return RunSettings(seconds, values.workspace, head=scope.head or revisions.head(store), carry=values.checks.carry)


def _commit_messages(scope: Scope) -> str:
    commits = scope.commit_messages
    if len(commits) > MAX_COMMIT_CHARACTERS:
        return commits[:MAX_COMMIT_CHARACTERS].rpartition("\n")[0] + "\n(older messages are left out)"
    return commits


def _changes_since(store: Store, trusted_commit: str | None, scope: Scope) -> list[ChangedFile]:
    """Return every file that differs from the trusted version of the project."""
    if not scope.whole_files:
        return scope.entries
    if trusted_commit:
        return changed_files(store, trusted_commit, scope.tree)
    return []


def _rules(scope: Scope, runs_code: bool) -> list[str]:
    names = ["rules"]
    if runs_code:
        names.append("running")
    names.append("whole-files" if scope.whole_files else "change")
    return [instructions(__file__, name) for name in names]


def _briefing(
    scope: Scope,
    contents: ChangeContents,
    options: Options,
    *,
    guidance_text: str,
    permissions: ExtraPermissions,
) -> list[str | Material]:
    """Return what the reviewer of every part is told about the change."""
    return [
        Material("guidance", guidance_text, "The project's guidance. Use it to judge what is correct here:"),
        UserWords("request", options.purpose, "What the user asked the author for. Failing to deliver it is a fault:"),
        *options.background,
        UserWords(
            "focus", options.focus, "The user asks for particular attention to this. Still report any serious fault:"
        ),
        Material(
            "folders",
            "\n".join([*contents.scope.dependencies, *permissions.add_dirs]),
            "You may also read these folders:",
        ),
        Material(
            "summary", options.description, "The pull request's title and description. These are claims to check:"
        ),
        Material("commits", _commit_messages(scope), "What the author says that the change does, newest first:"),
        Material("files", contents.file_list(), "Every file under review:"),
    ]


def _too_big(contents: ChangeContents, needed: str, max_parts: int) -> Refused:
    sizes: Counter[str] = Counter()
    for file_diff in contents.file_diffs:
        sizes[file_diff.path.partition("/")[0]] += len(file_diff.body)
    largest = ", ".join(f"{name} ({size // 1000:,} KB)" for name, size in sizes.most_common(3))
    return Refused(
        f"This change needs {needed} parts, and the limit is {max_parts}. Most of it is in {largest}. "
        "Narrow it with paths (`copair review src/`), --base or --commit, or raise the limit with --max-parts N."
    )
