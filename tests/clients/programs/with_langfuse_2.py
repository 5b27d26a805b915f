"""Langfuse's SDK 2, which sends batches of events."""

import base64

import weather
from langfuse.decorators import langfuse_context, observe
from langfuse.openai import OpenAI

assert langfuse_context.auth_check()


@observe(name="weather")
def answer(question):
    photo = "data:image/png;base64," + base64.b64encode(b"not much of a photo").decode()
    langfuse_context.update_current_trace(
        user_id="ada",
        session_id="chat-1",
        tags=["forecast"],
        metadata={"plan": "gold", "attempt": 2, "zip": "0150", "photo": photo},
    )
    langfuse_context.score_current_trace(
        name="helpful", value=1, data_type="BOOLEAN", comment="Yes"
    )
    langfuse_context.score_current_observation(name="tone", value="calm")
    print(langfuse_context.get_current_trace_url())
    return weather.answer(OpenAI(), question, observe()(weather.get_weather))


answer(question=weather.QUESTION)
langfuse_context.flush()
