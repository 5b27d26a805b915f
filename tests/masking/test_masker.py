import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from opengrade_app.masking.masker import Masker, Masking

masker = Masker(Masking(True, True, True, (r"ACC-\d{6}", "秘密."), b"salt"))

FOUND = {
    "email": ["ada@example.com", "a.b+c@mail.example.co.uk", "jörg@müller.de", "ada%40example.com"],
    "card": [
        "4111111111111111",
        "4111 1111 1111 1111",
        "5500-0000-0000-0004",
        "3782 822463 10005",
        "4111\u00a01111\u00a01111\u00a01111",
    ],
    "phone": [
        "+1 (415) 555-2671",
        "(415) 555-2671",
        "415.555.2671",
        "4155552671",
        "+44 20 7946 0958",
        "020 7946 0958",
        "+4712345678",
        "06 12 34 56 78",
        "030/1234567",
        "138 1234 5678",
        "98765 43210",
    ],
    "masked": ["ACC-123456", "秘密だ"],
}


@pytest.mark.parametrize(("label", "text"), [(k, text) for k in FOUND for text in FOUND[k]])
def test_it_is_found_wherever_it_stands(label, text):
    for setting in ("{}", "Use {}.", "é ({}), né", "请用{}谢谢", "id={}&x", '{{"cut": "a\\n {}'):
        assert masker.value(setting.format(text)) == setting.format(f"[{label}]")


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-02T12:00:00+01:00",
        "02-03-2026 10:30",
        "1772452800 1772452800000 1772452800000000",
        "4111111111111112",
        "[-0.0184498281, 0.4155552671, 3.14159265358979]",
        "01234567-0123-4567-0123-456789012345",
        "192.168.100.200",
        "$1,234,567.89 for 12 345 678 items",
        "claude-3-5-sonnet-20241022, text-bison@002, @cf/meta/llama",
        "data:image/png;base64," + "A" * 100 + "/4111111111111111/",
    ],
)
def test_what_only_looks_like_it_is_kept(text):
    assert masker.value(text) == text


def test_a_card_is_found_beside_other_numbers():
    assert masker.value("2024 4111 1111 1111 1111 123 12/29") == "2024 [card] 123 12/29"


def test_json_text_stays_valid_and_its_escapes_hide_nothing():
    inner = '{"to": "ada\\u0040example.com", "card": 4111111111111111, "n": 9007199254740993}'
    masked = masker.value(json.dumps({"arguments": inner, "text": "Hi\nada@example.com"}))
    outer = json.loads(masked)
    assert outer["text"] == "Hi\n[email]"
    assert json.loads(outer["arguments"]) == {"to": "[email]", "card": "[card]", "n": 2**53 + 1}


def test_keys_and_identities_stay_apart():
    assert len(masker.value({"a@example.com": 1, "b@example.com": 2})) == 2
    first, again, other = map(masker.identity, ["a@example.com"] * 2 + ["b@example.com"])
    assert (first == again != other, first[:7]) == (True, "[email:")


words = st.text(st.characters(exclude_categories=["Nd", "Cs"], exclude_characters="@秘\0"))


@given(st.recursive(words, lambda inner: st.lists(inner) | st.dictionaries(words, inner)))
def test_a_value_with_nothing_to_hide_is_unchanged(value):
    assert masker.value(value) == value
    assert masker.value(json.dumps(value)) == json.dumps(value)


@pytest.mark.parametrize("unit", ["a", "a@", "a.", "1 ", "4111 ", "+1(", "@a-"])
def test_a_long_run_is_searched_to_its_end(unit):
    assert masker.value(unit * 100_000 + "; ada@example.com").endswith("; [email]")
