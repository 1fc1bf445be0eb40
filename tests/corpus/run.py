"""`run.py FOLDER`: for each line of its requirements.txt, run `use_NAME` of its use.py, alone."""

import os
import re
import runpy
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

folder = Path(sys.argv[1])
if sys.argv[2:]:
    runpy.run_path(str(folder / "use.py"))[f"use_{sys.argv[2]}"]()
    sys.exit()


def use(name):
    os.mkdir(name)
    command = [sys.executable, __file__, folder, name]
    done = subprocess.run(command, cwd=name, capture_output=True, text=True, timeout=900)
    print(
        f"FAILED: {name}\n{done.stderr[-1500:]}" if done.returncode else f"ok: {name}", flush=True
    )
    return done.returncode == 0


lines = re.findall(r"^[\w-]+", (folder / "requirements.txt").read_text(), re.MULTILINE)
with ThreadPoolExecutor(os.cpu_count()) as pool:
    results = list(pool.map(use, [line.lower().replace("-", "_") for line in lines]))
sys.exit(not (results and all(results)))
