"""The entry point of a job's worker, which `jobs.worker` starts."""

import sys

from copair.jobs import worker
from copair.workflows import registry

kind, *arguments = sys.argv[1:]
# Import the workflow now, while the command is still preparing the job.
for known_kind in registry.KINDS:
    if known_kind == kind:
        registry.workflow_for(known_kind)
worker.main(arguments, registry.workflow_of)

# The job's lock is free by now, so nobody waits for this, or for its import.
from copair.workspace import pruning  # noqa: E402

pruning.prune_all()
