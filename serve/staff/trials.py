"""Trial catalogues, which staff add from the browser."""

from datetime import UTC, datetime, timedelta

from harvest.catalogue import NAME
from index.errors import NotFoundError, UsageError
from serve.adding import Added, add_catalogue, wanted_catalogue
from serve.app import App
from serve.staff.lapsing import end_trial

TRIAL_DAYS = 7
MAX_ADDRESS_LENGTH = 2000


def add_trial(app: App, address: str, name: str = "") -> Added:
    """Only an address and a name are taken, so a trial can name no key and no other host."""
    known, name = app.catalogues(), name.lower()
    if not 0 < len(address) <= MAX_ADDRESS_LENGTH:
        raise UsageError("Give the address of the catalogue's home page or OAI-PMH endpoint.")
    if name and not NAME.fullmatch(name):
        raise UsageError("A short name has up to 40 letters, digits, - and _.")
    if sum(entry.trial_until is not None for entry in known.values()) >= app.settings.max_trials:
        raise UsageError(
            f"This server takes {app.settings.max_trials} trials at once. Remove one first."
        )
    # Records that the operator kept under this name would lapse with the trial.
    kept = app.mirror.catalogues().keys() - known.keys()
    if name in known or wanted_catalogue(address, name or None).name in kept:
        raise UsageError("That short name is taken. Choose another.")
    until = datetime.now(UTC).replace(microsecond=0) + timedelta(TRIAL_DAYS)
    return add_catalogue(app, address, name or None, trial_until=until, files="on-demand")


def remove_trial(app: App, name: str) -> None:
    catalogue = app.catalogues().get(name)
    if catalogue is None or catalogue.trial_until is None:
        raise NotFoundError("That is no trial catalogue. Only the operator removes the others.")
    end_trial(app, name)
