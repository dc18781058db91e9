"""The folders in which writers and checks work, and applying approved work to the user's checkout.

- `workspaces` hands a job its `workspace`s from the `pool`, and `populate` fills them by means of `sync`.
- `shells` decides what a command may read and write. `read_fence` and `writer` build an agent's fence on that.
- `checks` runs the user's checks, `install` their install command, and `commit` their `git commit`.
- `sides` and `trials` lend throwaway workspaces of the code before and after a change.
- `patches`, `set_aside` and `cancelled` keep what was written. `pruning` deletes what has long been idle.
- `apply` changes the user's checkout once the work is approved.
"""
