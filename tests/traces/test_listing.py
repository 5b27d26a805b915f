import json
import uuid
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from opengrade_app import limits
from opengrade_app.traces.listing import PROBED_TRACES
from tests.otlp import START, Tracing, new_trace_id, span

EXPERIMENT = str(uuid.uuid4())
LONG = "u" * 5000


def numbered_id(number):
    return f"{number + 1:032x}"


@pytest.fixture(scope="module")
def many(server):
    """More traces than a filter tries one by one, ten to each start time."""
    project = Tracing(server)
    spans = []
    for number in range(PROBED_TRACES + 500):
        attributes = {
            "input.value": "common " + ("ancient" if number < 120 else "recent"),
            "tag.tags": ["all", f"tag-{number % 500}"],
            "metadata": json.dumps({"even": number % 2 == 0, "url": f"a:{number % 500}", "n": 1}),
            "user.id": f"user-{number % 3}" if number else LONG,
            "session.id": f"session-{number // 2}",
            "opengrade.environment": "staging" if number % 100 == 0 else "prod",
            "opengrade.version": str(number // 1000),
            "opengrade.experiment_id": EXPERIMENT if number == 7 else "",
        }
        fields = {"name": "rare" if number == 3 else "chat", "status": {"code": 2 * (number == 5)}}
        start = START + timedelta(seconds=number // 10)
        spans.append(span(numbered_id(number), 1, attributes, start=start, **fields))
    project.send(*spans)
    return project


@pytest.mark.parametrize(
    ("filters", "matches"),
    [
        ({}, lambda n: True),
        ({"environment": "staging"}, lambda n: n % 100 == 0),
        ({"environment": "", "search": " ", "version": "2"}, lambda n: n >= 2000),
        ({"user_id": "user-1", "version": "0"}, lambda n: n % 3 == 1 and n < 1000),
        ({"user_id": LONG}, lambda n: n == 0),
        ({"session_id": "session-4"}, lambda n: n in (8, 9)),
        ({"name": "rare"}, lambda n: n == 3),
        ({"status": "ERROR"}, lambda n: n == 5),
        ({"experiment_id": EXPERIMENT}, lambda n: n == 7),
        ({"production_only": True, "until": "2026-03-02T12:00:01"}, lambda n: n < 10 and n != 7),
        ({"since": "2026-03-02T13:04:09+01:00"}, lambda n: n >= 2490),
        ({"tag": ["all", "tag-3"]}, lambda n: n % 500 == 3),
        ({"tag": ["tag-3", "tag-4"]}, lambda n: False),
        ({"metadata": ["url:a:4", "even:true", "n:1"]}, lambda n: n % 500 == 4),
        ({"metadata": "even:false", "version": "2"}, lambda n: n % 2 and n >= 2000),
        ({"search": "common"}, lambda n: True),
        ({"search": "ANCIENT comm"}, lambda n: n < 120),
        ({"search": "ancient", "environment": "prod"}, lambda n: n < 120 and n % 100),
        ({"search": "common", "tag": "tag-3"}, lambda n: n % 500 == 3),
        ({"search": "ancient recent"}, lambda n: False),
        ({"search": numbered_id(10).upper()}, lambda n: n == 10),
        ({"search": numbered_id(10), "name": "rare"}, lambda n: False),
    ],
)
def test_paging_through_a_filter_gives_each_match_once_newest_first(many, filters, matches):
    page = many.get("/traces", limit=90, **filters)
    items = page["items"]
    while page["next_cursor"]:
        page = many.get("/traces", limit=90, cursor=page["next_cursor"], **filters)
        items += page["items"]
    expected = [numbered_id(n) for n in reversed(range(PROBED_TRACES + 500)) if matches(n)]
    assert [trace["trace_id"] for trace in items] == expected


def test_facets_count_every_trace(many):
    facets = many.get("/traces/facets", limit=2)
    counts = {name: [tuple(each.values()) for each in values] for name, values in facets.items()}
    assert counts == {
        "names": [("chat", 2499), ("rare", 1)],
        "tags": [("all", 2500), ("tag-0", 5)],
        "metadata_keys": [("even", 2500), ("n", 2500)],
        "users": [("user-0", 833), ("user-1", 833)],
        "sessions": [("session-0", 2), ("session-1", 2)],
    }


@pytest.mark.parametrize(
    ("filters", "status"),
    [
        ({"metadata": "no colon"}, 422),
        ({"status": "slow"}, 422),
        ({"limit": 0}, 422),
        ({"enviroment": "typo"}, 422),
        ({"cursor": "made up"}, 400),
        ({"cursor": "é"}, 400),
        ({"since": "2026-01-02", "until": "2026-01-01"}, 400),
    ],
)
def test_a_bad_filter_is_refused(many, filters, status):
    assert many.request("/traces", **filters).status_code == status


@pytest.mark.parametrize(
    ("text", "hits", "misses"),
    [
        ("Refund for ORD-12345, please", ["REFUND", "ref", "12345", "please ord"], ["fund", "%"]),
        ("It's a 50% cut_off", ["it's", "50%", "cut_off", "a cut", "' & 50:*"], ["c 50", "_"]),
        ("Größe des Cafés", ["GRÖSSE", "cafe", "cafe\u0301s"], ["grau"]),
        ("Возврат ΟΔΟΣ İADE ılık", ["возвр", "οδος", "iade", "ILIK"], ["врат"]),
        (
            "我想申请退款，订单号A17。",
            ["退款", "申请退款", "款", "订单号a17"],
            ["退订", "申请订单"],
        ),
        ("返品のポリシーを教えて", ["ポリシー", "ﾎﾟﾘｼｰ", "教えて"], ["返金"]),
        ("ฉันต้องการคืนเงิน", ["คืนเงิน"], ["สวัสดี"]),
        ("환불정책을 알려주세요", ["정책", "환불정책"], ["배송"]),
        ("मुझे रिफंड चाहिए 👍", ["रिफंड", "👍"], ["फंड", "👎"]),
        (json.dumps({"q": "退款 one\ntwo \\new"}), ["退款", "two", "new"], ["ntwo", "u9000"]),
        ("x" * 5000 + " tail", ["x" * 100, "tail"], ["y"]),
    ],
    ids=range(11),
)
def test_search_finds_words_prefixes_and_unspaced_text(tracing, text, hits, misses):
    tracing.send(span(new_trace_id(), 1, {"output.value": text}))
    assert [search for search in hits + misses if tracing.found(search=search)] == hits


def test_search_covers_tags_metadata_and_errors_in_one_project_only(server, tracing):
    trace_id = new_trace_id()
    attributes = {"tag.tags": ["billing"], "metadata": '{"tenant": "acme"}'}
    failed = span(trace_id, 1, attributes, status={"code": 2, "message": "Rate limited"})
    Tracing(server).send({**failed, "traceId": new_trace_id()})
    tracing.send(failed)
    assert tracing.found(search="billing acme limited") == [trace_id]


def test_text_with_more_words_than_an_index_row_holds_is_stored(tracing):
    text = "".join(chr(0x20000 + number * number % 40_009) for number in range(40_000))
    text = (text + text[::-1] + text[::3])[: limits.SEARCHED_CHARACTERS]
    trace_id = new_trace_id()
    tracing.send(span(trace_id, 1, {"input.value": text, "output.value": text[::2]}))
    assert tracing.found(search=text[10:15]) == [trace_id]


@given(st.text(min_size=1, max_size=30))
def test_any_text_can_be_searched_for_and_finds_itself(server, text):
    project, trace_id = Tracing(server), new_trace_id()
    with project.client:
        project.send(span(trace_id, 1, {"input.value": f"word {text}"}))
        assert project.found(search=f"word {text}") == [trace_id]
