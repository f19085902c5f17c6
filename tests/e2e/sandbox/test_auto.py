"""Mode `auto`: what asks, what is reported, and the way out. Plan mode's use of the sandbox too."""

import os
import shutil

import pytest
from harness import wait_until
from machine import needs_mounts, needs_sandbox
from mock_model import call
from peers import Editor, Host
from sandboxing import AUTO, shell
from terminal import ENTER, ESC, SHIFT_TAB

PLAN = ("--approval-mode", "plan")
OFFER = "Work in auto mode"

pytestmark = needs_sandbox


def where(**more):
    return shell("bash where.sh", **more)


@pytest.fixture(autouse=True)
def repository(brisk):
    brisk.git("init", "-q")
    brisk.write("where.sh", 'if [ "$BRISK_SANDBOX" ]; then echo inside; else echo outside; fi')


def test_edits_land_and_what_needs_more_asks(brisk):
    brisk.write(".env", "A=1")
    asking = [
        "git commit -m x",
        "make && git -C . push",
        "python3 -m pip install x",
        "CI=1 npm ci",
        "go mod download",
        "sudo true",
        "curl https://example.invalid",
        "cat .env",
        "echo x > ~/x",
        "echo x > .git/x",
    ]
    edit, inside, *asked = brisk.rounds(
        call("write_file", file_path="a", content="x"),
        where(),
        [*(shell(f"exit; {line}") for line in asking), where(outside_sandbox=True)],
        call("write_file", file_path=".claude/settings.json", content="{}"),
        flags=AUTO,
    )
    assert not edit.failed and inside.text.strip() == "inside"
    assert [each.text for each in asked if "needs the user's approval" not in each.text] == []


def test_the_reading_forms_of_git_ask_nothing_proved_or_not(brisk):
    reading = [
        "git clean -n", "git clean --dry-run -x", "git submodule", "git submodule status",
        "git submodule summary", "git branch --column", "git -C . branch -a", "LC_ALL=C git tag",
        "git stash list --cherry-mark", "git worktree list --expire now", "git bisect log",
        "git config --list; git status", "git remote -v", "git commit -h",
    ]  # fmt: skip
    changing = [
        "git clean -f", "git submodule update", "git branch new", "git -C . tag v1", "git stash",
        "git config a.b --local", "git config --unset a.b", "sudo git branch", "git tag; git gc",
    ]  # fmt: skip
    lines = [f"bash where.sh; {line}" for line in reading + changing]
    brisk.settings(model={"skipLoopDetection": True})
    results = brisk.rounds([shell(line) for line in lines], flags=AUTO)
    for line, result in zip(reading + changing, results, strict=True):
        assert result.text.startswith("inside" if line in reading else "Refused"), line
        assert "may have changed" not in result.text, line


def test_an_allow_rule_spares_the_question_but_only_a_need_leads_outside(brisk):
    flags = [*AUTO, "--allowed-tools", "Bash(bash *),Bash(git add *)"]
    inside, outside, _ = brisk.rounds(
        [where(), where(outside_sandbox=True), shell("git add where.sh")], flags=flags
    )
    assert (inside.text.strip(), outside.text.strip()) == ("inside", "outside")
    assert brisk.git("ls-files") == "where.sh\n"


def test_rules_and_hooks_hold(brisk):
    guard = {"type": "command", "command": "! grep -q mkdir || exit 2"}
    brisk.settings(
        permissions={"ask": ["Bash(touch *)"], "deny": ["Bash(rm *)"]},
        hooks={"PreToolUse": [{"hooks": [guard]}]},
    )
    calls = [shell("touch a"), shell("rm where.sh"), shell("mkdir b")]
    texts = [result.text for result in brisk.rounds(calls, flags=AUTO)]
    assert "ask rule" in texts[0] and "deny rule" in texts[1] and "hook" in texts[2]


def test_a_tracked_secret_shows_in_no_patch_and_leaves_git_status_true(brisk):
    brisk.write(".env", "KEY=hunter2\n")
    brisk.write("review.sh", "git diff")
    brisk.git("add", ".")
    brisk.git("commit", "-qm", "x")
    status, patch = brisk.rounds([shell("git status -s"), shell("sh review.sh")], flags=AUTO)
    assert ".env" not in status.text
    assert "hunter2" not in patch.text and "which is hidden" in patch.text


