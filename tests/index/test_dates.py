from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from index.date_spellings import LATEST_YEAR
from index.dates import read_years

SEEDED = settings(derandomize=True, max_examples=200, deadline=None, database=None)
YEARS = st.integers(1500, 2030)

ONE_YEAR = {
    "2007-08-05": 2007,
    "2007-01-03T07:14:40Z; 2007-01-03T07:14:40Z; 1999-08-05": 1999,
    "2015-08-01T07:00:00Z": 2015,
    "2015-08-01 07:00:00-0800": 2015,
    "c. 1995": 1995,
    "ca. 1955": 1955,
    "circa 1970": 1970,
    "about 1970": 1970,
    "[ca. 1905]": 1905,
    "approximately 1900": 1900,
    "1958~": 1958,
    "1950?": 1950,
    "?1829": 1829,
    "[1953?]": 1953,
    "[1954]": 1954,
    "(1896)": 1896,
    "1954.": 1954,
    "1927;": 1927,
    "1976 1976": 1976,
    "1748/1748": 1748,
    "2014-11": 2014,
    "2005-06": 2005,
    "1901-11": 1901,
    "1918 October 17": 1918,
    "18 October 1918": 1918,
    "May 2, 1792": 1792,
    "1969, April 25": 1969,
    "25.04.1969": 1969,
    "1969/04/25": 1969,
    "19690425": 1969,
    "1945-mm-24": 1945,
    "1919 January [29?]": 1919,
    "1970, printed 2011": 1970,
    "1914, cast 1961": 1914,
    "1990, re–fabricated 2009": 1990,
    "published 1780": 1780,
    "postmarked 1920": 1920,
    "1951 [i.e. 1952]": 1952,
    "1969. --": 1969,
    "c1985.": 1985,
    "1367 H. = 1948 M.": 1948,
    "1244 [1828]": 1828,
    "1371/1952.": 1952,
    "1339, [1960]": 1960,
    "1948 - 1367.": 1948,
    "1324 هـ.[1906م].": 1906,
    "١٩٤٨": 1948,
    "１９４８年": 1948,
    "昭和45年": 1970,
    "民國元年": 1912,
    "พ.ศ. ๒๕๔๐": 1997,
    "1367": 1367,
    "c. 850": 850,
    "1984-??": 1984,
    "-0044-03-15": -44,
    "AD 79": 79,
    "44 B.C.": -44,
    "Victoria, B.C., 1920": 1920,
    "info:eu-repo/date/embargoEnd/2026-11-01; 2019": 2019,
}

