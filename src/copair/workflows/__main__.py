"""The entry point of a job's worker, which `jobs.worker` starts."""

import sys

from copair.jobs import worker
from copair.workflows import registry

kind, *arguments = sys.argv[1:]
for known in registry.KINDS:
    if known == kind:
        registry.workflow_for(known)  # imported while the command is still preparing the job
worker.main(arguments, registry.workflow_of)
