"""`python benchmarks` runs those that need no model and no data. `python benchmarks NAME [ARGUMENTS]` runs one."""

import runpy
import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).parent
SELF_CONTAINED = ("speed", "doors", "load", "search_nodes", "search_commands")


def main() -> None:
    scripts = {path.stem: path for path in sorted(FOLDER.glob("[a-z]*.py")) if "__main__" in path.read_text("utf-8")}
    if len(sys.argv) == 1:
        for name in SELF_CONTAINED:
            print(f"\n# {name}", flush=True)
            subprocess.run([sys.executable, scripts[name]], check=True)
    elif sys.argv[1] in scripts:
        del sys.argv[0]
        runpy.run_path(str(scripts[sys.argv[0]]), run_name="__main__")
    else:
        sys.exit(f"{__doc__}\nThe names: {', '.join(scripts)}")


main()
