"""Takes the module of an `OpenAIInstrumentor`, and its options as JSON."""

import importlib
import json
import sys

import exporting
import weather
from openai import OpenAI

tracer = exporting.start()
module, options = sys.argv[1:]
importlib.import_module(module).OpenAIInstrumentor(**json.loads(options)).instrument()
with tracer.start_as_current_span("weather"):
    weather.answer(OpenAI(), weather.QUESTION)
