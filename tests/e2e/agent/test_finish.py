"""`finish`: an answer that is given with the last calls, and stands only if they all succeed."""

import json

import pytest
from mock_model import call, text_of

SKILL = """---
name: bestellungen
description: Listet die Bestellungen.
steps:
  - run_shell_command: {command: cat orders.txt}
%s
---
BODY of the skill
"""


def finish(answer="Fixed it.", **more):
    return call("finish", answer=answer, **more)


def shell(command, **more):
    return call("run_shell_command", command=command, **more)


def edit(old="one", new="uno", **more):
    return call("edit", file_path="src/a.txt", old_string=old, new_string=new, **more)


def hook(brisk, event, command):
    brisk.settings(hooks={event: [{"hooks": [{"type": "command", "command": command}]}]})


def outcomes(brisk):
    return [record["outcome"] for record in brisk.records("finish")]


def offered(model):
    return [tool["function"]["name"] for tool in model.requests[-1]["tools"]]


@pytest.fixture(autouse=True)
def source(brisk):
    brisk.write("src/a.txt", "one\ntwo\nthree\nfour\n")


def test_an_answer_stands_with_no_further_request(brisk, model):
    model.reply(edit(), shell("printf 'a\\nb\\nc\\n\\n3 passed\\n'"), finish())
    run = brisk("-y", "fix it")
    assert run.out == "Fixed it.\n"
    assert [line.removeprefix("brisk: ") for line in run.err.splitlines()][1:] == [
        "b",
        "c",
        "3 passed",
    ]
    assert brisk.path("src/a.txt").read_text().startswith("uno")
    assert outcomes(brisk) == ["stood"]
    assert [record["name"] for record in brisk.records("call")] == ["edit", "run_shell_command"]


def test_a_resumed_session_has_the_answer_as_an_ordinary_one(brisk, model):
    model.reply(finish("First."), edit())
    assert brisk("-y", "fix it").out == "First.\n"
    model.reply("Welcome.")
    brisk("-c", "thanks")
    roles = [message["role"] for message in model.messages]
    assert roles == ["system", "user", "assistant", "tool", "tool", "assistant", "user"]
    assert text_of(model.messages[-2]) == "First."


@pytest.mark.parametrize(
    ("make_call", "flags", "outcome"),
    [
        (lambda: edit(old="absent"), ["-y"], "call_failed"),
        (lambda: edit(then="exit 1"), ["-y"], "call_failed"),
        (lambda: call("no_such_tool"), ["-y"], "call_failed"),
        (edit, [], "call_failed"),
        (lambda: shell("sleep 30", timeout=50), ["-y"], "call_failed"),
        (lambda: shell("sleep 30", is_background=True), ["-y"], "unproven"),
    ],
    ids=["edit", "then", "unknown tool", "refused", "timeout", "job"],
)
def test_nobody_sees_the_answer_unless_every_call_succeeded(
    brisk, model, make_call, flags, outcome
):
    model.reply(make_call(), finish("WRONG"))
    model.reply("It did not work.")
    run = brisk(*flags, "-o", "stream-json", "fix it")
    assert "WRONG" not in run.out + run.err
    assert "withheld" in model.results[-1]
    assert outcomes(brisk) == [outcome]


