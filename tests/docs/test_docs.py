import re

import pytest

from tests.docs.references import DOCS, PAGES, page

README = DOCS.parent / "README.md"


@pytest.mark.parametrize("name", PAGES)
def test_the_reference_pages_match_the_code(name):
    written = (DOCS / name).read_text(encoding="utf-8")
    assert written == page(name), "run python -m tests.docs.references"


def test_every_link_between_pages_leads_somewhere():
    broken = [
        (path.name, target)
        for path in [README, *DOCS.glob("*.md")]
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", path.read_text(encoding="utf-8"))
        if not (path.parent / target).exists()
    ]
    assert not broken


def test_the_readme_lists_every_page():
    listed = README.read_text(encoding="utf-8")
    assert not [path.name for path in DOCS.glob("*.md") if f"docs/{path.name}" not in listed]
