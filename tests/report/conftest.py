import shutil

import pytest

# The report needs no network, so the browser gets none.
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-first-run",
]


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None:
        pytest.skip("needs Chromium on the PATH")
    from playwright.sync_api import sync_playwright

    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=program, args=OFFLINE) as it,
    ):
        yield it


@pytest.fixture
def page(browser):
    """A tab that fails its test on any script error, dialog, or request for more than a file."""
    problems = []
    with browser.new_page(viewport={"width": 1440, "height": 860}) as tab:
        tab.on("pageerror", problems.append)
        tab.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
        tab.on("console", lambda message: message.type == "error" and problems.append(message.text))
        tab.on("request", lambda request: request.url.startswith("file:") or problems.append(request.url))
        yield tab
    assert not problems
