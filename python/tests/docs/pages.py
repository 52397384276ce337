"""Reads the manual's pages as Markdown: their samples, code spans, links and anchors."""

import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[3]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


class Sample(NamedTuple):
    page: Path
    line: int
    """The line of the opening fence, counted from 1."""
    language: str
    text: str


def _tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def _inline(page):
    return [child for token in _tokens(page) for child in token.children or []]


def samples(page):
    """Indented blocks count too. They have no language, so no test accepts them."""
    blocks = (token for token in _tokens(page) if token.type in ("fence", "code_block"))
    return [Sample(page, each.map[0] + 1, each.info.split(",")[0], each.content) for each in blocks]


def code_spans(page):
    return [token.content for token in _inline(page) if token.type == "code_inline"]


def links(page):
    """Where its links and images lead."""
    targets = (token.attrGet("href") or token.attrGet("src") for token in _inline(page))
    return [target for target in targets if target]


def anchors(page):
    """The names that GitHub gives its headings."""
    tokens = _tokens(page)
    titles = (tokens[i + 1] for i, token in enumerate(tokens) if token.type == "heading_open")
    texts = ("".join(child.content for child in title.children) for title in titles)
    names = Counter(re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-") for text in texts)
    return {f"{name}-{i}" if i else name for name, count in names.items() for i in range(count)}
