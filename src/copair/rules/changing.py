"""Changing a rule: the file is backed up, the old text goes, and the log keeps both with the reason."""

import re
import shutil
import time
from datetime import date
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from copair import records
from copair.errors import Failure, Refused
from copair.project import Project, can_write, private_folder, shared_folder
from copair.rules import reading
from copair.rules.reading import ID, LOG, RuleSet

SUSPENDED = "This rule does not apply in this project."
_DATE = r"[0-9]{4}-[0-9]{2}-[0-9]{2}"


class Grounds(NamedTuple):
    words: str
    evidence: str


class Outcome(NamedTuple):
    file: Path
    applies_from: Path | None
    """Where the rule that is in force is, if that is not the file that was changed."""


def change(project: Project, rule_id: str, text: str | None, grounds: Grounds, for_user: bool) -> Outcome:
    """With no text the rule is dropped."""
    if not re.fullmatch(ID, rule_id):
        raise Refused(f"A rule's id is capital letters and a number, such as P3, not {rule_id!r}.")
    root = reading.rules_root(project)
    sets = [one for one in reading.every_set(root) if not (for_user and one.layer == "project")]
    if len(places := reading.duplicates(sets).get(rule_id, [])) > 1:
        raise Refused(f"{rule_id} is in {' and '.join(map(str, places))}. Remove one of them by hand first.")
    holder, old = reading.find(sets, rule_id) or (None, None)
    if text is None and old is None:
        raise Refused(f"There is no rule {rule_id}. `copair rules` prints them.")
    target = _target(root, holder, for_user)
    if not can_write(target.path.parent):
        advice = "Inside a sandbox, run the same command outside it; in Codex, ask for escalated permissions."
        raise Failure("sandboxed", f"{target.path.parent} cannot be written from here. {advice}")
    in_place = next((rule for rule in target.rules if rule.id == rule_id), None)
    if text is None and not in_place:
        text = f"## {rule_id}\n\n{SUSPENDED}"  # a shared rule can be dropped from one project only by overriding it
    new = "" if text is None else _with_heading(rule_id, text, old.text if old else "")
    start, end = (in_place.start, in_place.end) if in_place else (len(target.text),) * 2
    parts = (target.text[:start].rstrip(), new, target.text[end:].strip())
    target.path.parent.mkdir(parents=True, exist_ok=True)
    _back_up(project, target.path)
    _append_to_log(target.path, rule_id, old.text if old else "", new, grounds)
    _write(target.path, "\n\n".join(filter(None, parts)) + "\n")
    now = reading.find(reading.every_set(root), rule_id)
    return Outcome(target.path, now[0].path if now and now[0].path != target.path else None)


def history(root: Path, rule_id: str) -> list[str]:
    """The log's entries that name the rule in their heading, or anywhere if they were written by hand."""
    logs = [log for folder in (reading.user_folder(), reading.project_folder(root)) if (log := folder / LOG).is_file()]
    entries = [entry for log in logs for entry in _entries(reading.read_text(log))]
    mention = rf"\b{re.escape(rule_id)}\b(?!\.[0-9])"
    return [entry for entry in entries if re.search(mention, re.sub(r"(?m)^>.*", "", entry))]


def _entries(log: str) -> list[str]:
    """An entry keeps its subheads, apart from one that begins with a date."""
    starts, entry_level = [0], 6
    for index, (start, level, title) in enumerate(reading.headings_in(log)):
        is_the_logs_title = (index, level) == (0, 1) and not re.search(rf"{_DATE}|\b{ID}\b", title)
        if not is_the_logs_title and (level <= entry_level or re.match(_DATE, title)):
            starts.append(start)
            entry_level = level
    return [log[start:end].strip() for start, end in pairwise([*starts, len(log)])]


def _target(root: Path, holder: RuleSet | None, for_user: bool) -> RuleSet:
    """The shipped files are never written: the user's copy of one replaces it."""
    if holder and holder.layer == "project":
        return holder
    if for_user:
        holder = holder or reading.every_set(root)[0]
        return holder._replace(path=reading.user_folder() / holder.path.name)
    path = reading.project_folder(root) / "project.md"
    return RuleSet(path, "project", reading.read_text(path) if path.exists() else "# Project rules\n")


def _with_heading(rule_id: str, text: str, old: str) -> str:
    """The old title goes with the old text, which it summed up. Only the heading's level stays."""
    if not text.startswith("#"):
        text = f"{old.split()[0] if old else '##'} {rule_id}\n\n{text}"
    if [(rule.id, rule.text) for rule in reading.rules_in(text)] != [(rule_id, text.strip())]:
        raise Refused(f"The text must be one rule. If it has a heading, that must begin with {rule_id}.")
    return text.strip()


def _back_up(project: Project, path: Path) -> None:
    if path.exists():
        home = project.state if can_write(project.state) else shared_folder(project.main_root)
        shutil.copy2(path, private_folder(home / "rule-backups") / f"{path.stem}-{time.time_ns()}.md.bak")


def _append_to_log(changed: Path, rule_id: str, old: str, new: str, grounds: Grounds) -> None:
    parts = {"Before": old, "After": new, "The user's words": grounds.words, "Evidence": grounds.evidence}
    quoted = [
        f"{label}:\n\n" + "\n".join(f"> {line}".rstrip() for line in (text or "(none)").split("\n"))
        for label, text in parts.items()
    ]
    log = changed.with_name(LOG)
    earlier = reading.read_text(log).rstrip() if log.exists() else "# The history of these rules"
    _write(log, "\n\n".join([earlier, f"## {date.today()} {rule_id}, in {changed.name}", *quoted]) + "\n")


def _write(path: Path, text: str) -> None:
    uses_crlf = path.exists() and b"\r" in path.read_bytes()
    records.write_bytes(path.resolve(), (text.replace("\n", "\r\n") if uses_crlf else text).encode())
