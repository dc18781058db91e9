"""Writes the prompt for each part of a change and, under a lens with several, for each investigation."""

from typing import NamedTuple

from copair.agents.prompt import Material, compose
from copair.config.model import Lens
from copair.workflows.review.change.parts import Part
from copair.workflows.review.change.source_files import source_without_tests
from copair.workflows.review.model import Assignment

BLIND_PASS = (
    "You have no angle, and are not shown what the author says of the work. Work out from the code alone what it "
    "does, and look for any fault, above all one that reviewers with a checklist would miss."
)


class _Angle(NamedTuple):
    suffix: str
    """What it adds to the assignment's name."""
    instruction: str
    briefing: list[str | Material]


def assignments_for(
    briefing: list[str | Material], parts: list[Part], lens: Lens, *, part_bytes: int, whole_files: bool
) -> list[Assignment]:
    """Return the assignments of the parts and, if there are several, then that of the pass between them."""
    assignments = []
    for number, part in enumerate(parts, 1):
        code = part.text
        to_open = source_without_tests(list(dict.fromkeys(part.in_fragments)))
        which_part = ""
        if len(parts) > 1:
            which_part = (
                f"You have part {number} of {len(parts)}. Others review the rest, which you can read for context."
            )
        for angle in _angles(briefing, lens):
            prompt = compose(
                *angle.briefing,
                which_part,
                angle.instruction,
                Material("code", code, "What you are to review:"),
                Material(
                    "fragments", "\n".join(to_open), "You saw only fragments of these. Open each before you reply:"
                ),
                "Review it now, and reply with the JSON object.",
            )
            name = f"part-{number}{angle.suffix}"
            assignments.append(Assignment(name, prompt, code, files=part.files, to_open=to_open))
    if len(parts) > 1:
        from copair.workflows.review import between_parts  # most reviews need none of it

        assignments.append(between_parts.assignment(briefing, parts, part_bytes=part_bytes, whole_files=whole_files))
    return assignments


def _angles(briefing: list[str | Material], lens: Lens) -> list[_Angle]:
    angles = [
        _Angle(
            f"/investigation-{number}",
            f"Others cover the remaining angles. Your investigation is this. {text}",
            briefing,
        )
        for number, text in enumerate(lens.investigations, 1)
    ]
    if not angles:
        angles.append(_Angle("", "", briefing))
    if lens.blind_pass:
        without_claims = [section for section in briefing if not _is_authors_claim(section)]
        angles.append(_Angle("/blind", BLIND_PASS, without_claims))
    return angles


def _is_authors_claim(section: str | Material) -> bool:
    return isinstance(section, Material) and section.name in ("commits", "summary")
