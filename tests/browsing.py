"""What a person would see in Chromium. Set ARGBEST_SCREENSHOTS to a folder to keep pictures."""

import os
import re

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

DESK, PHONE = {"width": 1280, "height": 800}, {"width": 390, "height": 844}
JARGON = re.compile(r"(?<![\w-])--[a-z]|\b(arms?|pulls?|rewards?|eps|delta|learner|bandit)\b|`")
PATIENCE_MS = 40_000
VIOLATIONS = """async () => (await axe.run({ resultTypes: ["violations"] })).violations
    .flatMap(({ help, nodes }) => nodes.map((node) => `${help}: ${node.html}`))"""

IN_VIEW = """async (node) => {
    const [seen] = await new Promise((saw) => new IntersectionObserver(saw).observe(node));
    return node.checkVisibility({ visibilityProperty: true }) && seen.intersectionRatio >= 0.98;
}"""
LOOK = """async () => {
    await Promise.all([...document.images].map((image) => image.decode()));
    const excess = document.documentElement.scrollWidth - innerWidth;
    return [excess, document.querySelector("main").innerText];
}"""

expect.set_options(timeout=PATIENCE_MS)


def seen(locator, text=None):
    """Assert that it is on the screen now, whole and with no scrolling, and holds this text."""
    if text is not None:
        expect(locator).to_contain_text(text)
    if not locator.evaluate(IN_VIEW):  # The page may be about to show it.
        expect(locator).to_be_in_viewport(ratio=0.98, timeout=PATIENCE_MS if text is None else 5000)
        assert locator.evaluate(IN_VIEW), "it is hidden, or in a closed section"


def found(locator, text=None):
    """Assert that it is seen, and holds this text, once the reader has scrolled to it."""
    locator.evaluate("(node) => node.scrollIntoView({ block: 'center' })")
    seen(locator, text)


def is_accessible(page):
    """Assert that the page passes axe-core."""
    if page.evaluate("!window.axe"):
        page.evaluate(Axe().axe_script)
    assert not page.evaluate(VIOLATIONS)


def check(page, name):
    """Assert that the page fits the screen's width, has no jargon, and is accessible."""
    excess, text = page.evaluate(LOOK)
    if folder := os.environ.get("ARGBEST_SCREENSHOTS"):
        page.screenshot(path=f"{folder}/{name}.png", full_page=True)
    assert excess <= 0, "too wide"
    assert not JARGON.search(text)
    is_accessible(page)
