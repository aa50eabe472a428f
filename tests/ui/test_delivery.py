import pytest
from starlette.applications import Starlette
from starlette.testclient import TestClient

from owl_core import OwlError
from owl_core.ui.components.downloads import ROUTE, Download

client = TestClient(Starlette(routes=[ROUTE]))


@pytest.mark.parametrize("base", ["/", "/tools/owl/"])
def test_each_download_is_sent_whole_and_once(base):
    files = [bytes(2**19) + mark + bytes(2**21) for mark in (b"a", b"b")]
    downloads = [Download(lambda file=file: file, "demo.csv") for file in files]
    assert [client.post(base + download.address).content for download in downloads] == files
    assert [client.post(base + download.address).status_code for download in downloads] == [204, 204]


def test_a_download_ends_with_the_tab_that_held_it():
    address = Download(lambda: b"payroll", "pay.csv").address
    assert client.post(f"/{address}").content == b""


def test_a_file_that_cannot_be_made_gives_the_reason():
    def make():
        raise OwlError("Excel holds fewer rows.")

    download = Download(make, "rows.xlsx")
    answer = client.post(f"/{download.address}")
    assert (answer.status_code, answer.text) == (422, "Excel holds fewer rows.")
