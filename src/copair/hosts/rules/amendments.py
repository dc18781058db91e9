"""Changes a rule: backs up the file, replaces the text, and logs both versions with the reason."""

import re
import shutil
import time
from datetime import date
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from copair.base import records
from copair.base.errors import Refused
from copair.base.homes import can_write, private_folder, require_writable
from copair.base.project import Project, shared_folder
from copair.hosts.rules import rulesets
from copair.hosts.rules.markdown import ends_in_code, headings_in
from copair.hosts.rules.rulesets import ID, LOG, MAX_BYTES, RuleSet

SUSPENDED = "This rule does not apply in this project."
_DATE = r"[0-9]{4}-[0-9]{2}-[0-9]{2}"


class Rationale(NamedTuple):
    words: str
    evidence: str


class AmendedRule(NamedTuple):
    file: Path
    applies_from: Path | None
    """Where the rule that is in force is, if that is not the file that was changed."""


def change(project: Project, rule_id: str, text: str | None, rationale: Rationale, for_user: bool) -> AmendedRule:
    """Set a rule's text, or drop the rule if `text` is None."""
    if not re.fullmatch(ID, rule_id):
        raise Refused(f"The id {rule_id!r} is not valid. A rule's id is capital letters and a number, such as P3.")
    root = rulesets.rules_root(project)
    sets = [one for one in rulesets.all_sets(root) if not (for_user and one.layer == "project")]
    places = rulesets.duplicates(sets).get(rule_id, [])
    if len(places) > 1:
        raise Refused(f"Cannot change {rule_id}: it is in {' and '.join(map(str, places))}. Remove one of them first.")
    holder, old = rulesets.find(sets, rule_id) or (None, None)
    if text is None and old is None:
        raise Refused(f"There is no rule {rule_id}. `copair rules` prints them.")
    target = _target(root, holder, for_user)
    require_writable(target.path.parent)
    if text is None and not rulesets.find([target], rule_id):
        text = f"## {rule_id}\n\n{SUSPENDED}"  # a shared rule can be dropped from one project only by overriding it
    new = "" if text is None else _with_heading(rule_id, text, old.text if old else "")
    log = _log_with_entry(target.path, rule_id, old.text if old else "", new, rationale)
    files = {target.path.with_name(LOG): log, target.path: with_rule(target, rule_id, new)}
    encoded = {path: _as_saved(path, content) for path, content in files.items()}
    target.path.parent.mkdir(parents=True, exist_ok=True)
    _back_up(project, target.path)
    for path, data in encoded.items():
        records.write_bytes(path.resolve(), data)
    now = rulesets.find(rulesets.all_sets(root), rule_id)
    return AmendedRule(target.path, now[0].path if now and now[0].path != target.path else None)


def with_rule(rule_set: RuleSet, rule_id: str, new: str) -> str:
    """Return the set's text with `new` in the rule's place, or else at the end.

    Refuse if any other rule would change.
    """
    text, rules = rule_set.text, rule_set.rules
    start, end = next(((rule.start, rule.end) for rule in rules if rule.id == rule_id), (len(text), len(text)))
    changed = "\n\n".join(filter(None, (text[:start].rstrip(), new, text[end:].strip()))) + "\n"
    before = [one for one in rules if one.start < start]
    after = [one for one in rules if one.start > start]
    expected = [*(one.text for one in before), *filter(None, [new]), *(one.text for one in after)]
    if [one.text for one in rulesets.rules_in(changed)] != expected:
        raise Refused(
            f"Nothing was changed: the edit would affect more than {rule_id} in {rule_set.path}. "
            "Look there for a code block that is not closed, or for headings at uneven levels."
        )
    return changed


def history(root: Path, rule_id: str) -> list[str]:
    """Return the log entries that name the rule outside their quoted text."""
    logs = [
        log for folder in (rulesets.user_folder(), rulesets.project_folder(root)) if (log := folder / LOG).is_file()
    ]
    entries = [entry for log in logs for entry in _entries(rulesets.text_of(log))]
    mention = rf"\b{re.escape(rule_id)}\b(?!\.[0-9])"
    return [entry for entry in entries if re.search(mention, re.sub(r"(?m)^>.*", "", entry))]


def _entries(log: str) -> list[str]:
    """Split a log into entries. An entry keeps its subheadings, except one that begins with a date."""
    starts = [0]
    entry_level = 6
    for index, (start, level, title) in enumerate(headings_in(log)):
        is_the_logs_title = (index, level) == (0, 1) and not re.search(rf"{_DATE}|\b{ID}\b", title)
        if not is_the_logs_title and (level <= entry_level or re.match(_DATE, title)):
            starts.append(start)
            entry_level = level
    return [log[start:end].strip() for start, end in pairwise([*starts, len(log)])]


def _target(root: Path, holder: RuleSet | None, for_user: bool) -> RuleSet:
    """Return the set to write to. Shipped files are never written: the user's copy of one replaces it."""
    if holder and holder.layer == "project":
        return holder
    if for_user:
        holder = holder or rulesets.all_sets(root)[0]
        return holder._replace(path=rulesets.user_folder() / holder.path.name)
    path = rulesets.project_folder(root) / "project.md"
    return RuleSet(path, "project", rulesets.text_of(path) if path.exists() else "# Project rules\n")


def _with_heading(rule_id: str, text: str, old: str) -> str:
    """Check that the text is one rule, and add a heading if it has none.

    The old heading's level is kept, but not its title.
    """
    text = re.sub(r"\r\n?", "\n", text).strip()
    if ends_in_code(text):
        raise Refused("Nothing was changed: the text has a code block that is not closed.")
    if not re.match(r"#{1,6}\s", text):
        text = f"{old.split()[0] if old else '##'} {rule_id}\n\n{text}"
    if [(rule.id, rule.text) for rule in rulesets.rules_in(text)] != [(rule_id, text)]:
        raise Refused(f"The text must be one rule. If it has a heading, that must begin with {rule_id}.")
    return text


def _back_up(project: Project, path: Path) -> None:
    if path.exists():
        home = project.state if can_write(project.state) else shared_folder(project.main_root)
        shutil.copy2(path, private_folder(home / "rule-backups") / f"{path.stem}-{time.time_ns()}.md.bak")


def _log_with_entry(changed: Path, rule_id: str, old: str, new: str, rationale: Rationale) -> str:
    parts = {"Before": old, "After": new, "The user's words": rationale.words, "Evidence": rationale.evidence}
    quoted = [
        f"{label}:\n\n" + "\n".join(f"> {line}".rstrip() for line in (text or "(none)").splitlines())
        for label, text in parts.items()
    ]
    log = changed.with_name(LOG)
    earlier = rulesets.text_of(log).rstrip() if log.exists() else "# The history of these rules"
    return "\n\n".join([earlier, f"## {date.today()} {rule_id}, in {changed.name}", *quoted]) + "\n"


def _as_saved(path: Path, text: str) -> bytes:
    if path.exists() and b"\r" in path.read_bytes():
        text = text.replace("\n", "\r\n")
    data = text.encode()
    if len(data) > MAX_BYTES:
        raise Refused(f"Nothing was changed: {path} would be over {MAX_BYTES:,} bytes. Move part of it elsewhere.")
    return data
