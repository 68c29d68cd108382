"""A hundred nights of a catalogue's life, with its accidents.

For more seeds: SIMULATION_SEEDS=20 pytest tests/harvest/test_simulation.py
"""

import hashlib
import itertools
import os
import random
from collections import Counter, defaultdict
from datetime import timedelta

import pytest

from index.query.parsing import parse
from index.reading.pages import search_pages
from tests.render.pdfs import text_pdf
from tests.upstreams.server import HANG_UP, Response

NIGHTS = 100
SEEDS = range(int(os.environ.get("SIMULATION_SEEDS", "1")))


class Town:
    """The catalogue's staff and Sheaf's operator, and what a visitor should see of their work."""

    def __init__(self, sheaf, oai, dice):
        self.sheaf, self.oai, self.dice = sheaf, oai, dice
        self.words = (f"zq{n}x" for n in itertools.count())
        self.stamps = defaultdict(set)
        self.pdfs = {}
        self.closed = set()
        self.taken_down = set()
        self.kills = 0
        for _ in range(70):
            self.add(days_ago=dice.randrange(400))

    def some(self, most, *, public=True):
        records = [r for r in self.oai.records.values() if (r.state == "public") == public]
        return self.dice.sample(records, min(self.dice.randint(1, most), len(records)))

    def age(self):
        return self.dice.choice([0, 0, self.dice.randrange(400)])

    def add(self, days_ago, **fields):
        record = self.oai.publish(f"Ledger {next(self.words)}", days_ago=days_ago, **fields)
        self.stamps[record.id].add(record.datestamp)
        return record

    def publish(self):
        for _ in range(self.dice.randint(1, 4)):
            self.add(self.age())

    def publish_pdf(self):
        path = f"/{next(self.words)}.pdf"
        self.attach(self.add(self.age(), identifier=self.oai.origin + path), path)

    def attach(self, record, path):
        word = next(self.words)
        content = text_pdf([f"Page {word}"])
        headers = {"Content-Type": "application/pdf", "ETag": f'"{word}"'}
        self.oai.pages[path] = Response(content, headers=headers)
        self.pdfs[record.id] = (path, word, hashlib.sha256(content).hexdigest())

    def replace_pdf(self):
        for record in self.some(60):
            if record.id in self.pdfs and record.id not in self.closed:
                return self.attach(record, self.pdfs[record.id][0])
        return None

    def close_or_open_pdf(self):
        if self.pdfs:
            identifier = self.dice.choice(list(self.pdfs))
            self.closed ^= {identifier}
            path = self.pdfs[identifier][0]
            self.oai.pages[path].status = 403 if identifier in self.closed else 200

    def edit(self):
        for record in self.some(4):
            self.oai.edit(record, days_ago=self.age(), title=f"Ledger {next(self.words)}")
            # No harvester can notice an edit that is backdated to a datestamp it already has.
            while record.datestamp in self.stamps[record.id]:
                self.oai.edit(record, days_ago=self.dice.randrange(400))
            self.stamps[record.id].add(record.datestamp)

    def hide(self):
        self.oai.hide(*self.some(3), tombstone=self.dice.random() < 0.5)

    def hide_en_masse(self):
        public = [record for record in self.oai.records.values() if record.state == "public"]
        spared = self.some(8)
        self.oai.hide(*(r for r in public if r not in spared), tombstone=self.dice.random() < 0.2)

    def bring_back(self, most=3):
        for record in self.some(most, public=False):
            record.state = "public"
            self.stamps[record.id].add(record.datestamp)
            if self.dice.random() < 0.3:
                self.oai.edit(record)
                self.stamps[record.id].add(record.datestamp)

    def bring_back_en_masse(self):
        self.bring_back(500)

    def take_down(self):
        if held := sorted(self.sheaf.held()):
            self.taken_down.add(identifier := self.dice.choice(held))
            self.sheaf("withdraw", identifier)

    def undo_takedown(self):
        if self.taken_down:
            self.taken_down.remove(identifier := self.dice.choice(sorted(self.taken_down)))
            self.sheaf("withdraw", "--undo", identifier)

    def visible(self):
        shown = self.oai.public_ids() - self.taken_down
        return {r.id: r.fields["title"] for r in self.oai.records.values() if r.id in shown}


CHANCES = {
    Town.publish: 0.4,
    Town.publish_pdf: 0.08,
    Town.replace_pdf: 0.03,
    Town.close_or_open_pdf: 0.06,
    Town.edit: 0.5,
    Town.hide: 0.4,
    Town.hide_en_masse: 0.06,
    Town.bring_back: 0.3,
    Town.bring_back_en_masse: 0.25,
    Town.take_down: 0.06,
    Town.undo_takedown: 0.04,
}


