"""Answers a customer: looks up an order, or finds articles and quotes their best sentence."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from opengrade_app.demo.helpdesk.content import Article, load_articles
from opengrade_app.demo.helpdesk.search import RANKERS
from opengrade_app.demo.recorder import Recorder

READER = "sentence-picker"
READER_PRICE = 5
"""Made up, in US dollars a million tokens."""
INSTRUCTIONS = "Answer with the one sentence of these articles that fits the question best."
_ORDER_NUMBER = re.compile(r"FW-\d+")
_ORDER_STATES = ("being packed", "with the courier", "delivered")
_ORDERS = {f"FW-{number}": _ORDER_STATES[number % 3] for number in range(1000, 1080)}


@dataclass(frozen=True, kw_only=True)
class Release:
    version: str
    ranker: str
    top_k: int
    context_tokens: int = 600


OLD = Release(version="1.0.0", ranker="word_match", top_k=3)
NEW = Release(version="1.1.0", ranker="bm25", top_k=4)


@dataclass(frozen=True)
class Reply:
    text: str
    articles: Sequence[Article] = ()
    tokens: int = 0


class CannotAnswer(Exception):
    pass


class UnknownOrder(CannotAnswer):
    pass


class NothingFound(CannotAnswer):
    pass


class PromptTooLong(CannotAnswer):
    pass


def count_tokens(text: str) -> int:
    """A token is a word or a punctuation mark."""
    return len(re.findall(r"\w+|[^\w\s]", text))


class Assistant:
    """Each step is a span with OpenInference attributes."""

    def __init__(self, release: Release, recorder: Recorder) -> None:
        self._release = release
        self._recorder = recorder
        self._articles = load_articles()
        self._ranker = RANKERS[release.ranker]
        self._index = self._ranker([f"{each.title} {each.text}" for each in self._articles])

    def answer(self, question: str, attributes: dict[str, Any]) -> Reply:
        with self._recorder.span("answer_question", "CHAIN", question, attributes) as span:
            if order := _ORDER_NUMBER.search(question):
                reply = Reply(f"Your order {order[0]} is {self._look_up(order[0])}.")
            else:
                reply = self._read(question, self._search(question))
            span.set_attribute("output.value", reply.text)
            return reply

    def _look_up(self, number: str) -> str:
        arguments = json.dumps({"order": number})
        with self._recorder.span(
            "find_order", "TOOL", arguments, {"tool.name": "find_order"}
        ) as span:
            self._recorder.spend(milliseconds=140)
            if number not in _ORDERS:
                raise UnknownOrder(f"There is no order {number}.")
            span.set_attribute("output.value", _ORDERS[number])
            return _ORDERS[number]

    def _search(self, question: str) -> list[Article]:
        with self._recorder.span("search_articles", "RETRIEVER", question) as span:
            self._recorder.spend(milliseconds=40 + 2 * count_tokens(question))
            scored = zip(self._index.scores(question), self._articles, strict=True)
            ranked = sorted(scored, key=lambda pair: -pair[0])[: self._release.top_k]
            found = [(score, article) for score, article in ranked if score > 0]
            for place, (score, article) in enumerate(found):
                fields = {"id": article.id, "content": article.text, "score": round(score, 3)}
                for name, value in fields.items():
                    span.set_attribute(f"retrieval.documents.{place}.document.{name}", value)
            if not found:
                raise NothingFound("No article shares a word with the question.")
            return [article for _, article in found]

    def _read(self, question: str, articles: list[Article]) -> Reply:
        system = "\n\n".join([INSTRUCTIONS, *(article.text for article in articles)])
        prompt_tokens = count_tokens(system) + count_tokens(question)
        request = {
            "llm.model_name": READER,
            **_message("llm.input_messages.0", "system", system),
            **_message("llm.input_messages.1", "user", question),
        }
        with self._recorder.span("pick_sentence", "LLM", question, request) as span:
            self._recorder.spend(milliseconds=60)
            if prompt_tokens > (limit := self._release.context_tokens):
                raise PromptTooLong(f"The prompt has {prompt_tokens} tokens; the limit is {limit}.")
            sentences = [sentence for article in articles for sentence in article.sentences]
            scores = self._ranker(sentences).scores(question)
            reply = sentences[scores.index(max(scores))]
            reply_tokens = count_tokens(reply)
            self._recorder.spend(milliseconds=prompt_tokens + 20 * reply_tokens)
            span.set_attributes(
                {
                    "output.value": reply,
                    "llm.token_count.prompt": prompt_tokens,
                    "llm.token_count.completion": reply_tokens,
                    **_message("llm.output_messages.0", "assistant", reply),
                }
            )
            return Reply(reply, articles, prompt_tokens + reply_tokens)


def _message(prefix: str, role: str, content: str) -> dict[str, str]:
    return {f"{prefix}.message.role": role, f"{prefix}.message.content": content}
