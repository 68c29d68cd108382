"""Removing what has had its time. Every harvest does this, and `sheaf serve` each minute."""

import logging
import time

from index.errors import SheafError
from serve.app import App
from serve.usage.trail import delete_old_days
lazy from harvest.upkeep import remove_catalogue
lazy from serve.auth.tokens import forget_expired
lazy from serve.settings_file import delete_catalogue

log = logging.getLogger(__name__)


def lapse(app: App) -> list[str]:
    """Returns the names of the trial catalogues that are past their end."""
    delete_old_days(app)
    if app.settings.auth != "off":
        forget_expired(app.mirror.private)
    lapsed = [
        name
        for name, catalogue in app.catalogues().items()
        if catalogue.trial_until and catalogue.trial_until.timestamp() <= time.time()
    ]
    for name in lapsed:
        try:
            end_trial(app, name)
        except SheafError as error:
            log.warning("The trial of %s is over, and will be removed next time. %s", name, error)
    return lapsed


def end_trial(app: App, name: str) -> None:
    # The data goes first: if this is cut short, the entry is still there to prompt another try.
    remove_catalogue(app.mirror, name)
    delete_catalogue(app.home, name)
