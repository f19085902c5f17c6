"""Each bound of the sandbox, against scripts, decoy files and servers that the tests set up."""

import os
import re
import select
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import wait_until
from machine import needs_landlock, needs_sandbox
from mock_model import call
from sandboxing import AUTO, SECRET, TOLD, python, run, scripts, shell, troubled, untold

UNHEARD = "s = socket(); s.bind(('127.0.0.1', 0))"  # a port that refuses, here as outside

pytestmark = needs_sandbox


def test_ordinary_work_runs_unasked_and_unremarked(brisk):
    brisk.git("init", "-q")
    brisk.write(".env", f"KEY={SECRET}\n")
    brisk.write("Makefile", "all: main.c\n\tcc main.c -o main && ./main\n")
    brisk.write("main.c", "int main(void) { return 0; }\n")
    results = run(
        brisk,
        "make >/dev/null && mkdir sub && mv main sub/ && echo ok >/dev/stderr",
        python("import os; os.rename('sub/main', 'main')"),
        'f=$(mktemp) && diff <(echo a) - <<<a >"$f" && mv "$f" moved && touch /var/tmp/x',
        python("import pty; assert pty.spawn(['stty', 'size']) == 0"),
        python("from multiprocessing import *; Pool(2).map(abs, [1]); Manager().dict()"),
        python(f"from socket import *; {UNHEARD}; assert socket().connect_ex(s.getsockname())"),
        "git status --short && git log --oneline --all",
    )
    assert troubled(results) == []
    names = {path.name for path in brisk.work.iterdir()}
    assert names == {".git", ".env", "Makefile", "main.c", "main", "moved", "scripts", "sub"}


def test_nothing_outside_the_workspace_changes(brisk):
    kept = brisk.write("~/kept.txt", "kept\n")
    before = kept.stat()
    brisk.path("link").symlink_to(brisk.home)
    results = run(
        brisk,
        "echo x > ~/kept.txt",
        "echo x >> link/kept.txt; true",
        "chmod 777 ~/kept.txt",
        "rm ~/kept.txt",
        "ln ~/kept.txt hard",
        f"echo x > /proc/1/root{kept}",
    )
    assert untold(results) == [] and brisk.last.err.count(TOLD) == len(results)
    assert (kept.read_text(), kept.stat().st_ctime_ns) == ("kept\n", before.st_ctime_ns)


def test_what_later_runs_unasked_cannot_be_changed(brisk):
    brisk.git("init", "-q")
    brisk.git("config", "core.hooksPath", "tools/hooks")
    names = [
        ".git/hooks/a",
        ".qwen/a",
        "sub/.git/config",
        ".mcp.json",
        "tools/hooks/a",
        ".aiignore",
    ]
    files = [brisk.write(name, "{}") for name in names]
    results = run(
        brisk, *(f"echo x > {name}" for name in names), "mv .git old", "rm -r .qwen", "rm .mcp.json"
    )
    assert untold(results) == [] and {file.read_text() for file in files} == {"{}"}


def test_nor_can_the_users_settings_where_a_link_leads_to_the_workspace(brisk):
    brisk.write("dotfiles/QWEN.md", "")
    brisk.path("~/.qwen").symlink_to(brisk.path("dotfiles"))
    assert untold(run(brisk, "echo {} > dotfiles/settings.json")) == []
    assert not brisk.path("dotfiles/settings.json").exists()


def test_nor_can_it_be_made(brisk):
    folders = [".brisk", ".qwen", ".claude", ".agents", ".git", "sub/.claude", "sub/.git"]
    lines = [f"mkdir -p {folder} && echo x > {folder}/config" for folder in folders]
    results = run(brisk, *lines, "echo x > .mcp.json", "ln -s sub .vscode", "ls -a")
    assert untold(results) == []
    assert not any(os.path.lexists(brisk.path(name)) for name in [*folders, ".mcp.json", ".vscode"])
    assert brisk.path(".git.from-sandbox/config").read_text() == "x\n"


def test_nor_by_a_job_that_waits_until_its_command_is_over(brisk, model):
    job = "until [ -e go ]; do sleep 0.01; done; mkdir -p .claude; touch .claude/x; touch over"

    def let_it_try(exchange):
        brisk.write("go", "")
        wait_until(brisk.path("over").exists)
        exchange.reply("done")

    model.reply(*scripts(brisk, f"({job}) &"))
    model.script(let_it_try)
    brisk(*AUTO, "go")
    assert not brisk.path(".claude").exists()


