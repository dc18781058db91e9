"""Prepares what a roast needs before a model is called."""

from pathlib import Path

from msgspec import Struct

from copair.base.secrets import mask
from copair.base.text import storable
from copair.config import layers
from copair.config.model import AgentName
from copair.git import snapshot
from copair.git.snapshot import Snapshot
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
    notices: list[str] = []
    agent = options.agent
    if agent is None:
        agent, notices = setup.usual_agent()
    files = Snapshot(store.empty_tree, left_out=[], dependencies=[])
    if project.git_dir:
        files = snapshot.of_files(store)
    documents = _documents(project.root, options)
    tree = files.tree
    for path, text in documents.items():
        tree = with_file(store, tree, path, text.encode())
    if mode != "question" and not (options.files or options.tasks):
        notices = [*notices, f"No file or task was given, so the {mode} was known only from the request."]
    searcher = None
    if options.with_web or mode == "question":
        searcher = setup.model(agent, "research")
    request = Request(
        source=project,
        mode=mode,
        ask=mask(options.ask),
        documents=documents,
        tree=tree,
        withheld=setup.withheld(tree),
        dependencies=files.dependencies,
        model_choice=setup.model(agent, "review"),
        searcher=searcher,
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
    if len(options.tasks) > 1:
        return "run"
    if options.tasks:
        return "task"
    if options.files:
        return "plan"
    return "question"


def _documents(root: Path, options: Options) -> dict[str, str]:
    """Return the masked text of the files, the tasks and the request, by the path that each has in the tree."""
    documents = {}
    for number, (path, text) in enumerate(options.files.items(), 1):
        documents[_path_in_tree(root, path, number)] = text
    for task_id, text in options.tasks.items():
        documents[f"{FOLDER}/task-{task_id.replace('/', '-')}.md"] = text
    documents[REQUEST_FILE] = options.ask
    return {path: mask(text) for path, text in documents.items()}


def _path_in_tree(root: Path, path: Path, number: int) -> str:
    real = path.resolve()
    inside = real.is_relative_to(root) and not {".git", ".copair"} & set(real.relative_to(root).parts)
    if inside:
        return storable(str(real.relative_to(root)))
    return storable(f"{FOLDER}/{number}-{path.name}")
