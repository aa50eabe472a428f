import re

import pytest

from owl_core import Classifier

RAIN = {"texts": ["Will it rain tomorrow?", "Is a storm on its way?"], "labels": ["weather", "weather"]}


def test_predictions_are_the_librarys(client, support):
    texts = ["I forgot my password", "Saturn has rings", ""]
    body = client.post("/predict", json={"texts": texts}).json()
    assert body["revision"] == support.revision
    assert [answer["rejected"] for answer in body["predictions"]] == [False, True, True]
    for answer, expected in zip(body["predictions"], support.predict(texts), strict=True):
        assert answer == {name: getattr(expected, name) for name in answer} | {"labels": list(expected.labels)}


def test_a_text_is_added_with_several_classes_and_answered_with_each_ones_phrase(client, support):
    body = {"texts": ["Will it rain on the day of the match?", "Hello"], "labels": [["rain", "sport"], []]}
    assert client.post("/classes", json=body).status_code == 409
    support.multi_label = True
    assert client.get("/classes").json()["multi_label"]
    assert client.post("/classes", json=body).json()["added"] == {"rain": 1, "sport": 1}
    answers = client.post("/predict", json={"texts": body["texts"]}).json()["predictions"]
    assert [sorted(answer["labels"]) for answer in answers] == body["labels"]
    text = "I forgot my password. My parcel is a week late."
    scores = client.post("/explain", json={"text": text, "top": 1}).json()["scores"]
    phrases = {score["label"]: score["phrase"].strip(".") for score in scores}
    assert phrases == {"Password reset": "I forgot my password", "Late delivery": "My parcel is a week late"}


def test_an_explanation_has_only_the_likeliest_classes(client, support):
    expected = support.explain("I forgot my password")
    body = client.post("/explain", json={"text": expected.text}).json()
    assert [score["label"] for score in body["scores"]] == list(expected.probabilities)[:5] != support.classes
    assert body["reason"] == expected.reason
    assert body["scores"][0]["neighbours"][0]["text"] == expected.scores[0].neighbours[0].text
    assert len(client.post("/explain", json={"text": expected.text, "top": 2}).json()["scores"]) == 2
    assert client.post("/explain", json={"text": ""}).json()["cause"] == "empty"


def test_a_prediction_has_its_outcome_and_names_the_encoder_that_would_read_it(client):
    texts = ["I forgot my password", "Saturn has rings", "Ich habe mein Passwort vergessen und komme nicht mehr hinein"]
    answers = client.post("/predict", json={"texts": texts}).json()["predictions"]
    assert [answer["outcome"] for answer in answers] == ["accepted", "unknown", "unknown"]
    assert [answer["unknown_probability"] > 0.5 for answer in answers] == [False, True, True]
    assert [answer["needs_encoder"] for answer in answers] == [None, None, "multilingual"]


def test_an_explanation_tells_what_was_ignored(client):
    passages = client.post("/explain", json={"text": "I forgot my password\n\nKind regards,\nAna"}).json()["passages"]
    runs = [(passage["text"].strip(), passage["ignored"]) for passage in passages]
    assert runs == [("I forgot my password", False), ("Kind regards,\nAna", True)]


def test_any_label_can_be_added_and_removed(client, support):
    before = support.classes
    for label in ["a/b", "..", ".", "/", "007", "None", "a+b &c=%2F#?", " x\n\x00y ", "<b>雨🌧", "é" * 500]:
        report = client.post("/classes", json={"texts": ["Will it rain?"], "labels": [label]}).json()
        assert (report["new_classes"], report["revision"]) == ([label], support.revision)
        assert {"label": label, "examples": 1, "guesses": 0, "description": ""} in client.get("/classes").json()[
            "classes"
        ]
        assert client.delete("/classes", params={"label": label}).json() == {"revision": support.revision}
        assert support.classes == before


def test_guesses_are_counted_until_a_posted_label_confirms_or_replaces_them(client, support):
    def guesses():
        return {each["label"]: each["guesses"] for each in client.get("/classes").json()["classes"] if each["guesses"]}

    support.add(["Rain?", "Snow?", "Refund?"], ["Weather"] * 3, proposed=True)
    assert guesses() == {"Weather": 3}
    scores = client.post("/explain", json={"text": "Snow?"}).json()["scores"]
    assert {score["label"] for score in scores for near in score["neighbours"] if not near["checked"]} == {"Weather"}
    report = client.post("/classes", json={"texts": ["Rain?", "Refund?"], "labels": ["Weather", "Money"]}).json()
    assert (report["confirmed"], report["replaced"]) == (1, 1)
    assert guesses() == {"Weather": 1}


