"""All the cases, in running order: what changes the mirror comes after what reads it."""

from tests.benchmarks.suite import commands, live_tools, pages, sign_in_pages, tools

CASES = [
    *tools.CASES,
    *pages.CASES,
    *sign_in_pages.CASES,
    *live_tools.CASES,
    *commands.CASES,
    *commands.WHOLE_MIRROR,
]
