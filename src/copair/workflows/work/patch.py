"""Records the patch of a run, so that it outlasts the branch."""

from copair.base import records
from copair.git import revisions
from copair.git.change import changed_files
from copair.git.store import Store
from copair.jobs.folder import JobFolder, WorkSoFar
from copair.workflows.work import branch
from copair.workflows.work.model import Request


def base_of(store: Store, request: Request, tip: str) -> str:
    """Return where the branch leaves the user's own. What an earlier run left on the branch comes after that."""
    start = request.build.start
    candidates = (start.head, branch.users_tip(store, start.branch))
    own = [commit for commit in candidates if commit and revisions.is_known(store, commit)]
    if own and (base := store.query("merge-base", tip, *own)):
        return base
    return request.target.first_tip


def record(folder: JobFolder, store: Store, *, base: str, tip: str) -> None:
    """Make the change from `base` to `tip` the run's patch. An empty one never replaces an earlier patch."""
    work = WorkSoFar(store.tree_of(base), store.tree_of(tip))
    changed = changed_files(store, work.base, work.tree, renames=False)  # which also keeps them from `git gc`
    if changed or not folder.work_file.exists():
        records.write(folder.work_file, work)


def record_branch(folder: JobFolder, request: Request) -> None:
    """Make what is on the branch now the run's patch, if there is a branch."""
    store = Store(request.build.source, folder.store)
    if tip := branch.existing_tip(store, request.target):
        record(folder, store, base=base_of(store, request, tip), tip=tip)