def test_a_text_under_two_classes_is_reported(client):
    report = client.post("/classes", json={"texts": ["Rain?", "Rain?", ""], "labels": ["a", "b", "c"]}).json()
    assert (report["conflicts"], report["blank"]) == ([{"text": "Rain?", "labels": ["a", "b"]}], 1)


def test_an_answer_keeps_to_the_revision_that_it_began_at(client, support, monkeypatch):
    began_at, predict = support.revision, Classifier.predict

    def changed_then_predict(view, texts):
        support.add(**RAIN)
        return predict(view, texts)

    monkeypatch.setattr(Classifier, "predict", changed_then_predict)
    body = client.post("/predict", json={"texts": RAIN["texts"]}).json()
    assert body["revision"] == began_at < support.revision
    assert "weather" not in [answer["best_label"] for answer in body["predictions"]]


def test_what_the_contents_dont_allow_is_refused_with_a_remedy(connect, tmp_path):
    Classifier.open(tmp_path / "empty.owl").close()
    client = connect(tmp_path / "empty.owl")
    no_classes, no_such_class = client.post("/predict", json={"texts": ["Hi"]}), client.delete("/classes?label=x")
    assert (no_classes.status_code, no_such_class.status_code) == (409, 404)
    assert "Add example texts" in no_classes.json()["detail"]


def test_a_threshold_holds_for_one_request(client, support):
    text, before = "I forgot my password", support.revision
    for threshold, rejected in [(0.999999, True), (0, False), (None, False)]:
        [answer] = client.post("/predict", json={"texts": [text], "threshold": threshold}).json()["predictions"]
        explained = client.post("/explain", json={"text": text, "threshold": threshold}).json()["prediction"]
        for each in answer, explained:
            assert (each["rejected"], each["threshold"]) == (rejected, 0.5 if threshold is None else threshold)
    for threshold in 1, -0.1, "0.5", True:
        assert client.post("/predict", json={"texts": [text], "threshold": threshold}).status_code == 422
    assert support.revision == before


def test_a_change_names_its_twins_and_says_if_it_changed_nothing(client, support):
    seen = support.classes[0]
    rows = {"texts": ["One", "Two", "Three"], "labels": [seen.upper(), "Rain fall", "rainfall"]}
    first, again = (client.post("/classes", json=rows).json() for _ in range(2))
    assert (first["changed"], first["alike"]) == (True, {seen.upper(): seen, "rainfall": "Rain fall"})
    assert (again["changed"], again["revision"]) == (False, first["revision"])
    assert [change.source for change in support.history] == ["service"]


def test_a_malformed_request_gets_422(client, support):
    before = support.revision
    bodies = {
        "/predict": [b"", b"{", b"\xff\xfe\xfd", b"[" * 100_000, b"[]", b'{"texts": "a"}', b'{"texts": [1, NaN]}'],
        "/explain": [b'{"text": null}', b'{"text": "a", "top": 0}', b'{"text": "a", "\\ud800": 1}'],
        "/classes": [b'{"texts": ["a"], "labels": [7]}', b'{"texts": ["a"], "labels": []}'],
    }
    for path, contents in bodies.items():
        for content in contents:
            response = client.post(path, content=content, headers={"Content-Type": "application/json"})
            assert (response.status_code, "/docs" in response.json()["detail"]) == (422, True), content[:50]
    assert client.delete("/classes").status_code == 422
    assert support.revision == before


@pytest.mark.parametrize(
    ("path", "body"), [("/predict", rb'{"texts": ["a\ud800"]}'), ("/explain", rb'{"text": "\ud800"}')]
)
def test_a_lone_surrogate_is_answered(client, path, body):
    assert client.post(path, content=body, headers={"Content-Type": "application/json"}).status_code == 200


def test_the_docs_cover_every_route_and_load_nothing_from_another_host(client):
    page, api = client.get("/docs"), client.get("/openapi.json").json()
    routes = [f"{method.upper()} {path}" for path, methods in api["paths"].items() for method in methods]
    assert len(routes) == 6
    assert not re.search(r"\w://|[\"'(]//", page.text)
    assert {client.get(path).status_code for path in re.findall(r'(?:src|href)="(.*?)"', page.text)} == {200}
    assert "default-src 'none'" in page.headers["content-security-policy"]
    assert client.get("/redoc").status_code == 404
