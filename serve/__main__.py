"""`python -m serve` is the `sheaf` command, for callers that know only the interpreter."""

from serve.cli.main import run

if __name__ == "__main__":
    run()
