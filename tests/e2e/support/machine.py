"""What a test may need of the machine, and which skips the machine excuses.

Each probe asks the kernel or a system tool. None runs brisk or a script of this repository, so a
fault of ours cannot look like a shortcoming of the machine. conftest.py fails every skip whose
reason is not in EXCUSES.
"""

import contextlib
import ctypes
import importlib.util
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import ROOT

EXCUSES = set()
IN_CI = os.environ.get("CI") == "true"
ISOLATE = [str(ROOT / "scripts/isolate")]
CONTAINER = ["unshare", "-rpf", "--mount-proc"]
LANDLOCK_ABI = ctypes.CDLL(None).syscall(444, None, ctypes.c_size_t(0), 1)


def succeeds(*command):
    return subprocess.run(["env", *command], capture_output=True).returncode == 0


def needs(present, reason, excused=True):
    """A mark that skips a test unless `present` holds."""
    if excused and not present:
        EXCUSES.add(reason)
    return pytest.mark.skipif(not present, reason=reason)


def needs_tool(name, present):
    """A mark for a tool that scripts/setup installs. CI has run that, and so has no excuse."""
    return needs(present, f"{name} is missing: run scripts/setup test", excused=not IN_CI)


def needs_landlock(abi):
    return needs(LANDLOCK_ABI >= abi, f"the kernel has no Landlock of version {abi}")


def require(mark):
    """Apply one of these marks from inside a fixture or a helper."""
    if mark.args[0]:
        pytest.skip(mark.kwargs["reason"])


needs_sandbox = (
    needs(
        succeeds(*"bwrap --unshare-all --unshare-user --ro-bind / / --proc /proc true".split()),
        "the kernel does not let bubblewrap make namespaces",
    )
    if shutil.which("bwrap")
    else needs_tool("bubblewrap", False)
)
needs_disk = needs(
    subprocess.check_output(["stat", "-fc%T", tempfile.gettempdir()]) != b"tmpfs\n",
    "the tests' folders are in memory",
)
needs_seccomp_listener = needs(
    "Seccomp:\t0" in Path("/proc/self/status").read_text(), "a container may watch system calls"
)
needs_high_pids = needs(
    succeeds(*CONTAINER, "sh", "-c", "echo 4000000 > /proc/sys/kernel/ns_last_pid"),
    "a process namespace cannot be given high ids",
)
needs_isolation = needs(
    succeeds("unshare", "-n" if os.geteuid() == 0 else "-rn", "true"), "no network namespace"
)
needs_mounts = needs(
    succeeds("unshare", "-rm", "mount", "-t", "tmpfs", "tmpfs", "/tmp"), "no mount namespace"
)
needs_container = needs(succeeds(*CONTAINER, "true"), "no process namespace")
needs_ordinary_user = needs(os.geteuid() != 0, "root reads everything")
needs_debian = needs(os.path.exists("/etc/debian_version"), "this is no Debian")
needs_ptrace = (
    needs(succeeds("strace", "true"), "the kernel does not let strace trace")
    if shutil.which("strace")
    else needs_tool("strace", False)
)
needs_node = needs_tool(
    "Node.js or tests/node_modules",
    shutil.which("node") and (ROOT / "tests/node_modules/.installed.json").exists(),
)
needs_mcp_sdk = needs_tool("the Python SDK of MCP", importlib.util.find_spec("mcp"))


def processes_in(folder):
    found = []
    for link in Path("/proc").glob("[0-9]*/cwd"):
        with contextlib.suppress(OSError):
            if os.readlink(link).startswith(str(folder)):
                found.append(link.parent.name)
    return found
