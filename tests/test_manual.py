import functools
import importlib
import inspect
import re
import runpy
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import pytest
from markdown_it import MarkdownIt

CHECKOUT = Path(__file__).parent.parent
PAGES = [*CHECKOUT.glob("*.md"), *CHECKOUT.glob("docs/*.md")]
maker = SimpleNamespace(**runpy.run_path(str(CHECKOUT / "docs" / "make_reference.py")))


def test_the_reference_is_up_to_date():
    assert maker.PAGE.read_text("utf-8") == maker.reference(), "run `make reference`"


@pytest.mark.parametrize("module", maker.MODULES)
def test_every_public_name_has_a_docstring(module):
    assert [each.name for each in maker.public(module) if not maker.docstring(each)] == []


@pytest.mark.parametrize("module", maker.MODULES)
def test_the_reference_has_the_names_and_arguments_that_python_sees(module):
    imported = importlib.import_module(f"optimistree.{module}")
    entries = {each.name: "\n".join(maker.entry(each)) for each in maker.public(module)}
    for name in getattr(imported, "__all__", ()):
        text, value = entries[name], getattr(imported, name)
        function = value.__init__ if inspect.isclass(value) else value
        if inspect.isfunction(function) and function.__module__.startswith("optimistree"):
            for argument in inspect.signature(function).parameters.keys() - {"self"}:
                assert f"{argument}:" in text, name


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


@functools.cache
def anchors(page):
    """As GitHub makes them from the headings."""
    parsed = tokens(page)
    titles = [parsed[i + 1].content for i, each in enumerate(parsed) if each.type == "heading_open"]
    slugs = Counter(re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles)
    return {f"{slug}-{i}" if i else slug for slug, count in slugs.items() for i in range(count)}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings_that_exist(page):
    inline = [child for token in tokens(page) for child in token.children or ()]
    links = {each.attrGet("href") or each.attrGet("src") for each in inline} - {None}

    def resolves(link):
        file, _, anchor = link.partition("#")
        target = (page.parent / (file or page.name)).resolve()
        return target.exists() and (not anchor or anchor in anchors(target))

    assert [link for link in sorted(links) if "://" not in link and not resolves(link)] == []
