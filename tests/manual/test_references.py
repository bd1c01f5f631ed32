"""What the manual names exists, and what the product offers is in the manual."""

import re

import pytest

from support.manual import PAGES, blocks, prose, text_of
from support.programs import ROOT

pytestmark = pytest.mark.unsanitized

EVERY_PAGE = [*PAGES, ROOT / "CONTRIBUTING.md"]
SOURCES = ("src/**/*", "include/**/*", "cmake/**/*", "CMakeLists.txt", "tests/**/*.py", "tools/*", "bench/*")
# Options of other programs that the manual mentions beside its own.
FOREIGN_OPTIONS = {"--cflags", "--libs", "--static", "--install", "--prefix"}


def quoted(page):
    return re.findall(r"`([^`\n]+)`", prose(page))


def long_options(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", text))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.fixture(scope="module")
def options(tickline):
    """The long options of each command."""
    commands = re.findall(r"^  (\w+) ", tickline.output("--help"), re.MULTILINE)
    return {command: set(re.findall(r"(?m)^  (?:-\w,|   ) (--\S+)", tickline.output(command, "--help")))
            for command in commands}


def test_links_lead_somewhere():
    for page in EVERY_PAGE:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
            target = page.parent / path if path else page
            assert target.exists() and (not anchor or anchor in anchors(target)), (page.name, path, anchor)


def test_the_sources_cite_real_pages():
    cited = set(re.findall(r"\bdocs/[\w-]+\.md", text_of(*SOURCES)))
    assert cited and not [path for path in cited if not (ROOT / path).exists()]


def test_the_readme_leads_to_every_page():
    assert not [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text()]


def test_quoted_options_exist(options):
    every = set().union(*options.values(), FOREIGN_OPTIONS)
    for page in PAGES:
        for text in quoted(page):
            first = text.removeprefix("tickline ").split(" ")[0]
            # That page gives the options of the peers that it measures.
            if first in options or (first.startswith("-") and page.name != "performance.md"):
                assert long_options(text) <= options.get(first, every), (page.name, text)


def test_every_command_and_option_is_described(options):
    for command, own in options.items():
        pages = [text for page in PAGES if f"tickline {command}" in (text := page.read_text())]
        missing = own - {"--help"} - long_options(" ".join(pages))
        assert pages and not missing, (command, missing)


def test_our_own_names_exist():
    known = set(re.findall(r"\w+", text_of(*SOURCES)))
    for page in EVERY_PAGE:
        names = re.findall(r"\b(?:tickline|TICKLINE|TL)_\w*[^\W_]\b", page.read_text())
        # push adds these endings to each store's name.
        stems = {re.sub("_(USER|PASSWORD|TOKEN)$", "", name) for name in set(names) - known}
        assert not (unknown := stems - known), (page.name, unknown)


def released_keys():
    return set(re.findall(r"\.(\w+)", text_of("tests/compatibility/json.txt")))


def test_shown_keys_exist():
    literals = " ".join(re.findall(r'"[^"\n]*"', text_of("src/**/*.[ch]")))
    known = released_keys() | set(re.findall(r"\w+", literals + text_of("include/**/*")))
    for page in PAGES:
        shown = {key for block in blocks(page, "json") for key in re.findall(r'"([a-z0-9_]+)":', block.text)}
        shown |= set(re.findall(r"\b[a-z0-9_]+_(?:ns|bytes|percent)\b", prose(page)))
        assert not (unknown := shown - known), (page.name, unknown)


def test_every_released_key_is_described():
    described = set(re.findall(r"\w+", text_of("docs/*.md")))
    assert not (missing := released_keys() - described), missing
