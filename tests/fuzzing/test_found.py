"""Inputs that once took time in the square of their size."""

import pytest

from harvest.errors import BadReplyError
from harvest.sources.web_pages import parse_html
from index.locators import locators


def test_an_identifier_too_long_to_look_up_is_no_address():
    assert locators("https://town.example" + "/handle/1/" * 300) == []


def test_a_page_that_nests_without_end_is_refused():
    with pytest.raises(BadReplyError):
        parse_html("<div>" * 20_000)
