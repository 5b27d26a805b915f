from opengrade_app.evaluators.kinds import parse_config
from opengrade_app.evaluators.sample import sample_from


def grade(kind, options=None, **sample):
    """The one outcome that a kind gives for one sample."""
    grader = parse_config({"kind": kind, **(options or {})}).grader(kind)
    [[outcome]] = grader.grade([sample_from(**sample)])
    return outcome
