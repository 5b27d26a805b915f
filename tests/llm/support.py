from opengrade_app.llm.exchange import Inquiry, Prompt, Shape
from opengrade_app.llm.questions import Noul
from opengrade_app.llm.structured import as_data, object_of, one_of, read_option

CHAT = ["openai", "anthropic"]
PROVIDERS = [*CHAT, "typesafe"]
VERDICT = Shape(
    object_of(verdict=one_of(["fail", "pass"])),
    lambda reply, _completion: read_option(reply.get("verdict"), ["fail", "pass"], "verdict"),
)


def prompt(text="Hello", **more):
    return Prompt(system="Grade it.", user=as_data({"output": text}), shape=VERDICT, **more)


def prompts(count, **more):
    return [prompt(f"Answer {number}", **more) for number in range(count)]


def inquiry(text="Hello"):
    """Every provider can answer this."""
    return Inquiry(state={"text": text}, questions={"polite": Noul(instructions="Is it polite?")})
