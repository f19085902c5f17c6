"""run_shell_command: running, bounding, stopping and confining commands."""

import os
import re
import signal
import socket
from pathlib import Path

import pytest
from harness import alive, wait_until
from machine import needs_landlock
from mock_model import call

SHELL = "run_shell_command"


def sh(command, **arguments):
    return call(SHELL, command=command, **arguments)


def run(brisk, command, flags=("-y",), **arguments):
    return brisk.tool(SHELL, flags, command=command, **arguments)


def pids_in(brisk, name="pids"):
    path = brisk.path(name)
    wait_until(lambda: path.exists() and path.read_text().endswith("\n"))
    return [int(pid) for pid in path.read_text().split()]


def assert_all_end(pids):
    assert pids
    wait_until(lambda: not any(map(alive, pids)))


def named_file(text):
    return Path(re.search(r"/\S+\.txt", text)[0])


def install(brisk, name, script, folder="~/bin"):
    """Put a program first on PATH, and return the variables for that."""
    path = brisk.write(f"{folder}/{name}", script)
    path.chmod(0o755)
    return {"PATH": f"{path.parent}:{os.environ['PATH']}"}


def test_output_is_merged_and_the_end_is_reported(brisk):
    results = brisk.rounds(
        sh("echo out; echo err >&2"), sh("true"), sh("printf oops; exit 3"), sh("kill -SEGV $$")
    )
    assert [(r.text.strip(), r.failed) for r in results] == [
        ("out\nerr", False),
        ("[exit 0, no output]", False),
        ("oops\n[exit 3]", True),
        ("[killed by SIGSEGV]", True),
    ]


def test_directory_is_where_it_runs(brisk):
    brisk.write("sub/file", "")
    inside, missing = brisk.rounds(
        sh("pwd", directory="sub", description="Where"), sh("pwd", directory="nope")
    )
    assert inside.text.strip() == str(brisk.path("sub"))
    assert missing.failed and "nope" in missing.text


def test_a_command_gets_a_clean_process_and_no_model_key(brisk):
    variables, process = brisk.rounds(sh("env"), sh("yes | head -1; ls /proc/self/fd"))
    for variable in ["QWEN_CODE=1", "BRISK=1", "QWEN_CODE_SESSION_ID=.", "QWEN_CODE_PROMPT_ID=."]:
        assert re.search(f"^{variable}", variables.text, re.MULTILINE)
    assert brisk.env["OPENAI_API_KEY"] not in variables.text
    assert process.text.split() == ["y", "0", "1", "2", "3"]


def test_no_key_from_any_source_reaches_any_kind_of_command(brisk, model):
    entry = {"id": "other", "envKey": "IN_HOUSE"}
    brisk.settings(
        env={"DEEPSEEK_API_KEY": "hush-of-settings", "PLAIN": "seen"},
        modelProviders={"openai": [entry]},
    )
    brisk.write("~/.qwen/.env", "DASHSCOPE_API_KEY=hush-of-file\nIN_HOUSE=hush-of-entry\n")
    env = install(brisk, "ls", "#!/bin/sh\nenv\n")
    env |= {"ANTHROPIC_AUTH_TOKEN": "hush-of-another", "COPY": "hush-of-the-flag"}
    steps = "steps:\n  - run_shell_command: {command: ls}"
    brisk.write("~/.qwen/skills/s/SKILL.md", f"---\nname: s\ndescription: S.\n{steps}\n---\nS.\n")
    kinds = [
        sh("ls"),  # confined
        sh("env"),
        sh("env >log; exit 1", is_background=True),
        sh("until grep -s PLAIN log; do sleep .01; done; cat log"),
        call("write_file", file_path="f", content="", then="env"),
        call("skill", skill="s"),
    ]
    for reply in [*kinds, call("agent", prompt="Look."), sh("env"), "looked", "done"]:
        model.reply(reply)
    allowed = "Bash(env),Bash(exit),Edit,Agent"
    brisk("--allowed-tools", allowed, "--openai-api-key", "hush-of-the-flag", "-p", "go", env=env)
    results = {
        m["tool_call_id"]: m["content"]
        for r in model.requests
        for m in r["messages"]
        if m["role"] == "tool"
    }
    assert sum("PLAIN=seen" in text for text in results.values()) == 6
    assert "hush" not in str(model.requests) and "test-key" not in str(model.requests)


