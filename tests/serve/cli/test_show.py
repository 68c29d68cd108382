import re

from index.records import Record
from tests.render.pdfs import text_pdf
from tests.serve.web.serving import harvest, publish_file


def test_a_records_files_are_listed_and_their_text_can_be_read(sheaf, oai):
    pages = ["The dredger sank in the fairway.", "She was raised in March and sold."]
    log = publish_file(oai, "Log", text_pdf(pages))
    harvest(sheaf, oai)
    shown = sheaf("show", log.id).stdout
    assert f"log.pdf (2 pages) {oai.origin}/log.pdf" in shown
    assert "--text" in shown
    expected = f"[log.pdf, page 1]\n{pages[0]}\n\n[log.pdf, page 2]\n{pages[1]}\n\n"
    assert sheaf("show", log.id, "--text").stdout == expected


def test_a_transcription_is_printed_as_text(sheaf):
    sheaf.store(Record("1", "Letter", text="Dear Sir,\x1b[2J\nThe pier fell."), Record("2", "Map"))
    printed = sheaf("show", "town:1", "--text").stdout
    assert "\nThe pier fell." in printed
    assert "\x1b" not in printed
    assert "no full text" in sheaf("show", "town:2", "--text", code=1).stderr


def test_every_child_can_be_reached_in_order(sheaf):
    children = [Record(f"c{n}", f"File {n}", parent="top", position=n) for n in range(120)]
    sheaf.store(Record("top", "Fonds"), *children)
    printed = latest = sheaf("show", "town:top").stdout
    while more := re.search(r"--cursor (\S+)", latest):
        printed += (latest := sheaf("show", "town:top", "--cursor", more[1]).stdout)
    assert re.findall(r"town:c(\d+)", printed) == [str(n) for n in range(120)]


def test_the_address_of_a_page_in_the_reading_room_names_its_record(sheaf):
    sheaf.store(Record("12/3", "Letter"))
    page = "https://archive.example/record/town:12%2F3?page=2#contents"
    assert sheaf.json("show", page)["id"] == "town:12/3"
