"""An example to replace: call your own application in `answer`."""

import opengrade

KEYWORDS = {
    "billing": ("invoice", "charge", "refund"),
    "shipping": ("parcel", "deliver", "tracking"),
    "account": ("password", "log in", "email"),
}


def answer(question: str) -> str:
    """Gets an item's input and returns the output. It may be async."""
    for team, words in KEYWORDS.items():
        if any(word in question.lower() for word in words):
            return team
    return "other"


@opengrade.metric(version=1)
def is_brief(output: str) -> bool:
    """A metric of your own. It can also ask for input, expected, metadata and documents."""
    return len(output.split()) <= 3
