"""Release gates: a policy of rules, each checked against an experiment."""
