import pickle

import pandas as pd

from owl_core.sklearn import OwlClassifier

TABLE = pd.DataFrame({"text": ["Where is my parcel, zq-text?", "Jupiter, zq-text"], "zq-column": "zq-cell"})


def test_no_route_shows_a_kept_file(support, client):
    support.keep(TABLE, "zq-name").refresh()
    requests = {
        ("post", "/predict"): {"json": {"texts": ["Where is my parcel?", "Jupiter"]}},
        ("post", "/explain"): {"json": {"text": "Where is my parcel?", "top": 100}},
        ("post", "/classes"): {"json": {"texts": ["Jupiter"], "labels": ["Space"]}},
        ("get", "/classes"): {},
        ("delete", "/classes"): {"params": {"label": "Space"}},
        ("get", "/health"): {},
    }
    paths = client.get("/openapi.json").json()["paths"]
    assert {(method, path) for path, methods in paths.items() for method in methods} == set(requests)
    for (method, path), options in requests.items():
        response = client.request(method, path, **options)
        assert (response.is_success, "zq-" in response.text) == (True, False), path


def test_a_pickle_leaves_kept_files_out():
    model = OwlClassifier().fit(["My card was declined", "My parcel is late"], ["payment", "delivery"])
    model.classifier_.keep(TABLE, "zq-name")
    assert b"zq-text" not in (pickled := pickle.dumps(model))
    assert not pickle.loads(pickled).classifier_.files
