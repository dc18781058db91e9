"""The files that a build's implementer works on: what they hold now, and which of them may change."""

from collections.abc import Collection

from copair.agents.prompt import Material
from copair.base.secrets import mask_patch
from copair.base.text import listed
from copair.git import patterns
from copair.git.change import changed_paths, line_counts, patch
from copair.workspace import keys, set_aside
from copair.workspace.workspaces import Workspaces
from copair.workspace.writer import WorkspaceWriter

MAX_DIFF_CHARACTERS = 200_000
# In a smaller change, any fix replaces half of the lines.
MIN_LINES_FOR_A_REWRITE = 6


class WorkingCopy:
    """Each method that reads or writes the folder is a step of the job, so a resumed job sees the same trees."""

    def __init__(self, workspaces: Workspaces, start: str, base: str, scope: list[str]) -> None:
        self.job = workspaces.job
        self.store = workspaces.store
        self.writer = WorkspaceWriter(workspaces, start)
        self.base = base
        """The tree that the implementer starts from: the user's files, with the plan if that is saved."""
        self.tree = base
        """The tree that the folder holds."""
        self.scope = list(scope)
        self.ignored_files: list[str] = []
        """What was written that no snapshot holds, such as an ignored file, and so is no part of the change."""
        self.rewritten_files: list[str] = []
        """What a check, a git hook or an install has rewritten."""
        self._keys: dict[tuple[str, str], list[str]] = {}

    @property
    def unlisted(self) -> list[str]:
        return self.writer.unlisted(self.ignored_files)

    def files_with_new_keys(self, start: str) -> list[str]:
        trees = start, self.tree
        if trees not in self._keys:
            self._keys[trees] = keys.files_with_new_keys(self.store, *trees)
        return self._keys[trees]

    def reset(self, step: str, tree: str) -> None:
        self.job.once(step, lambda: self.writer.reset(tree), tree)
        self.tree = tree

    def tree_on_disk(self, step: str) -> str:
        return self.job.step(step, str, lambda _: self.writer.snapshot())

    def record_implementers_edits(self, step: str, by_hand: bool = False) -> None:
        """Take the folder's files for the work. What only looks like a build's output is kept if made `by_hand`."""
        self.ignored_files = self.writer.set_aside_leftovers(f"{step}/set-aside", after_turn=not by_hand)
        self.tree = self.job.step(f"{step}/snapshot", str, lambda _: self.writer.snapshot_of_work())

    def ignored_for_implementer(self, apart_from: Collection[str] = ()) -> Material:
        paths = [path for path in self.ignored_files if path not in apart_from]
        introduction = (
            "Git ignores these, or they are secret. They are no part of the change, and the checks lack them:"
        )
        return Material("ignored", "\n".join(paths), introduction)

    def record_users_edits(self, step: str) -> list[str]:
        """Return the files that were edited while the job waited, and add them to the scope."""
        tree = self.tree_on_disk(step)
        edited = changed_paths(self.store, self.tree, tree)
        if edited:
            self.scope += self._outside_scope(edited)
            self.tree = tree
        return edited

    def set_aside_users_files(self, step: str, is_applied: bool = False) -> None:
        """Keep what the user wrote at a gate that is no part of the change."""
        applied = self.tree if is_applied else None
        self.ignored_files = self.writer.set_aside_leftovers(f"{step}/set-aside", applied=applied)

    def write_rewrite(self, step: str, tree: str) -> None:
        """Write to the folder what a check or a git hook has rewritten in another one."""
        self.job.once(step, lambda: self.writer.apply(self.tree, tree), tree)

    def record_rewrite(self, tree: str) -> list[str]:
        """Return the files that one of the project's own tools has rewritten, and add them to the scope."""
        paths = changed_paths(self.store, self.tree, tree)
        self.scope += self._outside_scope(paths)
        self.rewritten_files += [path for path in paths if path not in self.rewritten_files]
        self.tree = tree
        return paths

    def changed_outside_scope(self, tree: str | None = None) -> list[str]:
        return self._outside_scope(changed_paths(self.store, self.base, tree or self.tree))

    def replaced_most_of(self, earlier_tree: str) -> bool:
        """Return whether over half of the lines that had been written by `earlier_tree` are gone."""
        written, _ = line_counts(self.store, self.base, earlier_tree)
        _, removed = line_counts(self.store, earlier_tree, self.tree)
        return written >= MIN_LINES_FOR_A_REWRITE and removed > written / 2

    def diff_from(self, start: str) -> str:
        """Return the diff for a person to read: cut short if it is long, and with any key masked."""
        diff = patch(self.store, start, self.tree, binary=False).decode(errors="replace")
        return mask_patch(diff[:MAX_DIFF_CHARACTERS])

    def notices(self) -> list[str]:
        notices = set_aside.notices(self.job.folder, self.unlisted)
        if self.rewritten_files:
            notices.append(
                f"A check, a hook or an install rewrote {listed(self.rewritten_files)}, which is part of the change."
            )
        return notices

    def _outside_scope(self, paths: list[str]) -> list[str]:
        in_scope = patterns.matcher(self.scope)
        return [path for path in paths if not in_scope(path)]
