"""Run the examples in Markdown pages: python blocks, and the `$ ` lines of console blocks.

Each page runs in order, in a scratch folder that holds a copy of examples/. With --update, a
console block that shows output gets today's, and so does each picture that the examples redraw.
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
DOCS = EXAMPLES.with_name("docs")
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)", re.MULTILINE)
BLOCK = re.compile(r"^```(python|console)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def run_commands(page: Path, text: str) -> str:
    """Run a console block's commands, and return them with what each printed."""
    shown = ""
    for command in COMMAND.findall(text):
        ran = subprocess.run(command, shell=True, capture_output=True, text=True)
        if ran.returncode:
            sys.exit(f"{page}: {command}\n{ran.stdout}{ran.stderr}")
        shown += f"$ {command}\n{ran.stdout}"
    return shown


def run_page(page: Path, update: bool) -> int:
    whole, pictures = page.read_text(encoding="utf-8"), DOCS / "images"
    blocks = BLOCK.findall(whole)
    names: dict[str, object] = {"__name__": "__main__"}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        shutil.copytree(EXAMPLES, "examples")
        for language, text in blocks:
            if language == "python":
                with contextlib.redirect_stdout(io.StringIO()):
                    exec(compile(text, str(page), "exec"), names)
                continue
            shown = run_commands(page, text)
            if COMMAND.sub("", text).strip():
                whole = whole.replace(text, shown, 1)
        for drawn in Path().glob("*.png") if update else ():
            if f"images/{drawn.name})" in whole:
                shutil.copy(drawn, pictures)
    if update:
        page.write_text(whole, encoding="utf-8")
    return len(blocks)


if __name__ == "__main__":
    for path in (Path(name) for name in sys.argv[1:] if name != "--update"):
        started = time.monotonic()
        count = run_page(path, "--update" in sys.argv)
        print(f"{path}: {count} examples ran in {time.monotonic() - started:.0f} s", flush=True)
