"""Has a chat model answer typed questions.

Where the server gives the probabilities of its tokens, those at the start of each answer are the
measured ones. Otherwise the model's own statement of them has to do.
"""

import functools
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from opengrade_app import jsontext
from opengrade_app.llm.exchange import Completion, Inquiry, Prompt, Shape, Token, Unreadable
from opengrade_app.llm.questions import Answer, Basis, Question, answer_from, distribution
from opengrade_app.llm.structured import (
    DATA_RULE,
    as_data,
    object_of,
    one_of,
    read_option,
    read_text,
)

_TASK = (
    "You answer questions about a piece of work. Names in backticks are fields of the material. "
    "Answer each question on its own, from the material alone. For each, give `answer`, the option "
    "that fits best; `probabilities`, how likely each option is to be right, adding up to 1; and "
    "`reason`, in one sentence."
)
# A token that could begin several options says nothing about which, unless it hardly matters.
_NEGLIGIBLE = 0.01


def as_prompt(inquiry: Inquiry) -> Prompt:
    questions = inquiry.questions
    parts = [_TASK, DATA_RULE]
    schemas = {}
    for number, question in enumerate(questions.values(), 1):
        options = question.options()
        listed = (
            f"- {jsontext.dumps(option)}" + (f": {meaning}" if meaning else "")
            for option, meaning in options.items()
        )
        parts.append("\n".join([f"q{number}: {question.instructions}", *listed]))
        shares = object_of(**{option: {"type": "number"} for option in options})
        # The answer comes first: after a reason, its token would be all but certain.
        schemas[f"q{number}"] = object_of(
            answer=one_of(options), probabilities=shares, reason={"type": "string"}
        )
    return Prompt(
        system="\n\n".join(parts),
        user=as_data(inquiry.state),
        shape=Shape(object_of(**schemas), functools.partial(_read, questions), wants_logprobs=True),
        temperature=0,
        model=inquiry.model,
        subject=inquiry.subject,
        # The model never sees the ids, but the stored answers are filed under them.
        cache_scope=jsontext.dumps([inquiry.cache_scope, *questions]),
    )


def _read(
    questions: Mapping[str, Question], reply: dict[str, Any], completion: Completion
) -> dict[str, Any]:
    return {
        name: _answer(f"q{number}", question, reply, completion.tokens).model_dump(mode="json")
        for number, (name, question) in enumerate(questions.items(), 1)
    }


def _answer(key: str, question: Question, reply: dict[str, Any], tokens: Sequence[Token]) -> Answer:
    given = reply.get(key)
    if not isinstance(given, dict):
        raise Unreadable(f"`{key}` must be an object with an answer.")
    chosen = read_option(given.get("answer"), question.options(), f"{key}.answer")
    reason = read_text(given.get("reason")) or None
    measured = _measure(key, question, tokens)
    if measured.get(chosen):
        return answer_from(question, measured, Basis.MEASURED, reason)
    stated = distribution(question, given.get("probabilities"))
    if stated is None or stated.get(chosen, 0) < max(stated.values()):
        raise Unreadable(f"`{key}.probabilities` must add up to 1, and be highest for the answer.")
    return answer_from(question, stated, Basis.STATED, reason)


def _measure(key: str, question: Question, tokens: Sequence[Token]) -> dict[str, float]:
    """The weight of each option. They need not add up: a schema applies after they are taken."""
    text = "".join(token.text for token in tokens)
    openings = list(re.finditer(rf'"{key}"\s*:\s*\{{\s*"answer"\s*:\s*"', text))
    if not openings:
        return {}
    lead, rivals = _token_at(tokens, openings[-1].end())
    weights: dict[str, float] = defaultdict(float)
    for rival, probability in rivals.items():
        begun = rival.removeprefix(lead).strip().casefold()
        if not begun or not rival.startswith(lead):
            continue
        fitting = [o for o in question.options() if _could_begin(begun, f'{o.casefold()}"')]
        if len(fitting) == 1:
            weights[fitting[0]] += probability
        elif fitting and probability > _NEGLIGIBLE:
            return {}
    return weights


def _token_at(tokens: Sequence[Token], position: int) -> tuple[str, Mapping[str, float]]:
    """The part of a token that lies before a position in the text, and that token's rivals."""
    for token in tokens:
        if position < len(token.text):
            return token.text[:position], token.rivals
        position -= len(token.text)
    return "", {}


def _could_begin(token: str, quoted_option: str) -> bool:
    return quoted_option.startswith(token) or token.startswith(quoted_option)
