import html

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harvest.markup import plain_text


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ("<p>One\n line.</p>\n<P class=x>Two<br/>lines.</P>", "One line.\n\nTwo\nlines."),
        ("&lt;p&gt;Field &lt;b&gt;notes&lt;/b&gt; &amp;amp; more&lt;/p&gt;", "Field notes & more"),
        ("Fish &amp;amp; chips, caf&eacute; &#x9332", "Fish & chips, café 録"),
        ("<ul><li>one</li> <li>two</li></ul>after", "one\ntwo\n\nafter"),
        ("<table><tr><td>a</td><td>b</td></tr><tr><td>c</td></tr></table>", "a b\nc"),
        ("H<sub>2</sub>O in <i>Salmo</i>\nnext line", "H2O in Salmo\nnext line"),
        ("<jats:p>A <jats:italic>b</jats:italic></jats:p><jats:p>C</jats:p>", "A b\n\nC"),
        ('<a href="https://example.org/?a=1&b=2" download>link</a><img src="x">', "link"),
        ("<style>p {color: red}</style><p>shown</p><script>alert(1)</script>", "shown"),
        ("<!--[if gte mso 9]><xml>Word</xml><![endif]-->pasted", "pasted"),
        (
            "<p>a < b in <untitled>, and &lt;b&gt; is bold</p>",
            "a < b in <untitled>, and <b> is bold",
        ),
        ("  padded  ", "padded"),
    ],
)
def test_html_becomes_readable_text(value, text):
    assert plain_text(value) == text


@pytest.mark.parametrize(
    "value",
    [
        "a < b",
        "<untitled>",
        "if a<b and c>d",
        "<1990-1995>",
        "Christian <VI., Dänemark, König>",
        "the <title> element",
        "Ann <ann@example.org>, <https://example.org/>",
        "https://example.org/?id=1&copy=2&reg=3",
        "AT&T; R&D; &notaword;",
        "10.1002/(SICI)1097-4571(199806)49:8<693::AID-ASI4>3.0.CO;2-0",
        "Two\n\nparagraphs & more",
    ],
)
def test_text_that_only_looks_like_markup_is_left_alone(value):
    assert plain_text(value) == value


@given(st.lists(st.text("ab1é<>&\"' ").map(lambda text: " ".join(text.split())).filter(bool)))
def test_paragraphs_come_back_whether_escaped_once_or_twice(paragraphs):
    markup = "".join(f"<p>{html.escape(paragraph)}</p>" for paragraph in paragraphs)
    assert plain_text(markup) == plain_text(html.escape(markup)) == "\n\n".join(paragraphs)