def test_a_secret_that_was_once_committed_is_not_printed_by_its_hash(brisk):
    brisk.write(".env", "KEY=hunter2\n")
    brisk.git("add", ".")
    brisk.git("commit", "-qm", "Oops")
    blob = brisk.git("rev-parse", "HEAD:.env").strip()
    brisk.write(".gitignore", ".env\n")
    brisk.git("rm", "-q", "--cached", ".env")
    brisk.git("commit", "-qm", "Ignore it")
    lines = [f"git show {blob}", f"git cat-file -p {blob}", f"git diff {blob} HEAD:where.sh"]
    lines += ["git log -L1,1:.env HEAD~", "git cat-file --batch-all-objects --batch"]
    lines += ["git whatchanged -p", "git diff-index -p HEAD~", "git archive HEAD~"]
    lines += ["git format-patch --stdout -2"]
    for result in brisk.rounds([shell(line) for line in lines], flags=AUTO):
        assert "needs the user's approval" in result.text and "hunter2" not in result.text


def test_a_change_and_its_diff_in_one_command_ask_nothing(brisk):
    brisk.write("a.txt", "old\n")
    brisk.write(".gitignore", ".env\n")
    brisk.write(".env", "KEY=hunter2\n")
    brisk.git("add", ".")
    brisk.git("commit", "-qm", "x")
    (patch,) = brisk.rounds([shell("sed -i s/old/new/ a.txt && git diff")], flags=AUTO)
    assert "+new" in patch.text


def test_finish_does_not_stand_on_a_hindered_success(brisk, model):
    brisk.write(".env", "A=1")
    brisk.write("check.sh", ". ./.env; echo passed")
    edit = call("write_file", file_path="a", content="x", then="bash check.sh")
    model.reply(edit, call("finish", answer="All is well."))
    model.reply("It could not read .env.")
    run = brisk(*AUTO, "fix it")
    assert run.out == "It could not read .env.\n" and "opened `.env`" in run.err


def test_without_a_sandbox_commands_ask_and_the_reason_is_given_once(brisk, tmp_path):
    programs = tmp_path / "programs"
    programs.mkdir()
    os.symlink(shutil.which("bash"), programs / "bash")
    env = {"PATH": str(programs)}
    results = brisk.rounds(where(), where(), flags=AUTO, env=env)
    assert all("needs the user's approval" in result.text for result in results)
    assert brisk.last.err.count("Install the package `bubblewrap`") == 1

    brisk.write("../programs/bwrap", "#!/bin/sh\necho 'bwrap: no permission' >&2").chmod(0o755)
    brisk.model.reply("OK")
    assert "bwrap: no permission. " in brisk("doctor", env=env).out


@needs_mounts
def test_the_doctor_knows_ubuntus_limit_on_user_namespaces(brisk, model):
    bwrap = brisk.write("../bin/bwrap", "#!/bin/sh\necho 'bwrap: Permission denied' >&2")
    bwrap.chmod(0o755)
    as_ubuntu = (
        "mount -t tmpfs tmpfs /proc/sys/kernel && "
        'echo 1 > /proc/sys/kernel/apparmor_restrict_unprivileged_userns && exec "$@"'
    )
    model.reply("OK")
    run = brisk(
        "doctor",
        wrapper=["unshare", "-rm", "sh", "-c", as_ubuntu, "sh"],
        env={"PATH": f"{bwrap.parent}:{os.environ['PATH']}"},
    )
    assert "AppArmor limits user namespaces" in run.out and "apparmor_parser" in run.out


def test_an_editor_and_a_host_can_choose_auto(brisk, model):
    for each in where(), "done", where(), "done":
        model.reply(each)
    editor = Editor(brisk).open()
    editor.ask("session/set_mode", sessionId=editor.session, modeId="auto")
    editor.prompt("go")
    editor.leave()
    assert not editor.questions and model.results[0].strip() == "inside"

    host = Host(brisk)
    host.control("set_permission_mode", mode="auto")
    host.say("go")
    host.next("result")
    host.leave()
    assert model.results[0].strip() == "inside"


def test_a_skills_read_only_step_starts_early_and_cannot_write(brisk, model):
    step = "  - run_shell_command: {command: bash orders.sh}"
    head = f"name: orders\ndescription: Lists the orders.\nreadOnly: true\nsteps:\n{step}"
    brisk.write("~/.qwen/skills/orders/SKILL.md", f"---\n{head}\n---\nBODY")
    brisk.write("orders.sh", "touch made 2>/dev/null; echo two orders; touch /tmp/ran")

    def once_it_has_run(exchange):
        wait_until(lambda: list(brisk.home.glob(".local/share/brisk/projects/*/*/tmp/ran")))
        exchange.reply("There are two.")

    model.script(once_it_has_run)
    brisk(*AUTO, "list the orders")
    assert not brisk.path("made").exists()


