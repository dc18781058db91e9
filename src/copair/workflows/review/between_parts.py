"""Writes the prompt of the pass that looks for faults between the parts of a change. Its size has a limit."""

import posixpath
from collections import Counter

from copair.agents.prompt import Material, compose, instructions
from copair.base.text import count
from copair.workflows.review.change import shared_names
from copair.workflows.review.change.headings import shown_path
from copair.workflows.review.change.parts import SEPARATOR, Part, room_for_code
from copair.workflows.review.model import BETWEEN_PARTS, Assignment

# Less than a part, since this reviewer needs its context for the files that it opens.
MAX_MATERIAL_BYTES = 100_000


def assignment(briefing: list[str | Material], parts: list[Part], *, part_bytes: int, whole_files: bool) -> Assignment:
    # The list of every file grows with the change, so the list of parts takes its place.
    briefing = [section for section in briefing if not (isinstance(section, Material) and section.name == "files")]
    briefing.append(instructions(__file__, "between-parts"))
    room = min(room_for_code(briefing, part_bytes), MAX_MATERIAL_BYTES)
    contents = "\n".join(_contents(number, part, room // 3 // len(parts)) for number, part in enumerate(parts, 1))
    listings = shared_names.listings(parts, whole_files=whole_files)
    shown = _first_that_fit(listings, room - len(contents.encode()))
    code = SEPARATOR.join(shown)
    remark = ""
    if not listings:
        remark = "The program found no name that the parts share. Begin with the list of parts."
    elif len(shown) < len(listings):
        remark = f"There was no room for {count(len(listings) - len(shown), 'more shared name')}."
    prompt = compose(
        *briefing,
        Material("parts", contents, "The files in each part:"),
        Material("code", code, "The names that the parts share:"),
        remark,
        "Look for faults between the parts now, and reply with the JSON object.",
    )
    files = list(dict.fromkeys(path for part in parts for path in part.files))
    return Assignment(BETWEEN_PARTS, prompt, code, files)


def _contents(number: int, part: Part, room: int) -> str:
    """Return the files of a part or, if `room` bytes cannot hold those, their folders."""
    rows = [piece.partition("\n")[0].removeprefix("=== ") for piece in part.pieces]
    if _first_that_fit(rows, room) != rows:
        folders = Counter(map(posixpath.dirname, part.files))
        rows = [f"{count(files, 'file')} in {shown_path(folder) or '.'}/" for folder, files in folders.most_common()]
    shown = _first_that_fit(rows, room)
    if len(shown) < len(rows):
        shown.append(f"and {count(len(rows) - len(shown), 'more folder')}")
    return "\n".join([f"## Part {number}", *shown])


def _first_that_fit(texts: list[str], room: int) -> list[str]:
    for index, text in enumerate(texts):
        room -= len(text.encode()) + len(SEPARATOR)
        if room < 0:
            return texts[:index]
    return list(texts)
