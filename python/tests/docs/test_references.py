"""What the manual points to exists: files, headings, commands and their options."""

import re
from functools import cache
from urllib.parse import unquote, urlsplit

import pytest
from pages import PAGES, ROOT, anchors, code_spans, links
from terminal import help_of

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@cache
def subcommands(*command):
    listed = help_of(*command).partition("Commands:\n")[2].partition("\n\n")[0]
    return set(re.findall(r"^  (\w+)", listed, re.MULTILINE)) - {"help"}


@cache
def options(*command):
    """Those of its subcommands too."""
    own = set(re.findall(r"--[\w-]+", help_of(*command)))
    return own.union(*(options(*command, name) for name in subcommands(*command)))


@each_page
def test_links_lead_somewhere(page):
    for link in map(urlsplit, links(page)):
        if not link.scheme:
            target = page.parent / unquote(link.path) if link.path else page
            assert target.exists(), link.geturl()
            assert not link.fragment or unquote(link.fragment) in anchors(target), link.geturl()


@each_page
def test_commands_in_the_text_exist_with_their_options(page):
    for span in code_spans(page):
        if call := re.match(r"(?:sudo )?dacd ([a-z]+)(.*?)( -- |$)", span):
            assert call[1] in subcommands(), span
            assert set(re.findall(r"--[\w-]+", call[2])) <= options(call[1]), span


def test_the_readme_lists_every_page():
    assert set(PAGES[1:]) <= {ROOT / urlsplit(link).path for link in links(PAGES[0])}


def test_the_page_of_commands_has_every_one():
    words = re.findall(r"[a-z]+", " ".join(code_spans(ROOT / "docs/commands.md")))
    assert len(subcommands()) > 20 and subcommands() <= set(words)
