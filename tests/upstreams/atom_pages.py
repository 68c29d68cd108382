"""The pages of a fake AtoM, in the markup and with the labels of each of its standards."""

from html import escape

MODULES = {
    "isad": "sfIsadPlugin",
    "rad": "sfRadPlugin",
    "dacs": "arDacsPlugin",
    "dc": "sfDcPlugin",
    "mods": "sfModsPlugin",
}
STANDARDS = list(MODULES)
# None where a standard does not show the field.
LABELS = {
    "identifier": ("Reference code",) * 3 + ("Identifier",) * 2,
    "title": ("Title", "Title proper", "Title", "Title", "Title"),
    "level": ("Level of description", "Level of description", "Level of description", None, None),
    "scope": ("Scope and content",) * 3 + ("Description",) * 2,
    "extent": ("Extent and medium", "Physical description", "Extent", "Format", None),
    "history": ("Archival history", "Custodial history", "Custodial history", None, None),
    "acquisition": (
        "Immediate source of acquisition or transfer", "Immediate source of acquisition",
        "Immediate source of acquisition", None, None,
    ),
    "note": ("Note", "General note", "General note", None, None),
    "archivist_note": ("Archivist's note", None, "Archivist's note", None, None),
    "repository": (
        "Repository", "Repository", "Name and location of repository", "Relation (isLocatedAt)",
        "Physical location",
    ),
    "languages": (
        "Language of material", "Language of material", "Languages of the material", "Languages",
        "Languages",
    ),
    "rights": (
        "Conditions governing reproduction", "Terms governing use, reproduction, and publication",
        "Conditions governing reproduction", "Rights", "Access condition",
    ),
    "subjects": ("Subject access points",) * 3 + ("Subjects",) * 2,
    "places": ("Place access points",) * 3 + ("Coverage (spatial)", "Places"),
    "names": ("Name access points",) * 3 + (None, "Names"),
    "related": ("Related descriptions", "Related materials", "Related descriptions", None, None),
}  # fmt: skip

CHALLENGE = (
    "<!DOCTYPE html><html><head><title>Redirecting…</title></head><body><script>"
    "localStorage.setItem('atom_challenge_redirect_url', '/');location.href = '/challenge';"
    "</script></body></html>"
)


def layout(site, classes, title="", content="", beside=""):
    return (
        f'<!DOCTYPE html><html lang="en"><head><title>Page - {site.name}</title></head>'
        f'<body class="d-flex flex-column min-vh-100 {classes}"><header id="top-bar">'
        f'<a class="navbar-brand" href="{site.prefix}/" title="Home" rel="home">'
        f"<span>{site.name}</span></a></header>"
        f'<div id="sidebar">{beside}</div><div id="main-column" role="main">{title}'
        f'<div id="content">{content}</div><div id="context-menu">{beside}</div></div>'
        "</body></html>"
    )


def field(label, value, heading="h3"):
    if label is None:
        return ""
    if isinstance(value, list):
        value = f'<ul class="m-0">{"".join(f"<li>{item}</li>" for item in value)}</ul>'
    return (
        f'<div class="field text-break row g-0">\n <{heading} class="h6">{label}</{heading}>\n'
        f' <div class="col-9 p-2">{value}</div></div>'
    )


def link(site, slug, text, inherited_from=None):
    hint = f' title="Inherited from {escape(inherited_from.title)}"' if inherited_from else ""
    return f'<a href="{site.path_of(slug)}"{hint}>{escape(text)}</a>'


def chain(site, terms):
    """`terms` is a term, or its broader terms and then itself."""
    terms = [terms] if isinstance(terms, str) else terms
    return " &raquo; ".join(link(site, term.lower().replace(" ", "-"), term) for term in terms)


