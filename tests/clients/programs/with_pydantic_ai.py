"""Takes the version of Pydantic AI's data format."""

import sys

import exporting
import weather
from pydantic_ai import Agent, InstrumentationSettings
from pydantic_ai.messages import ModelRequest, ModelResponse, TextPart, UserPromptPart

exporting.start()
Agent.instrument_all(InstrumentationSettings(version=int(sys.argv[1])))
agent = Agent(
    f"openai-chat:{weather.MODEL}",
    name="weather",
    instructions=weather.INSTRUCTIONS,
    tools=[weather.get_weather],
)
earlier = [ModelRequest([UserPromptPart("Hello")]), ModelResponse([TextPart("Hello.")])]
agent.run_sync(weather.QUESTION, message_history=earlier)
