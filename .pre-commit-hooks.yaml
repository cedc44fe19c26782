- id: falsum
  name: falsum gate
  description: Rejects a commit whose tests fail, or miss too many mutants of what it changes
  language: system
  entry: falsum gate --staged --hook
  stages: [pre-commit]
  always_run: true
  pass_filenames: false
  # A commit that is left to CI passes, and the reason should still be seen.
  verbose: true
