import pytest

from opengrade_app.errors import Invalid
from opengrade_app.evaluators.kinds import KINDS, parse_config
from state.config_form import form_of, read_config

OPTIONS = {
    "regex": {"pattern": "a\nb ", "case_sensitive": False},
    "must_contain": {"phrases": [" padded ", "two\nlines"]},
    "json_schema": {"schema": {"const": 9007199254740993}},
    "questions": {"questions": {"ok": {"type": "noul", "instructions": "Is it?"}}},
    "custom_judge": {
        "criteria": "Polite.\r\nShort.",
        "levels": {"2": "Curt"},
        "fields": ["output", "input"],
        "examples": [{"input": 7, "output": '{"a": 1}', "level": 4}],
    },
}


def as_a_browser_sends(groups):
    form = {}
    for control in (control for group in groups for control in group.controls):
        text = control.value.replace("\r\n", "\n")
        form[control.name] = text.replace("\n", "") if control.look == "line" else text
        if control.look == "several":
            form[control.name] = [o.value for o in control.options if o.value in control.chosen]
    return form


@pytest.mark.parametrize("kind", KINDS)
def test_an_untouched_form_gives_the_same_config(kind):
    before = parse_config({"kind": kind, **OPTIONS.get(kind, {})})
    schema, stored = before.model_json_schema(), before.model_dump(mode="json")
    read = read_config(schema, as_a_browser_sends(form_of(schema, stored)), stored)
    assert parse_config({"kind": kind, **read}) == before


@pytest.mark.parametrize("typed", ["0,5", "half", "nan", "1e999"])
def test_a_bad_number_names_its_field(typed):
    with pytest.raises(Invalid, match="Threshold must be a number"):
        read_config(KINDS["exact_match"].model_json_schema(), {"config.threshold": typed}, {})