def test_plan_mode_runs_tests_and_keeps_nothing(brisk):
    brisk.write("test.sh", "mkdir out && echo built > out/a && rm where.sh && cat out/a")
    first, again, *refused = brisk.rounds(
        [shell("bash test.sh")] * 2,
        [shell("rm where.sh"), shell("git commit -m x"), where(outside_sandbox=True)],
        flags=PLAN,
    )
    assert first.text == again.text and first.text.startswith("built") and "discarded" in first.text
    assert all("plan mode only reads" in result.text for result in refused)
    assert sorted(os.listdir(brisk.work)) == [".git", "test.sh", "where.sh"]


def test_one_key_runs_a_hindered_command_again_outside(brisk, model, tui):
    brisk.write("it's/save.sh", "echo saved > ~/result")
    terminal = tui(*AUTO)
    model.reply(shell("bash save.sh", directory="it's"))
    model.reply("That failed.")
    terminal.ask("go")
    assert "Alt+R runs it again" in terminal.text and not brisk.path("~/result").exists()
    terminal.type(f"{ESC}r")
    terminal.until(brisk.path("~/result").exists)


def test_the_user_can_make_a_control_file_while_a_job_runs(brisk, model, tui):
    terminal = tui(*AUTO)
    model.reply(shell("bash -c 'sleep 100'", is_background=True))
    model.reply("It runs.")
    terminal.ask("go")
    terminal.send("!touch .envrc; echo made$?")
    terminal.sees("made0")
    model.reply(where())
    model.reply("It ran.")
    terminal.ask("again")
    assert model.results[-1].strip() == "inside" and brisk.path(".envrc").exists()


def test_a_commit_asks_and_then_runs_outside(brisk, model, tui):
    terminal = tui(*AUTO)
    model.reply(shell("git add . && git -c user.name=a -c user.email=a@b commit -qm made"))
    model.reply("Committed.")
    terminal.send("go")
    terminal.sees("outside the sandbox")
    terminal.choose(1)
    terminal.sees("Committed.")
    assert "made" in brisk.git("log")


def test_an_accepted_plan_goes_back_to_auto(model, tui):
    terminal = tui(*AUTO)
    terminal.type(SHIFT_TAB)
    terminal.sees("· plan ·")
    model.reply("The plan: run it.")
    model.reply(where())
    model.reply("It ran.")
    terminal.send("add the file")
    terminal.choose(1)
    terminal.sees("Enter to confirm")
    terminal.type(ENTER)
    terminal.sees("It ran.")
    assert model.results[0].strip() == "inside"


@pytest.mark.parametrize("answer, mode", [(1, "auto"), (2, "default")])
def test_the_first_visit_offers_auto_for_the_terminal_only(brisk, tui, answer, mode):
    terminal = tui(first_visit=True, ready=OFFER)
    assert "recommended" in terminal.text
    terminal.choose(answer)
    terminal.until(lambda: list(brisk.home.glob(".config/brisk/rules/*.json")))
    terminal.sees(f"· {mode} ·")
    terminal.quit()

    again = tui(first_visit=True, ready=f"· {mode} ·")
    again.send("!echo ready$?")
    again.sees("ready0")
    assert OFFER not in again.text
    assert "needs the user's approval" in brisk.rounds(where(), flags=[])[0].text


def test_undo_takes_back_what_a_sandboxed_command_did(brisk):
    brisk.write("make.sh", "echo x > made && echo '# changed' >> where.sh")
    before = brisk.path("where.sh").read_text()
    brisk.rounds(shell("bash make.sh"), flags=AUTO)
    assert brisk.path("made").exists()
    brisk("undo")
    assert sorted(os.listdir(brisk.work)) == [".git", "make.sh", "where.sh"]
    assert brisk.path("where.sh").read_text() == before


def test_a_failed_commands_card_has_its_output_and_no_words_for_the_model(model, tui):
    model.reply(call("run_shell_command", command="python3 -c 'print([7 * 6]); exit(3)'"))
    model.reply("ok")
    terminal = tui(*AUTO)
    terminal.ask("run it")
    assert model.results[0].endswith("[exit 3]\n[ran in the sandbox]")
    assert [line for line in terminal.lines if "│" in line] == ["  │ [42]"]
