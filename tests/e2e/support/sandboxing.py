"""Running scripts in the sandbox, and sorting their results."""

import os
import shlex
import sys

from mock_model import call

AUTO = ("--approval-mode", "auto")
TOLD = "The sandbox may have changed"
SECRET = "hunter2"


def shell(command, **more):
    return call("run_shell_command", command=command, **more)


def python(code):
    return f"{os.path.realpath(sys.executable)} -I -c {shlex.quote(code)}"


def scripts(brisk, *lines):
    """Calls that each run a line from a file, so that brisk cannot tell what it does."""
    for number, line in enumerate(lines):
        brisk.write(f"scripts/{number}.sh", line)
    return [shell(f"bash scripts/{number}.sh") for number in range(len(lines))]


def run(brisk, *lines, flags=AUTO, **options):
    return brisk.rounds(scripts(brisk, *lines), flags=flags, **options)


def untold(results):
    return [result.text for result in results if TOLD not in result.text]


def troubled(results):
    return [result.text for result in results if result.failed or "sandbox" in result.text]
