"""The pages as headless Chromium lays them out."""

import html
import json
import re

import numpy as np
from pages import NAMES
from PIL import Image

import argbest as ab

# The pages run no script, so a frame around them takes the measurements.
FRAME = """<!doctype html><body style="margin: 0">
<iframe src="page.html" width="900" height="5000" style="border: 0"></iframe>
<iframe src="page.html" width="380" height="100"></iframe>
<pre></pre>
<script>
onload = () => document.querySelector("pre").textContent = JSON.stringify(
  [...document.querySelectorAll("iframe")].map(({contentDocument: page}) => {
    const unfold = open => page.querySelectorAll("details").forEach(part => part.open = open);
    unfold(true);
    const seen = {
      overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
      pictures: [...page.images].map(image => image.naturalWidth),
      scripts: page.scripts.length,
      fetched: page.defaultView.performance.getEntriesByType("resource").length,
      top: page.querySelector("h1").getBoundingClientRect().top,
      cells: [...page.querySelectorAll("td")].map(cell => cell.innerText),
    };
    unfold(false);
    return seen;
  }));
</script>"""


def test_a_large_page_with_awkward_names_renders_on_a_desk_and_a_phone(tmp_path, chromium):
    rows = [*NAMES, *(f"{'unbroken' * 20}{row}" for row in range(396))]
    means = np.eye(4)[np.arange(400) % 4]
    problem = ab.Problem(ab.Table(means, arms=NAMES, scenarios=rows), eps=0.1, noise="none")
    dec = ab.measures.decision_estimation_coefficient(problem, radius=1, center="mean")
    page = ab.to_html(dec, problem=problem)
    (tmp_path / "page.html").write_text(page, encoding="utf-8")
    (frame := tmp_path / "frame.html").write_text(FRAME)
    shot = tmp_path / "shot.png"
    flags = ("--dump-dom", f"--screenshot={shot}", "--window-size=900,4000")
    dom = chromium(frame, "--allow-file-access-from-files", *flags)

    desk, phone = json.loads(html.unescape(re.search(r"<pre>(.+)</pre>", dom)[1]))
    for seen in (desk, phone):
        assert (seen["overflow"], seen["scripts"], seen["fetched"]) == (0, 0, 0)
        assert seen["top"] < 100
        assert len(seen["pictures"]) == page.count("<img ") >= 3
        assert min(seen["pictures"]) > 300
        assert set(rows) <= set(seen["cells"])
    pixels = np.asarray(Image.open(shot).convert("RGB")).astype(int)
    good_cells = np.abs(pixels - (0x08, 0x30, 0x6B)).max(axis=2) < 4
    assert good_cells.sum() > 50_000  # A quarter of the heat map.
