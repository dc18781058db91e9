"""The entry point of a job's worker, which `jobs.spawn` starts."""

import sys

from copair.agents import drivers
from copair.config.model import AGENTS
from copair.jobs import worker_process
from copair.workflows import registry

kind, connection = sys.argv[1:]
# Import the workflow and the agents' drivers now, while the command is still preparing the job.
for known_kind in registry.KINDS:
    if known_kind == kind:
        registry.workflow_for(known_kind)
for name in AGENTS:
    drivers.agent(name)

had_a_job = worker_process.main(int(connection), registry.workflow_of)
if had_a_job:
    # The job's lock is free by now, so nobody waits for this, or for its import.
    from copair.workspace import pruning

    pruning.prune_all()
