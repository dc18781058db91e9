"""What a job can do. `registry` names each workflow, and each has a folder here."""