HIDDEN = [
    "touch x; false | tail -1",
    "touch x && false; echo done",
    "touch x; false || true",
    "touch x; (cd / && false | cat)",
    "touch x; y=$(false | cat); echo $y",
    "touch x\nfalse\ntrue",
    "touch x; yes | head -1",
    "touch x; sh -c 'false | cat'",
    "touch x; f() { false | cat; }; f",
    "touch x; function f { false | cat; }; y=$(f); echo",
    "touch x; f() { sleep 0.01 & }; f",
    "touch x; f() { sh -c 'false | cat'; }; f",
    "touch x; f() { :; }; false | cat",
    "touch x; a=(1 2); for ((i = 0; i < 2; i++)); do test ${a[i]} = 2 | cat; done",
    "touch x; f() { :; }; cat <<E\nunclosed",
    "touch x; eval 'false | cat'",
    "touch x; run() { bash -c \"$1\"; }; run 'false | cat'",
    "touch x; f() { false | cat; }; export -f f; bash -c f",
    "touch x; f() { false | cat; }; trap f EXIT",
    "touch x; echo() { :; }; false | cat",
    "g() { :; }; f() { echo data >t; trap 'rm t' RETURN; g; cat t; }; f",
    "touch x; echo unfinished &&",
    "touch x; sleep 0.01 &",
    "touch x; trap 'echo bye' EXIT; false | cat",
    "cat absent | wc -l",
]
CLEAN = [
    "touch x; seq 9 | tail -1",
    "touch x; ! grep -q absent src/a.txt; echo none left",
    "set -euo pipefail; mkdir -p d && cd $_ && pwd | cat",
    "set -x; touch x; echo ${PIPESTATUS[0]} $? $0 $#",
    "touch x; cat <<'E' | cat\nfalse\nE",
    "set -e; f() { touch x; seq $1 | tail -1; }; f 3; echo ${PIPESTATUS[*]} $_",
    "touch x; a=(1 2); i=0; i=$((i + 1)); echo ${a[i]} | cat",
    "touch x; f() { cat; }; f <<'E'\nfalse &\nE",
    "touch x; env | sed -n 's/^BRISK_[WF].*/leak/p'",
]


@pytest.mark.parametrize("command", HIDDEN + CLEAN)
def test_a_hidden_failure_is_no_success_and_the_command_behaves_as_ever(brisk, model, command):
    plain = brisk.tool("run_shell_command", command=command)
    model.reply(edit(), shell(command), finish())
    if command in HIDDEN:
        model.reply("Let me see.")
    assert brisk("-y", "fix it").out == ("Let me see.\n" if command in HIDDEN else "Fixed it.\n")
    if command in CLEAN:
        model.reply("ok")
        brisk("-c", "thanks")
    assert model.results[1] == plain.text


def test_a_confined_command_is_watched_too(brisk, model):
    model.reply(edit(), shell("cat src/a.txt | head -1"), finish())
    assert brisk("--approval-mode", "auto-edit", "fix it").out == "Fixed it.\n"


def test_a_withheld_answer_can_be_given_again_and_follows_later_edits(brisk, model):
    model.reply(edit(new="0\n1"), shell("exit 1"), finish("See src/a.txt:3, a.txt:2-4, b/a.txt:3."))
    model.reply(edit(old="0\n", new="-1\n0\n"), call("finish", again=True))
    assert brisk("-y", "fix it").out == "See src/a.txt:5, a.txt:4-6, b/a.txt:3.\n"
    assert outcomes(brisk) == ["call_failed", "stood"]


def test_a_hook_that_objects_withholds_the_answer(brisk, model):
    hook(brisk, "PostToolUse", "echo 'lint first' >&2; exit 2")
    model.reply(edit(), finish("WRONG"))
    model.reply("Linted.")
    assert brisk("-y", "fix it").out == "Linted.\n"
    assert outcomes(brisk) == ["hook"]


def test_stop_hooks_see_the_answer_and_can_keep_the_turn_going(brisk, model):
    hook(brisk, "Stop", "[ -e seen ] && exit; cat > seen; echo 'add a test' >&2; exit 2")
    model.reply(edit(), finish())
    model.reply("Added.")
    assert brisk("-y", "fix it").out == "Added.\n"
    assert json.loads(brisk.path("seen").read_text())["last_assistant_message"] == "Fixed it."


@pytest.mark.parametrize("partial", [[], ["--include-partial-messages"]])
def test_scripts_see_an_ordinary_answer(brisk, model, partial):
    model.reply(edit(), finish())
    out = brisk("-y", "-o", "stream-json", *partial, "fix it").out
    lines = [json.loads(line) for line in out.splitlines()]
    assert '"finish"' not in out
    replies = [line["message"]["content"] for line in lines if line["type"] == "assistant"]
    assert replies[-1] == [{"type": "text", "text": "Fixed it."}]
    assert lines[-1]["result"] == "Fixed it."


