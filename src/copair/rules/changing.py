"""Changing a rule: the file is backed up, the old text goes, and the log keeps both with the reason."""

import re
import shutil
import time
from datetime import date
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from copair import records
from copair.errors import Refused
from copair.project import Project, can_write, private_folder, require_writable, shared_folder
from copair.rules import reading
from copair.rules.markdown import ends_in_code, headings_in
from copair.rules.reading import ID, LOG, MAX_BYTES, RuleSet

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
    require_writable(target.path.parent)
    if text is None and not reading.find([target], rule_id):
        text = f"## {rule_id}\n\n{SUSPENDED}"  # a shared rule can be dropped from one project only by overriding it
    new = "" if text is None else _with_heading(rule_id, text, old.text if old else "")
    log = _log_with_entry(target.path, rule_id, old.text if old else "", new, grounds)
    files = {target.path.with_name(LOG): log, target.path: with_rule(target, rule_id, new)}
    encoded = {path: _as_saved(path, content) for path, content in files.items()}
    target.path.parent.mkdir(parents=True, exist_ok=True)
    _back_up(project, target.path)
    for path, data in encoded.items():
        records.write_bytes(path.resolve(), data)
    now = reading.find(reading.every_set(root), rule_id)
    return Outcome(target.path, now[0].path if now and now[0].path != target.path else None)


def with_rule(rule_set: RuleSet, rule_id: str, new: str) -> str:
    """The set's text, with `new` in the rule's place or else at the end. No other rule may appear, go or change."""
    text, rules = rule_set.text, rule_set.rules
    start, end = next(((rule.start, rule.end) for rule in rules if rule.id == rule_id), (len(text), len(text)))
    changed = "\n\n".join(filter(None, (text[:start].rstrip(), new, text[end:].strip()))) + "\n"
    before, after = [one for one in rules if one.start < start], [one for one in rules if one.start > start]
    expected = [*(one.text for one in before), *filter(None, [new]), *(one.text for one in after)]
    if [one.text for one in reading.rules_in(changed)] != expected:
        raise Refused(
            f"This would change more than {rule_id} in {rule_set.path}. Look there for a code block that is not "
            "closed, or for headings at uneven levels."
        )
    return changed


def history(root: Path, rule_id: str) -> list[str]:
    """The log's entries that name the rule in their heading, or anywhere if they were written by hand."""
    logs = [log for folder in (reading.user_folder(), reading.project_folder(root)) if (log := folder / LOG).is_file()]
    entries = [entry for log in logs for entry in _entries(reading.text_of(log))]
    mention = rf"\b{re.escape(rule_id)}\b(?!\.[0-9])"
    return [entry for entry in entries if re.search(mention, re.sub(r"(?m)^>.*", "", entry))]


def _entries(log: str) -> list[str]:
    """An entry keeps its subheads, apart from one that begins with a date."""
    starts, entry_level = [0], 6
    for index, (start, level, title) in enumerate(headings_in(log)):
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
    return RuleSet(path, "project", reading.text_of(path) if path.exists() else "# Project rules\n")


def _with_heading(rule_id: str, text: str, old: str) -> str:
    """The old title goes with the old text, which it summed up. Only the heading's level stays."""
    if ends_in_code(text := re.sub(r"\r\n?", "\n", text).strip()):
        raise Refused("The text has a code block that is not closed, which would hide the rules after it.")
    if not re.match(r"#{1,6}\s", text):
        text = f"{old.split()[0] if old else '##'} {rule_id}\n\n{text}"
    if [(rule.id, rule.text) for rule in reading.rules_in(text)] != [(rule_id, text)]:
        raise Refused(f"The text must be one rule. If it has a heading, that must begin with {rule_id}.")
    return text


def _back_up(project: Project, path: Path) -> None:
    if path.exists():
        home = project.state if can_write(project.state) else shared_folder(project.main_root)
        shutil.copy2(path, private_folder(home / "rule-backups") / f"{path.stem}-{time.time_ns()}.md.bak")


def _log_with_entry(changed: Path, rule_id: str, old: str, new: str, grounds: Grounds) -> str:
    parts = {"Before": old, "After": new, "The user's words": grounds.words, "Evidence": grounds.evidence}
    quoted = [
        f"{label}:\n\n" + "\n".join(f"> {line}".rstrip() for line in (text or "(none)").splitlines())
        for label, text in parts.items()
    ]
    log = changed.with_name(LOG)
    earlier = reading.text_of(log).rstrip() if log.exists() else "# The history of these rules"
    return "\n\n".join([earlier, f"## {date.today()} {rule_id}, in {changed.name}", *quoted]) + "\n"


def _as_saved(path: Path, text: str) -> bytes:
    uses_crlf = path.exists() and b"\r" in path.read_bytes()
    if len(data := (text.replace("\n", "\r\n") if uses_crlf else text).encode()) > MAX_BYTES:
        raise Refused(f"{path} would be over {MAX_BYTES:,} bytes, which is the limit. Move part of it elsewhere.")
    return data
