from hypothesis import given
from hypothesis import strategies as st

from opengrade_app import jsontext
from opengrade_app.traces.schemas import MessageView
from state.address import Address
from state.content import Reader

PLAIN = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), max_size=20)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-(10**40), 10**40) | PLAIN,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(PLAIN, inner, max_size=4),
)


def reader(**query):
    return Reader(Address(origin="", path="/page", segments={}, query=query))


@given(st.lists(VALUES, max_size=4))
def test_json_is_shown_whole_whether_it_came_as_a_value_or_as_text(value):
    shown = reader().text(value)
    assert jsontext.loads(shown.body) == value
    assert reader().text(jsontext.dumps(value)) == shown


def test_text_that_only_starts_like_json_stays_text():
    shown = reader().text("[1] is the source")
    assert (shown.body, shown.is_json) == ("[1] is the source", False)


def test_one_long_string_does_not_hide_the_keys_after_it():
    value = {"first": "x" * 1_000_000, "second": 2}
    shown = reader(span="7").text(value)
    assert len(shown.body) < 30_000
    assert '"second": 2' in shown.body
    assert shown.whole_href == "/page?span=7&whole=1"
    assert jsontext.loads(reader(whole="1").text(value).body) == value


def test_only_inline_raster_images_are_drawn():
    urls = [
        "data:image/png;base64,AAAA",
        "data:image/svg+xml;base64,AAAA",
        "https://a.invalid/a.png",
    ]
    message = MessageView(role="user", content="", images=[{"url": url} for url in urls])
    assert [image.source for image in reader().message(message).images] == [urls[0], "", ""]