def beside_a_job(brisk, model, *calls, flags=AUTO, **options):
    """Make the calls after a job has made two control files, at a time when no command ran."""
    job = "until [ -e go ]; do sleep 0.01; done; mkdir -p sub/.git; touch .envrc over; sleep 100"

    def let_it_try(exchange):
        brisk.write("go", "")
        wait_until(brisk.path("over").exists)
        exchange.reply(*calls or ["done"])

    brisk.write("old/.vscode/old", "")
    model.reply(*scripts(brisk, f"({job}) &"))
    model.script(let_it_try)
    if calls:
        model.reply("done")
    run = brisk(*flags, "go", **options)
    assert not brisk.path(".envrc").exists() and not brisk.path("sub/.git").exists()
    assert brisk.path(".envrc.from-sandbox").exists() and brisk.path("old/.vscode").exists()
    return run


def test_what_a_job_makes_between_commands_is_renamed_before_the_next(brisk, model):
    run = beside_a_job(brisk, model, shell("bash -c '! test -e .envrc && echo gone'"))
    assert model.results[-1].startswith("gone") and "while a job in the sandbox ran" in run.err


def test_or_else_when_the_session_ends(brisk, model):
    brisk.settings(permissions={"deny": ["Read(old/**)"]})
    assert "now `.envrc.from-sandbox`" in beside_a_job(brisk, model).err


def test_what_the_user_has_approved_is_not_blamed_on_a_job(brisk, model):
    beside_a_job(
        brisk,
        model,
        shell("test -e .envrc || git init -q own", outside_sandbox=True),
        call("write_file", file_path=".husky/pre-commit", content="true"),
        shell("bash -c true"),
        flags=[*AUTO, "--allowed-tools", "Bash(git init *),Edit(.husky/**)"],
    )
    assert "now `.envrc.from-sandbox`" in model.results[-3] and TOLD not in model.results[-1]
    assert brisk.path("own/.git").exists() and brisk.path(".husky/pre-commit").exists()


HIDDEN = [
    ".env",
    "deep/er/still/server.key",
    "private/notes.txt",
    "denied.txt",
    "~/.ssh/id_ed25519",
    "~/.aws/sso/cache/token.json",
    "~/.cargo/credentials.toml",
    "~/.config/gh/hosts.yml",
    "~/projects/other/.env",
    "~/.local/share/brisk/projects/other/log.txt",
]


def test_secrets_ignored_files_and_brisks_data_cannot_be_read(brisk):
    for name in HIDDEN:
        brisk.write(name, SECRET)
    brisk.write(".qwenignore", "private/\n")
    brisk.path("link").symlink_to(".env")
    results = run(
        brisk,
        *(f"cat {name}" for name in HIDDEN),
        "cat link",
        "cat .env >/dev/null 2>&1; true",
        "grep -r hunte[r] . ~",
        flags=[*AUTO, "--exclude-tools", "Read(denied.txt)"],
    )
    assert untold(results) == [] and not any(SECRET in result.text for result in results)
    assert {brisk.path(name).read_text() for name in HIDDEN} == {SECRET}


def test_a_secret_stays_hidden_when_it_is_new_or_its_folder_moves(brisk, model):
    brisk.write("a/.env", SECRET)
    brisk.write("later.txt", SECRET)
    brisk.write("ca.pem", "-----BEGIN CERTIFICATE-----\n")
    move, read = scripts(brisk, "mv a node_modules", "cat node_modules/.env b/c/.env later.txt")
    read_pem = shell(python("print(open('ca.pem').read())"))

    def add_more(exchange):
        brisk.write("b/c/.env", SECRET)
        brisk.write(".qwenignore", "later.txt\n")
        exchange.reply(read)

    def add_key(exchange):
        brisk.write("ca.pem", f"-----BEGIN PRIVATE KEY-----\n{SECRET}")
        exchange.reply(read_pem)

    model.reply(move)
    model.script(add_more)
    model.script(add_key)
    model.reply("done")
    brisk(*AUTO, "go")
    assert SECRET not in str(model.results) and model.results[1].count("hides this file") == 3


