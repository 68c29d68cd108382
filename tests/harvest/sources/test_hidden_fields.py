"""The `hidden_fields` of a catalogue stay out of the mirror, however its DSpace is read."""

import pytest

from tests.upstreams.dspace import FakeDSpace
from tests.upstreams.dspace_legacy import FakeLegacyDSpace
from tests.upstreams.mirrored import harvest, traces

FIELDS = [("dc.subject.other", "Quagga"), ("dc.contributor.other", "Okapi", "key")]


@pytest.mark.parametrize("way", ["dspace", "dspace-legacy", "xoai", "dim"])
def test_field_leaves_once_it_is_named(sheaf, way):
    prefix = way if way in ("xoai", "dim") else "xoai"
    with FakeDSpace() if way == "dspace" else FakeLegacyDSpace(prefix=prefix) as site:
        site.content.item("Ledger", fields=[*FIELDS, ("dc.subject", "Tapir")])
        if way != "dspace":
            site.reindex()
        if way == prefix:
            harvest(sheaf, f"{site.origin}/oai/request", "--kind", "oai", "--format", prefix)
        else:
            harvest(sheaf, site.site)
        assert traces(sheaf, "quagga")
        assert traces(sheaf, "okapi")
        sheaf.configure(hidden_fields=[name for name, *_ in FIELDS], sweep_every=7, recheck_days=7)
        harvest(sheaf)
        assert traces(sheaf, "tapir")
        assert not traces(sheaf, "quagga")
        assert not traces(sheaf, "okapi")
