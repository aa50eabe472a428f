"""Several people on one server."""

import asyncio
import ssl
import subprocess
import sys
from concurrent.futures import Future
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from threading import Thread
from urllib.parse import parse_qs, quote, urlsplit

import httpx2
from playwright.sync_api import expect

from owl_core import Classifier
from tests.browser.conftest import Analyst

PASSWORD = "a long password"


def sign_in(visitor, guess):
    visitor.page.get_by_label("Password", exact=True).fill(guess)
    visitor.page.get_by_role("button", name="Open the workbench").click()


@contextmanager
def tls_proxy(server):
    """Give the server behind HTTPS on loopback. Bytes are passed on as they are, with no header added."""
    key, certificate = server.home / "key.pem", server.home / "certificate.pem"
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=localhost"]
    subprocess.run([*request, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    tls, started, stop = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), Future(), Future()
    tls.load_cert_chain(certificate, key)

    async def copy(reader, writer):
        with closing(writer), suppress(OSError):
            while data := await reader.read(2**16):
                writer.write(data)

    async def connect(reader, writer):
        answers, requests = await asyncio.open_connection("127.0.0.1", urlsplit(server.url).port)
        with suppress(asyncio.CancelledError):
            await asyncio.gather(copy(reader, requests), copy(answers, writer))

    async def listen():
        with closing(await asyncio.start_server(connect, "127.0.0.1", 0, ssl=tls)) as proxy:
            started.set_result(proxy.sockets[0].getsockname()[1])
            await asyncio.wrap_future(stop)

    Thread(target=lambda: asyncio.run(listen()), daemon=True).start()
    try:
        yield replace(server, url=f"https://desk.localhost:{started.result()}")
    finally:
        stop.set_result(None)


def test_behind_tls_a_sign_in_guards_downloads_and_lasts_until_signing_out(serve, browser, tmp_path):
    (tmp_path / "workspaces").mkdir()
    Classifier.open(tmp_path / "workspaces" / "pay.owl").close()
    with (
        serve(tmp_path, "app", "--host", "127.0.0.1", OWL_PASSWORD=PASSWORD) as server,
        tls_proxy(server) as proxy,
        browser.new_context(ignore_https_errors=True, viewport={"width": 1400, "height": 1100}) as context,
    ):
        ada, sockets = Analyst(context.new_page(), proxy, []), []
        ada.page.on("websocket", lambda socket: sockets.append(socket.url))
        ada.page.goto(f"{proxy.url}/classes?workspace=pay.owl")
        sign_in(ada, PASSWORD)
        ada.sees("pay.owl")
        ada.page.reload()
        ada.sees("pay.owl")
        ada.upload("pay.csv", b"text,label\nMy salary is late,Pay\n")
        ada.press("Add 1 example")
        ada.sees("1 class, 1 example")
        assert {urlsplit(url).scheme for url in sockets} == {"wss"}
        [cookie] = [cookie for cookie in context.cookies() if cookie["name"].startswith("owl-")]
        assert (cookie["secure"], cookie["httpOnly"], cookie["sameSite"]) == (True, True, "Lax")

        with ada.page.expect_request("**/download/*") as request:
            assert b"My salary is late" in ada.download("Download a copy to share")
        address, copied = server.url + urlsplit(request.value.url).path, {cookie["name"]: cookie["value"]}
        again = httpx2.post(address, cookies=copied, trust_env=False)
        assert (again.status_code, again.content) == (204, b"")
        assert httpx2.post(address, trust_env=False).status_code == 401

        other_tab = Analyst(context.new_page(), proxy, [])
        other_tab.open("?workspace=pay.owl")
        ada.press("Sign out")
        expect(ada.page.get_by_label("Password", exact=True)).to_be_visible()
        assert ada.page.url == f"{proxy.url}/classes?workspace=pay.owl"
        assert httpx2.post(address, cookies=copied, trust_env=False).status_code == 401
        other_tab.page.get_by_test_id("stSidebar").get_by_role("link", name="Classes").click()
        expect(other_tab.page.get_by_label("Password", exact=True)).to_be_visible()
    with Classifier.open(tmp_path / "workspaces" / "pay.owl") as saved:
        assert [change.source for change in saved.history] == ["workbench"]


def test_links_keep_the_workspace_and_other_tabs_learn_that_it_was_renamed_or_deleted(server, new_analyst):
    folder, name = server.home / "workspaces", "शिकायतें 2.0"
    folder.mkdir(exist_ok=True)
    Classifier.open(folder / "R&D #1.owl").close()
    first, second = new_analyst(server), new_analyst(server)
    first.open(f"?workspace={quote('R&D #1')}.owl")
    links = first.page.get_by_test_id("stPageLink-NavLink").evaluate_all("links => links.map(link => link.href)")
    assert {parse_qs(urlsplit(link).query)["workspace"][0] for link in links} == {"R&D #1.owl"}
    second.page.goto(next(link for link in links if "/classes" in link))
    second.sees("R&D #1.owl")

    first.press("Rename or delete")
    first.sees("erases its classes, examples, kept files and history for everyone")
    first.write("New name", name)
    first.page.get_by_role("button", name="Rename", exact=True).click()
    first.sees(f"{name}.owl")
    second.go_to("Review")
    second.sees("The workspace “R&D #1.owl” wasn't found")
    second.page.reload()
    second.sees("The workspace “R&D #1.owl” wasn't found")
    expect(second.page.get_by_role("button", name="Download a copy to share")).to_have_count(0)
    second.choose("Workspace", name)
    second.sees(f"{name}.owl")

    first.press("Rename or delete")
    first.press("Delete it for good")
    first.sees(f"Deleted the workspace “{name}”")
    second.go_to("Classes")
    second.sees(f"The workspace “{name}.owl” wasn't found")
    assert not [path for path in folder.iterdir() if path.name.startswith((name, "R&D"))]


def test_visitors_pass_the_gate_by_any_name_and_each_get_a_demo_of_their_own(serve, new_analyst, tmp_path):
    with serve(tmp_path, "app", "--demo", OWL_PASSWORD=PASSWORD) as server:
        named = replace(server, url=server.url.replace("127.0.0.1", "desk.localhost"))  # Chromium keeps it on loopback.
        ada, ben, sent = new_analyst(named), new_analyst(server), []
        ben.page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: sent.append(frame)))

        ada.page.goto(f"{named.url}/classes")
        ben.page.goto(f"{server.url}/classes?workspace=demo")
        sign_in(ada, PASSWORD)
        sign_in(ben, "a wrong guess")
        expect(ben.page.get_by_role("alert")).to_contain_text("That is not the password")
        assert not [frame for frame in sent if b"12 classes" in frame or b"Download a copy to share" in frame]

        ada.sees("12 classes, 240 examples")
        ada.upload("secret.csv", b"text,label\nNobody else may read this,Ada's secret\n")
        ada.press("Add 1 example")
        ada.sees("13 classes, 241 examples")

        sign_in(ben, PASSWORD)
        ben.sees("12 classes, 240 examples")
        expect(ben.page.get_by_text("2MB per file")).to_be_visible()
        assert b"Nobody else may read this" in ada.download("Download a copy to share")
        assert b"Nobody else may read this" not in ben.download("Download a copy to share")
        assert [frame for frame in sent if b"12 classes" in frame]
        assert not [frame for frame in sent if b"Ada's secret" in frame]
    assert [path.name for path in tmp_path.iterdir()] == ["server.log"]


