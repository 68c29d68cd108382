import base64
import hashlib
import random

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harvest.deposits import uploads
from harvest.deposits.transfer import Parts
from tests.harvest.deposits.desks import encoded
from tests.upstreams.server import Response

DATA = random.Random(1).randbytes(2500)
MD5 = hashlib.md5(DATA).hexdigest()


@pytest.fixture
def outbox(tmp_path, monkeypatch):
    (folder := tmp_path / "outbox").mkdir()
    (folder / "data.bin").write_bytes(DATA)
    monkeypatch.setenv("SHEAF_UPLOAD_FOLDER", str(folder))
    monkeypatch.setenv("SHEAF_UPLOAD_PART_MB", str(1000 / 2**20))
    return folder


@pytest.fixture(params=["local", "s3"])
def storage(request, sheaf, invenio, elsewhere):
    if request.param == "s3":
        invenio.bucket = elsewhere
        sheaf.configure(file_hosts=[elsewhere.origin])
    yield
    assert not any("Authorization" in seen.headers for seen in elsewhere.requests)
    assert bool(elsewhere.requests) == (request.param == "s3")


def spoil_first_put(server):
    def spoilt(request):
        request.body = bytes(len(request.body))
        return server.answer(request)

    server.fail(lambda r: r.method == "PUT" and not r.path.endswith("draft"), spoilt, times=1)


def send_in_parts(ana, draft):
    upload = {"id": draft, "filename": "data.bin"}
    ana("start_multipart_upload", **upload, size=len(DATA), part_size=1000)
    for part in (3, 1, 2):
        piece = DATA[(part - 1) * 1000 : part * 1000]
        ana("upload_part", **upload, part=part, content_base64=encoded(piece))
    return upload


@pytest.mark.parametrize("late", [False, True])
def test_parts_are_verified_on_any_storage_with_no_key_sent_there(
    outbox, storage, invenio, ana, late
):
    invenio.late_checksums = late
    draft = ana.draft()
    assert ana("upload_file", id=draft, filename="from-folder", path="data.bin")["verified"]
    assert ana("complete_multipart_upload", **send_in_parts(ana, draft))["verified"]
    assert invenio.stored(draft) == {"from-folder": DATA, "data.bin": DATA}


@pytest.mark.parametrize("late", [False, True])
def test_a_part_damaged_on_the_way_is_noticed_and_the_file_removed(
    outbox, storage, invenio, ana, late
):
    invenio.late_checksums = late
    draft = ana.draft()
    spoil_first_put(invenio.bucket or invenio)
    assert "does not match" in ana.error("upload_file", id=draft, filename="a", path="data.bin")
    spoil_first_put(invenio.bucket or invenio)
    assert "does not match" in ana.error("complete_multipart_upload", **send_in_parts(ana, draft))
    assert invenio.stored(draft) == {}


def test_a_damaged_upload_leaves_the_draft_as_it_was(invenio, ana):
    draft = ana.draft()
    spoil_first_put(invenio)
    assert "does not match" in ana.error("upload_file", id=draft, filename="a", content_text="abc")
    assert invenio.stored(draft) == {}
    assert "It has no files" in ana("publish_record", id=draft)["note"]


def test_parts_can_go_straight_to_presigned_urls(sheaf, invenio, elsewhere, ana):
    invenio.bucket = elsewhere
    upload = {"id": ana.draft(), "filename": "data.bin"}
    started = ana("start_multipart_upload", **upload, size=len(DATA), part_size=2000)
    for part, piece in zip(started["parts"]["items"], (DATA[:2000], DATA[2000:]), strict=True):
        assert part["presigned"]
        httpx.put(part["url"], content=piece, trust_env=False, verify=False)
    assert "give the file's md5" in ana.error("complete_multipart_upload", **upload)
    assert ana("complete_multipart_upload", **upload, md5=MD5.upper())["verified"]


def test_an_interrupted_upload_says_which_parts_are_left(ana):
    upload = {"id": ana.draft(), "filename": "a.txt"}
    ana("start_multipart_upload", **upload, size=5, part_size=2)
    assert "must be 2 bytes" in ana.error("upload_part", **upload, part=1, content_text="a")
    assert "1 to 3" in ana.error("upload_part", **upload, part=4, content_text="a")
    assert ana("upload_part", **upload, part=2, content_text="cd")["parts_left"] == 2
    left = ana("start_multipart_upload", **upload, size=5, part_size=2)["parts"]["items"]
    assert [part["part"] for part in left] == [1, 3]
    assert "delete_file" in ana.error("start_multipart_upload", **upload, size=6, part_size=2)


def test_aborting_removes_an_unfinished_upload_and_never_a_finished_file(invenio, ana):
    draft = ana.draft()
    upload = send_in_parts(ana, draft)
    ana("abort_multipart_upload", **upload)
    assert ana("get_draft", id=draft)["files"]["total"] == 0
    ana("complete_multipart_upload", **send_in_parts(ana, draft))
    assert "not waiting for parts" in ana.error("abort_multipart_upload", **upload)
    assert invenio.stored(draft) == {"data.bin": DATA}


def test_storage_that_the_operator_has_not_named_gets_nothing(outbox, invenio, elsewhere, ana):
    invenio.bucket = elsewhere
    draft = ana.draft()
    assert "file_hosts" in ana.error("upload_file", id=draft, filename="a", path="data.bin")
    assert (elsewhere.requests, invenio.stored(draft)) == ([], {})


