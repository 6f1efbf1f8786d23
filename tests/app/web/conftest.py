import pytest
from browsers import CHROMIUM
from playwright.sync_api import expect, sync_playwright


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def visit(browser):
    contexts, faults = [], []

    def visit(url, **device):
        contexts.append(browser.new_context(**device))
        page = contexts[-1].new_page()
        page.on("pageerror", faults.append)
        page.on("request", lambda request: request.url.startswith(url) or faults.append(request))
        page.on("dialog", lambda dialog: dialog.accept())
        assert "frame-ancestors 'none'" in page.goto(url).headers["content-security-policy"]
        expect(page.locator("#status")).not_to_be_empty()
        return page

    yield visit
    for context in contexts:
        context.close()
    assert faults == []