def test_two_tabs_and_a_command_writing_at_once_lose_nothing(server, new_analyst, tmp_path):
    path, rows = server.home / "workspaces" / "busy.owl", tmp_path / "rows.csv"
    path.parent.mkdir(exist_ok=True)
    Classifier.open(path).close()
    rows.write_text("text,label\n" + "".join(f"Where is order {number}?,Command\n" for number in range(200)))
    tabs = {"First tab": new_analyst(server), "Second tab": new_analyst(server)}
    for label, tab in tabs.items():
        tab.open("classes?workspace=busy.owl")
        tab.press("Type or paste", role="tab")
        tab.write("Name of the new class", label)
        tab.write("Examples, one a line", "\n".join(f"{label}, text {number}" for number in range(200)))

    with subprocess.Popen([sys.executable, "-m", "owl_core", "add", path, rows]) as command:
        for tab in tabs.values():
            tab.press("Add to the workspace")
        for tab in tabs.values():
            expect(tab.page.get_by_label("Examples, one a line", exact=True).first).to_have_value("")
            tab.sees("Last change:")
    assert command.returncode == 0

    with Classifier.open(path, create=False) as saved:
        assert saved.class_sizes == {"Command": 200, "First tab": 200, "Second tab": 200}
        assert len(saved.history) == 3
    tab.go_to("Review")
    tab.sees("3 classes, 600 examples")
