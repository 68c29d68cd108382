import re
import shlex

import pytest
import typer

from serve.cli.main import COMMANDS, cli
from serve.settings import Settings
from tests.docs.references import DOCS, PAGES, page

README = DOCS.parent / "README.md"


@pytest.mark.parametrize("name", PAGES)
def test_the_reference_pages_match_the_code(name):
    written = (DOCS / name).read_text(encoding="utf-8")
    assert written == page(name), "run python -m tests.docs.references"


def leads_somewhere(source, link):
    name, _, anchor = link.partition("#")
    target = source.parent / name if name else source
    if not (anchor and target.exists()):
        return target.exists()
    headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
    return anchor in {re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings}


def test_every_link_between_pages_leads_somewhere():
    broken = [
        (path.name, link)
        for path in [*DOCS.parent.glob("*.md"), *DOCS.glob("*.md")]
        for link in re.findall(r"\]\((?!https?:)([^)]+)", path.read_text(encoding="utf-8"))
        if not leads_somewhere(path, link)
    ]
    assert not broken


def test_the_manual_names_only_commands_variables_and_modules_that_exist():
    prose = "\n".join(path.read_text(encoding="utf-8") for path in [README, *DOCS.glob("*.md")])
    assert not set(re.findall(r"(?:`|^)sheaf ([a-z]+)", prose, re.M)) - COMMANDS.keys()
    variables = {name.lower() for name in re.findall(r"SHEAF_(?!STAFF_KEY|HOME)([A-Z_]+)", prose)}
    assert not variables - Settings.model_fields.keys()
    paths = re.findall(r"`((?:harvest|index|render|schedules|serve|tests)/[\w/.]*)`", prose)
    assert not [path for path in paths if not (DOCS.parent / path).exists()]


def test_the_readme_lists_every_page():
    listed = README.read_text(encoding="utf-8")
    assert not [path.name for path in DOCS.glob("*.md") if f"docs/{path.name}" not in listed]


def test_every_example_in_the_manual_is_a_command_line_that_sheaf_accepts():
    group = typer.main.get_group(cli)
    for path in [README, *DOCS.glob("*.md")]:
        for line in re.findall(r"^(?:    )?sheaf (.*)", path.read_text(encoding="utf-8"), re.M):
            words, command = shlex.split(line.partition(" > ")[0], comments=True), group
            while hasattr(command, "get_command") and words:
                command = command.get_command(None, words.pop(0))
            assert command, line
            command.make_context(line, words)
