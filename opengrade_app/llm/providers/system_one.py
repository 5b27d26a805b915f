"""TypeSafe's System One, which answers typed questions and writes no text."""

from collections.abc import Sequence
from typing import Any

import typesafe_sdk
from pydantic import RootModel

from opengrade_app import jsontext
from opengrade_app.llm.exchange import Completion, Inquiry
from opengrade_app.llm.providers import base


class SystemOne(base.Wire):
    def __init__(self, address: str, key: str) -> None:
        self._client = typesafe_sdk.AsyncTypeSafeClient(
            base_url=address,
            api_key=key,
            retry=typesafe_sdk.RetryPolicy(max_retries=0),
            # Compatible servers may not undo it.
            compression=False,
            http_client=base.http_client(),
        )

    def body(
        self, request: Inquiry, model: str, repair: Sequence[base.Turn], refused: set[str]
    ) -> base.Body:
        questions = {
            name: question.model_dump(include={"type", "instructions", "criteria"})
            for name, question in request.questions.items()
        }
        for question in questions.values():
            if question["criteria"] is None:
                del question["criteria"]
        return {"model": model, "state": dict(request.state), "questions": questions}

    async def post(self, body: base.Body) -> base.Response:
        try:
            # The SDK's own reply type refuses what some compatible servers send.
            reply = await self._client.system_one(**body, response_model=RootModel[Any])
        except typesafe_sdk.TypeSafeAPIError as error:
            return base.Response(error.status, jsontext.as_text(error.body), error.headers)
        except typesafe_sdk.TypeSafeAPIConnectionError:
            raise base.Unreachable from None
        return base.Response(200, reply.model_dump_json(), {})

    def completion(self, reply: Any, text: str) -> Completion:
        if not isinstance(reply["answers"], dict):
            raise TypeError
        usage = reply.get("usage")
        return Completion(
            text=text,
            model=base.model_of(reply),
            input_tokens=base.count(usage, "input_tokens"),
            output_tokens=base.count(usage, "output_tokens"),
        )
