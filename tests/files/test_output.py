import io
import os
import subprocess
import sys

import pytest

from argbest.studies.sheets import sheet as sheets

PRINTING = """
import sys
from argbest.cli.output import checked_output
from argbest.errors import ArgbestError
try:
    with checked_output():
        print("x" * int(sys.argv[1]))
except ArgbestError as error:
    sys.exit(str(error))
"""


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="There is no full device.")
@pytest.mark.parametrize("length", ["1", "100000"])
def test_a_full_standard_output_gives_one_line(length):
    with open("/dev/full", "w") as full:
        command = [sys.executable, "-c", PRINTING, length]
        ran = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    (line,) = ran.stderr.splitlines()
    assert line.startswith("Cannot write the output: No space")


@pytest.mark.parametrize("terminal", [True, False])
def test_escape_codes_in_names_reach_a_file_but_no_terminal(terminal):
    file = io.StringIO()
    file.isatty = lambda: terminal
    sheets.write(file, ["arm"], [{"arm": "a\x1b[2J"}])
    assert ("\x1b" in file.getvalue()) != terminal
