"""Run the examples in Markdown pages, and check the output that the pages show.

An example is a `python` block, or a `$ ` line of a `console` block. A command's output stands below
it, and a `python` block's in a `text` block straight after it. There, `...` stands for any text.
Each page runs in order, in a scratch folder that holds a copy of examples/.

With --update, output that differs is rewritten, and so is each picture that the examples redraw.
"""

import contextlib
import doctest
import io
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
PICTURES = EXAMPLES.with_name("docs") / "images"
COMMAND = re.compile(r"^\$ (?P<command>(?:.*\\\n)*.*)\n(?P<shown>(?:(?!\$ ).*\n)*)", re.MULTILINE)
BLOCK = re.compile(
    r"^```console\n(?P<commands>.*?)^```$"
    r"|^```python\n(?P<code>.*?)^```$(?:\n\n```text\n(?P<shown>.*?)^```$)?",
    re.MULTILINE | re.DOTALL,
)
LOOSELY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE

# A search can turn on the last bit of a sum, so every x86 machine is given the same arithmetic.
SAME_ARITHMETIC = {
    "OPENBLAS_CORETYPE": "Haswell",
    "OPENBLAS_NUM_THREADS": "1",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
}


class Page:
    """One page's examples, which share their files and their Python names."""

    def __init__(self, path: Path) -> None:
        self.path, self.count = path, 0
        self.names: dict[str, object] = {"__name__": "__main__"}
        self.outdated: list[str] = []

    def run_block(self, block: re.Match[str]) -> str:
        """Run a block, and return it with today's output."""
        if block["commands"] is not None:
            return f"```console\n{COMMAND.sub(self.run_command, block['commands'])}```"
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(compile(block["code"], str(self.path), "exec"), self.names)
        output = self.checked(block["shown"], printed.getvalue())
        return f"```python\n{block['code']}```" + (f"\n\n```text\n{output}```" if output else "")

    def run_command(self, line: re.Match[str]) -> str:
        ran = subprocess.run(line["command"], shell=True, capture_output=True, text=True)
        if ran.returncode:
            sys.exit(f"{self.path}: {line['command']}\n{ran.stdout}{ran.stderr}")
        return f"$ {line['command']}\n{self.checked(line['shown'], ran.stdout)}"

    def checked(self, shown: str | None, printed: str) -> str:
        """Return the output to show, which is none if the page shows none."""
        self.count += 1
        checker = doctest.OutputChecker()
        if not shown or checker.check_output(shown, printed, LOOSELY):
            return shown or ""
        self.outdated.append(
            checker.output_difference(doctest.Example("", shown), printed, LOOSELY)
        )
        return printed


def run_page(path: Path, update: bool) -> bool:
    """Run a page, and say whether it now shows what its examples print."""
    page, started = Page(path), time.monotonic()
    text = path.read_text(encoding="utf-8")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        shutil.copytree(EXAMPLES, "examples")
        text = BLOCK.sub(page.run_block, text)
        for drawn in Path().glob("*.png") if update else ():
            if f"images/{drawn.name})" in text:
                shutil.copy(drawn, PICTURES)
    if update:
        path.write_text(text, encoding="utf-8")
    print(f"{path}: {page.count} examples ran in {time.monotonic() - started:.0f} s", flush=True)
    print(*page.outdated, sep="\n", end="", flush=True)
    return update or not page.outdated


if __name__ == "__main__":
    os.environ.update(SAME_ARITHMETIC)
    paths = [Path(name) for name in sys.argv[1:] if name != "--update"]
    if failed := [str(path) for path in paths if not run_page(path, "--update" in sys.argv)]:
        sys.exit(f"Output has changed. Run: python .ci/examples.py --update {' '.join(failed)}")
