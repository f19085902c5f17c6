"""`retry`: a long call that did not succeed is sent again, without being retyped."""

import json
import re
import sys

import pytest
from machine import needs_sandbox
from mock_model import call
from peers import Editor, Host
from sandboxing import AUTO
from terminal import ctrl

FILLER = "# " + "long " * 50
TEXT = "one\ntwo\nthree\nfour\ntwo\n"


def offered_ids(model):
    return re.findall(r'retry with id "(\w+)"', "".join(model.results))


def retry_of(offer, **more):
    """A call of `retry` that takes up the offer with this index."""
    return lambda model: call("retry", id=offered_ids(model)[offer], **more)


def script(model, *replies, last="Done."):
    """Each reply is a list of calls, or of functions that make one from the results so far."""
    for reply in replies:
        model.script(
            lambda exchange, reply=reply: exchange.reply(
                *(each(model) if callable(each) else each for each in reply)
            )
        )
    if last:
        model.reply(last)


def play(brisk, model, *replies, flags=("-y",), last="Done."):
    script(model, *replies, last=last)
    return brisk(*flags, "go")


def edit(*edits, **more):
    return call("edit", file_path="a", edits=[["1|one", FILLER], *edits], **more)


def shell(command, **more):
    return call("run_shell_command", command=f"{command} {FILLER}", **more)


@pytest.fixture(autouse=True)
def source(brisk):
    brisk.write("a", TEXT)


@pytest.mark.parametrize(
    ("item", "fix", "expected"),
    [
        (["4|three", "3"], [["4|", "3|"]], "two\n3\nfour\ntwo\n"),
        (["absent", "x"], [["absent"]], "two\nthree\nfour\ntwo\n"),
        (["two", "two!"], [["two", "r\ntwo"], ["two!", "r\n2"]], "two\nthree\nfour\n2\n"),
        ({"old_string": "tree", "new_string": 'é"/'}, [["tree", "three"]], 'two\né"/\nfour\ntwo\n'),
    ],
    ids=["number", "dropped", "ambiguous", "object"],
)
def test_a_refused_edit_is_mended_in_a_few_words(brisk, model, item, fix, expected):
    play(brisk, model, [edit(item, then="cp a b")], [retry_of(0, fix=fix)])
    assert brisk.path("b").read_text() == f"{FILLER}\n{expected}"
    assert len(offered_ids(model)) == 1 and "Edited a" in model.results[1]


def test_a_whole_reply_is_sent_again_and_its_answer_stands(brisk, model):
    brisk.path("d").mkdir()
    first = [
        edit(["4|three", "3"]),
        shell("cp ../a b", directory="d"),
        call("finish", answer="Ok."),
    ]
    second = [retry_of(0, fix=[["4|", "3|"]]), retry_of(1), call("finish", again=True)]
    assert play(brisk, model, first, second, last=None).out == "Ok.\n"
    assert "\n3\n" in brisk.path("d/b").read_text()


@pytest.mark.parametrize(
    "check", ["test -e made", "(test -e made || echo 'error at b.py:1') | cat"]
)
def test_a_check_that_failed_runs_again_after_the_mend(brisk, model, check):
    brisk.write("b.py", "assert made\n")
    mend = call("write_file", file_path="made", content="x")
    second = [mend, retry_of(0), call("finish", answer="Ok.")]
    assert play(brisk, model, [shell(f"touch ran && {check}")], second, last=None).out == "Ok.\n"


def test_the_command_after_an_edit_is_offered_alone_once_the_edit_has_landed(brisk, model):
    first = edit(then=f"echo >> runs; exit 1 {FILLER}")
    play(brisk, model, [first], [retry_of(0, fix=[["exit 1", ":"]])])
    assert brisk.path("runs").read_text() == "\n\n"
    assert [record["name"] for record in brisk.records("call")].count("edit") == 1


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (
            {"fix": [["4|", "3|"], ["long", "short"]]},
            "Fix 2 of 2: its old text occurs more than once",
        ),
        ({"fix": [["absent", "x"]]}, "its old text is not in the call"),
        ({"fix": [["", "x"]]}, "each is [old, new] or [old]"),
        ({"fix": [["a"]]}, "in no item of `edits`"),
        ({"fix": [["x", "y"]] * 101}, "at most 100"),
        ({"fix": "4|"}, "`fix` must be of type array"),
        ({"file_path": "b"}, "takes only `id` and `fix`"),
    ],
)
def test_an_unclear_retry_changes_nothing_and_holds_back_what_follows(
    brisk, model, arguments, reason
):
    play(brisk, model, [edit(["4|three", "3"])], [retry_of(0, **arguments), shell("touch made")])
    assert reason in model.results[1] and "Not run" in model.results[2]
    assert brisk.path("a").read_text() == TEXT and not brisk.path("made").exists()


