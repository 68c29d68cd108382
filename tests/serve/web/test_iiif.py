import io
import json
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from index.errors import UsageError
from index.records import Record
from serve.web.iiif.image_request import MAX_AREA, largest, read_request
from tests.render.pdfs import scan_pdf, text_pdf
from tests.serve.web.serving import harvest, publish_file, start_site

COLOURS = "from iiif_validator.validator import ValidationInfo as V; print(V().colorInfo)"
SEEDED = "import random, runpy, sys; random.seed(1); del sys.argv[0]; runpy.run_path(sys.argv[0])"
READ_MANIFEST = (
    "import json, sys, iiif_prezi3; print(len(iiif_prezi3.Manifest(**json.load(sys.stdin)).items))"
)


def validator(tools, *arguments, **options):
    command = [tools / "iiif/bin/python", "-c", *arguments]
    ran = subprocess.run(command, capture_output=True, text=True, **options)
    assert ran.returncode == 0, ran.stderr
    return ran


def test_images_pass_the_official_validator_at_level_2(sheaf, oai, tools):
    colours = validator(tools, COLOURS).stdout.splitlines()[-1]
    squares = Image.new("RGB", (1000, 1000))
    for x, column in enumerate(json.loads(colours.replace("(", "[").replace(")", "]"))):
        for y, colour in enumerate(column):
            squares.paste(tuple(colour), (x * 100, y * 100, x * 100 + 100, y * 100 + 100))
    publish_file(oai, "Squares", scan_pdf(squares))
    file = harvest(sheaf, oai)["log.pdf"]
    # The validator calls as a page of its own site would.
    site = start_site(sheaf, allowed_origins=["http://iiif.io"])
    where = ["-s", site.base_url.netloc.decode(), "-p", "iiif/image", "-i", f"{file}-1"]
    script = tools / "iiif/bin/iiif-validate.py"
    ran = validator(tools, SEEDED, script, *where, "--version=3.0", "--level=2")
    assert ran.stderr.count("PASS") >= 30
    assert "0 failures" in ran.stderr


def test_a_manifest_passes_the_official_model(sheaf, oai, tools):
    log = publish_file(oai, "Log", text_pdf(["One", "Two"]))
    oai.edit(log, rights="https://creativecommons.org/licenses/by/4.0/", language="ara")
    harvest(sheaf, oai)
    manifest = start_site(sheaf).get(f"/iiif/record/{log.id}/manifest.json")
    assert validator(tools, READ_MANIFEST, input=manifest.text).stdout == "2\n"
    assert manifest.json()["rights"] == "http://creativecommons.org/licenses/by/4.0/"
    assert manifest.json()["viewingDirection"] == "right-to-left"


def test_what_a_manifest_names_is_served(sheaf, oai):
    log = publish_file(oai, "Log", text_pdf(["The dredger sank."]))
    harvest(sheaf, oai)
    sheaf.store(Record("bare", "No files"))
    site = start_site(sheaf)
    manifest = site.get(f"/iiif/record/{log.id}/manifest.json").json()
    [canvas] = manifest["items"]
    body = canvas["items"][0]["items"][0]["body"]
    assert Image.open(io.BytesIO(site.get(body["id"]).content)).size == (
        body["width"],
        body["height"],
    )
    information = site.get(body["service"][0]["id"], follow_redirects=True).json()
    assert (information["width"], information["height"]) == (canvas["width"], canvas["height"])
    [text] = site.get(canvas["annotations"][0]["id"]).json()["items"]
    assert (text["body"]["value"], text["target"]) == ("The dredger sank.", canvas["id"])
    thumbnail = site.get(manifest["thumbnail"][0]["id"])
    again = site.get(thumbnail.url, headers={"If-None-Match": thumbnail.headers["etag"]})
    assert (thumbnail.status_code, again.status_code) == (200, 304)
    assert site.get("/iiif/record/town:bare/manifest.json").status_code == 404


def test_the_tool_gives_a_long_manifest_in_bounded_parts(sheaf, oai):
    log = publish_file(oai, "Log", text_pdf([f"Page {n}" for n in range(45)]))
    harvest(sheaf, oai)
    labels, cursor, parts = [], None, 0
    while cursor or not parts:
        part = sheaf.mcp("get_iiif_manifest", id=log.id, cursor=cursor)
        assert len(json.dumps(part)) < 21_000
        labels += [canvas["label"]["none"][0] for canvas in part["manifest"]["items"]]
        cursor, parts = part["next_cursor"], parts + 1
    assert (labels, part["total"]) == ([str(n) for n in range(1, 46)], 45)
    assert parts > 1
    assert "sheaf serve" in part["note"]


@pytest.mark.parametrize(
    ("region", "size", "box", "result"),
    [
        ("full", "max", (0, 0, 300, 200), (300, 200)),
        ("square", "50,", (50, 0, 200, 200), (50, 50)),
        ("125,15,200,200", "max", (125, 15, 175, 185), (175, 185)),
        ("pct:41.6,7.5,40,70", ",70", (125, 15, 120, 140), (60, 70)),
        ("full", "!225,100", (0, 0, 300, 200), (150, 100)),
        ("full", "^pct:50", (0, 0, 300, 200), (150, 100)),
        ("0,0,300,1", "30,", (0, 0, 300, 1), (30, 1)),
    ],
)
def test_regions_and_sizes_mean_what_the_specification_says(region, size, box, result):
    assert read_request((300, 200), region, size, "0", "default.jpg")[:2] == (box, result)


numbers = st.integers(0, 70_000)
regions = st.just("full") | st.builds(
    "{}{},{},{},{}".format, st.sampled_from(["", "pct:"]), *[st.integers(0, 120) | numbers] * 4
)
sizes = st.builds(
    str.format,
    st.sampled_from(["max", "{},", ",{}", "{},{}", "!{},{}", "pct:{}"]),
    numbers,
    numbers,
)


@given(st.tuples(*[st.integers(1, 65_000)] * 2), regions | st.text(), sizes | st.text())
def test_a_request_is_refused_or_lies_within_the_page_and_the_limits(page, region, size):
    assert largest(largest(page)) == largest(page)
    try:
        (x, y, w, h), (width, height), *_ = read_request(page, region, size, "0", "default.jpg")
    except UsageError:
        return
    assert 0 < width <= w <= page[0] - x
    assert 0 < height <= h <= page[1] - y
    assert width * height <= MAX_AREA
