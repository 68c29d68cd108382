"""Rights and Local Contexts Labels, in the shape that OpenRiC Workspace and the AHG API share."""

from harvest.sources.json_api import dig, objects_at, text_at

CLOSING_LABELS = {
    "tk_s": "TK Secret/Sacred",
    "tk_co": "TK Community Use Only",
    "tk_wr": "TK Women Restricted",
    "tk_mr": "TK Men Restricted",
}
COPYING_ACTS = ("render", "disseminate", "use")


def rights_texts(rights: object) -> list[str]:
    """Statements, licences and Labels by name and address. Holders are often donors: never."""
    rules = objects_at(rights, "rules")
    named = [rule.get(key) for rule in rules for key in ("statement", "licence")]
    texts = [text_at(each, *path) for each in named for path in ((), ("label",), ("iri",))]
    texts += [text_at(label, "label") for label in objects_at(rights, "labels")]
    return [text for text in dict.fromkeys(texts) if text]


def forbids_copies(*levels: object) -> bool:
    """Whether a file and its text stay out. For each act, a later level overrides an earlier."""
    barred: dict[str, bool] = {}
    for rights in levels:
        # `source_code` is the site's own, and its TK-SS is not the standard's tk_ss.
        if any(text_at(label, "code") in CLOSING_LABELS for label in objects_at(rights, "labels")):
            return True
        for act in COPYING_ACTS:
            said = [dig(rule, "grants", act, "restriction") for rule in objects_at(rights, "rules")]
            if any(said):
                barred[act] = "disallow" in said
    return any(barred.values())