def test_old_line_numbers_are_not_offered_once_the_file_has_moved(brisk, model):
    grow = call("edit", file_path="a", after="0", new_string="1\n2\n3")
    play(brisk, model, [call("read_file", file_path="a")], [grow, edit(["4|three", "3"])])
    assert "No edit of this call" in model.results[-1] and not offered_ids(model)


def test_an_edit_is_kept_for_one_reply(brisk, model):
    again = retry_of(0, fix=[["absent"]])
    first = call("edit", file_path="a", edits=[["one", f"one {FILLER}"], ["absent", "x"]])
    run = play(brisk, model, [first], [again], [again], flags=("-y", "-o", "stream-json"))
    assert brisk.path("a").read_text().count(FILLER) == 1
    assert "write the call out" in model.results[-1]
    assert re.findall(r'"tool_use","id":"\w+","name":"(\w+)"', run.out) == ["edit", "edit", "retry"]


def test_nothing_is_kept_across_a_resume(brisk, model):
    play(brisk, model, [shell("echo >> runs; exit 1")])
    again = call("retry", id=offered_ids(model)[0])
    play(brisk, model, [again], flags=("-y", "-c"))
    assert "write the call out" in model.results[-1]
    assert brisk.path("runs").read_text() == "\n"


@pytest.mark.parametrize(
    ("first", "flags"),
    [
        (lambda: call("run_shell_command", command="exit 1"), ["-y"]),
        (lambda: shell("touch made"), ["-y"]),
        (lambda: shell("cat a | head -1"), ["-y"]),
        (lambda: shell("touch made; sleep 30", is_background=True), ["-y"]),
        (lambda: shell("sleep 30", timeout=100), ["-y"]),
        (edit, ["-y"]),
        (edit, []),
    ],
    ids=["short", "succeeded", "reads", "job", "timed out", "landed", "refused"],
)
def test_other_calls_are_not_offered(brisk, model, first, flags):
    play(brisk, model, [first()], flags=flags)
    assert "retry" not in model.results[0]


def test_rules_hooks_and_scripts_get_the_call_that_is_meant(brisk, model):
    hook = {"matcher": "run_shell_command", "hooks": [{"type": "command", "command": "cat > seen"}]}
    brisk.settings(hooks={"PreToolUse": [hook]}, permissions={"deny": ["Bash(rm *)"]})
    second = [retry_of(0, fix=[["exit 1", "rm a"]]), retry_of(0, fix=[["exit 1", "touch b"]])]
    run = play(brisk, model, [shell("exit 1")], second, flags=("-y", "-o", "stream-json"))
    assert brisk.path("a").exists() and brisk.path("b").exists()
    assert json.loads(brisk.path("seen").read_text())["tool_input"]["command"].startswith("touch b")
    lines = [json.loads(line) for line in run.out.splitlines()]
    replies = [line["message"]["content"] for line in lines if line["type"] == "assistant"]
    shown = [(block["name"], block["input"]["command"][:4]) for block in replies[1]]
    assert shown == [("run_shell_command", "rm a"), ("run_shell_command", "touc")]
    assert "retry" not in lines[0]["tools"]


def test_a_setting_turns_it_off(brisk, model):
    brisk.settings(shortcuts={"retry": False})
    play(brisk, model, [shell("exit 1")])
    assert "retry" not in json.dumps(model.requests[-1]["tools"]) + model.results[0]


