"""Following docs/adding-a-platform.md to the letter gives a platform that keeps the promises."""

import re
import shlex
import shutil
import subprocess
import sys

from tests.docs.references import DOCS

PAGE = (DOCS / "adding-a-platform.md").read_text(encoding="utf-8")


def test_the_example_platform_passes_the_shared_tests(tmp_path):
    project = tmp_path / "project"
    for package in ("harvest", "index", "render", "schedules", "serve", "tests"):
        shutil.copytree(DOCS.parent / package, project / package)
    shutil.copy(DOCS.parent / "pyproject.toml", project)

    for name, code in re.findall(r"```python\n# (\S+)\n(.*?)```", PAGE, re.S):
        (project / name).write_text(code, encoding="utf-8")
    for name, table, line in re.findall(r"^\| `(\S+\.py)` \| `(\w+)` \| `(.*)` \|$", PAGE, re.M):
        before = (project / name).read_text(encoding="utf-8")
        after = re.sub(rf"^{table}\b.*?= (Literal\[|\{{)", rf"\g<0>{line}", before, flags=re.M)
        (project / name).write_text(after, encoding="utf-8")

    [command] = re.findall(r"^pytest .*", PAGE, re.M)
    *words, kind = shlex.split(command)
    words += [f"{kind} and not postgresql", "-v", "--tb=short", "--basetemp", tmp_path / "runs"]
    ran = subprocess.run([sys.executable, "-m", *words], cwd=project, capture_output=True)
    said = ran.stdout.decode(errors="replace")
    assert ran.returncode == 0, said
    for suite in ("test_contract.py", "test_no_leak.py"):
        assert re.search(rf"{suite}::\S*cardfile\S* PASSED", said), said
