"""`--long-context`: gives a change that would be split to each reviewer whole, if their models can hold it."""

from msgspec.structs import replace

from copair.agents import drivers
from copair.agents.turn import ModelChoice
from copair.workflows.review.assignments import assignments_for
from copair.workflows.review.change import parts
from copair.workflows.review.model import Reviewer
from copair.workflows.review.prepare import Prepared, refuse_too_many_parts

# A token of numbered code is about three bytes. Half of the window is kept for opened files and for reasoning.
PROMPT_BYTES_PER_TOKEN = 1.5
# What a prompt may still gain, such as the branch's earlier findings.
RESERVED_BYTES = 40_000


def whole_if_it_fits(prepared: Prepared) -> Prepared:
    """Return the review in one part or else as it was, with a notice of which. Its reviewers must have been chosen."""
    request = prepared.request
    reviewers = [_with_largest_windows(reviewer) for reviewer in request.reviewers]
    # A challenger is sent the code too.
    models = [model for reviewer in reviewers for model in (reviewer.model_choice, reviewer.challenger) if model]
    smallest = min(models, key=_prompt_bytes)
    limit = _prompt_bytes(smallest)
    whole = parts.in_one(prepared.contents.file_diffs)
    assignments = assignments_for(
        prepared.briefing, [whole], prepared.lens, part_bytes=limit, whole_files=request.evidence.whole_files
    )
    size = max(len(assignment.prompt.encode()) for assignment in assignments)
    if size > limit:
        reason = _why_not(smallest, size)
        refuse_too_many_parts(prepared, also=reason)
        notice = f"{reason} The change is split into {prepared.part_count} parts, with a pass between them."
        return prepared._replace(request=replace(request, notices=[*request.notices, notice]))
    notice = (
        f"With --long-context, the change is reviewed whole ({size // 1000:,} KB), not in {prepared.part_count} parts."
    )
    request = replace(request, assignments=assignments, reviewers=reviewers, notices=[*request.notices, notice])
    return prepared._replace(request=request, part_bytes=limit, part_count=1)


def _with_largest_windows(reviewer: Reviewer) -> Reviewer:
    challenger = reviewer.challenger and _with_largest_window(reviewer.challenger)
    return replace(reviewer, model_choice=_with_largest_window(reviewer.model_choice), challenger=challenger)


def _with_largest_window(model: ModelChoice) -> ModelChoice:
    tokens = drivers.agent(model.agent).largest_window(drivers.executable(model.agent), model.model)
    return replace(model, context_tokens=tokens)


def _prompt_bytes(model: ModelChoice) -> int:
    """Return the size of the largest prompt for a model, or 0 if its window is unknown."""
    size = int((model.context_tokens or 0) * PROMPT_BYTES_PER_TOKEN)
    if cli_limit := drivers.agent(model.agent).max_prompt_characters:
        return min(size, cli_limit - RESERVED_BYTES)
    return size


def _why_not(model: ModelChoice, size: int) -> str:
    title = drivers.agent(model.agent).title
    name = model.model or "its configured model"
    if not model.context_tokens:
        cause = f"--long-context does not apply: {title} does not know the context window of {name}."
        if model.agent == "codex":
            return f"{cause} Set model_context_window in its config.toml."
        return cause
    return (
        f"--long-context does not apply: the whole change takes {size // 1000:,} KB, and {title} with {name} "
        f"has room for {_prompt_bytes(model) // 1000:,} KB."
    )
