- id: wflint
  name: wflint
  description: Find faults in Python agent workflows, without running them.
  entry: wflint check
  language: python
  # Changing or deleting one file can break a workflow in another, so check the whole project.
  pass_filenames: false
  always_run: true
  require_serial: true
  # Without this, `always_run` would also run it on a commit's message and after a checkout.
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
