import logging
import signal
import time
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from schedules.system_text import crontab, systemd_units
from serve.app import App
from serve.cli.launcher import sheaf_command
from serve.cli.output import say
lazy from schedules.scheduler import Scheduler

command = typer.Typer(
    help="Run harvests on a schedule. Each catalogue's `schedule` and `timezone` are in "
    "sheaf.toml; the default is nightly.",
    no_args_is_help=True,
)


@command.command()
def run() -> None:
    """Stay running, and harvest each catalogue when it is due. A missed night runs at once."""
    app = App()
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S")
    logging.getLogger("schedules").setLevel(logging.INFO)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    scheduler = Scheduler(app.mirror, app.catalogues, sheaf_command())
    scheduler.start()
    print("Running the schedule. `sheaf status` shows the next runs. Ctrl-C stops.", flush=True)
    with suppress(KeyboardInterrupt):
        while True:
            time.sleep(3600)
    scheduler.stop()


@command.command()
def cron() -> None:
    """Print lines for your crontab."""
    app = App()
    say("\n".join(crontab(app.catalogues().values(), app.home, sheaf_command())))


@command.command()
def systemd(
    write: Annotated[
        Path | None, typer.Option(help="Write the units into this folder instead of printing.")
    ] = None,
) -> None:
    """Print a systemd service, and a timer for each catalogue.

    Example: sheaf schedule systemd --write ~/.config/systemd/user
    """
    app = App()
    units = systemd_units(app.catalogues().values(), app.home, sheaf_command())
    for name, text in units.items():
        if write:
            write.mkdir(parents=True, exist_ok=True)
            (write / name).write_text(text, encoding="utf-8")
        else:
            say(f"# ~/.config/systemd/user/{name}\n{text}")
    timers = " ".join(name for name in units if name.endswith(".timer"))
    say(f"# Then: systemctl --user daemon-reload && systemctl --user enable --now {timers}")
    say("# To run while you are logged out: loginctl enable-linger")