RANGES = {
    "1944-1945": (1944, 1945),
    "1996–2002": (1996, 2002),
    "1936?-1938?": (1936, 1938),
    "[between 1950 and 1956?]": (1950, 1956),
    "1828–9": (1828, 1829),
    "c.1830–41": (1830, 1841),
    "1969–70": (1969, 1970),
    "1981-88": (1981, 1988),
    "1998–02": (1998, 2002),
    "1810–11": (1810, 1811),
    "[1904-05]": (1904, 1905),
    "1904/05": (1904, 1905),
    "1827–?36": (1827, 1836),
    "1831 or 2": (1831, 1832),
    "1910s": (1910, 1919),
    "1980's": (1980, 1989),
    "1940’s": (1940, 1949),
    "1880s-1890s": (1880, 1899),
    "1950s-60s": (1950, 1969),
    "1900s": (1900, 1909),
    "1800s": (1800, 1899),
    "1790s-1800s": (1790, 1809),
    "late 1930s": (1937, 1939),
    "191-?": (1910, 1919),
    "[189-?]": (1890, 1899),
    "195u": (1950, 1959),
    "195X": (1950, 1959),
    "[198--]": (1980, 1989),
    "[18--]": (1800, 1899),
    "[19??]": (1900, 1999),
    "19uu": (1900, 1999),
    "Late 19th century": (1867, 1899),
    "19th century": (1800, 1899),
    "Nineteenth century": (1800, 1899),
    "18th-19th centuries": (1700, 1899),
    "late 19th-early 20th century": (1867, 1933),
    "first half of the 20th century": (1900, 1949),
    "19th century, 1920": (1800, 1920),
    "19. Jahrhundert": (1800, 1899),
    "XIXe siècle": (1800, 1899),
    "siglo XVIII": (1700, 1799),
    "3rd century BC": (-300, -201),
    "27 BC - AD 14": (-27, 14),
    "-0500/-0400": (-500, -400),
    "800-1200": (800, 1200),
    "1200-1800": (1200, 1800),
    "[1200]-[1800]": (1200, 1800),
    "1400/1980": (1400, 1980),
    "1978–2014, undated": (1978, 2014),
    "1941-1972; (bulk 1941-1943)": (1941, 1972),
    "undated (presumed 1921-1933)": (1921, 1933),
    "1925, 1930, 1963-1968": (1925, 1968),
    "14 Dec. 1911-30 Apr. 1912": (1911, 1912),
    "2/1956-9/1957": (1956, 1957),
    "1989-05-30–1990-06-16": (1989, 1990),
    "1948–9, cast c.1961": (1948, 1949),
    "1405 [1984 or 1985]": (1984, 1985),
    "1303-06 [1886-89]": (1886, 1889),
    "1381 i.e. 1962?-1386 i.e. 1966]": (1962, 1966),
    "1367 H.": (1947, 1948),
    "1953-": (1953, None),
    "1953-present": (1953, None),
    "1953/..": (1953, None),
    "1953-9999": (1953, None),
    "[196-]-": (1960, None),
    "1390- [1971- ]": (1971, None),
    "after 1945": (1945, None),
    "not before 1945": (1945, None),
    "after 2 May 1945": (1945, None),
    "before 1910": (None, 1910),
    "not after 1910": (None, 1910),
    "../1910": (None, 1910),
    "(Pre-1980)": (None, 1980),
    "after 1945, before 1950": (1945, 1950),
}

NO_YEAR = [
    *["undated", "N.D.", "uuuu", "date not known", "various", "October 23, ????", "姚秦"],
    *["info:eu-repo/date/embargoEnd/2026-11-01", "", "0000", "9999", "0001-01-01", "Dec. 25"],
    *["n.d.; [2], 420 p.", "March 16-17", "12345"],
]


@pytest.mark.parametrize(("text", "year"), ONE_YEAR.items())
def test_a_single_date_reads_as_its_year(text, year):
    assert read_years(text) == (year, year)


@pytest.mark.parametrize(("text", "years"), RANGES.items())
def test_a_period_reads_as_its_outer_years(text, years):
    assert read_years(text) == years


@pytest.mark.parametrize("text", NO_YEAR)
def test_no_year_is_invented(text):
    assert read_years(text) is None


@SEEDED
@given(st.dates(date(1000, 1, 1), date(LATEST_YEAR, 12, 31)), st.data())
def test_any_day_reads_as_its_year_in_every_spelling(day, data):
    spellings = ["%Y-%m-%d", "%Y-%m", "%d/%m/%Y", "%B %d, %Y", "%Y %b. %d", "%Y-%m-%dT01:02:03Z"]
    assert read_years(day.strftime(data.draw(st.sampled_from(spellings)))) == (day.year, day.year)


@SEEDED
@given(YEARS, YEARS, st.sampled_from(["-", " – ", "/", " to ", "?-", "\u00a0—\u00a0"]))
def test_any_two_years_read_as_their_range(one, other, joint):
    start, end = sorted([one, other])
    assert read_years(f" [ca. {start}{joint}{end}]. ") == (start, end)


PIECES = ["1", "19", "195", "1950", "1367", "0", "-", "–", "/", "?", "s", " ", "[", "]", "u", "²"]
PIECES += [" or ", "i.e.", " H.", " BC", "century", "xix", "late ", "before ", "cast", "昭和", "٣"]


@SEEDED
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=12).map("".join))
def test_any_text_gives_an_ordered_range_or_nothing(text):
    years = read_years(text)
    if years is not None:
        known = [year for year in years if year is not None]
        assert known
        assert known == sorted(known)
        assert known[-1] <= LATEST_YEAR


def test_a_very_long_date_is_read_to_its_end():
    assert read_years("1900, " * 20_000 + "1950") == (1900, 1950)
