"""Everything that a roast needs before a model is called."""

from pathlib import Path

from msgspec import Struct

from copair.base.secrets import mask
from copair.base.text import storable
from copair.config import layers
from copair.config.model import AgentName
from copair.git import snapshot
from copair.git.update import with_file
from copair.workflows.job_setup import JobSetup, PreparedJob
from copair.workflows.roast.model import Mode, Request

# What is not a file of the project's is put here, so that quotes from it can be verified like any other.
FOLDER = "under-roast"
REQUEST_FILE = f"{FOLDER}/request.md"


class Options(Struct, frozen=True):
    mode: Mode | None
    ask: str
    files: dict[Path, str]
    tasks: dict[str, str]
    agent: AgentName | None
    with_web: bool
    fresh: bool


def prepare(setup: JobSetup, options: Options) -> PreparedJob:
    project, store, settings = setup.project, setup.store, setup.settings
    mode = options.mode or _mode_for(options)
    agent, notices = (options.agent, []) if options.agent else setup.usual_agent()
    taken = snapshot.of_files(store) if project.git_dir else snapshot.Snapshot(store.empty_tree, [], [])
    documents = {
        _path_in_tree(project.root, path, number): text for number, (path, text) in enumerate(options.files.items(), 1)
    }
    documents |= {f"{FOLDER}/task-{name.replace('/', '-')}.md": text for name, text in options.tasks.items()}
    documents = {path: mask(text) for path, text in (documents | {REQUEST_FILE: options.ask}).items()}
    tree = taken.tree
    for path, text in documents.items():
        tree = with_file(store, tree, path, text.encode())
    if mode != "question" and not (options.files or options.tasks):
        notices = [*notices, f"No file or task was given, so the {mode} was known only from the request."]
    searches = options.with_web or mode == "question"
    request = Request(
        source=project,
        mode=mode,
        ask=mask(options.ask),
        documents=documents,
        tree=tree,
        withheld=setup.withheld(tree),
        dependencies=taken.dependencies,
        model_choice=setup.model(agent, "review"),
        searcher=setup.model(agent, "search") if searches else None,
        independent=agent != setup.options.host,
        fresh=options.fresh,
        fail_on=settings.values.review.fail_on,
        permissions=setup.permissions,
        timeouts=settings.values.limits,
        web=layers.web_settings(settings),
        notices=notices,
    )
    return PreparedJob(request, options.ask)


def _mode_for(options: Options) -> Mode:
    if options.tasks:
        return "run" if len(options.tasks) > 1 else "task"
    return "plan" if options.files else "question"


def _path_in_tree(root: Path, path: Path, number: int) -> str:
    real = path.resolve()
    inside = real.is_relative_to(root) and not {".git", ".copair"} & set(real.relative_to(root).parts)
    return storable(str(real.relative_to(root)) if inside else f"{FOLDER}/{number}-{path.name}")
