"""The middleware, in front of an app that answers everything. Nothing listens."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest
import streamlit as st
from starlette.responses import PlainTextResponse
from starlette.testclient import TestClient
from starlette.websockets import WebSocket, WebSocketDisconnect

from owl_core.ui.shell import access

PASSWORD = "größer als acht"
FORM = {"content-type": "application/x-www-form-urlencoded"}
STREAM = "ws://desk.test/_stcore/stream"


async def workbench(scope, receive, send):
    if scope["type"] == "http":
        await PlainTextResponse("payroll")(scope, receive, send)
    elif scope["type"] == "websocket":
        socket = WebSocket(scope, receive, send)
        await socket.accept()
        async for text in socket.iter_text():
            await socket.send_text(text)
    else:
        for step in ("startup", "shutdown"):
            await receive()
            await send({"type": f"lifespan.{step}.complete"})


@pytest.fixture
def client(monkeypatch):
    monkeypatch.setenv(access.PASSWORD_VARIABLE, PASSWORD)
    monkeypatch.setattr(access, "WRONG_PASSWORD_DELAY", 0)
    with TestClient(access.Gate(workbench), "http://desk.test") as client:
        yield client


def statuses(client):
    requests = ["GET /", "GET /classes", "GET /media/a.owl", "HEAD /media/a.owl", "PUT /_stcore/upload_file/a/b"]
    return {client.request(*request.split()).status_code for request in [*requests, "POST /", "OPTIONS /"]}


def connects(client, address=STREAM, **headers):
    try:
        with client.websocket_connect(address, headers=headers):
            return True
    except WebSocketDisconnect:
        return False


def test_only_the_password_opens_any_address_and_only_to_the_workbenchs_own_pages(client):
    for guess in ("", PASSWORD[:-1], PASSWORD + " ", "x" * 10_000):
        assert "not the password" in client.post("/", data={"password": guess}).text
    assert (statuses(client), connects(client)) == ({401}, False)
    answer = client.post("/classes?workspace=a%26b.owl", data={"password": PASSWORD})
    assert (answer.text, answer.url) == ("payroll", "http://desk.test/classes?workspace=a%26b.owl")
    assert (statuses(client), connects(client, origin="http://desk.test")) == ({200}, True)
    assert not connects(client, origin="http://desk.test:8000")


@pytest.mark.parametrize("demo", ["", "1"])
@pytest.mark.parametrize("origin", ["http://127.0.0.1:3000", "http://localhost:8501", "https://other.test", "null"])
def test_without_a_password_no_other_sites_page_connects_either(origin, demo, monkeypatch):
    monkeypatch.setenv(access.PASSWORD_VARIABLE, "")
    monkeypatch.setenv(access.DEMO_VARIABLE, demo)
    client, stream = TestClient(access.Gate(workbench)), "ws://127.0.0.1:8501/_stcore/stream"
    assert connects(client, stream, origin="http://127.0.0.1:8501")
    assert not connects(client, stream, origin=origin)


def test_signing_out_ends_open_connections_and_copies_of_the_cookie(client):
    client.post("/", data={"password": PASSWORD})
    copied = dict(client.cookies)
    with client.websocket_connect(STREAM) as socket:
        socket.send_text("before")
        assert socket.receive_text() == "before"
        client.post("/", headers=FORM)
        socket.send_text("after")
        with pytest.raises(WebSocketDisconnect):
            socket.receive_text()
    assert not client.cookies
    client.cookies.update(copied)
    assert (statuses(client), connects(client)) == ({401}, False)


def test_each_wrong_guess_holds_up_all_others(client, monkeypatch):
    pauses, sleep = [], asyncio.sleep

    async def pause(seconds):
        if seconds == 7:
            pauses.append("begins")
            await sleep(0.05)
            pauses.append("ends")
        else:
            await sleep(seconds)

    monkeypatch.setattr(access, "WRONG_PASSWORD_DELAY", 7)
    monkeypatch.setattr(asyncio, "sleep", pause)
    with ThreadPoolExecutor(3) as tabs:
        list(tabs.map(lambda guess: client.post("/", data={"password": guess}), "abc"))
    assert pauses == ["begins", "ends"] * 3


@pytest.mark.parametrize(
    ("setting", "reached_at", "password", "status"),
    [
        ("127.0.0.1", "127.0.0.1", "", 200),
        ("0.0.0.0", "127.0.0.1", "", 403),
        ("127.0.0.1", "desk.test", "", 403),  # as under another ASGI server
        ("127.0.0.1", "127.0.0.1", "short", 403),
        ("0.0.0.0", "desk.test", PASSWORD, 401),
    ],
)
def test_only_loopback_does_without_a_password(setting, reached_at, password, status, monkeypatch):
    monkeypatch.setenv(access.PASSWORD_VARIABLE, password)
    monkeypatch.setattr(st, "get_option", {"server.address": setting}.get)
    client = TestClient(access.Gate(workbench), f"http://{reached_at}")
    assert (statuses(client), connects(client, f"ws://{reached_at}/")) == ({status}, status == 200)
