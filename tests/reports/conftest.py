import os
import shutil
import subprocess

import pytest

# Without these, Chromium tries to reach its maker's hosts at every start.
QUIET = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture
def chromium(tmp_path):
    """Return a function that opens a local file in headless Chromium, and gives what it prints."""
    program = shutil.which("chromium")
    if program is None:
        if os.environ.get("ARGBEST_REQUIRE_CHROMIUM"):
            pytest.fail("ARGBEST_REQUIRE_CHROMIUM is set, and chromium is not on PATH.")
        pytest.skip("chromium is not on PATH.")
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []

    def browse(page, *flags):
        command = [program, *QUIET, *as_root, f"--user-data-dir={tmp_path / 'profile'}", *flags]
        done = subprocess.run([*command, page.as_uri()], capture_output=True, timeout=180)
        assert done.returncode == 0, done.stderr
        return done.stdout.decode()

    return browse
