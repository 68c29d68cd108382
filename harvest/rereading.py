"""Choosing which held items to ask for again, where a listing cannot show every change."""

from collections import defaultdict
from collections.abc import Sequence

from harvest.intake import Intake
from harvest.source import Visibility
from index.mirror import DAY

KEPT_FOR_EACH_LOST = 5
"""Staff can also delete a field from one record, which is no reason to read all the others."""


def due_for_recheck(intake: Intake, now: float) -> list[str]:
    """Tonight's share of the items, longest unchecked first, and any that the source suspects."""
    if (days := _recheck_days(intake)) is None:
        return []
    holdings = intake.holdings
    due = holdings.longest_unchecked(share_due(holdings.check_times(), days * DAY, now))
    suspects = holdings.stamps(intake.source.suspects()) if days else {}
    unread = [i for i, (number, _) in suspects.items() if number not in intake.read]
    return list(dict.fromkeys([*unread[: intake.job.catalogue.nightly_rechecks], *due]))


def share_due(checked: Sequence[float], period: float, now: float) -> int:
    """How many to check now, so that a steady pace then reaches each one within its period.

    `checked` is in rising order. Waiting until each is due would put a whole first harvest on
    the same night, again and again.
    """
    if not period:
        return sum(moment < now for moment in checked)
    pace = len(checked) / period
    behind = (n - pace * max(0, moment + period - now) for n, moment in enumerate(checked, 1))
    return int(max([0, *behind]))


def recheck_hidden_fields(intake: Intake) -> None:
    """Look for each field on one record that had it, and go on to the others while it is gone."""
    if not (intake.source.hides_fields and _recheck_days(intake)):
        return
    holders: defaultdict[str, list[str]] = defaultdict(list)
    shown: dict[str, set[str]] = {}
    for upstream_id, number, labels in intake.holdings.detail_labels():
        if number not in intake.read:
            for label in labels:
                holders[label].append(upstream_id)
    for label, upstream_ids in holders.items():
        kept = lost = 0
        for upstream_id in upstream_ids:
            if upstream_id not in shown:
                if len(shown) >= intake.job.catalogue.nightly_rechecks:
                    return
                if (now_shown := _labels_now(intake, upstream_id)) is None:
                    continue
                shown[upstream_id] = now_shown
            kept += label in shown[upstream_id]
            lost += label not in shown[upstream_id]
            if kept > KEPT_FOR_EACH_LOST * lost:
                break


def _labels_now(intake: Intake, upstream_id: str) -> set[str] | None:
    """None if the record has left, or gives no clear answer and so speaks for no other."""
    if upstream_id not in intake.checked and intake.check(upstream_id) is Visibility.HIDDEN:
        return None
    held = None if upstream_id in intake.unknown else intake.holdings.record(upstream_id)
    return {label for label, _ in held.details} if held else None


def _recheck_days(intake: Intake) -> float | None:
    days = intake.job.catalogue.recheck_days
    return intake.source.recheck_days if days is None else days
