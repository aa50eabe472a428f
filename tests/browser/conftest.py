"""A real server and a real Chromium. Without a browser these tests fail; they are never skipped."""

import re
import shutil
import socket
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import Page, expect, sync_playwright

from tests.servers import PATIENCE, Server, serving

ROW_HEIGHT = 35
# The headless shell draws no window of its own, and takes a third less time. Without any, Playwright's is used.
CHROMIUM = next(filter(None, map(shutil.which, ["chromium-headless-shell", "chromium", "chromium-browser"])), None)
LAUNCH_OPTIONS = [
    "--disable-gpu",  # Imitating a GPU takes more of the two cores than the tests do.
    "--disable-software-rasterizer",
    "--process-per-site",  # A new tab finds Streamlit's scripts already compiled. See `shared_profile`.
    "--js-flags=--no-flush-bytecode",
    "--force-prefers-reduced-motion",
]
# Streamlit's spinners and fades ignore that last option, and drawing their frames is a third of the browser's work.
STOP_ANIMATIONS = """{
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(":not([class*=owl-]) { animation-duration: 0s !important; transition: none !important }");
    document.adoptedStyleSheets.push(sheet);
}"""
IS_SETTLED = """() => document.querySelector("[data-testid=stApp][data-test-script-state=notRunning]")
    && !document.querySelector("[data-stale=true]")"""


@dataclass
class Analyst:
    """One browser tab, driven in the workbench's own words. Each step waits until the page has been redrawn."""

    page: Page
    server: Server
    outside: list[str]
    """The requests to other hosts that were stopped."""

    def open(self, path=""):
        self.page.goto(f"{self.server.url}/{path}")
        self.wait_for(self.page.get_by_role("button", name="Download a copy to share"))

    def go_to(self, title):
        self.page.get_by_test_id("stSidebar").get_by_role("link", name=title).click()
        self.wait_for(self.page.get_by_role("heading", name=title, level=1))

    def settle(self):
        """Wait until the page's script has ended and all of its elements are up to date.

        Steps call this before `expect` too, which looks only twice a second and describes the whole page at each miss.
        """
        self.page.wait_for_function(IS_SETTLED, polling=50)

    def wait_for(self, element):
        self.settle()
        expect(element).to_be_visible()
        self.settle()

    def sees(self, text):
        self.wait_for(self.page.get_by_text(text).filter(visible=True).first)

    def the(self, control):
        """Wait for a control. While the page is redrawn, its old self may stand beside it, or swallow a click."""
        self.settle()
        expect(control).to_have_count(1)
        self.settle()
        expect(control).to_have_count(1)
        return control

    def press(self, label, role="button"):
        self.the(self.page.get_by_role(role, name=label)).click()

    def write(self, label, text):
        self.the(self.page.get_by_role("textbox", name=label, exact=True)).fill(text)

    def choose(self, label, option):
        """Pick an option of a select box."""
        box = self.the(self.page.get_by_role("combobox", name=label, exact=True).filter(visible=True))
        box.click()
        box.fill(option)
        self.page.get_by_role("option", name=option).first.click()

    def name_new_class(self, name):
        self.the(self.page.get_by_text("Make a new class").filter(visible=True)).click()
        self.write("Name of the new class", name)

    def unfold(self, title):
        """Open an expander and let it come to rest, since a select box closes if it moves."""
        self.page.get_by_text(title).click()
        expect(self.page.locator("details[open] > summary", has_text=title)).to_be_visible()
        self.page.wait_for_timeout(600)
        self.settle()

    def tick(self, row, table=0):
        """Click the box that starts a row. Tables are drawn on a canvas, so this goes by position."""
        grid = self.page.get_by_test_id("stDataFrame").filter(visible=True).nth(table)
        expect(grid.locator("canvas td").first).to_be_attached()
        x = 33 if grid.locator("canvas th").first.text_content() in ("Use", "Keep") else 16
        position = {"x": x, "y": ROW_HEIGHT * (row + 1.5)}
        grid.hover(position=position)
        grid.click(position=position, delay=50)

    def upload(self, name, contents, within="stMain"):
        file = {"name": name, "mimeType": "application/octet-stream", "buffer": contents}
        self.the(self.page.get_by_test_id(within).locator("input[type=file]")).set_input_files(file)

    def download(self, label):
        with self.page.expect_download() as download:
            self.press(label)
        self.page.mouse.move(0, 0)  # The button's tooltip would cover its neighbours.
        return download.value.path().read_bytes()

    def try_text(self, text):
        self.write("Text", text)
        self.page.get_by_role("button", name="Classify", exact=True).click()

    @property
    def verdict(self):
        return self.page.locator(".owl-notice:is(.accepted, .unsure, .unknown)")


@pytest.fixture(scope="session")
def serve():
    return serving


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("owl-home"), "app") as started:
        yield started


@pytest.fixture(scope="package")  # While Playwright is on, no other test can start an event loop.
def browser():
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=LAUNCH_OPTIONS)


@contextmanager
def profile_for(server, browser):
    """Yield a browser profile that can reach only this server, and a list of the other addresses that it asks for.

    Those requests go to a proxy that accepts no connection. Playwright's `route` would turn the cache off.
    """
    own, outside = urlsplit(server.url).netloc, []
    elsewhere = re.compile(rf"\w+://(?!/|{re.escape(own)}/)")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        proxy = {"server": f"127.0.0.1:{closed.getsockname()[1]}", "bypass": f"<-loopback>,{own}"}
        with browser.new_context(viewport={"width": 1400, "height": 1100}, proxy=proxy) as context:
            context.set_default_timeout(PATIENCE * 1000)
            context.add_init_script(STOP_ANIMATIONS)
            context.on("request", lambda request: elsewhere.match(request.url) and outside.append(request.url))
            yield context, outside


@pytest.fixture(scope="package")
def shared_profile(server, browser):
    """The profile in which all tests visit the shared server, so that Streamlit's scripts are compiled only once.

    Its first tab stays open, to keep alive the process that holds the compiled scripts.
    """
    with profile_for(server, browser) as (context, outside):
        context.new_page().goto(f"{server.url}/_stcore/health")
        yield context, outside


@pytest.fixture
def new_analyst(browser, server, shared_profile):
    """Open a fresh tab on a server. A request to any other host is stopped before it is sent, and fails the test."""
    analysts = []

    def open_tab(visited):
        is_shared = visited is server
        context, outside = shared_profile if is_shared else profiles.enter_context(profile_for(visited, browser))
        analysts.append(Analyst(context.new_page(), visited, outside))
        return analysts[-1]

    with ExitStack() as profiles:
        yield open_tab
    asked_for = [url for analyst in analysts for url in analyst.outside]
    forget_visits(*shared_profile, server)
    assert asked_for == []


def forget_visits(context, outside, server):
    """Leave nothing in a profile but its cache and its first tab."""
    for page in context.pages[1:]:
        stored = {"origin": server.url, "storageTypes": "cookies,local_storage"}
        context.new_cdp_session(page).send("Storage.clearDataForOrigin", stored)
        page.close()
    outside.clear()


@pytest.fixture
def analyst(new_analyst, server):
    return new_analyst(server)