@pytest.mark.parametrize("terminal", [True, False])
def test_with_no_answer_results_that_are_fit_to_show_stand_in(brisk, model, terminal):
    brisk.write("orders.txt", "eins\nzwei\n")
    brisk.write("~/.qwen/skills/bestellungen/SKILL.md", SKILL % f"resultIsTerminal: {terminal}")
    model.reply(call("skill", skill="bestellungen"), call("finish"))
    if not terminal:
        model.reply("Zwei Stück.")
    assert brisk("Zeig mir die Bestellungen").out == (
        "eins\nzwei\n" if terminal else "Zwei Stück.\n"
    )
    assert outcomes(brisk) == ["results" if terminal else "no_answer"]


def test_an_answer_under_another_name_is_not_taken_for_none(brisk, model):
    model.reply(call("read_file", file_path="src/a.txt"), call("finish", message="Four lines."))
    model.reply("Four lines.")
    assert brisk("count the lines").out == "Four lines.\n"


def test_alone_or_twice_it_gives_the_last_answer(brisk, model):
    model.reply(finish("Draft."), finish("Hello."))
    assert brisk("hi").out == "Hello.\n"


def test_a_model_that_never_gives_an_answer_is_stopped(brisk, model):
    for _ in range(3):
        model.reply(call("finish"))
    assert "gave no answer" in brisk("hi", code=1).err


def test_a_subagent_reports_through_it_with_its_checks(brisk, model):
    model.reply(call("agent", prompt="fix it"))
    model.reply(edit(), shell("echo 3 passed"), finish())
    model.reply("Done.")
    brisk("-y", "delegate")
    assert model.results == ["Fixed it.\n\n$ echo 3 passed\n3 passed\n"]


@pytest.mark.parametrize(
    "settings", [{"shortcuts": {"finish": False}}, {"alwaysSummarize": True}], ids=["off", "always"]
)
def test_settings_turn_it_off(brisk, model, settings):
    brisk.settings(**settings)
    model.reply(finish())
    model.reply("Hello.")
    assert brisk("hi").out == "Hello.\n"
    assert "finish" not in offered(model) and "no tool `finish`" in model.results[0]


def test_the_terminal_shows_it_as_an_answer_then_and_on_resume(brisk, model, tui):
    model.reply(edit(), shell("echo 3 passed"), finish("All **good**."))
    terminal = tui("-y")
    terminal.ask("fix it")
    assert "All good." in terminal.text and "finish" not in terminal.text
    terminal.send("/export out.md")
    terminal.sees("Saved as")
    assert "All **good**." in brisk.path("out.md").read_text()
    tui("-c", "--fork-session").sees("All good.")


def test_a_waiting_message_withholds_the_answer(brisk, model, tui):
    model.reply(shell("until [ -e go ]; do sleep 0.01; done"), finish("WRONG"))
    model.reply("Noted.")
    terminal = tui("-y")
    terminal.send("fix it")
    terminal.sees("until")
    terminal.send("use tabs")
    terminal.sees("next: use tabs")
    brisk.write("go", "")
    terminal.sees("Noted.")
    assert "WRONG" not in terminal.text and "use tabs" in text_of(model.messages[-1])


@pytest.mark.parametrize("reason", ["length", "content_filter"])
def test_the_answer_of_a_reply_that_was_cut_between_calls_is_withheld(brisk, model, reason):
    first, second = (call("write_file", file_path=name, content="x") for name in "ab")
    model.reply(call("finish", answer="Wrote a and b."), first, finish=reason)
    model.reply(second, call("finish", again=True))
    assert brisk("-y", "-p", "go").out == "Wrote a and b.\n" and brisk.path("b").exists()
    assert [each["outcome"] for each in brisk.records("finish")] == ["cut", "stood"]
