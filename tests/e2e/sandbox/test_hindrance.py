"""A bound that was in the way is reported, even if the script hides the error and succeeds."""

import os
import socket
import subprocess
import tempfile

import pytest
from harness import wait_until
from machine import needs_disk, needs_high_pids, needs_sandbox, needs_seccomp_listener
from mock_model import call
from sandboxing import AUTO, SECRET, TOLD, python, run, scripts, shell, troubled, untold

pytestmark = [needs_sandbox, needs_seccomp_listener]


def quiet(*lines):
    return [f"({line}) >/dev/null 2>&1; true" for line in lines]


def in_python(*statements):
    return [python(f"from socket import *; import os; {each}") for each in statements]


def all_told(results):
    return not untold(results) and not any(result.failed for result in results)


def test_every_kind_of_refused_write(brisk):
    brisk.git("init", "-q")
    brisk.write("~/kept", "kept")
    brisk.write("~/folder/a", "a")
    brisk.write("~/dev/a", "a")
    brisk.write("own", "")
    brisk.write(".mcp.json", "{}")
    brisk.path("link").symlink_to(brisk.home)
    brisk.path("dangling").symlink_to(brisk.home / "new")
    lines = quiet(
        "echo x > ~/new", "echo x >> ~/kept", "echo x > link/kept", "echo x > dangling",
        "cd ~ && echo x > new", "set -C; echo x > ../home/new", "[ -w ~/kept ]", "touch ~/kept",
        "truncate -s0 ~/kept", "chmod 600 ~/kept", "mkdir -p ~/dev/logs", "mkfifo ~/new",
        "rm ~/kept", "rm -r ~/folder", "find ~/folder -delete", "mv ~/kept ~/new", "mv own ~/kept",
        "ln -s own ~/new", "ln ~/kept ~/new", "sed -i s/k/x/ ~/kept", "git add own",
        "git config a.b c", "rm .mcp.json", "mv own .mcp.json", "mv .git old", "ln ~/kept hard",
        *in_python(
            "os.rename('own', 'link/new')", "os.utime('link/kept')", "os.truncate('link/kept', 0)",
            "os.fchmod(os.open('link/kept', 0), 0)", "os.setxattr('link/kept', 'user.a', b'')",
            "open('/tmp/a', 'w'); os.replace('/tmp/a', 'moved')",
            "os.chown('link/kept', os.getuid(), -1)", "socket(AF_UNIX).bind('link/new')",
        ),
    )  # fmt: skip
    brisk.settings(model={"skipLoopDetection": True})
    results = run(brisk, *lines)
    assert [line for line, each in zip(lines, results, strict=True) if TOLD not in each.text] == []
    assert f"it was not allowed to write to `{brisk.home}/new`" in results[0].text
    assert brisk.last.err.count(TOLD) == len(lines)


def test_what_would_end_the_same_outside_is_no_hindrance(brisk):
    brisk.write("~/lib/module.py", "")
    brisk.write("a", "a")
    brisk.git("init", "-q")
    brisk.git("add", "a")
    brisk.git("commit", "-qm", "x")
    os.utime(brisk.path("a"), (1, 1))
    lines = quiet(
        "mkdir ~/lib; rm ~/missing; echo x > ~/missing/a; set -C; echo x > ~/lib/module.py",
        "ln -s ~/lib/module.py link && touch -h link && cp -a link copy && rm link copy",
        "mkdir /tmp/d$$ && touch /tmp/d$$/a /tmp/f$$ && mv /tmp/d$$ /tmp/f$$ . && mv f$$ /tmp",
        "echo x > /dev/stderr; echo x > /dev/shm/own; echo x > /dev/fd/1",
        "git -C . status; git diff; git describe --dirty --always",
        "sleep 9 & kill $!; wait; kill $!; kill -0 $$; kill 0x",
        "id; whoami; getent ahostsv4 localhost",
        *in_python(
            "import sys; sys.path.append('../home/lib'); import module",
            "s = create_server('own', family=AF_UNIX); socket(AF_UNIX).connect('own')",
            "s = create_server('\\0own', family=AF_UNIX); socket(AF_UNIX).connect('\\0own')",
            "socket(AF_UNIX).connect('missing')",
            "import shutil; open('/tmp/b', 'w'); shutil.move('/tmp/b', 'b')",
        ),
    )
    assert troubled(run(brisk, *lines)) == []


def test_a_signal_to_the_users_process(brisk):
    with subprocess.Popen(["sleep", "60"], start_new_session=True) as users:
        brisk.write("pid", str(users.pid))
        lines = ["kill $(cat pid)", "kill -0 $(cat pid)", "kill -- -$(cat pid)", "pkill -x none"]
        results = run(brisk, *quiet(*lines, *in_python(f"os.pidfd_open({users.pid})")))
        assert users.poll() is None
        users.kill()
    assert all_told(results) and "it tried to signal a process outside" in results[0].text


@needs_high_pids
def test_a_shell_is_not_interrupted_while_it_stops_its_children(brisk):
    brisk.write("stop.sh", 'for i in 1 2 3 4 5 6 7 8; do sleep 9 & a="$a $!"; done; kill $a')
    (result,) = run(brisk, "echo $$; for i in $(seq 100); do sh stop.sh || exit; done")
    assert not result.failed and int(result.text) > 4_000_000