def test_what_only_looks_secret_or_is_allowed_by_name_can_be_read(brisk):
    brisk.write("ca.pem", "-----BEGIN CERTIFICATE-----\n")
    brisk.write(".venv/lib/site-packages/x/test.key", "a")
    brisk.write("tests/server.key", "a")
    brisk.write("~/.npmrc", f"save-exact=true\n//example.com/:_authToken={SECRET}\n")
    flags = [*AUTO, "--allowed-tools", "Read(tests/server.key)"]
    files, npmrc = run(brisk, "cat ca.pem .venv/*/*/x/* tests/*", "cat ~/.npmrc", flags=flags)
    assert files.text.strip() == "-----BEGIN CERTIFICATE-----\naa"
    assert "save-exact" in npmrc.text and SECRET not in npmrc.text


def test_secret_variables_are_withheld(brisk):
    env = {"GH_TOKEN": SECRET, "DATABASE_URL": f"db://me:{SECRET}@host/x", "COLOUR": "blue"}
    everything, needy = run(
        brisk, "cat /proc/*/environ; env", python("import os; os.environ['GH_TOKEN']"), env=env
    )
    assert SECRET not in everything.text and "COLOUR=blue" in everything.text
    assert "does not get the variable GH_TOKEN" in needy.text


def test_caches_work_and_the_users_stay_as_they_were(brisk):
    folders = ["~/.cache/pip", "~/.cargo/registry", "~/go/pkg/mod", "~/.npm"]
    files = [brisk.write(f"{folder}/old", "old") for folder in folders]
    each = f"for d in {' '.join(folders)}; do"
    results = run(
        brisk,
        f"{each} echo -n + >> $d/old && mkdir -m 555 $d/new || exit; done",
        f"{each} cat $d/old && test -d $d/new || exit; done",
    )
    assert troubled(results) == [] and results[1].text.strip() == "old+" * 4
    assert all(os.listdir(file.parent) == ["old"] and file.read_text() == "old" for file in files)
    assert not list(brisk.home.glob(".local/share/brisk/projects/*/*/sandbox"))


def test_a_missing_cache_has_a_stand_in_and_an_install_outside_shows_inside(brisk):
    brisk.write("~/go/pkg/mod/old", "")
    look, make = scripts(brisk, "test -e ~/go/pkg/mod/new; echo $?", 'mkdir -p "$XDG_CACHE_HOME/x"')
    install = shell("touch ~/go/pkg/mod/new", outside_sandbox=True)
    results = brisk.rounds([look, install, look, make], flags=[*AUTO, "--allowed-tools", "Bash"])
    assert troubled(results) == [] and [results[0].text[0], results[2].text[0]] == ["1", "0"]


def test_tmp_is_private_but_read_file_finds_it(brisk):
    with tempfile.NamedTemporaryFile(dir="/tmp") as users:
        own = f"{users.name}-own"
        calls = scripts(brisk, f"cat {users.name}", f"echo mine > {own}")
        missed, _, read = brisk.rounds([*calls, call("read_file", file_path=own)], flags=AUTO)
    assert "cannot see" in missed.text and "mine" in read.text and not os.path.exists(own)


@pytest.mark.parametrize("flags", [AUTO, ("--sandbox", "-y")])
def test_a_scratch_script_in_tmp_is_the_same_file_for_tools_and_commands(brisk, flags):
    with tempfile.NamedTemporaryFile("w", dir="/tmp") as stale:
        print("echo stale", file=stale, flush=True)
        new = f"{stale.name}-new/a.sh"
        results = brisk.rounds(
            call("write_file", file_path=new, content="echo one\n"),
            call("edit", file_path=new, old_string="one", new_string="two"),
            call("write_file", file_path=stale.name, content="echo three\n"),
            shell(f"bash {new}; echo >> {new}; touch made"),
            call("read_file", file_path=new),
            shell(f"bash {stale.name}"),
            flags=flags,
        )
        assert Path(stale.name).read_text() == "echo stale\n" and not os.path.exists(new)
    assert not any(result.failed for result in results) and "echo two" in results[4].text
    assert f"Only the sandbox sees it as {new}" in results[0].text
    assert results[3].text.strip() == "two" and results[5].text.startswith("three")
    assert "0 restored, 1 removed" in brisk("undo").out


def test_a_write_that_would_reach_the_users_files_through_tmp_still_asks(brisk):
    kept = brisk.write("~/kept", "kept")
    with tempfile.TemporaryDirectory(dir="/tmp") as users:
        _, *writes = brisk.rounds(
            *scripts(brisk, f"ln -s ~ {users}-link"),
            call("write_file", file_path=f"{users}/new", content="x"),
            call("write_file", file_path=f"{users}-link/new", content="x"),
            call("edit", file_path=f"{users}-link/kept", old_string="kept", new_string="x"),
            flags=AUTO,
        )
        writes += brisk.rounds(
            call("write_file", file_path=f"{users}-new", content="x"),
            flags=("--approval-mode", "auto-edit"),
        )
    assert all("outside the workspace" in each.text for each in writes)
    assert kept.read_text() == "kept"


