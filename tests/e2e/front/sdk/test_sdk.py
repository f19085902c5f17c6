"""--input-format stream-json, under Qwen Code's own SDK and under hosts that misbehave."""

import json
import signal

import pytest
from harness import alive, wait_until
from mock_model import call, text_of
from peers import Host, run_node


def shell(command):
    return call("run_shell_command", command=command)


def of_type(messages, kind):
    return [message for message in messages if message["type"] == kind]


def test_the_sdk_changes_one_call_and_denies_another(brisk, model):
    model.reply(call("write_file", file_path="note", content="the model's\n"))
    model.reply(shell("touch x"))
    model.reply("Done.")
    seen, errors = run_node(brisk, "qwen_host.mjs", "permissions")

    assert [name for name, _ in seen["asked"]] == ["write_file", "run_shell_command"]
    assert brisk.path("note").read_text() == "the host's\n" and not brisk.path("x").exists()
    assert "the host's" in model.results[0] and "not today" in model.results[1]
    assert (seen["messages"][-1]["result"], errors) == ("Done.", "")


def test_the_sdk_hosts_a_tool_and_adds_an_agent(brisk, model):
    model.reply(call("mcp__calc__add", a=2, b=3))
    model.reply(call("agent", prompt="five", subagent_type="poet"))
    model.reply("five, alive")
    model.reply("Five.")
    seen, _ = run_node(brisk, "qwen_host.mjs", "hosted")

    assert model.results == ["sum 5", "five, alive"]
    assert seen["answers"]["status"]["status"] == {"calc": "connected"}
    assert text_of(model.requests[2]["messages"][0]).startswith("Rhyme.")
    assert model.requests[0]["reasoning_effort"] == "high"


def test_the_sdk_interrupts_changes_things_and_takes_labels(brisk, model):
    brisk.settings(fastModel="quick")
    model.script(lambda exchange: (exchange.delta(content="once "), exchange.wait_for_hangup()))
    model.reply(call("glob", pattern="*.c"), call("glob", pattern="*.h"))

    def answer(exchange):
        if exchange.body["model"] != "quick":
            wait_until(lambda: brisk.records("label"))
        exchange.reply("Listed the sources")

    model.otherwise = answer
    seen, errors = run_node(brisk, "qwen_host.mjs", "conversation")

    messages, answers = seen["messages"], seen["answers"]
    assert [result["is_error"] for result in of_type(messages, "result")] == [True, False]
    init = of_type(messages, "system")[1]
    assert (init["model"], init["permission_mode"]) == ("other", "auto-edit")
    assert of_type(messages, "tool_use_summary")[0]["summary"] == "Listed the sources"
    assert (messages[-1]["type"], errors) == ("result", "")
    assert "compress" in answers["commands"]["commands"]
    assert {"mock", "quick"} <= {each["id"] for each in answers["models"]["models"]}
    assert 0 < answers["context"]["totalTokens"] < answers["context"]["contextWindowSize"]


def test_prompts_wait_their_turn_and_each_gets_a_result(brisk, model):
    model.reply("first")
    model.fail(400, {"error": {"message": "rejected"}})
    model.reply("last")
    host = Host(brisk, initialize=False)
    for content in ("one", "", None, "two", [{"type": "text", "text": "three"}]):
        host.say(content)
    host.leave()
    results = [result.get("result") for result in of_type(host.received, "result")]
    assert results == ["first", None, None, None, "last"]
    assert text_of(model.messages[-1]).endswith("three")


def allow_as_given(brisk, model, request):
    """Return the input that the host is asked about, and hands back unchanged."""
    model.reply(request)
    model.reply("done")
    host = Host(brisk)
    host.say("do it")
    question = host.next("control_request")
    given = question["request"]["input"]
    host.respond(question, behavior="allow", updatedInput=given)
    host.next("result")
    host.leave()
    return given


def test_a_host_sees_the_old_text_of_a_line_edit_and_may_return_it(brisk, model):
    path = brisk.write("f", "a\nb\n")
    given = allow_as_given(
        brisk, model, call("edit", file_path="f", new_string="c", **{"from": "2|b"})
    )
    assert (given["old_string"], given["new_string"]) == ("b\n", "c")
    assert path.read_text() == "a\nc\n" and model.results == ["Edited f. New lines: 2."]


def test_a_host_gets_an_edit_that_is_a_list_as_an_object(brisk, model):
    path = brisk.write("f", "a\nb\n")
    given = allow_as_given(
        brisk, model, call("edit", file_path="f", edits=[["2|b", "c"], ["a", "d"]])
    )
    assert given["edits"] == [
        {"from": "2|b", "old_string": "b\n", "new_string": "c"},
        {"old_string": "a", "new_string": "d"},
    ]
    assert path.read_text() == "d\nc\n"


def amend(brisk, model, request, *flags, **arguments):
    model.reply(request)
    model.reply("done")
    host = Host(brisk, *flags)
    host.say("do it")
    host.respond(host.next("control_request"), behavior="allow", updatedInput=arguments)
    assert host.until(lambda m: m["type"] in ("result", "control_request"))["type"] == "result"
    host.leave()
    return model.results[0]