@pytest.mark.parametrize("flags", [AUTO, ("--sandbox", "--sandbox-network", "-y")])
def test_the_users_unix_sockets(brisk, monkeypatch, flags):
    monkeypatch.chdir(brisk.work)
    abstract = f"\0brisk-test-{os.getpid()}"
    with (
        tempfile.TemporaryDirectory(dir="/tmp") as users,
        socket.create_server("here", family=socket.AF_UNIX),
        socket.create_server("../home/there", family=socket.AF_UNIX),
        socket.create_server(f"{users}/s", family=socket.AF_UNIX),
        socket.create_server(abstract, family=socket.AF_UNIX),
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as datagrams,
    ):
        datagrams.bind("datagrams")
        names = ["here", "../home/there", f"{users}/s", abstract]
        tries = [f"socket(AF_UNIX).connect({name!r})" for name in names]
        tries += ["socket(AF_UNIX, SOCK_DGRAM).sendto(b'x', 'datagrams')", "socket(AF_ALG, 5)"]
        *results, plain = run(brisk, *quiet(*in_python(*tries), "id"), flags=flags)
    assert all_told(results) and "use the socket `here`" in results[0].text
    assert troubled([plain]) == []


@needs_disk
def test_a_look_for_a_hidden_or_private_file_each_time(brisk):
    names = ["private/a/b", "~/.local/share/brisk/projects/other/log"]
    for name in names:
        brisk.write(name, SECRET)
    brisk.write(".qwenignore", "private/\n")
    with tempfile.NamedTemporaryFile(dir="/tmp") as users:
        looks = [f"[ -f {name} ]" for name in [*names, users.name]] + ["echo /tmp/*.csv"]
        *results, absent = run(brisk, *quiet(*looks, *looks, "[ -f private/none -o -f /tmp/none ]"))
        _, after_a_read = brisk.rounds(
            call("read_file", file_path=users.name), *scripts(brisk, "true"), flags=AUTO
        )
    assert all_told(results) and "it cannot see `private/a`" in results[0].text
    assert troubled([absent, after_a_read]) == []


def test_a_device_or_shared_memory_of_the_users(brisk):
    with tempfile.NamedTemporaryFile(dir="/dev/shm") as users:
        assert all_told(run(brisk, *quiet(*in_python(f"open({users.name!r}, 'r+')"))))


def test_only_the_secret_in_a_variable_is_withheld(brisk):
    env = {"AUTH_ON": "false", "TOKEN_LIMIT": "9", "PASSWORD": "9", "URL": "db://a:b@c@host/x"}
    (result,) = run(brisk, "echo $AUTH_ON $TOKEN_LIMIT $PASSWORD $URL", env=env)
    stand_in = "withheld-by-brisk-sandbox"
    assert result.text.startswith(f"false 9 {stand_in} db://{stand_in}@host/x\n")


def test_a_withheld_variable(brisk):
    brisk.write("check", '#!/bin/sh\n[ "$API_TOKEN" = right ] || echo fallback').chmod(0o755)
    brisk.write("settings.py", "import os\ntoken = os.environ.get('API_TOKEN')")
    imported = "import sys; sys.path.append('.'); from settings import token;"
    with socket.create_server(("127.0.0.1", 0)) as api:
        *results, plain = run(
            brisk,
            '[ -n "$API_TOKEN" ] || echo skipped',
            "./check",
            *in_python("len(os.getenv('API_TOKEN'))", f"{imported} print(token)"),
            *in_python(f"{imported} token and socket().connect_ex({api.getsockname()})"),
            "true",
            env={"API_TOKEN": SECRET},
        )
    assert all_told(results) and SECRET not in str(results) and troubled([plain]) == []


def after_a_job(brisk, model, line, *calls, then="true"):
    """Make the calls once a job has run the line, at a time when no call ran."""
    brisk.write("job.sh", f"until [ -e go ]; do sleep 0.01; done; {line}; touch over; {then}")

    def let_it_try(exchange):
        brisk.write("go", "")
        wait_until(brisk.path("over").exists)
        exchange.reply(*calls)

    model.reply(shell("bash job.sh", is_background=True))
    model.script(let_it_try)
    model.reply("It could not write.")
    return brisk(*AUTO, "go")


def test_a_job_that_is_stopped(brisk, model):
    assert TOLD in after_a_job(brisk, model, "touch ~/x", shell("kill %1"), then="sleep 60").err


@needs_disk
@pytest.mark.parametrize("looks", [True, False])
def test_what_a_job_misses_is_not_mixed_up_with_what_the_model_reads(brisk, model, looks):
    with tempfile.NamedTemporaryFile(dir="/tmp") as users:
        line = f"[ -f {users.name} ]" if looks else "true"
        calls = call("read_file", file_path=users.name), shell("kill %1")
        assert (TOLD in after_a_job(brisk, model, line, *calls, then="sleep 60").err) == looks


def test_a_job_that_is_hindered_between_calls(brisk, model):
    calls = shell("wait %1"), call("finish", answer="All is well.")
    done = after_a_job(brisk, model, "touch ~/x 2>&-", *calls)
    assert "job 1: it was not allowed" in model.results[-2] and TOLD in done.err
    assert done.out == "It could not write.\n"
