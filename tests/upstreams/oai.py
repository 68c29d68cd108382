"""A fake OAI-PMH repository. By default it keeps the rules; its attributes make it break them."""

import json
from base64 import b64decode, b64encode
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from xml.sax.saxutils import escape

from tests.upstreams.server import FakeServer, Response

DC = "http://www.openarchives.org/OAI/2.0/oai_dc/"
XML = {"Content-Type": "text/xml"}


@dataclass
class Published:
    identifier: str
    datestamp: str
    fields: dict
    sets: tuple = ()
    payload: str | None = None
    """Raw XML in place of Dublin Core. An empty string leaves the metadata out."""
    state: str = "public"

    @property
    def id(self):
        return f"town:{self.identifier}"


@dataclass(eq=False)
class FakeOai(FakeServer):
    page_size: int = 10
    granularity: str = "YYYY-MM-DDThh:mm:ssZ"
    formats: dict = field(default_factory=lambda: {"oai_dc": DC})
    set_names: dict = field(default_factory=dict)
    size_error: int | None = 0
    """Added to `completeListSize`. None leaves the count out."""
    honours_dates: bool = True
    records: dict = field(default_factory=dict)
    pages: dict = field(default_factory=dict)
    """Other things on the site, such as landing pages and files: path to `Response`."""
    now: datetime = datetime(2026, 6, 1, tzinfo=UTC)

    def __post_init__(self):
        super().__init__()
        self.url = f"{self.origin}/oai"

    def stamp(self, days_ago=0):
        self.now += timedelta(seconds=1)
        moment = self.now - timedelta(days=days_ago)
        return moment.strftime("%Y-%m-%dT%H:%M:%SZ")[: 10 if len(self.granularity) == 10 else 20]

    def publish(self, title, *, id=None, days_ago=0, sets=(), payload=None, **dublin_core):
        identifier = id or f"oai:town.example:{len(self.records) + 1}"
        fields = {"title": title, **dublin_core}
        record = Published(identifier, self.stamp(days_ago), fields, tuple(sets), payload)
        self.records[identifier] = record
        return record

    def fill(self, count):
        """Publish plain records, one a day, the newest of them ten days ago."""
        return [self.publish(f"Ledger {n}", days_ago=count - n + 9) for n in range(count)]

    def edit(self, record, *, days_ago=0, **dublin_core):
        record.fields |= dublin_core
        record.datestamp = self.stamp(days_ago)

    def hide(self, *records, tombstone=False):
        for record in records:
            record.state = "deleted" if tombstone else "hidden"
            if tombstone:
                record.datestamp = self.stamp()

    def public_ids(self):
        return {record.id for record in self.records.values() if record.state == "public"}

    def asked(self, verb):
        return [request.query for request in self.requests if request.query.get("verb") == verb]

    def on_page(self, number, verb="ListRecords"):
        """A condition for `fail`: the request for this page, counted from 1."""

        def matches(request):
            token = request.query.get("resumptionToken")
            offset = json.loads(b64decode(token))["offset"] if token else 0
            return request.query.get("verb") == verb and offset // self.page_size + 1 == number

        return matches

    def answer(self, request):
        if request.path != "/oai":
            return self.pages.get(request.path, Response("<html>Not found</html>", 404))
        query = request.query
        verb = query.pop("verb", "")
        handle = getattr(self, f"verb_{verb}", None)
        return handle(query) if handle else self.error("badVerb")

    def envelope(self, content, status=200):
        return Response(
            '<?xml version="1.0" encoding="UTF-8"?>'
            '<OAI-PMH xmlns="http://www.openarchives.org/OAI/2.0/">'
            f"<responseDate>{self.now:%Y-%m-%dT%H:%M:%SZ}</responseDate>"
            f"<request>{self.url}</request>{content}</OAI-PMH>",
            status,
            XML,
        )

    def error(self, code, status=200):
        return self.envelope(f'<error code="{code}">As the code says</error>', status)

    def verb_Identify(self, _query):  # noqa: N802
        return self.envelope(
            "<Identify><repositoryName>Town Archive</repositoryName>"
            "<baseURL>http://wrong.invalid/oai</baseURL><protocolVersion>2.0</protocolVersion>"
            "<earliestDatestamp>2026-05-30T00:00:00Z</earliestDatestamp>"
            "<deletedRecord>transient</deletedRecord>"
            f"<granularity>{self.granularity}</granularity></Identify>"
        )

    def verb_ListMetadataFormats(self, _query):  # noqa: N802
        formats = "".join(
            f"<metadataFormat><metadataPrefix>{prefix}</metadataPrefix>"
            f"<metadataNamespace>{namespace}</metadataNamespace></metadataFormat>"
            for prefix, namespace in self.formats.items()
        )
        return self.envelope(f"<ListMetadataFormats>{formats}</ListMetadataFormats>")

    def verb_ListSets(self, _query):  # noqa: N802
        sets = "".join(
            f"<set><setSpec>{escape(spec)}</setSpec><setName>{escape(name)}</setName></set>"
            for spec, name in self.set_names.items()
        )
        return (
            self.envelope(f"<ListSets>{sets}</ListSets>") if sets else self.error("noSetHierarchy")
        )

    def verb_GetRecord(self, query):  # noqa: N802
        record = self.records.get(query.get("identifier"))
        if record is None or record.state == "hidden":
            return self.error("idDoesNotExist")
        return self.envelope(f"<GetRecord>{self.record_xml(record)}</GetRecord>")

    def verb_ListRecords(self, query):  # noqa: N802
        return self.page("ListRecords", query, self.record_xml)

    def verb_ListIdentifiers(self, query):  # noqa: N802
        return self.page("ListIdentifiers", query, self.header_xml)

    def page(self, verb, query, xml_of):
        if "resumptionToken" in query:
            if len(query) > 1:
                return self.error("badArgument")
            query = json.loads(b64decode(query["resumptionToken"]))
        if query.get("metadataPrefix") not in self.formats:
            return self.error("cannotDisseminateFormat")
        if any(len(query.get(key, "")) > len(self.granularity) for key in ("from", "until")):
            return self.error("badArgument")
        chosen = self.select(query)
        if not chosen:
            return self.error("noRecordsMatch")
        start = query.get("offset", 0)
        end = start + self.page_size
        token = self.token({**query, "offset": end}) if end < len(chosen) else ""
        size = (
            ""
            if self.size_error is None
            else f' completeListSize="{len(chosen) + self.size_error}"'
        )
        ending = f"<resumptionToken{size}>{token}</resumptionToken>" if token or start else ""
        return self.envelope(f"<{verb}>{''.join(map(xml_of, chosen[start:end]))}{ending}</{verb}>")

    def token(self, state):
        return b64encode(json.dumps(state).encode()).decode()

    def select(self, query):
        start, until = query.get("from", ""), query.get("until", "9")
        wanted = query.get("set")
        return [
            record
            for record in list(self.records.values())
            if record.state != "hidden"
            and (not self.honours_dates or start <= record.datestamp <= until + "~")
            and (not wanted or any(f"{spec}:".startswith(f"{wanted}:") for spec in record.sets))
        ]

    def header_xml(self, record):
        status = ' status="deleted"' if record.state == "deleted" else ""
        sets = "".join(f"<setSpec>{escape(spec)}</setSpec>" for spec in record.sets)
        return (
            f"<header{status}><identifier>{escape(record.identifier)}</identifier>"
            f"<datestamp>{record.datestamp}</datestamp>{sets}</header>"
        )

    def record_xml(self, record):
        payload = dublin_core(record.fields) if record.payload is None else record.payload
        shown = f"<metadata>{payload}</metadata>" if payload and record.state == "public" else ""
        return f"<record>{self.header_xml(record)}{shown}</record>"


def dublin_core(fields):
    elements = "".join(
        f"<dc:{name}>{escape(value)}</dc:{name}>"
        for name, values in fields.items()
        for value in ([values] if isinstance(values, str) else values or ())
    )
    namespaces = f'xmlns:oai_dc="{DC}" xmlns:dc="http://purl.org/dc/elements/1.1/"'
    return f"<oai_dc:dc {namespaces}>{elements}</oai_dc:dc>"
