"""Everything that a roast needs before a model is called."""

from pathlib import Path

from msgspec import Struct

from copair.agents import roster, widening
from copair.agents.roster import Overrides
from copair.config import layers
from copair.config.model import AgentName, Widening
from copair.git import revisions, snapshot
from copair.git.change import changed_files, renamed_secrets
from copair.git.store import Store
from copair.git.update import with_file
from copair.roast.model import Mode, Request
from copair.secrets import mask
from copair.text import storable

# What is not a file of the project's is put here, so that quotes from it can be verified like any other.
FOLDER = "under-roast"
REQUEST_FILE = f"{FOLDER}/request.md"


class Options(Struct, frozen=True):
    mode: Mode
    ask: str
    files: dict[Path, str]
    tasks: dict[str, str]
    agent: AgentName | None
    host: AgentName | None
    with_web: bool
    fresh: bool
    overrides: Overrides
    widening: Widening


def prepare(store: Store, options: Options) -> Request:
    project = store.project
    settings = layers.load(project)
    usual = roster.other(options.host) if options.host else settings.values.roles.reviewer
    agent, notices = (options.agent, []) if options.agent else roster.preferred_or_only(usual)
    fence = widening.combined(settings.values.fence, options.widening)
    roster.agent(agent).check_widening(fence)
    taken = snapshot.of_files(store) if project.git_dir else snapshot.Snapshot(store.empty_tree, [], [])
    documents = {
        _path_in_tree(project.root, path, number): text for number, (path, text) in enumerate(options.files.items(), 1)
    }
    documents |= {f"{FOLDER}/task-{name.replace('/', '-')}.md": text for name, text in options.tasks.items()}
    documents = {path: mask(text) for path, text in (documents | {REQUEST_FILE: options.ask}).items()}
    tree = taken.tree
    for path, text in documents.items():
        tree = with_file(store, tree, path, text.encode())
    if options.mode != "question" and not (options.files or options.tasks):
        notices = [*notices, f"No file or task was given, so the {options.mode} was known only from the request."]
    searches = options.with_web or options.mode == "question"
    return Request(
        source=project,
        mode=options.mode,
        ask=mask(options.ask),
        documents=documents,
        tree=tree,
        withheld=renamed_secrets(changed_files(store, revisions.head(store) or store.empty_tree, tree)),
        dependencies=taken.dependencies,
        speaker=roster.speaker(agent, settings, "review", options.overrides),
        searcher=roster.speaker(agent, settings, "search", options.overrides) if searches else None,
        independent=agent != options.host,
        fresh=options.fresh,
        fail_on=settings.values.review.fail_on,
        widening=fence,
        patience=settings.values.limits,
        web=layers.web_settings(settings),
        notices=notices,
    )


def _path_in_tree(root: Path, path: Path, number: int) -> str:
    real = path.resolve()
    inside = real.is_relative_to(root) and not {".git", ".copair"} & set(real.relative_to(root).parts)
    return storable(str(real.relative_to(root)) if inside else f"{FOLDER}/{number}-{path.name}")