class Night:
    """One harvest. Each method is one way for it to go, and gives the report, if any."""

    def __init__(self, town):
        self.town, self.sheaf, self.oai, self.dice = town, town.sheaf, town.oai, town.dice
        self.oai.faults.clear()
        self.oai.requests.clear()

    def strike(self, answer, times):
        # A night takes about ten requests.
        after = self.dice.randrange(8)
        self.oai.fail(lambda _: len(self.oai.requests) > after, answer, times)

    def calm(self, *options):
        (report,) = self.sheaf.json("harvest", *options, code=None)["catalogues"]
        return report

    def outage(self):
        sign_in = Response("<html><form>Sign in</form></html>")
        answers = [Response("Down", 503), Response("Oops", 500), HANG_UP, sign_in]
        self.strike(self.dice.choice(answers), self.dice.choice([1, 3, 6, 10**6]))
        return self.calm()

    def lost_replies(self):
        self.strike(HANG_UP, self.dice.randint(1, 3))
        return self.calm()

    def cut_pages(self):
        share = self.dice.random()

        def cut(request):
            whole = self.oai.answer(request)
            body = whole.body[: int(len(whole.body) * share)]
            # Only its stated length can tell that a file is cut.
            stated = {"Content-Length": len(whole.body)} if request.path != "/oai" else {}
            sent = iter([body if isinstance(body, bytes) else body.encode()])
            return Response(sent, whole.status, whole.headers | stated)

        self.strike(cut, self.dice.choice([1, 6, 10**6]))
        return self.calm()

    def forgotten_token(self):
        lost = self.oai.error("badResumptionToken")
        self.oai.fail(lambda r: "resumptionToken" in r.query, lost, self.dice.randint(1, 4))
        return self.calm()

    def stopped_early(self):
        return self.calm("--limit", 1)

    def changed_meanwhile(self):
        """Hiding shifts the pages under the walk. What is seen of it depends on the moment."""

        def shift(request):
            self.oai.hide(*victims)
            return self.oai.answer(request)

        victims = self.town.some(4)
        self.strike(shift, 1)
        self.calm()
        self.oai.hide(*victims)

    def killed(self):
        def kill(_):
            harvest.kill()
            return HANG_UP

        self.strike(kill, 1)
        harvest = self.sheaf.spawn("harvest")
        harvest.communicate()
        self.town.kills += harvest.returncode not in (0, 1)


NIGHTS_OF_EACH = {
    Night.calm: 50,
    Night.outage: 12,
    Night.lost_replies: 7,
    Night.cut_pages: 10,
    Night.forgotten_token: 5,
    Night.stopped_early: 5,
    Night.changed_meanwhile: 5,
    Night.killed: 6,
}


def assert_mirrors(town):
    sheaf, mirror, visible = town.sheaf, town.sheaf.mirror, town.visible()
    entries = mirror.store.by_id(sorted(sheaf.held()))
    assert {i: entry.record.title for i, entry in entries.items()} == visible
    assert mirror.catalogue("town").records == len(visible)

    def indexed(query):
        return sorted(itertools.chain(*mirror.index.find_all(parse(query))))

    assert indexed("ledger") == sorted(entry.number for entry in entries.values())
    for entry in entries.values():
        assert indexed(entry.record.title) == [entry.number]

    pdfs = {i: pdf for i, pdf in town.pdfs.items() if i in visible and i not in town.closed}
    hits = search_pages(mirror, "page", limit=100).hits
    assert {(hit.record_id, hit.snippet) for hit in hits} == {
        (identifier, f"Page {word}") for identifier, (_, word, _) in pdfs.items()
    }
    assert indexed("page") == sorted(entries[identifier].number for identifier in pdfs)
    with mirror.private.reading() as connection:
        set_aside = set(connection.exec_driver_sql("SELECT sha256 FROM kept_files").scalars())
    on_disk = {hashlib.sha256(p.read_bytes()).hexdigest() for p in sheaf.home.rglob("*.pdf")}
    assert on_disk == {sha256 for *_, sha256 in pdfs.values()} | set_aside


@pytest.mark.parametrize("seed", SEEDS)
def test_after_each_complete_run_the_mirror_is_the_visitors_view(sheaf, oai, seed, monkeypatch):
    monkeypatch.setenv("SHEAF_FILE_RECHECK_DAYS", "0")
    dice = random.Random(seed)
    oai.page_size = 25
    oai.granularity = dice.choice([oai.granularity, "YYYY-MM-DD"])
    oai.size_error = dice.choice([0, None])
    town, seen = Town(sheaf, oai, dice), Counter()
    sheaf.add(oai.url)
    ways = [way for way, nights in NIGHTS_OF_EACH.items() for _ in range(nights)]
    for night, way in enumerate(dice.sample(ways, NIGHTS)):
        oai.now += timedelta(days=1)
        happened = [event for event, chance in CHANCES.items() if dice.random() < chance]
        for event in happened:
            event(town)
        before = sheaf.held()
        report = way(Night(town))
        print(night, way.__name__, [event.__name__ for event in happened], report)
        # Whatever went wrong, nothing public is lost and nothing hidden comes in.
        after, visible = sheaf.held(), town.visible().keys()
        assert before & visible <= after
        assert not after & town.taken_down
        if report is None:
            continue
        assert after - before <= visible
        en_masse = report["set_aside"] > 0
        assert report["complete"] or en_masse or way is not Night.calm
        if report["complete"] or way is Night.calm:
            assert_mirrors(town)
        seen.update(complete=report["complete"], failed=not report["complete"])
    assert seen["complete"] > 45 and seen["failed"] > 5 and town.kills > 0


def test_a_closed_file_is_still_awaited_after_its_record_was_set_aside(sheaf, oai):
    oai.page_size = 100
    town = Town(sheaf, oai, random.Random(0))
    town.publish_pdf()
    sheaf.add(oai.url)
    sheaf("harvest")
    town.close_or_open_pdf()
    sheaf("harvest")
    # Dated well before the last harvest, nothing is read again unless the sweep asks for it.
    oai.now += timedelta(days=30)
    town.add(days_ago=0)
    sheaf("harvest")
    oai.hide(*list(oai.records.values())[:-1])
    assert "vanished at once" in str(sheaf("harvest", code=1))
    for record in oai.records.values():
        record.state = "public"
    town.close_or_open_pdf()
    sheaf("harvest")
    assert_mirrors(town)