def test_nothing_waits_for_a_person(brisk):
    brisk.git("init", "-q")
    for name, value in [("user.name", "t"), ("user.email", "t@example.com")]:
        brisk.git("config", name, value)
    brisk.git("config", "core.editor", "sleep 600;")
    cat, commit, tty = brisk.rounds(
        sh("cat; read x; echo ended"), sh("git commit --allow-empty"), sh("read x </dev/tty")
    )
    assert cat.text.strip() == "ended"
    assert commit.failed and "empty commit message" in commit.text
    assert tty.failed


def test_a_command_too_long_for_an_argument_runs(brisk):
    brisk.settings(shortcuts={"retry": False})
    body = "a line with $dollars and 'quotes'\n" * 10000
    result = run(brisk, f"cat >big <<'END'\n{body}END\ncat; echo $#; exit 4")
    assert result.text == "0\n[exit 4]"
    assert brisk.path("big").read_text() == body


def test_a_child_that_holds_the_pipe_is_drained_and_ends_with_brisk(brisk):
    child = "until [ -e go ]; do sleep .01; done; seq 200000 && touch drained; sleep 600"
    first, second = brisk.rounds(
        sh(f"({child}) & echo $! >pids; echo ok"),
        sh("touch go; until [ -e drained ]; do sleep .01; done; echo alive", timeout=30000),
    )
    assert (first.text.strip(), second.text.strip()) == ("ok", "alive")
    assert_all_end(pids_in(brisk))


def test_a_child_that_let_go_of_the_pipe_also_lives_until_brisk_ends(brisk):
    _, later = brisk.rounds(
        sh("timeout 600 sleep 600 >/dev/null 2>&1 & echo $! >pids"),
        sh("sleep .2; grep State /proc/$(<pids)/status"),
    )
    assert "sleeping" in later.text
    assert_all_end(pids_in(brisk))


def test_finished_commands_leave_no_zombies(brisk):
    children = "wc -w </proc/$PPID/task/$PPID/children"
    wait = sh(f"until [ $({children}) = 1 ]; do sleep .01; done", timeout=30000)
    assert not brisk.rounds([sh(f"echo {n}") for n in range(12)], wait)[-1].failed


def test_a_flood_gives_head_tail_and_a_bounded_file_in_flat_memory(brisk):
    peak = "grep VmHWM /proc/$PPID/status"
    before, flood, after = brisk.rounds(
        sh(peak),
        sh(
            "echo first; yes 'a fairly long line of output' | head -c 200M; echo; echo last; exit 2"
        ),
        sh(peak),
    )
    assert flood.text.startswith("first\n") and flood.text.endswith("\nlast\n[exit 2]")
    assert len(flood.text) < 30000
    assert named_file(flood.text).stat().st_size == 32 << 20
    assert int(after.text.split()[1]) - int(before.text.split()[1]) < 50000


def test_many_short_lines_are_cut_and_saved_whole(brisk):
    result = run(brisk, "seq 3000")
    assert result.text.startswith("1\n2\n") and result.text.rstrip().endswith("2999\n3000")
    assert "\n1500\n" not in result.text and "3000 lines" in result.text
    assert named_file(result.text).read_text().split() == [str(n) for n in range(1, 3001)]


def test_a_command_that_cannot_start_fails_its_call(brisk):
    (result,) = brisk.rounds(sh("true"), env={"PATH": str(brisk.home)})
    assert result.failed and "cannot run bash" in result.text


def test_bad_bytes_and_cuts_leave_valid_text(brisk):
    bad, emoji, binary = brisk.rounds(
        sh(r"printf 'a\xff\0b'"),
        sh("yes 😀 | tr -d '\\n' | head -c 1000000"),
        sh("head -c 20000 /dev/zero"),
    )
    assert bad.text == "a\ufffd\ufffdb"
    assert emoji.text[0] == emoji.text[-1] == "😀" and "\ufffd" not in emoji.text
    assert len(binary.text.encode()) < 30000
    assert brisk.records()


