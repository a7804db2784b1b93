"""Run the examples in Markdown pages: python blocks, and the `$ ` lines of console blocks.

Each page runs in order, in a scratch folder that holds a copy of examples/.
"""

import contextlib
import io
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
BLOCK = re.compile(r"^```(python|console)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def run_page(page: Path) -> int:
    blocks = BLOCK.findall(page.read_text(encoding="utf-8"))
    names: dict[str, object] = {"__name__": "__main__"}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        shutil.copytree(EXAMPLES, "examples")
        for language, text in blocks:
            if language == "python":
                with contextlib.redirect_stdout(io.StringIO()):
                    exec(compile(text, str(page), "exec"), names)
                continue
            for line in text.replace("\\\n", " ").splitlines():
                if line.startswith("$ "):
                    ran = subprocess.run(line[2:], shell=True, capture_output=True, text=True)
                    if ran.returncode:
                        sys.exit(f"{page}: {line}\n{ran.stdout}{ran.stderr}")
    return len(blocks)


if __name__ == "__main__":
    for path in map(Path, sys.argv[1:]):
        started = time.monotonic()
        print(
            f"{path}: {run_page(path)} examples ran in {time.monotonic() - started:.0f} s",
            flush=True,
        )
