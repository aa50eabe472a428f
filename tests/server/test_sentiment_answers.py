def test_only_the_workspace_switches_sentiments_on(client, support):
    text = "The app is terrible, it crashes every time I open it"
    assert "sentiments" not in client.post("/predict", json={"texts": [text]}).json()["predictions"][0]
    assert client.post("/predict", json={"texts": [text], "sentiment": True}).status_code == 422
    support.use_sentiment()
    answer, rejected = client.post("/predict", json={"texts": [text, ""]}).json()["predictions"]
    assert {label: each["polarity"] for label, each in answer["sentiments"].items()} == {"App crash": "negative"}
    assert rejected["sentiments"] == {}
    explained = client.post("/explain", json={"text": text}).json()["prediction"]
    assert explained["sentiments"]["App crash"]["phrase"] == answer["sentiments"]["App crash"]["phrase"]
