project: $project
experiment: ci

# Paths start from this file's folder.
task: evals/task.py:answer
dataset: evals/cases.csv
metrics:
  - exact_match
  - evals/task.py:is_brief

# `opengrade evaluate --promote main` moves this alias whenever the gate passes.
baseline: alias:main
policy:
  exact_match: {min: 0.8}
  # Fails when a paired test shows that a metric got worse...
  regression:
    # ...or its mean fell by more than this, which a small dataset may be unable to prove...
    max_delta: -0.05
    # ...or more items than this passed on the baseline and no longer do.
    max_new_failures: 0
