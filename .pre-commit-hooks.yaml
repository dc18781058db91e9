- id: copair-review
  name: copair review
  description: Have Codex or Claude review what you are about to commit.
  entry: copair review --staged
  language: python
  pass_filenames: false
  always_run: true # also for a commit that only deletes
  stages: [pre-commit, manual]
  minimum_pre_commit_version: 3.2.0