def description(site, record, *, signed_in=False):
    label = {key: labels[STANDARDS.index(record.standard)] for key, labels in LABELS.items()}
    hidden = () if signed_in else site.hidden_elements
    ancestors = record.ancestors()
    fields = [field(label[key], escape(getattr(record, key))) for key in ("identifier", "title")]
    fields += [_dates(record), field(label["level"], record.level), _creators(site, record)]
    top = ancestors[0] if ancestors else None
    fields.append(field(label["repository"], link(site, "town-archives", "Town Archives", top)))
    for key in ("scope", "extent", "history", "acquisition", "rights", "note", "archivist_note"):
        if key not in hidden:
            rendered = record.rendered.get(key) or f"<p>{escape(getattr(record, key))}</p>"
            fields.append(field(label[key], rendered))
    fields.append(field(label["languages"], list(record.languages)))
    fields += [
        field(label[key], [chain(site, terms) for terms in getattr(record, key)])
        for key in ("subjects", "places")
    ]
    role = "" if record.standard == "mods" else "(Subject)"
    names = [
        f'{link(site, a.slug, a.name)}<span class="note2"> {role}</span>' for a in record.names
    ]
    fields.append(field(label["names"], names))
    fields.append(field(label["related"], [link(site, r.slug, r.title) for r in record.related]))
    aid = '<div class="findingAidLink"><a href="/downloads/aid.pdf">aid.pdf</a></div>'
    fields.append(f'<div class="field"><h3>Generated finding aid</h3>{aid}</div>')
    content = f'{_digital_object(site, record)}<section id="area">{"".join(fields)}</section>'
    labels = record.extra.get("rights", {}).get("labels", ())
    names = "".join(field("TK Label", each.get("label", "")) for each in labels)
    content += f'<section id="accessionArea">{names}</section>'
    if signed_in:
        content += '<div class="section" id="rightsArea"></div>'
    crumbs = [f'<li class="breadcrumb-item">{link(site, a.slug, a.title)}</li>' for a in ancestors]
    own = f'<li class="breadcrumb-item active">{escape(record.title)}</li>'
    breadcrumb = f'<nav id="breadcrumb"><ol class="breadcrumb">{"".join(crumbs)}{own}</ol></nav>'
    title = f"<h1>{record.level} {escape(record.identifier)} - {escape(record.title)}</h1>"
    beside = field("Related subjects", [link(site, a.slug, a.title) for a in ancestors])
    classes = site.classes_of(record)
    return layout(site, classes, title + (breadcrumb if ancestors else ""), content, beside)


def authority(site, actor):
    fields = [
        field("Type of entity", actor.kind),
        field("Authorized form of name", escape(actor.name)),
        field("Other form(s) of name", [escape(name) for name in actor.other_names]),
        field("Dates of existence", actor.dates),
        field("History", f"<p>{escape(actor.history)}</p>"),
    ]
    content = f'<section id="identityArea">{"".join(fields)}</section>'
    return layout(site, site.authority_classes, f"<h1>{escape(actor.name)}</h1>", content)


def browse(site, records, next_page):
    rows = [
        f'<article class="search-result">{link(site, r.slug, r.title)}<p>{escape(r.scope)}</p>'
        + "".join(f"Part of {link(site, a.slug, a.title)}" for a in r.ancestors()[:1])
        + "</article>"
        for r in records
    ]
    more = f'<a href="{site.prefix}/informationobject/browse?page={next_page}&amp;x=1">Next</a>'
    return layout(site, "informationobject browse", "", "".join(rows) + more * bool(next_page))


def _dates(record):
    if record.standard in ("isad", "dacs"):
        return field("Date(s)", [f"{date} ({kind})" for date, kind in record.dates])
    shown = (
        '<span property="dc:date" start="">{}</span><span class="date-type">({})</span><dl></dl>'
    )
    return field("Date(s)", [shown.format(date, kind) for date, kind in record.dates])


def _creators(site, record):
    if record.standard == "mods":
        role = '<span class="note2">(Creator)</span>'
        return field("Names", [f"{link(site, a.slug, a.name)} {role}" for a in record.creators])
    if record.standard == "dc":
        return "".join(field("Creator", link(site, a.slug, a.name)) for a in record.creators)
    owner = next((r for r in [record, *reversed(record.ancestors())] if r.creators), record)
    inherited = None if owner is record else owner
    return "".join(
        field(
            "Name of creator",
            f'<div class="creator">{link(site, a.slug, a.name, inherited)}</div>'
            f'<div class="datesOfExistence">({a.dates})</div>'
            + field("Biographical history", escape(a.history), "h4"),
        )
        for a in owner.creators
    )


def _digital_object(site, record):
    if record.file is None:
        return ""
    picture = record.file.reference or "/images/generic-icons/pdf.png"
    shown = f'<img class="img-thumbnail" src="{picture}">'
    if record.file.warning:
        shown = f'<div class="access-warning">{record.file.warning}</div>'
    elif site.gives_master(record.file):
        master = record.file.external or site.stated_origin + record.file.master
        shown = f'<a href="{escape(master)}">{shown}</a>'
    return f'<div class="digital-object-reference text-center">{shown}</div>'
