"""A form drawn from the JSON Schema of an evaluator's config, and read back into a config."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from opengrade_app import jsontext, limits
from state.content import parsed
from state.library import typed_json, typed_number
from state.parts import Option

Schema = Mapping[str, Any]
Look = Literal["line", "number", "prose", "lines", "json", "check", "one", "several"]

# A list of records with more room than this is edited as JSON.
_RECORD_SLOTS = 10


@dataclass(frozen=True, kw_only=True)
class Control:
    name: str
    label: str
    hint: str
    look: Look
    value: str
    is_required: bool = False
    options: list[Option] = field(default_factory=list)
    chosen: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Group:
    """One with a title folds."""

    controls: list[Control]
    title: str = ""
    hint: str = ""
    is_open: bool = False


def form_of(schema: Schema, config: Mapping[str, Any]) -> list[Group]:
    """What must be given comes first."""
    groups = []
    required = schema.get("required", [])
    options = sorted(_options(schema).items(), key=lambda pair: pair[0] not in required)
    # What every kind inherits is listed first in a schema, and matters least.
    options.sort(key=lambda pair: pair[0] in ("model", "threshold"))
    for name, option in options:
        value = config.get(name, option.get("default"))
        if slots := _slots(schema, name, option, value):
            groups += [
                Group(
                    title=title,
                    hint=option.get("description", ""),
                    is_open=bool(held),
                    controls=[
                        _control(f"{path}.{key}", part, held.get(key))
                        for key, part in parts.items()
                    ],
                )
                for title, path, parts, held in slots
            ]
        else:
            groups.append(Group(controls=[_control(name, option, value, name in required)]))
    return groups


def read_config(
    schema: Schema, form: Mapping[str, Any], before: Mapping[str, Any]
) -> dict[str, Any]:
    """A field left empty takes its default. `before` is the config that the form was drawn from."""
    config = {}
    for name, option in _options(schema).items():
        was = before.get(name)
        if slots := _slots(schema, name, option, was):
            records = [
                _given({k: _read(form, f"{path}.{k}", p, held.get(k)) for k, p in parts.items()})
                for _title, path, parts, held in slots
            ]
            filled = list(filter(None, records))
            config[name] = (filled if option["type"] == "array" else records[0]) or None
        else:
            config[name] = _read(form, name, option, was)
    return _given(config)


def _options(schema: Schema) -> dict[str, Schema]:
    return {name: _resolved(schema, option) for name, option in schema["properties"].items()}


def _resolved(schema: Schema, option: Schema) -> Schema:
    """Without its reference, or its alternative of null."""
    if "$ref" in option:
        return {**schema["$defs"][option["$ref"].rpartition("/")[2]], **option}
    others = [each for each in option.get("anyOf", []) if each.get("type") != "null"]
    return {**_resolved(schema, others[0]), **option} if len(others) == 1 else option


def _slots(
    schema: Schema, name: str, option: Schema, value: Any
) -> list[tuple[str, str, dict[str, Schema], Mapping[str, Any]]]:
    """The title, path, parts and values of each group that an option is spread over, if it is."""
    noun = option.get("title", name).removesuffix("s")
    if keys := option.get("propertyNames", {}).get("enum"):
        parts: dict[str, Schema] = {
            key: {"title": f"{noun} {key}", "type": "string"} for key in keys
        }
        return [(option["title"], name, parts, value or {})]
    record = _resolved(schema, option.get("items", {}))
    if "properties" not in record or option.get("maxItems", _RECORD_SLOTS + 1) > _RECORD_SLOTS:
        return []
    parts = {key: _resolved(schema, part) for key, part in record["properties"].items()}
    held = [*(value or []), *[{}] * option["maxItems"]]
    return [(f"{noun} {n + 1}", f"{name}.{n}", parts, held[n]) for n in range(option["maxItems"])]


def _look(option: Schema) -> Look:
    entry = option.get("items", {})
    match option.get("type"):
        case _ if "enum" in option:
            return "one"
        case "boolean":
            return "check"
        case "number" | "integer":
            return "number"
        case "string":
            return "prose" if option.get("maxLength", 0) >= limits.NOTE_CHARACTERS else "line"
        case "array" if entry.get("type") == "string":
            return "several" if "enum" in entry else "lines"
        case None:
            return "line" if "anyOf" in option else "prose"
        case _:
            return "json"


def _text(look: Look, value: Any) -> str:
    if value is None:
        return ""
    if look == "check":
        return "on" if value else ""
    if look == "lines":
        return "\n".join(value)
    if look == "number":
        return str(value).removesuffix(".0")
    return jsontext.dumps(value, indent=2) if look == "json" else jsontext.as_text(value)


def _control(name: str, option: Schema, value: Any, is_required: bool = False) -> Control:
    look = _look(option)
    allowed = option.get("items", option).get("enum", [])
    advice = {"lines": "One on each line.", "json": "As JSON."}.get(look, "")
    return Control(
        name=f"config.{name}",
        label=option.get("title", name),
        hint=f"{option.get('description', '')} {advice}".strip(),
        look=look,
        value=_text(look, value),
        is_required=is_required,
        options=[Option(label=each, value=each) for each in allowed],
        chosen=list(value or []) if look == "several" else [],
    )


def _read(form: Mapping[str, Any], name: str, option: Schema, was: Any) -> Any:
    look, label = _look(option), option.get("title", name)
    if look == "several":
        ticked = form.get(f"config.{name}", [])
        return was if was is not None and set(was) == set(ticked) else ticked
    text = str(form.get(f"config.{name}", ""))
    # A box cannot hold every value as it was, so one that nobody touched keeps its own.
    drawn = _text(look, was).replace("\r\n", "\n")
    if was is not None and text == (drawn.replace("\n", "") if look == "line" else drawn):
        return was
    match look:
        case "check":
            return bool(text)
        case "number":
            return typed_number(label, text)
        case "json":
            return typed_json(label, text)
        case "lines":
            return [line.strip() for line in text.split("\n") if line.strip()]
        case _:
            return (text if "type" in option else parsed(text)) if text else None


def _given(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}
