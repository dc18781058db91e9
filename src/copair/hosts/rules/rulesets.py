"""Finds the rule sets that apply, and the rules in them. A rule is a Markdown heading that begins with its id."""

import re
from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from typing import Literal, NamedTuple

from copair.base.errors import Refused
from copair.base.homes import config_home
from copair.base.project import Project
from copair.base.secrets import is_secret_file
from copair.base.text import listed, read_text
from copair.hosts.rules.markdown import headings_in

SHIPPED = Path(__file__).with_name("sets")
GENERAL = "general"
LOG = "log.md"
MAX_BYTES = 1_000_000
ID = r"[A-Z]{1,6}-?[0-9]{1,4}(?:\.[0-9]{1,3})*[a-z]?"
_LEADING_ID = re.compile(rf"[*\[`(]*+(?:[0-9]+(?:\.[0-9]+)*[.):]?\s+)?[*\[`(]*+(?:(?i:rule):?\s+)?[*\[`(]*+({ID})\b")
# Narrower, so that `(UTF-8)` or `(RFC3339)` is no id.
_TRAILING_ID = re.compile(rf"[(\[](?=[A-Z]{{1,2}}[0-9])({ID})[)\]][*\s]*$")
Layer = Literal["shipped", "user", "project"]


class RuleSection(NamedTuple):
    id: str
    start: int
    end: int
    text: str


class RuleSet(NamedTuple):
    path: Path
    layer: Layer
    text: str

    @property
    def rules(self) -> list[RuleSection]:
        return rules_in(self.text)


def rules_root(project: Project) -> Path:
    """Return the worktree that has the project's rules. Untracked rules exist only in the main one."""
    return next((root for root in (project.root, project.main_root) if project_folder(root).is_dir()), project.root)


def project_folder(root: Path) -> Path:
    return root / ".claude/rulesets"


def user_folder() -> Path:
    return config_home() / "rulesets"


def all_sets(root: Path) -> list[RuleSet]:
    """Load every set, the general one first and the project's last.

    A user's file replaces the shipped one of the same name.
    """
    shared = {one.path.stem: one for one in (*_sets_in(SHIPPED, "shipped"), *_sets_in(user_folder(), "user"))}
    return [shared.pop(GENERAL), *shared.values(), *_sets_in(project_folder(root), "project")]


def sets_for(root: Path, name: str | None) -> list[RuleSet]:
    """Return the sets to print for a name.

    A project's file goes with the shared set of its name, or else with all of them.
    """
    every = all_sets(root)
    names = {one.path.stem for one in every}
    if name and name not in names:
        raise Refused(f"There is no rule set {name!r}. Choose from {listed(sorted(names), 20)}.")
    others = {one.path.stem for one in every if one.layer != "project"} - {GENERAL, name}
    return [one for one in every if one.path.stem not in others]


def combined(sets: list[RuleSet]) -> str:
    """Join the sets into one text, without the shared rules that the project overrides."""
    own = {rule.id for one in sets if one.layer == "project" for rule in one.rules}
    texts = []
    for one in sets:
        text = one.text
        if one.layer == "project":
            text = f"The project's own rules, from {one.path.name}. They win any clash.\n\n{text.strip()}"
        else:
            for rule in reversed(one.rules):
                if rule.id in own:
                    text = text[: rule.start] + text[rule.end :]
        texts.append(text.strip())
    return "\n\n".join(texts)


def find(sets: list[RuleSet], rule_id: str) -> tuple[RuleSet, RuleSection] | None:
    """Return the rule that is in force for an id, and its set."""
    return next(((one, rule) for one in reversed(sets) for rule in one.rules if rule.id == rule_id), None)


def duplicates(sets: list[RuleSet]) -> dict[str, list[Path]]:
    """Map each repeated id to its files. A project's rule that overrides a shared one is not a duplicate."""
    places = defaultdict(list)
    for one in sets:
        for rule in one.rules:
            places[rule.id, one.layer == "project"].append(one.path)
    return {rule_id: paths for (rule_id, _), paths in places.items() if len(paths) > 1}


def rules_in(text: str) -> list[RuleSection]:
    """Split a text into rules. A rule keeps its subheadings, and ends at any other heading."""
    boundaries: list[tuple[int, str | None]] = []
    rule_level = 0
    for start, level, title in headings_in(text):
        is_subhead = 0 < rule_level < level
        named = _LEADING_ID.match(title) or (None if is_subhead else _TRAILING_ID.search(title))
        if named or not is_subhead:
            boundaries.append((start, named[1] if named else None))
            rule_level = level if named else 0
    spans = pairwise([*boundaries, (len(text), None)])
    return [
        RuleSection(rule_id, start, end, text[start:end].strip()) for (start, rule_id), (end, _) in spans if rule_id
    ]


def text_of(path: Path) -> str:
    if is_secret_file(str(path.resolve())):
        raise Refused(f"{path} is a link to a secret file.")
    return read_text(path, MAX_BYTES)


def _sets_in(folder: Path, layer: Layer) -> list[RuleSet]:
    """Load a folder's sets, without the hidden files that macOS and editors leave beside them."""
    files = [path for path in sorted(folder.glob("[!.]*.md")) if path.name != LOG and path.is_file()]
    return [RuleSet(path, layer, text_of(path)) for path in files if not is_secret_file(str(path.resolve()))]
