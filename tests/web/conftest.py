import os
import shutil
from pathlib import Path

import pytest
from browsing import DESK, PATIENCE_MS
from playwright.sync_api import sync_playwright
from serving import Server

# It takes far less time with no GPU to emulate, no windows of its own to prepare, no new frame for
# each page, fewer processes, and no optimising of scripts that run once.
FLAGS = [
    "--no-sandbox",
    "--disable-gpu",
    "--disable-software-rasterizer",
    "--disable-gpu-compositing",
    "--in-process-gpu",
    "--enable-features=NetworkServiceInProcess2",
    "--force-prefers-reduced-motion",
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,SpareRendererForSitePerProcess,"
    "RenderDocument,BackForwardCache,PaintHolding,OptimizationHints,MediaRouter,Translate",
    "--js-flags=--no-opt --no-maglev --single-threaded-gc",
]


@pytest.fixture(scope="package")
def _running(tmp_path_factory):
    """These problems are too small to be worth compiling for."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NUMBA_DISABLE_JIT", "1")
        running = Server(tmp_path_factory.mktemp("lab"))
    with running:
        yield running


@pytest.fixture(scope="module")
def server(_running):
    """Each file of tests finds the folder empty."""
    for path in _running.folder.glob("[!.]*"):
        path.unlink(missing_ok=True)
    return _running


@pytest.fixture(scope="package")
def _tab(_running):
    """One tab for all the tests, since a new one costs more than most of them do.

    Playwright holds the thread's event loop while it is open, so it must end with the package.
    """
    if not (path := shutil.which("chromium")):
        assert not os.environ.get("ARGBEST_REQUIRE_CHROMIUM"), "chromium is missing"
        pytest.skip("needs chromium")
    with sync_playwright() as playwright:
        flags, faults = [*FLAGS, f"--app={_running.address}"], []
        context = playwright.chromium.launch_persistent_context(
            "", executable_path=path, args=flags
        )
        context.set_default_timeout(PATIENCE_MS)
        context.on("weberror", lambda fault: faults.append(fault.error))
        context.on("request", lambda r: r.url.startswith(_running.root) or faults.append(r.url))
        context.add_init_script(path=Path(__file__).with_name("person.js"))
        (page := context.pages[0]).goto(_running.address)
        yield page, faults
        context.close()


@pytest.fixture
def visit(_tab, server):
    """Open a page with no draft. A script's error, or a request elsewhere, fails the test.

    Plans, forecasts and charts are made only if the test `wants` them.
    """
    page, faults = _tab

    def visit(path="", size=DESK, wants=""):
        page.evaluate("(w) => (localStorage.clear(), sessionStorage.clear(), name = w)", wants)
        page.set_viewport_size(size)
        page.goto(f"{server.root}/{path}")
        return page

    faults.clear()
    yield visit
    page.emulate_media(media="screen")
    page.context.set_offline(False)
    assert not faults