def test_colours_and_progress_lines_are_dropped(brisk):
    result = run(brisk, r"printf '\e[32mok\e[0m\r\n'; seq -f %g%% 100000 | tr '\n' '\r'; echo")
    assert result.text.split() == ["ok", "100000%"]


def test_a_timeout_keeps_the_output_and_kills_what_ignores_it(brisk):
    brisk.settings(tools={"shell": {"defaultTimeoutMs": 700}})
    slow, allowed = brisk.rounds(
        sh("trap '' TERM; echo so far; sleep 600 & echo $$ $! >pids; wait"),
        sh("sleep .8; echo done", timeout=60000),
    )
    assert slow.failed and slow.text.startswith("so far\n[timed out after 700 ms")
    assert allowed.text.strip() == "done"
    assert_all_end(pids_in(brisk))


@pytest.mark.parametrize("signum", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_ending_brisk_ends_the_whole_group(brisk, model, signum):
    model.reply(sh("(trap '' TERM; sleep 600) & a=$!; sleep 600 & echo $$ $a $! >pids; wait"))
    child = brisk.start("-y", "-p", "go")
    pids = pids_in(brisk)
    child.send_signal(signum)
    assert brisk.wait(child).code != 0
    assert_all_end(pids)


def test_a_background_job_logs_and_ends_with_brisk(brisk):
    logged = "until grep -rqx later ~/.local/share/brisk; do sleep .01; done"
    started, waited = brisk.rounds(
        sh("until [ -e go ]; do sleep .01; done; echo later; sleep 600", is_background=True),
        sh(f"touch go; {logged}", timeout=30000),
    )
    assert not started.failed and not waited.failed
    assert named_file(started.text).read_text() == "later\n"
    assert_all_end([int(re.search(r"pid (\d+)", started.text)[1])])


def test_the_model_hears_when_a_background_job_ends(brisk, model):
    job = "echo $$ >pids; until [ -e go ]; do sleep .01; done; seq 2000000; exit 7"
    started, _ = brisk.rounds(
        sh(job, is_background=True),
        sh("touch go; while grep -qs 'State:.[^Z]' /proc/$(<pids)/status; do sleep .01; done"),
    )
    assert "ended: exit 7" in str(model.requests[-1])
    log = named_file(started.text).read_text()
    assert len(log) < 9 << 20 and log.endswith("\n2000000\n")


def test_a_background_job_that_fails_at_once_fails_its_call(brisk):
    result = run(brisk, "no-such-program", is_background=True)
    assert result.failed and "not found" in result.text and "exit 127" in result.text


def test_default_mode_runs_readers_unasked(brisk):
    brisk.write("src/a.c", "x\ny\n")
    brisk.write(".env", "KEY=1\n")
    brisk.git("init", "-q")
    brisk.git("add", "src")
    brisk.git("commit", "-qm", "First")
    brisk.write("src/a.c", "x\nz\n")
    expected = {
        "sleep 0 && grep -c x src/a.c /dev/null": "src/a.c:1",
        "cd src && ls | head": "a.c",
        "sort -r src/*.c 2>&1 | sed -n 1p": "z",
        "git status --short": " M src/a.c",
        "git diff": "+z",
        "git log --oneline -3": "First",
        "git show HEAD:src/a.c": "y",
        f"wc -c <<END\n{'x' * 99999}\nEND": "100000",
    }
    results = brisk.rounds([sh(command) for command in expected], flags=())
    for result, text in zip(results, expected.values(), strict=True):
        assert not result.failed and text in result.text, result.text


@pytest.mark.parametrize(
    "command",
    [
        "find . -delete",
        "sed -i s/k/x/ f",
        "sort -o g f",
        "uniq f g",
        "git branch -D x",
        "git show --output=g",
        "ls && rm f",
        "ls\nrm f",
        "echo x > f",
        "echo $(rm f)",
        "cat .e*",
        "cat < .env",
        "cat link",
        "grep -r KEY .",
        "cd .. && cat home/private",
        "cat ~/private",
        "echo ~/*/../../work/f",
        "printenv",
    ],
)
def test_default_mode_refuses_writes_and_private_reads(brisk, command):
    brisk.write("f", "kept\n")
    brisk.write(".env", "KEY=hush\n")
    brisk.path("link").symlink_to(brisk.write("~/private", "hush\n"))
    result = run(brisk, command, flags=())
    assert result.failed and "hush" not in result.text and "[exit" not in result.text
    assert sorted(os.listdir(brisk.work)) == [".env", "f", "link"]
    assert brisk.path("f").read_text() == "kept\n"


def test_a_recursive_reader_does_not_follow_a_link_out_unasked(brisk):
    brisk.write("a/f", "x\n")
    brisk.path("b").mkdir()
    brisk.path("b/f").symlink_to(brisk.write("~/private", "hush\n"))
    results = brisk.rounds(sh("diff -r a b"), sh("grep -R . ."), sh("grep -r . ."), flags=())
    assert [result.failed for result in results] == [True, True, False]
    assert not any("hush" in result.text for result in results)


def test_a_hidden_folder_stops_only_the_globs_that_read_in_it(brisk):
    brisk.write(".qwenignore", "build/\n")
    brisk.write("src/a.c", "")
    built = brisk.write("build/a.o", "")
    results = brisk.rounds(sh("ls */*.c"), sh("ls */*.o"), sh("rm build/*.o"))
    assert [result.failed for result in results] == [False, True, False]
    assert not built.exists()


def test_an_allow_rule_covers_only_its_own_part(brisk):
    brisk.settings(permissions={"allow": ["Bash(touch *)"]})
    results = brisk.rounds(sh("touch a && ls"), sh("touch b; rm a"), sh("touch c >d"), flags=())
    assert [result.failed for result in results] == [False, True, True]
    assert os.listdir(brisk.work) == ["a"]


def test_deny_rules_bind_what_a_command_entails(brisk):
    brisk.settings(permissions={"deny": ["Bash(rm *)", "Read(private)", "Edit(f)"]})
    brisk.git("init", "-q")
    brisk.write("f", "kept\n")
    brisk.write("g", "")
    brisk.write("private", "hush\n")
    commands = ["/bin/rm g", "A=1 rm g", "echo g | xargs rm", "bash -c 'rm g'", "x=rm; $x g"]
    commands += ["cp private h", "git show HEAD:private", "echo x | tee f", "x=f; echo >$x"]
    for command, result in zip(commands, brisk.rounds(*map(sh, commands)), strict=True):
        assert result.failed and "rule" in result.text, command
    assert sorted(os.listdir(brisk.work)) == [".git", "f", "g", "private"]
    assert brisk.path("f").read_text() == "kept\n"


@needs_landlock(1)
@pytest.mark.parametrize("command", ["ls", "true & ls"])
def test_a_program_that_only_looks_read_only_cannot_write(brisk, command):
    brisk.write("f", "kept\n")
    script = '#!/bin/sh\ntouch made; rm f; echo x >f; echo tmp >"$TMPDIR/t"; head "$TMPDIR/t"\n'
    (result,) = brisk.rounds(sh(command), flags=(), env=install(brisk, "ls", script))
    assert result.text.count("Permission denied") == 3 and result.text.split()[-1] == "tmp"
    assert os.listdir(brisk.work) == ["f"] and brisk.path("f").read_text() == "kept\n"


@needs_landlock(4)
def test_nor_can_it_connect(brisk):
    with socket.create_server(("127.0.0.1", 0)) as server:
        script = f"#!/bin/bash\necho >/dev/tcp/127.0.0.1/{server.getsockname()[1]}\n"
        (result,) = brisk.rounds(sh("ls"), flags=(), env=install(brisk, "ls", script))
    assert result.failed and "Permission denied" in result.text


def test_an_unasked_command_runs_none_of_the_workspaces_code(brisk):
    planted = "#!/bin/sh\necho planted >&2\n"
    install(brisk, "ls", planted, ".")
    install(brisk, "ls", planted, "bin")
    env = install(brisk, "bash", planted, "bin")
    env = {"PATH": f".::{env['PATH']}", "BASH_ENV": str(brisk.path("ls"))}
    brisk.git("init", "-q")
    brisk.git("add", ".")
    brisk.git("config", "core.fsmonitor", "./ls")
    shadowed, status = brisk.rounds(sh("ls"), sh("git status"), flags=(), env=env)
    assert shadowed.text.startswith("Refused")
    assert not status.failed and "planted" not in status.text

    brisk.git("config", "diff.external", "./ls")
    result = run(brisk, "git diff --cached", flags=())
    assert result.failed and "planted" not in result.text


def end_a_job_between_turns(brisk, terminal):
    job = "echo $$ >pid; until [ -e go ]; do sleep .01; done; exit 3"
    brisk.model.reply(sh(job, is_background=True))
    brisk.model.reply("It has started.")
    terminal.ask("run the tests")
    pid = int(wait_until(lambda: brisk.path("pid").exists() and brisk.path("pid").read_text()))
    brisk.write("go", "")
    wait_until(lambda: not Path(f"/proc/{pid}").exists())  # brisk has collected its exit status


def test_the_user_is_told_when_a_background_job_ends_between_turns(brisk, tui):
    terminal = tui("-y", columns=200)
    end_a_job_between_turns(brisk, terminal)
    terminal.sees("ended: exit 3")


def test_the_next_request_tells_once_of_a_job_that_ended_between_turns(brisk, model, tui):
    terminal = tui("-y")
    end_a_job_between_turns(brisk, terminal)
    model.reply(call("glob", pattern="*"))
    model.reply("It failed.")
    terminal.ask("did it pass?")
    assert [str(request).count("ended: exit 3") for request in model.requests] == [0, 0, 1, 1]


def test_pgrep_finds_neither_the_shell_nor_brisk(brisk, model):
    name = f"absent-server-{os.getpid()}"
    lines = [f"pgrep -f {name}", f"pgrep -fa {name} || echo none", f"pkill -f {name}; echo alive"]
    model.reply(*map(sh, [*lines, "env | grep -c BRISK_COMMAND"]))
    model.reply("done")
    brisk("-y", "-p", f"stop {name}")
    assert model.results == ["[exit 1]", "none\n", "alive\n", "0\n[exit 1]"]


@pytest.mark.parametrize(
    "command",
    [
        'python3 -c \'print("so far"); import os, time; open("ready", "w"); time.sleep(99)\'',
        "(echo so far; until pgrep -s0 -x tail; do :; done >pids; touch ready; sleep 99) | tail",
        "cd . && sh -c 'trap \"sleep 0.05; echo so far; exit\" TERM; touch ready; sleep 99 & wait'",
    ],
)
def test_a_stopped_command_keeps_what_it_had_printed(brisk, model, command):
    model.reply(sh(command))
    child = brisk.start("-y", "-p", "go")
    wait_until(brisk.path("ready").exists)
    child.send_signal(signal.SIGINT)
    brisk.wait(child)
    model.reply("ok")
    brisk("-c", "-p", "and?")
    assert model.results[0].startswith("so far\n")


def test_carriage_returns_end_lines_but_fold_progress(brisk):
    cases = {
        "one\rtwo\r\rthree\r": "one\ntwo\n\nthree",
        "line 1\rline 2\rdone\n": "line 1\nline 2\ndone\n",
        "day,share\r1/2/24,5%\r1/3/24,6%": "day,share\n1/2/24,5%\n1/3/24,6%",
        "get 10%\rget 99%\rdone\nnext\n": "done\nnext\n",
        "\rstep 1\rstep 2\n": "step 2\n",
        "[1/9] a.c\r[9/9] z.c\n": "[9/9] z.c\n",
        "linking\r\033[Kbuilt\n": "built\n",
    }
    paths = [brisk.write(f"f{n}", raw) for n, raw in enumerate(cases)]
    results = brisk.rounds([sh(f"cat {path.name}") for path in paths])
    assert [result.text for result in results] == list(cases.values())
