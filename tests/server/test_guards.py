import asyncio
import json
import socket

import httpx2
import pytest

from owl_core import OwlError
from owl_core.cli import main
from owl_core.server import Access, FollowedFile, create_app, gate

JSON = {"Content-Type": "application/json"}
RAIN = {"texts": ["Will it rain tomorrow?"], "labels": ["weather"]}


def test_only_this_machines_names_pass_as_the_host(client):
    for host in ["localhost", "LOCALHOST:1", "127.0.0.1:8000", "[::1]:8000"]:
        assert client.get("/classes", headers={"Host": host}).status_code == 200
    for host in ["other.example", "localhost.other.example", "127.0.0.1.example", "localhost:1@other.example", "[", ""]:
        assert client.get("/classes", headers={"Host": host}).status_code == 400


def test_a_web_page_cant_change_the_workspace(client, support):
    before = support.revision
    for origin in ["https://other.example", "null", "http://127.0.0.1:8501"]:
        assert client.post("/classes", json=RAIN, headers={"Origin": origin}).status_code == 403
        removal = client.delete("/classes", params={"label": support.classes[0]}, headers={"Origin": origin})
        assert removal.status_code == client.options("/classes", headers={"Origin": origin}).status_code == 403
    for kind in [None, "text/plain", "text/plain; application/json", "application/x-www-form-urlencoded"]:
        headers = {"Content-Type": kind} if kind else {}
        assert client.post("/classes", content=json.dumps(RAIN), headers=headers).status_code == 415
    assert support.revision == before


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "owl.example"])
def test_any_address_but_loopback_needs_a_token(host):
    with pytest.raises(OwlError, match="OWL_TOKEN"):
        Access(host)
    with pytest.raises(OwlError, match="token must fit"):
        Access(host, "")


def test_a_token_guards_everything_but_the_docs(connect):
    client = connect(host="192.0.2.1", token="s3cret")
    client.headers["Host"] = "owl.example"
    for given in [b"", b"s3cret", b"Bearer", b"Bearer s3cre", b"Bearer s3crets", b"Basic s3cret", "Bearer é".encode()]:
        assert client.get("/classes", headers={"Authorization": given}).status_code == 401
    assert client.post("/classes", json=RAIN).status_code == client.get("/health").status_code == 401
    assert client.get("/classes", headers={"Authorization": "Bearer s3cret"}).status_code == 200
    assert client.get("/docs").status_code == 200
    assert "securitySchemes" in client.get("/openapi.json").json()["components"]


def test_the_command_takes_its_token_from_the_environment(support, tmp_path, monkeypatch, capsys):
    started = []
    monkeypatch.setattr("owl_core.server.serve", lambda path, access, *_: started.append(access))
    monkeypatch.delenv("OWL_TOKEN", raising=False)
    support.save_copy(tmp_path / "a.owl")
    arguments = ["serve", str(tmp_path / "a.owl"), "--host", "192.0.2.1"]
    with pytest.raises(SystemExit, match="1"):
        main(arguments)
    assert "needs a token" in capsys.readouterr().err
    monkeypatch.setenv("OWL_TOKEN", "s3cret")
    with pytest.raises(SystemExit, match="0"):
        main([*arguments, "--read-only"])
    assert started == [Access("192.0.2.1", "s3cret", read_only=True)]


def test_a_read_only_service_answers_and_refuses_every_change(connect, support):
    client, before = connect(read_only=True), support.path.read_bytes()
    for refused in client.post("/classes", json=RAIN), client.delete("/classes", params={"label": support.classes[0]}):
        assert (refused.status_code, "--read-only" in refused.json()["detail"]) == (403, True)
    reads = client.post("/predict", json={"texts": ["Hi"]}), client.post("/explain", json={"text": "Hi"})
    assert {response.status_code for response in [*reads, client.get("/classes")]} == {200}
    assert support.path.read_bytes() == before


def test_a_port_in_use_is_named(support, tmp_path, capsys):
    support.save_copy(tmp_path / "a.owl")
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(SystemExit, match="1"):
        main(["serve", str(tmp_path / "a.owl"), "--port", str(taken.getsockname()[1])])
    assert "Choose another --port" in capsys.readouterr().err


def test_a_request_past_the_stated_size_gets_413(client):
    largest = b'{"texts": []}'.ljust(gate.MOST_BYTES)
    assert client.post("/predict", content=largest, headers=JSON).status_code == 200
    assert client.post("/predict", content=largest + b" ", headers=JSON).status_code == 413
    assert client.post("/predict", json={"texts": ["a"] * 1000}).status_code == 200
    assert client.post("/predict", json={"texts": ["a"] * 1001}).status_code == 413


def with_client(classifier, scenario):
    """Run a scenario with a client that streams its bodies, as the synchronous one doesn't."""

    async def run():
        transport = httpx2.ASGITransport(create_app(FollowedFile(classifier.path), Access()))
        async with httpx2.AsyncClient(transport=transport, base_url="http://localhost", headers=JSON) as client:
            return await scenario(client)

    return asyncio.run(run())


def test_an_endless_chunked_body_gets_413(support):
    async def endless():
        while True:
            yield b" " * 65536

    assert with_client(support, lambda client: client.post("/predict", content=endless())).status_code == 413


def test_a_stalled_body_gives_up_its_place(support, monkeypatch):
    async def stalled():
        yield b"{"
        await asyncio.Event().wait()

    monkeypatch.setattr(gate, "SECONDS_FOR_A_BODY", 0.01)
    assert with_client(support, lambda client: client.post("/predict", content=stalled())).status_code == 408


def test_overload_gets_503_and_passes(support):
    async def scenario(client):
        everyone = asyncio.Barrier(gate.MOST_REQUESTS + 1)

        async def held_back():
            await everyone.wait()
            await everyone.wait()
            yield b'{"texts": []}'

        crowd = asyncio.gather(*(client.post("/predict", content=held_back()) for _ in range(gate.MOST_REQUESTS)))
        await everyone.wait()
        one_more = await client.get("/classes")
        await everyone.wait()
        return one_more, await crowd, await client.get("/classes")

    one_more, crowd, later = with_client(support, scenario)
    assert (one_more.status_code, one_more.headers["retry-after"]) == (503, "1")
    assert {response.status_code for response in [*crowd, later]} == {200}