def test_a_url_sent_in_place_of_a_file_is_not_followed(invenio, elsewhere, ana):
    file = {"id": ana.draft(), "filename": "a"}
    ana("upload_file", **file, content_base64=encoded(DATA))
    invenio.fail(lambda r: r.path.endswith("/content"), Response(f"{elsewhere.origin}/a"))
    assert "checksum" in ana.error("read_draft_file", **file)
    assert not elsewhere.requests


def test_the_repository_fetches_a_url_that_sheaf_never_visits(invenio, elsewhere, ana, monkeypatch):
    monkeypatch.setattr(uploads, "FETCH_WAITS", (0, 0))
    draft, url = ana.draft(), f"{elsewhere.origin}/data.bin"
    fetch = {"id": draft, "filename": "data.bin", "url": url}
    assert "could not fetch" in ana.error("upload_file_from_url", **fetch)
    invenio.fetchable[url] = DATA
    assert "does not match" in ana.error("upload_file_from_url", **fetch, md5="0" * 32)
    assert invenio.stored(draft) == {}

    slow = Response({"key": "data.bin", "status": "pending"})
    invenio.fail(lambda r: r.method == "GET" and r.path.endswith("data.bin"), slow, times=2)
    assert ana("upload_file_from_url", **fetch, md5=MD5)["status"] == "pending"
    assert ana("upload_file_from_url", **fetch, md5=MD5)["verified"]
    assert not ana("upload_file_from_url", **fetch)["verified"]
    assert "delete_file" in ana.error("upload_file_from_url", **fetch | {"url": f"{url}?2"})
    assert (invenio.stored(draft), elsewhere.requests) == ({"data.bin": DATA}, [])


def test_a_file_is_replaced_only_when_asked(invenio, ana):
    file = {"id": ana.draft(), "filename": "a.txt"}
    ana("upload_file", **file, content_text="one")
    assert "already" in ana("upload_file", **file, content_text="one")["note"]
    assert "overwrite" in ana.error("upload_file", **file, content_text="two")
    assert "base64" in ana.error("upload_file", **file, content_base64="t?o", overwrite=True)
    assert invenio.stored(file["id"]) == {"a.txt": b"one"}
    ana("upload_file", **file, content_base64=base64.encodebytes(DATA).decode(), overwrite=True)
    assert invenio.stored(file["id"]) == {"a.txt": DATA}


def test_text_that_looks_like_json_is_stored_as_it_is(invenio, ana):
    draft = ana.draft()
    texts = {"a.json": '{"a":  [1, 2]}\r\n', "b.json": "[1]", "c.txt": "null", "d.txt": "12"}
    for name, text in texts.items():
        ana("upload_file", id=draft, filename=name, content_text=text)
    assert invenio.stored(draft) == {name: text.encode() for name, text in texts.items()}


def test_a_binary_file_is_read_back_in_pieces(ana):
    file, data = {"id": ana.draft(), "filename": "a.bin"}, DATA * 6
    ana("upload_file", **file, content_base64=encoded(data))
    first = ana("read_draft_file", **file)
    rest = ana("read_draft_file", **file, cursor=first["next_cursor"])
    assert (first["content"] + rest["content"], rest["next_cursor"]) == (encoded(data), None)


def test_uploads_over_a_cap_are_refused_before_any_request(outbox, invenio, ana, monkeypatch):
    monkeypatch.setenv("SHEAF_MAX_UPLOAD_MB", "0.002")
    monkeypatch.setenv("SHEAF_MAX_INLINE_UPLOAD_MB", "0.001")
    file = {"id": ana.draft(), "filename": "a"}
    invenio.requests.clear()
    assert "start_multipart_upload" in ana.error("upload_file", **file, content_text="é" * 600)
    assert "max_upload_mb" in ana.error("upload_file", **file, path="data.bin")
    assert "max_upload_mb" in ana.error("start_multipart_upload", **file, size=2500)
    assert not invenio.requests


def test_only_files_inside_the_upload_folder_are_read(outbox, tmp_path, invenio, ana):
    (secret := tmp_path / "outbox-private.txt").write_text("secret")
    (outbox / "link").symlink_to(secret)
    draft = ana.draft()
    for path in (
        str(secret),
        "../outbox-private.txt",
        "link",
        ".",
        "missing",
        "a\0b",
        "~nobody-x/a",
    ):
        assert "There is no file" in ana.error("upload_file", id=draft, filename="a", path=path)
    ana("upload_file", id=draft, filename="a", path=str(outbox / "data.bin"))
    assert invenio.stored(draft) == {"a": DATA}


def test_no_path_is_read_unless_a_folder_is_named(ana):
    refusal = ana.error("upload_file", id=ana.draft(), filename="a", path=__file__)
    assert "SHEAF_UPLOAD_FOLDER" in refusal


@given(st.lists(st.binary(max_size=20)), st.integers(1, 30))
def test_parts_are_hashed_alike_however_the_stream_is_cut(chunks, part_size):
    data = b"".join(chunks)
    pieces = [data[start : start + part_size] for start in range(0, len(data), part_size)]
    expected = [hashlib.md5(piece).hexdigest() for piece in pieces]
    assert Parts(len(data), part_size).md5s_of(iter(chunks)) == expected
