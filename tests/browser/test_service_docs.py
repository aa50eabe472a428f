import pytest
from playwright.sync_api import expect


@pytest.mark.ship
def test_the_services_docs_show_every_route_and_ask_no_other_host(serve, new_analyst, support, tmp_path):
    support.save_copy(tmp_path / "support.owl")
    with serve(tmp_path, "serve", "support.owl", OWL_TOKEN="s3cret") as server:
        visitor, errors = new_analyst(server), []
        page = visitor.page
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.goto(f"{server.url}/docs")
        expect(page.locator(".opblock")).to_have_count(6)
        page.locator(".opblock-summary", has_text="/predict").click()
        expect(page.get_by_role("button", name="Try it out")).to_be_visible()
        page.wait_for_load_state("networkidle")
    assert (visitor.outside, errors) == ([], [])  # A request that the page's policy stops is an error.
