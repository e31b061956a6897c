- id: ratchet-gate
  name: ratchet gate
  description: Holds what is staged to the task's contract. It needs ratchet on PATH.
  entry: ratchet gate --staged
  language: system
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: 3.2.0
