"""Runs the examples of the README and the tutorial, and follows the links of the whole manual."""

import re
import shlex
from pathlib import Path
from urllib.parse import unquote

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCED_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)

NOT_RUN = {"cargo install --path . --locked", "tests/run"}

# These flags are added to each command, or replace its own, so that it takes a moment.
COARSE = {"--dpi": "40"}
SIMULATION = COARSE | {"--backend": "cpu", "--threads": "1", "--size": "32"}
SMALL_FLAGS = {
    "pearson": SIMULATION | {"--time": "100"},
    "sweep": SIMULATION,
    "run": SIMULATION,
    "fit": SIMULATION | {"--budget": "24"},
    "screen": COARSE | {"--threads": "1", "--sample": "2000"},
    "plot": COARSE,
}
# These values replace the page's own.
SMALL_VALUES = {
    "k=0.03:0.076:0.001": "k=0.06:0.076:0.016",
    "F=0.0025:0.08:0.0025": "F=0.04:0.08:0.04",
    "134": "33",
}


def commands(block):
    lines = block.replace("\\\n", " ").splitlines()
    return [words for line in lines if (words := shlex.split(line, comments=True))]


def made_small(arguments):
    arguments = [SMALL_VALUES.get(word, word) for word in arguments]
    for flag, value in SMALL_FLAGS.get(arguments[0], {}).items():
        if flag in arguments:
            arguments[arguments.index(flag) + 1] = value
        else:
            arguments += [flag, value]
    return arguments


@pytest.mark.parametrize("page", ["README.md", "docs/tutorial.md"])
def test_the_examples_run_in_order_and_write_the_files_that_the_page_names(page, command):
    text = (ROOT / page).read_text(encoding="utf-8")
    prose = FENCED_BLOCK.sub("", text)
    assert not re.search(r"^(    |\t| *```)", prose, re.MULTILINE), "a block would not be run"

    variables = {}
    for block in FENCED_BLOCK.finditer(text):
        language, code = block.groups()
        if language == "sh":
            for words in commands(code):
                if shlex.join(words) not in NOT_RUN:
                    assert words[0] == "feedkill"
                    command(*made_small(words[1:]))
        elif language == "python":
            exec(compile(code, page, "exec"), variables)
        elif language == "toml":
            name = re.findall(r"`(\S+\.toml)`", text[: block.start()])[-1]
            Path(name).write_text(code, encoding="utf-8")
        else:
            assert language == "text", "only printed output is not run"

    named = re.findall(r"`((?:out|paper)/\S+)`", prose)
    assert named
    assert [path for path in named if not Path(path).exists()] == []


def prose_of(page):
    return FENCED_BLOCK.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    """The anchors that GitHub gives to the headings. A repeated heading gets a number."""
    found = set()
    for heading in re.findall(r"^#+ +(.*?) *$", prose_of(page), re.MULTILINE):
        title = re.sub(r"\[(.*?)\]\(.*?\)", r"\1", heading)
        anchor = first = re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-")
        repeats = 0
        while anchor in found:
            repeats += 1
            anchor = f"{first}-{repeats}"
        found.add(anchor)
    return found


def relative_links(page):
    text = re.sub(r"`[^`\n]*`", "", prose_of(page))
    links = re.findall(r"\]\(([^)\s]+)\)", text) + re.findall(r'(?:src|href)="([^"]+)"', text)
    return [unquote(link) for link in links if not re.match(r"[a-z]+:", link)]


def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_relative_link_leads_somewhere(page):
    assert [link for link in relative_links(page) if not leads_somewhere(page, link)] == []


def test_the_readme_lists_every_page():
    listed = {ROOT / link for link in relative_links(PAGES[0])}
    assert [page.name for page in PAGES[1:] if page not in listed] == []