@pytest.mark.parametrize(
    ("flags", "arguments", "words"),
    [
        (("--exclude-tools", "Bash(rm *)"), {"command": "rm kept"}, "Refused"),
        (("--approval-mode", "plan"), {"command": "rm kept"}, "Refused"),
        ((), {"comand": "rm kept"}, "`command` is required"),
    ],
)
def test_updated_input_is_checked_like_any_call(brisk, model, flags, arguments, words):
    kept, outside = brisk.write("kept", ""), brisk.write("~/outside", "OUTSIDE")
    result = amend(brisk, model, shell(f"cat {outside}"), *flags, **arguments)
    assert words in result and "OUTSIDE" not in result and kept.exists()


def test_updated_input_replaces_what_was_to_follow(brisk, model):
    request = call("write_file", file_path="a", content="x", then="touch unwanted")
    result = amend(brisk, model, request, file_path="b", content="NEW", then="cat b")
    assert [path.name for path in brisk.work.iterdir()] == ["b"] and "$ cat b\nNEW" in result


def test_a_denial_can_interrupt(brisk, model):
    model.reply(shell("touch a"))
    host = Host(brisk)
    host.say("do it")
    host.respond(host.next("control_request"), behavior="deny", interrupt=True)
    assert host.next("result")["is_error"] and len(model.requests) == 1
    host.leave()


@pytest.mark.parametrize("fault", ["never initializes", "hangs", "hangs up", "babbles"])
def test_a_host_that_gives_no_answer_approves_nothing(brisk, model, fault):
    model.reply(shell("touch a"))
    model.reply("done")
    timeout = {"canUseTool": 1 if fault == "hangs" else 600_000}
    host = Host(brisk, initialize=fault != "never initializes", timeout=timeout)
    host.say("do it")
    if fault == "babbles":
        host.respond(host.next("control_request"), behavior="perhaps")
    host.next("control_request" if fault == "hangs up" else "result")
    host.leave()
    assert host.received[-1]["permission_denials"] and not brisk.path("a").exists()


def test_a_hosted_server_that_fails_is_reported_and_the_turn_goes_on(brisk, model):
    model.reply("fine")
    host = Host(brisk, initialize=False)
    request = {"subtype": "initialize", "sdkMcpServers": {"calc": {"type": "sdk"}}}
    host.send({"type": "control_request", "request_id": "1", "request": request})
    host.say("hello")
    while (message := host.receive())["type"] != "result":
        if message["type"] == "control_request":
            failure = {"subtype": "error", "request_id": message["request_id"], "error": "broken"}
            host.send({"type": "control_response", "response": failure})
    assert message["result"] == "fine" and "broken" in host.leave().err


def test_bad_lines_get_errors_and_the_session_goes_on(brisk, model):
    host = Host(brisk)
    for line, words in [(b"{oops", "not JSON"), (b"[]", "`type`"), (b"x" * (33 << 20), "32 MiB")]:
        host.send(line)
        assert words in host.receive()["response"]["error"]
    assert "no control request" in host.control("dance")["error"]
    assert "wild" in host.control("set_permission_mode", mode="wild")["error"]
    assert "hooks" in host.control("initialize", hooks={"PreToolUse": []})["error"]
    model.reply("fine")
    host.say("hello")
    assert host.next("result")["result"] == "fine"
    host.leave()


def test_a_flood_of_prompts_is_refused(brisk, model):
    model.script(lambda exchange: exchange.wait_for_hangup())
    host = Host(brisk)
    host.say("first")
    for _ in range(3):
        host.say("x" * (22 << 20))
    assert "too many" in host.next("control_response")["response"]["error"]
    wait_until(lambda: model.requests)
    host.child.terminate()
    host.leave(143)


@pytest.mark.parametrize(("way", "code"), [("signal", 143), ("death", 1)])
def test_nothing_is_left_running(brisk, model, way, code):
    background = {"command": "echo $$ > pid; exec sleep 600", "is_background": True}
    model.reply(call("run_shell_command", **background))
    model.otherwise = lambda exchange: exchange.wait_for_hangup()
    host = Host(brisk, "-y")
    host.say("serve")
    pid = wait_until(lambda: brisk.path("pid").exists() and brisk.path("pid").read_text())
    wait_until(lambda: len(model.requests) == 2)
    if way == "signal":
        host.child.send_signal(signal.SIGTERM)
    else:
        host.child.stdout.close()
        host.child.stdin.close()
    assert host.child.wait(60) == code
    wait_until(lambda: not alive(int(pid)))


def test_a_limit_ends_the_process_with_its_code(brisk, model):
    model.reply(call("glob", pattern="*"))
    host = Host(brisk, "--max-session-turns", "1")
    host.say("look")
    host.say("never sent")
    assert "limit" in host.leave(53).err and "never sent" not in json.dumps(model.requests)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--input-format", "stream-json"], "needs -o stream-json"),
        (["--input-format", "yaml"], "no input format"),
        (["--acp", "-p", "hi"], "the editor sends the prompts"),
        (["--acp", "--json-schema", "{}"], "one prompt"),
    ],
)
def test_flags_that_do_not_go_together_are_refused(brisk, flags, words):
    assert words in brisk(*flags, code=1).err
