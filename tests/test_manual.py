"""The links of the manual."""

import re

import pytest

from tests.support.scratch import REPOSITORY

README = REPOSITORY / "README.md"
DOCS = sorted((REPOSITORY / "docs").glob("*.md"))


def prose_of(page):
    """Without its fenced examples, whose comments would pass for headings."""
    return re.sub(r"(?ms)^(```+).*?^\1$", "", page.read_text(encoding="utf-8"))


def links_of(page):
    """Each link into the repository, as a path and an anchor."""
    for target in re.findall(r"\]\(([^\s):]+)\)", prose_of(page)):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def anchors_of(page):
    """As GitHub makes them: lower case, no punctuation, and dashes for spaces."""
    headings = re.findall(r"(?m)^#+ (.*)", prose_of(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [README, REPOSITORY / "CHANGELOG.md", *DOCS], ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, anchor in links_of(page):
        assert path.exists()
        assert not anchor or anchor in anchors_of(path), path


def test_the_readme_lists_every_page():
    assert set(DOCS) - {path for path, _ in links_of(README)} == set()
