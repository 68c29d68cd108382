import re
import threading
import time

import httpx
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import update

from index.store.tables import catalogues, entries
from serve.app import App
from serve.web.server import _upkeep
from tests.serve.web.serving import harvest, start_site


def age(sheaf, table, hours, column="verified_at"):
    with sheaf.mirror.database.writing() as connection:
        connection.execute(update(table).values({column: time.time() - hours * 3600}))


def eventually(condition):
    while not condition():
        time.sleep(0.05)


def real_server(sheaf):
    process = sheaf.spawn("serve", "--port", "0")
    address = re.search(r"http://127\.0\.0\.1:\d+", process.stdout.readline())[0]
    client = httpx.Client(base_url=address, trust_env=False, verify=False, timeout=60)
    return process, sheaf.enter_context(client)


def test_health_tells_ok_stale_and_broken_apart(sheaf, oai):
    def health():
        answer = site.get("/healthz")
        town = answer.json().get("catalogues", {}).get("town", {})
        return answer.status_code, answer.json()["status"], town.get("status")

    oai.fill(2)
    sheaf.add(oai.url)
    site = start_site(sheaf)
    assert health() == (200, "stale", "unharvested")
    sheaf("harvest")
    assert health() == (200, "ok", "ok")
    age(sheaf, catalogues, 49)
    assert health() == (200, "stale", "stale")
    assert "withheld" not in sheaf("status").stdout
    age(sheaf, catalogues, 31 * 24)
    assert health() == (200, "stale", "withheld")
    assert "withheld until" in sheaf("status").stdout
    with sheaf.mirror.database.writing() as connection:
        connection.exec_driver_sql("ALTER TABLE entries RENAME TO lost")
    assert health() == (503, "broken", None)
    assert site.get("/record/town:1").status_code == 503


def test_metrics_count_by_route_and_hold_nothing_that_was_typed(sheaf, oai):
    oai.fill(2)
    harvest(sheaf, oai)
    site = start_site(sheaf)
    for path in ("/search?q=secret", "/search", "/record/secret", "/secret", "/data/secret"):
        site.get(path)
    text = site.get("/metrics").text
    samples = {
        (sample.name, *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }
    assert samples["sheaf_http_requests_total", "/search", "200"] == 2
    assert samples["sheaf_http_requests_total", "/record/{id}", "404"] == 1
    assert samples["sheaf_catalogue_records", "town"] == 2
    assert "secret" not in text


def test_reading_an_old_record_rechecks_it_without_making_the_reader_wait(sheaf, oai):
    letter, *_ = oai.fill(3)
    harvest(sheaf, oai)
    age(sheaf, catalogues, 2)
    age(sheaf, entries, 2)
    oai.hide(letter)
    answered = threading.Event()
    sheaf.callback(answered.set)
    oai.fail(lambda request: True, lambda request: answered.wait() and oai.answer(request))
    process, site = real_server(sheaf)
    assert site.get(f"/record/{letter.id}").status_code == 200
    answered.set()
    eventually(lambda: site.get("/search.json").json()["total"] == 2)
    assert site.get(f"/record/{letter.id}").status_code == 404
    process.terminate()
    assert "Traceback" not in process.communicate()[1]


def test_the_server_runs_a_harvest_that_it_missed(sheaf, oai):
    oai.fill(1)
    harvest(sheaf, oai)
    age(sheaf, catalogues, 30, "attempted_at")
    oai.publish("Late arrival")
    _, site = real_server(sheaf)
    eventually(lambda: "Late arrival" in site.get("/search").text)
    assert site.get("/search.json?q=arrival").json()["total"] == 1


def test_a_server_that_is_no_harvester_leaves_a_missed_harvest_to_others(sheaf, oai, monkeypatch):
    oai.fill(1)
    harvest(sheaf, oai)
    age(sheaf, catalogues, 30, "attempted_at")
    sheaf.add(oai.url, name="trial")
    oai.publish("Late arrival")
    monkeypatch.setenv("SHEAF_HARVESTER", "false")
    with _upkeep(App(sheaf.home, over_http=True)) as scheduler:
        # One host's harvests take turns, so the missed one would have come before this.
        scheduler.run_now("trial")
        eventually(lambda: sheaf.mirror.catalogue("trial").complete)
    held = {name: state.records for name, state in sheaf.mirror.catalogues().items()}
    assert held == {"town": 1, "trial": 2}