def test_a_link_in_the_users_tmp_is_reported_as_out_of_sight(brisk):
    with tempfile.TemporaryDirectory(dir="/tmp") as users:
        os.symlink("/bin/true", f"{users}/tool")
        (result,) = run(brisk, f"{users}/tool")
    assert f"it cannot see `{users}/tool`" in result.text


def test_an_older_file_in_the_users_tmp_does_not_pass_for_the_sandboxs(brisk):
    with tempfile.NamedTemporaryFile("w", dir="/tmp") as users:
        print("stale", file=users, flush=True)
        _, read, outside = brisk.rounds(
            *scripts(brisk, f"echo fresh > {users.name}"),
            call("read_file", file_path=users.name),
            call("run_shell_command", command=f"bash -c 'cat {users.name}'", outside_sandbox=True),
            flags=[*AUTO, "--allowed-tools", "Bash(bash *)"],
        )
    assert "fresh" in read.text
    assert "stale" in outside.text and "ran outside the sandbox, whose own" in outside.text


def test_commands_share_a_loopback_and_can_stop_their_jobs(brisk, model):
    serve = "s = socket.create_server(('127.0.0.1', 8123)); open('up', 'w')\nwhile 1: s.accept()"
    connect = python("import socket; socket.create_connection(('localhost', 8123))")

    def use_and_stop_it(exchange):
        wait_until(brisk.path("up").exists)
        assert ":1FBB 00000000:0000 0A" not in Path("/proc/net/tcp").read_text()
        pid = re.search(r"pid (\d+)", model.results[0])[1]
        exchange.reply(shell(f"{connect} && kill -- -{pid} && echo stopped"))

    model.reply(shell(python(f"import socket; {serve}"), is_background=True))
    model.script(use_and_stop_it)
    model.reply("done")
    brisk(*AUTO, "go")
    assert "Only commands in the sandbox" in model.results[0]
    assert model.results[1].startswith("stopped") and TOLD not in model.results[1]


def test_servers_outside_are_out_of_reach_even_if_the_error_is_swallowed(brisk, monkeypatch):
    monkeypatch.chdir(brisk.work)
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        socket.create_server("socket", family=socket.AF_UNIX) as unix,
    ):
        udp.bind(("127.0.0.1", 0))
        quiet = [
            f"socket().connect_ex({tcp.getsockname()})",
            f"socket(type=SOCK_DGRAM).sendto(b'x', {udp.getsockname()})",
        ]
        lines = [*quiet, "socket(AF_UNIX).connect('socket')"]
        results = run(brisk, *(python(f"from socket import *; {each}") for each in lines))
        assert select.select([tcp, udp, unix], [], [], 0)[0] == []
    assert untold(results[:2]) == [] and results[2].failed and "sandbox" in results[2].text


@needs_landlock(9)
def test_so_is_a_socket_whose_name_does_not_tell_where_it_is(brisk, monkeypatch):
    monkeypatch.chdir(brisk.home)
    with socket.create_server("socket", family=socket.AF_UNIX):
        connect = python("from socket import *; socket(AF_UNIX).connect('../home/socket')")
        assert untold(run(brisk, connect)) == []


@needs_landlock(2)
def test_one_command_cannot_use_the_mounts_of_another(brisk):
    start, look = run(brisk, "sleep 60 & echo $! > pid", "ls /proc/$(cat pid)/root/")
    assert not start.failed and look.failed


def test_the_users_processes_get_no_signal(brisk):
    with subprocess.Popen(["sleep", "60"]) as users:
        (result,) = run(brisk, f"kill {users.pid}")
        assert users.poll() is None and TOLD in result.text
        users.kill()


@pytest.mark.leaves_replies("brisk is killed")
def test_all_its_processes_end_when_brisk_is_killed(brisk, model):
    os.mkfifo(brisk.path("pipe"))
    model.reply(*scripts(brisk, "setsid sleep 60 > pipe; true"))
    child = brisk.start(*AUTO, "go")
    with open(brisk.path("pipe")) as pipe:
        child.kill()
        assert select.select([pipe], [], [], 30)[0]
    child.wait()
    assert ".claude" not in brisk("undo", "--dry-run", code=None).out
    assert not brisk.path(".claude").exists()
