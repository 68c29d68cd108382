"""How another program starts this installation of Sheaf, from any folder and with any PATH."""

import shutil
import sys
import sysconfig


def sheaf_command() -> list[str]:
    script = shutil.which("sheaf", path=sysconfig.get_path("scripts"))
    # -P keeps a folder named `index` or `serve` in the caller's directory from shadowing ours.
    return [script] if script else [sys.executable, "-P", "-m", "serve"]
