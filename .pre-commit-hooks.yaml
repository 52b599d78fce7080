- id: wflint
  name: wflint
  description: Find faults in Python agent workflows, without running them.
  entry: wflint check
  language: python
  # Changing or deleting one file can break a workflow in another, so check the whole project.
  pass_filenames: false
  always_run: true
  require_serial: true
