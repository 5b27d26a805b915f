"""Langfuse's SDK from version 3 on, which sends spans over OTLP."""

import base64

import weather
from langfuse import get_client, observe, propagate_attributes
from langfuse.openai import OpenAI

langfuse = get_client()
assert langfuse.auth_check()


@observe(name="weather", as_type="agent")
def answer(question):
    about = {"user_id": "ada", "session_id": "chat-1", "tags": ["forecast"]}
    with propagate_attributes(**about, metadata={"plan": "gold"}):
        photo = "data:image/png;base64," + base64.b64encode(b"not much of a photo").decode()
        langfuse.update_current_span(metadata={"attempt": 2, "zip": "0150", "photo": photo})
        langfuse.score_current_trace(name="helpful", value=1, data_type="BOOLEAN", comment="Yes")
        langfuse.score_current_span(name="tone", value="calm")
        print(langfuse.get_trace_url())
        return weather.answer(OpenAI(), question, observe(weather.get_weather, as_type="tool"))


answer(question=weather.QUESTION)
langfuse.shutdown()
