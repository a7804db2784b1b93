"""Read a report as its reader would."""

import base64
import csv
from html.parser import HTMLParser
from xml.etree import ElementTree

NAMES = ["<script>alert(1)</script>", "$x$", "[red]", r"_a & $\frac$ {{ 7 }}"]
ROWS = ['"><img src=x>', "$y$", "[/bold]", "行"]
MEANS = [[0.9, 0.1, 0.2, 0.3], [0.1, 0.9, 0.2, 0.3], [0.1, 0.1, 0.9, 0.3], [0.1, 0.1, 0.2, 0.9]]


def awkward_table(folder):
    """Write a table whose names would be markup in a page, a plot or a terminal."""
    path = folder / "awkward.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        lines = [[name, *means] for name, means in zip(ROWS, MEANS, strict=True)]
        csv.writer(file).writerows([["case", *NAMES], *lines])
    return path


class Read(HTMLParser):
    """A page's `tags`, its `texts` by the tag around them, and the words in its `pictures`."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.texts, self.pictures, self.addresses = [], [], {}, []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        self.tags.append(tag)
        self.addresses += [attrs[key] for key in ("src", "href") if key in attrs]
        if tag == "img":
            svg = ElementTree.fromstring(base64.b64decode(attrs["src"].partition(",")[2]))
            self.pictures[attrs["alt"]] = [text.text for text in svg.findall(".//{*}text")]

    def handle_data(self, data):
        if data.strip():
            self.texts.append((self.tags[-1], data.strip()))

    def within(self, *tags):
        return [text for tag, text in self.texts if tag in tags]

    @property
    def conclusion(self):
        return self.within("h1")[0]

    @property
    def words(self):
        return " ".join(text for tag, text in self.texts if tag not in ("style", "title"))
