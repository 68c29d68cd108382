"""The commands, each as a whole process. One that stays running is timed until it is ready."""

import shutil
import sys
from contextlib import ExitStack

from serve.cli.launcher import sheaf_command
from tests.benchmarks.suite.cases import Case, UnavailableError
from tests.benchmarks.suite.homes import working_copy
from tests.benchmarks.suite.live_tools import proposed_name
from tests.benchmarks.suite.tools import DEPARTMENTS, words_of_a_page
from tests.serve.proposing.calls import is_post
from tests.upstreams import postgres
from tests.upstreams.server import HANG_UP

ROUNDS = 5
FOR_A_TARGET = {"rounds": 20, "patient": True}
BARE_SERVER = """
from mcp.server.mcpserver import MCPServer
server = MCPServer("bare")
@server.tool()
def echo(text: str) -> str:
    return text
server.run("stdio")
"""


def command(words, arguments=lambda rig: (), variant="", rounds=ROUNDS, **options):
    def run(rig):
        rig.command(*words.split(), *arguments(rig))

    return Case(f"sheaf {words}", variant, run, rounds, **options)


def until_ready(words, start, variant="ready", rounds=3, **options):
    def run(rig):
        with ExitStack() as stack, rig.timing():
            start(rig, stack)

    return Case(f"sheaf {words}", variant, run, rounds, **options)


def mcp_ready(server, variant):
    return until_ready("mcp", lambda r, stack: r.connect(stack, server), variant, 10, patient=True)


def in_new_home(words, arguments):
    def run(rig):
        rig.command(words, *arguments(rig), SHEAF_HOME=str(rig.new_path()))

    return Case(f"sheaf {words}", "", run, 3)


def whole_mirror(words, run, variant=""):
    def alone(rig):
        rig.stop_servers()
        run(rig)

    return Case(f"sheaf {words}", variant, alone, 1, whole_mirror=True)


def faceted(rig):
    return [rig.draw.query(), *(f"--facet={name}" for name in rig.draw.facets())]


def one_scanned_page(_):
    if not shutil.which("tesseract"):
        raise UnavailableError("Tesseract is not installed")
    return ["--limit=1", "--language=eng"]


def proposal(rig, records):
    made = rig.tool("propose_access_points_and_dates", **proposed_name(rig, records))
    return made["items"][0]["proposal_id"]


def kept_for_staff(rig):
    return [proposal(rig, rig.for_staff)]


def record_with_proposal(rig):
    proposal(rig, records := rig.for_staff[:1])
    return records


def unsent(rig):
    rig.archive.fail(is_post, HANG_UP, times=1)
    return [proposal(rig, rig.items)]


def settled(rig):
    """What earlier cases removed would be overwritten at this one's cost."""
    rig.command("harvest", "archive")
    return ["archive"]


def edited(rig):
    rig.archive.edit(rig.draw.one(rig.archive.records), scope=rig.draw.prose(60))
    return ["archive"]


def write_and_delete(*words, suffix):
    def run(rig):
        rig.command(*words, path := rig.new_path(suffix))
        path.unlink()

    return run


def back_up(rig):
    rig.command("backup", rig.scratch / "backup")


def restore(rig):
    if not (rig.scratch / "backup").exists():
        back_up(rig)
    rig.command("restore", rig.scratch / "backup")
    shutil.rmtree(rig.scratch / "backup")


def migrate(rig):
    if reason := postgres.why_unavailable():
        raise UnavailableError(reason)
    working_copy(rig.kept, home := rig.new_path(), rig.url)
    with postgres.running_postgres() as url:
        rig.command("migrate", SHEAF_HOME=str(home), SHEAF_DATABASE_URL=url)


BY_CATALOGUE = "SELECT catalogue, count(*) FROM records GROUP BY 1"

CASES = [
    command("--help", **FOR_A_TARGET),
    command("--version"),
    command("search", lambda rig: [rig.draw.query()], **FOR_A_TARGET),
    command("search", faceted, "three facets"),
    command("search", lambda rig: [rig.draw.typo()], "a typo"),
    command("search", variant="no words"),
    command("pages", lambda rig: [words_of_a_page(rig)]),
    command("show", lambda rig: [rig.draw.id()]),
    command("show", lambda rig: [rig.draw.url()], "by URL"),
    command("status"),
    command("changes"),
    command("export", lambda rig: [rig.draw.id()], "one record"),
    command("export", lambda rig: [rig.draw.query(), "--from-year=2020"], "a search"),
    command("export", lambda _: ["--catalogue=atom"], "a small catalogue"),
    command("snapshot", lambda rig: [rig.new_path(".db"), "--catalogue=atom"], "a small catalogue"),
    command("sql", lambda rig: [f"SELECT * FROM records WHERE id = '{rig.draw.id()}'"], "a record"),
    command("sql", lambda _: [BY_CATALOGUE], "counts by catalogue"),
    command("connect", lambda _: ["claude-desktop"]),
    command("schedule cron"),
    command("schedule systemd"),
    command("withdraw", lambda _: ["--list"], "--list"),
    command("audit", lambda _: ["corpus"], rounds=3),
    command("doctor", rounds=3),
    command("doctor", lambda rig: [rig.site().base_url], "a server", 3),
    mcp_ready([sys.executable, "-c", BARE_SERVER], "a bare SDK server, ready"),
    mcp_ready([*sheaf_command(), "mcp"], "ready"),
    until_ready("serve", lambda rig, stack: rig.visit(stack).get("/")),
    until_ready("schedule run", lambda r, stack: stack.enter_context(r.running("schedule", "run"))),
    in_new_home("demo", lambda _: ["--no-serve"]),
    in_new_home("add", lambda rig: [rig.url, "--rate=0"]),
    command("proposals show", kept_for_staff),
    command("proposals list"),
    command("proposals export"),
    command("proposals atom-csv", record_with_proposal),
    command("proposals mark", lambda rig: [*kept_for_staff(rig), "accepted"]),
    command("proposals discard", kept_for_staff),
    command("proposals send", unsent),
    command("retention candidates", lambda rig: ["--department", rig.draw.one(DEPARTMENTS)]),
    command("retention search", lambda rig: ["--department", rig.draw.one(DEPARTMENTS)]),
    command("retention show", lambda rig: [rig.draw.number(1, 2500)]),
    *(command(f"retention {name}") for name in ("forecast", "departments", "history", "policy")),
    command("retention demo", lambda rig: [rig.new_path(".db")], rounds=3),
    command("ocr", one_scanned_page, "one page", 3),
    command("harvest", settled, "a small catalogue, unchanged", 3),
    command("harvest", edited, "a small catalogue, one edit", 3),
]

WHOLE_MIRROR = [
    whole_mirror("harvest", lambda rig: rig.command("harvest", "corpus"), "a quiet night"),
    whole_mirror("export", write_and_delete("export", "--output", suffix=".jsonl"), "everything"),
    whole_mirror("snapshot", write_and_delete("snapshot", suffix=".db")),
    whole_mirror("backup", back_up),
    whole_mirror("restore", restore),
    whole_mirror("reindex", lambda rig: rig.command("reindex")),
    whole_mirror("withdraw", lambda rig: rig.command("withdraw", rig.draw.id())),
    whole_mirror("remove", lambda rig: rig.command("remove", "corpus", "--yes")),
    whole_mirror("migrate", migrate),
]