def test_a_hook_changes_a_retried_call_only_once(brisk, model):
    brisk.write(
        "wrap.py",
        "import json, sys\n"
        "command = 'echo hook >> runs; ' + json.load(sys.stdin)['tool_input']['command']\n"
        "print(json.dumps({'hookSpecificOutput': {'updatedInput': {'command': command}}}))\n",
    )
    hook = {"hooks": [{"type": "command", "command": f"{sys.executable} wrap.py"}]}
    brisk.settings(hooks={"PreToolUse": [hook]})
    play(brisk, model, [shell("echo own >> runs; exit 1")], [retry_of(0)])
    assert brisk.path("runs").read_text().split() == ["hook", "own"] * 2


def test_a_host_is_asked_again_and_what_it_changes_is_not_offered(brisk, model):
    script(model, [shell("touch b; exit 1")], [retry_of(0, fix=[["touch b", "touch c"]])])
    host = Host(brisk)
    host.say("go")
    host.respond(host.next("control_request"), behavior="allow")
    question = host.next("control_request")
    command = question["request"]["input"]["command"]
    assert question["request"]["tool_name"] == "run_shell_command" and "touch c" in command
    host.respond(question, behavior="allow", updatedInput={"command": f"touch d; {command}"})
    host.next("result")
    host.leave()
    assert brisk.path("d").exists() and len(offered_ids(model)) == 1


@needs_sandbox
def test_a_command_that_the_sandbox_hindered_is_not_offered(brisk, model):
    brisk.git("init", "-q")
    brisk.write("s.sh", "touch ~/x")
    play(brisk, model, [shell("bash s.sh")], flags=AUTO)
    assert "set `outside_sandbox`" in model.results[0] and not offered_ids(model)


def test_an_editor_approves_the_calls_that_are_meant_and_sees_no_offer(brisk, model):
    editor = Editor(brisk, files=True).open()
    editor.buffers[brisk.path("a")] = f"{TEXT}unsaved\n"
    editor.choices = ["proceed_once"] * 2
    second = [retry_of(0, fix=[["4|", "3|"]]), retry_of(1)]
    script(model, [edit(["4|three", "3"]), shell("cp a b")], second)
    editor.prompt("go")
    editor.leave()
    assert [each["toolCall"]["kind"] for each in editor.questions] == ["edit", "execute"]
    assert brisk.path("b").read_text() == f"{FILLER}\ntwo\n3\nfour\ntwo\nunsaved\n"

    later = Editor(brisk)
    later.ask("session/load", sessionId=editor.session, cwd=str(brisk.work), mcpServers=[])
    later.leave()
    for shown in str(editor.calls), str(later.calls):
        assert "Not run" in shown and "retype" not in shown


def test_the_terminal_shows_no_offer(model, tui):
    script(model, [edit(["4|three", "3"]), shell("cp a b")])
    for flags in [], ["-c"]:
        terminal = tui("-y", *flags)
        if not flags:
            terminal.ask("go")
        terminal.sees("Done.")
        terminal.type(ctrl("o"))
        terminal.sees("did not land")
        assert "retype" not in terminal.text
        terminal.child.terminate()
        terminal.wait()


def test_a_subagent_and_its_parent_each_have_their_own_ids(brisk, model):
    def retry_from(request):
        text = json.dumps(model.requests[request])
        return call("retry", id=re.search(r'retry with id \\"(\w+)', text)[1])

    parent = [[shell("echo parent >> runs; exit 1")], [call("agent", prompt="task")]]
    child = [[shell("echo child >> runs; exit 1")], [lambda _: retry_from(1)], [retry_of(0)]]
    play(brisk, model, *parent, *child, ["Ok."], [lambda _: retry_from(3)])
    assert "No call is kept" in model.results[2]
    assert brisk.path("runs").read_text().split() == ["parent", "child", "child"]


@needs_sandbox
def test_leave_to_run_outside_the_sandbox_is_not_kept_with_the_call(brisk, model):
    brisk.git("init", "-q")
    editor = Editor(brisk, *AUTO).open()
    editor.choices = ["proceed_once"] * 2
    script(model, [shell("touch b; exit 1", outside_sandbox=True)], [retry_of(0)])
    editor.prompt("go")
    editor.leave()
    assert len(editor.questions) == 2
