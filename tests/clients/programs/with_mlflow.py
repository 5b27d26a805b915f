import mlflow
import weather
from openai import OpenAI

mlflow.openai.autolog()


@mlflow.trace(name="weather", span_type="AGENT")
def answer(question):
    mlflow.update_current_trace(tags={"plan": "gold"}, user="ada", session_id="chat-1")
    return weather.answer(OpenAI(), question, mlflow.trace(weather.get_weather, span_type="TOOL"))


answer(weather.QUESTION)
