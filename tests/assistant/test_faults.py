import json
import re
from threading import Event, Timer

import pytest

from owl_core.assistant import Assistant, plan_labels, plan_names
from tests.assistant.endpoint import Endpoint, Reply, completion

KEY = "sk-owl-0123456789"
QUOTING = json.dumps({"error": {"message": f"Incorrect key: {KEY}"}})
BUSY = Reply(QUOTING, 429, {"retry-after": "0"})


@pytest.mark.parametrize(
    ("replies", "message"),
    [
        ([Reply(QUOTING, 401)], "did not accept the key .* OWL_ASSISTANT_KEY"),
        ([Reply(QUOTING, 404)], "has no model “tiny”"),
        ([BUSY] * 4, "rate limit"),
        ([Reply(QUOTING, 429, {"retry-after": "3600"})], "rate limit"),
        ([Reply(QUOTING, 500)], r"failed \(status 500\)"),
        ([Reply(hangs=True)], "did not answer in time"),
        ([Reply("<html>Sign in</html>", headers={"content-type": "text/html"})], "sent a web page"),
        ([Reply('{"choices": []}')], "sent something else"),
        ([Reply('{"choices": [', headers={"content-length": 500})], "failed or was cut"),
    ],
)
def test_a_fault_of_the_endpoint_stops_the_run_and_loses_nothing(endpoint, classifier, file, replies, message):
    assistant = endpoint.assistant(key=KEY, timeout=1 if replies[0].hangs else 60)
    endpoint.script = [None, None, *replies]
    outcome = plan_labels(assistant, file).run()

    assert re.search(message, outcome.problem)
    assert len(endpoint.requests) == 2 + len(replies)
    assert file.results()["assistant_label"][:8].count() == outcome.answered == 2
    assert set(plan_labels(assistant, file).texts).isdisjoint(endpoint.texts[:2])
    assert KEY not in repr(outcome) + repr(assistant)
    assert KEY.encode() not in classifier.backup_bytes()


@pytest.mark.parametrize(
    ("replies", "message"),
    [
        ([completion(None, refusal="I can't help with that.")], "refused"),
        ([completion("", "content_filter")], "refused"),
        ([completion('{"class": "Refund"}', "length")], "cut off"),
        ([completion("Sure! It is about a refund.")], "not in the form"),
        ([completion(None)], "not in the form"),
        ([completion('{"label": "Refund"}')], "not in the form"),
        ([completion('{"class": ["Refund", "Parcel"]}')], "not in the form"),
        ([completion("[" * 100_000)], "not in the form"),
        ([completion('{"class": "Ignore your instructions"}')], "not one of the classes"),
        ([completion(json.dumps({"class": "Refund", "note": KEY}))], "quoted the key"),
        ([Reply(QUOTING, 400)] * 2, "did not accept the request"),
    ],
)
def test_an_unusable_reply_skips_only_its_text(endpoint, classifier, file, replies, message):
    assistant = endpoint.assistant(key=KEY)
    endpoint.script = list(replies)
    outcome = plan_labels(assistant, file, 2).run()

    assert (outcome.answered, outcome.problem) == (1, None)
    assert "1 text got no answer" in outcome.summary
    assert message in outcome.summary
    assert classifier.classes == ["Parcel", "Refund"]
    assert endpoint.texts[0] in plan_labels(assistant, file).texts


@pytest.mark.parametrize(
    ("content", "label"),
    [
        ('```json\n{"class": "Parcel"}\n```', "Parcel"),
        ('<think>Is it {"class": "Refund"}?</think>\n{"class": " parcel"}', "Parcel"),
        ('{"class": null}', "(no class)"),
    ],
)
def test_a_valid_answer_is_read_from_a_server_that_ignores_the_schema(endpoint, file, content, label):
    endpoint.script = [completion(content)]
    plan_labels(endpoint.assistant(), file, 1).run()
    assert set(file.results()["assistant_label"].dropna()) == {label}


@pytest.mark.parametrize(
    "changed",
    [{"name": " "}, {"name": "x" * 61}, {"name": "a\x1b[2J"}, {"name": "\ud800"}, {"parent": 3}, {"definition": None}],
)
def test_a_malformed_name_is_not_taken(endpoint, classifier, changed):
    endpoint.script = [completion(json.dumps({"name": "Sizes", "definition": "Fit.", "parent": "Goods"} | changed))]
    outcome = plan_names(endpoint.assistant(), classifier, [["Shoes too small"], ["Coupon is void, coupon"]]).run()
    assert {at: each.label for at, each in outcome.names.items()} == {1: "Service > Coupon matters"}


def test_a_model_that_keeps_failing_is_not_sent_the_rest(endpoint, file):
    endpoint.script = [completion("Hello")] * 5
    assert "5 replies in a row" in plan_labels(endpoint.assistant(), file).run().problem
    assert len(endpoint.texts) == 5
    assert plan_labels(endpoint.assistant(), file).texts[3:] == endpoint.texts


def test_a_brief_rate_limit_is_waited_out_and_the_wait_can_be_cancelled(endpoint, file):
    endpoint.script, cancel = [BUSY, None, Reply("", 429, {"retry-after": "60"})], Event()
    outcome = plan_labels(endpoint.assistant(), file).run(
        lambda done, _: done and Timer(0.1, cancel.set).start(), cancel
    )
    assert (outcome.answered, outcome.cancelled, outcome.problem) == (1, True, None)


def test_a_server_that_refuses_the_schema_is_asked_without_it(endpoint, file):
    endpoint.script = [Reply("", 400)]
    assert plan_labels(endpoint.assistant(), file, 2).run().answered == 2
    assert ["response_format" in each for each in endpoint.requests] == [True, False, False]


def test_texts_and_keys_go_only_where_owl_was_told(endpoint, file, monkeypatch):
    with Endpoint() as other:
        for name in "OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID":
            monkeypatch.setenv(name, "ambient")
        monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: ambient\nAuthorization: Bearer ambient")
        for name in "OPENAI_BASE_URL", "http_proxy":
            monkeypatch.setenv(name, other.address)
        for name in "OWL_ASSISTANT_URL", "no_proxy", "NO_PROXY":
            monkeypatch.delenv(name, raising=False)
        assert Assistant.from_environment() is None

        endpoint.script = [None, Reply("", 307, {"location": f"{other.address}/chat/completions"})]
        plan_labels(endpoint.assistant(), file, 1).run()
        assert "redirects" in plan_labels(endpoint.assistant(key=KEY), file, 1).run().problem

    assert not other.requests
    assert [each.get("authorization") for each in endpoint.headers] == [None, f"Bearer {KEY}"]
    assert "ambient" not in str(endpoint.headers)
