import json
import math
import threading

import pytest
from harness import wait_until
from mock_model import call, text_of

TASK = "Port the parser, and keep the old tests."


class Server:
    """A model with a real limit. It plays `replies`, and answers a request for a summary."""

    def __init__(self, model, window, replies, summary="SUMMARY of the work", names_limit=True):
        self.window, self.replies, self.summary = window, list(replies), summary
        self.names_limit = names_limit
        self.summary_requests, self.overflows = [], 0
        model.otherwise = self.answer

    def answer(self, exchange):
        body = exchange.body
        if len(json.dumps(body)) // 4 + body.get("max_tokens", 0) > self.window:
            self.overflows += 1
            limit = f"maximum context length is {self.window} tokens" if self.names_limit else "no"
            exchange.respond(400, {"error": {"message": limit, "code": "context_length_exceeded"}})
        elif "your summary" in text_of(body["messages"][-1]):
            self.summary_requests.append(body)
            exchange.reply(self.summary(body) if callable(self.summary) else self.summary)
        else:
            exchange.reply(*(self.replies.pop(0) if self.replies else ["done"]))


def set_window(brisk, window, **more):
    brisk.settings(model={"generationConfig": {"contextWindowSize": window, **more}})


def reads(brisk, count, size=4000):
    for n in range(count):
        brisk.write(f"{n}.txt", f"file {n} begins\n" + "some more words\n" * (size // 16))
    return [[call("read_file", file_path=f"{n}.txt")] for n in range(count)]


def talk(count):
    """Rounds whose bulk is the model's own text, which only a summary can shorten."""
    return [[f"note {n}. " * 400, call("glob", pattern=f"{n}")] for n in range(count)]


def breaks(brisk):
    return [r["cache_break_reason"] for r in brisk.records("round") if "cache_break_reason" in r]


@pytest.mark.breaks_prefix("pruning", times=3)
def test_old_output_is_dropped_rarely_and_in_bulk(brisk, model):
    set_window(brisk, 32000)
    server = Server(model, 32000, [*reads(brisk, 60), [call("read_file", file_path="0.txt")]])
    brisk(TASK)
    assert (server.overflows, server.summary_requests) == (0, [])
    assert breaks(brisk) == ["pruning"] * 3
    assert "dropped" in model.results[0] and model.results[-1].startswith("1|file 0 begins")


@pytest.mark.breaks_prefix("a compaction")
def test_a_summary_uses_the_cache_and_keeps_the_task_and_the_latest_work(brisk, model):
    set_window(brisk, 16000)
    server = Server(model, 16000, talk(16))
    brisk(TASK)
    (asked,) = server.summary_requests
    before = model.requests[model.requests.index(asked) - 1]
    assert asked["tools"] == before["tools"]
    assert asked["messages"][:-2] == before["messages"][: len(asked["messages"]) - 2]
    assert "SUMMARY" in text_of(model.messages[1]) and text_of(model.messages[1]).endswith(TASK)
    assert "note 15." in str(model.messages) and "note 0." not in str(model.messages)
    assert (server.overflows, breaks(brisk)) == (0, ["compaction"])
    assert sum(r["purpose"] == "compaction" for r in brisk.records("round")) == 1

    compacted = model.messages
    brisk("-c", "go on")
    assert model.messages[: len(compacted)] == compacted


def is_summary(exchange):
    return "your summary" in text_of(exchange.body["messages"][-1])


@pytest.mark.parametrize("background", [True, False])
@pytest.mark.breaks_prefix("a compaction")
def test_a_summary_is_made_beside_the_rounds_and_swapped_in_between_two(brisk, model, background):
    window = {"generationConfig": {"contextWindowSize": 64000}}
    brisk.settings(model=window, shortcuts={"backgroundCompaction": background})
    replies, asked, beside = talk(70), threading.Event(), []

    def summaries():
        return [r for r in brisk.records("round") if r["purpose"] == "compaction"]

    def answer(exchange):
        if is_summary(exchange):
            asked.set()
            wait_until(lambda: not background or len(beside) == 2)
            return exchange.reply("SUMMARY")
        if asked.is_set() and "SUMMARY" not in text_of(exchange.body["messages"][1]):
            beside.append(exchange.body["messages"])
        if len(beside) == 2:
            wait_until(summaries)
        exchange.reply(*(replies.pop(0) if replies else ["done"]))

    model.otherwise = answer
    brisk(TASK)
    assert (len(beside), len(summaries()), breaks(brisk)) == (2 * background, 1, ["compaction"])
    assert all(messages[-1] in model.messages for messages in beside)


@pytest.mark.parametrize("in_summary", [True, False])
def test_an_overflow_says_nothing_of_a_model_that_was_chosen_since(brisk, model, tui, in_summary):
    set_window(brisk, 32000)
    replies, held, switched = talk(24 if in_summary else 0), threading.Event(), threading.Event()
    refusal = {"error": {"message": "maximum context length is 9000 tokens"}}

    def answer(exchange):
        if exchange.body["model"] == "mock" and is_summary(exchange) == in_summary:
            held.set()
            switched.wait()
            return exchange.respond(400, refusal)
        exchange.reply(*(replies.pop(0) if replies and not held.is_set() else ["done"]))

    model.otherwise = answer
    terminal = tui()
    terminal.send(TASK)
    wait_until(held.is_set)
    terminal.send("/model other")
    terminal.sees("is now other")
    switched.set()
    wait_until(lambda: model.requests[-1]["model"] == "other")
    terminal.send("/context")
    terminal.sees("32000")


@pytest.mark.breaks_prefix("compactions", times=math.inf)
def test_the_task_survives_many_compactions(brisk, model):
    set_window(brisk, 8000)
    server = Server(model, 8000, talk(30))
    brisk(TASK)
    assert len(server.summary_requests) > 3 and text_of(model.messages[1]).count(TASK) == 1


@pytest.mark.parametrize(
    "summary", [" ", "".join(f"as long as {n:10}. " for n in range(5000))], ids=["blank", "long"]
)
def test_a_bad_summary_leaves_the_history_and_is_not_asked_for_each_round(brisk, model, summary):
    set_window(brisk, 32000, maxRetries=0)
    server = Server(model, 32000, talk(30), summary)
    assert "could not summarise" in brisk(TASK).err
    # Ahead of time, and once more when it is needed, unless the first is still on its way by then.
    assert len(server.summary_requests) in (1, 2)
    assert all(f"note {n}." in str(model.messages) for n in range(30))


@pytest.mark.breaks_prefix("a compaction")
def test_a_model_that_calls_a_tool_instead_is_asked_without_tools(brisk, model):
    set_window(brisk, 16000)
    touch = call("run_shell_command", command="touch ran")
    Server(model, 16000, talk(16), lambda body: touch if "tools" in body else "SUMMARY")
    brisk("-y", TASK)
    assert "SUMMARY" in text_of(model.messages[1]) and not brisk.path("ran").exists()


@pytest.mark.parametrize("names_limit", [True, False])
@pytest.mark.breaks_prefix("compactions", times=math.inf)
def test_an_overflow_teaches_the_limit(brisk, model, names_limit):
    server = Server(model, 16000, talk(50), names_limit=names_limit)
    assert brisk(TASK).out == "done\n"
    assert server.overflows == 1 and TASK in text_of(model.messages[1])


@pytest.mark.parametrize("window", [32000, None])
def test_the_output_cap_is_fitted_to_the_room_left(brisk, model, window):
    known = {"contextWindowSize": window} if window else {}
    brisk.settings(model={"generationConfig": {"samplingParams": {"max_tokens": 64000}, **known}})
    server = Server(model, 32000, talk(22))
    brisk(TASK)
    assert (server.overflows, server.summary_requests) == (0 if window else 1, [])
    assert 4000 < model.requests[-1]["max_tokens"] < 12000


@pytest.mark.breaks_prefix("a compaction")
def test_a_history_too_big_to_summarise_is_shortened_first(brisk, model):
    Server(model, 200000, talk(60))
    brisk(TASK)
    server = Server(model, 8000, [])
    assert brisk("-c", "go on").out == "done\n"
    assert TASK in text_of(server.summary_requests[-1]["messages"][1])
    assert "SUMMARY" in text_of(model.messages[1]) and text_of(model.messages[-1]) == "go on"


def test_one_batch_larger_than_the_window_is_cut_to_fit(brisk, model):
    set_window(brisk, 8000)
    server = Server(model, 8000, [[each for (each,) in reads(brisk, 10, 7000)]])
    brisk(TASK)
    assert server.overflows == 0
    assert all(text.startswith(f"1|file {n} begins") for n, text in enumerate(model.results))


@pytest.mark.breaks_prefix("the prompt that cannot fit is cut")
def test_a_prompt_that_cannot_fit_fails_clearly_and_does_not_poison_the_session(brisk, model):
    server = Server(model, 8000, [])
    assert "window of 8000" in brisk(stdin="word " * 20000, code=1).err
    assert server.overflows == 1
    assert brisk("-c", "something small").out == "done\n"


def test_a_server_that_refuses_everything_is_not_asked_for_ever(brisk, model):
    Server(model, 10, [], names_limit=False)
    assert "cannot be made to fit" in brisk(TASK, code=1).err
    assert len(model.requests) <= 2


@pytest.mark.breaks_prefix("a compaction")
def test_a_break_is_recorded_once_even_if_its_round_comes_after_a_restart(brisk, model):
    Server(model, 200000, talk(2))
    for args in [TASK], ["-c", "/compress"], ["-c", "go on"], ["-c", "and on"]:
        brisk(*args)
    assert breaks(brisk) == ["compaction"]


@pytest.mark.breaks_prefix("compactions", times=4)
def test_skills_and_nested_context_outlast_summaries(brisk, model):
    set_window(brisk, 16000)
    for name, body in [("short", "Sign as «Ann»."), ("long", "Take care. " * 700)]:
        text = f"---\nname: {name}\ndescription: Does.\n---\n{body}\n"
        brisk.write(f".qwen/skills/{name}/SKILL.md", text)
    brisk.write("web/AGENTS.md", "«tabs»")
    brisk.write("web/a.js", "a\n")
    first = [call("skill", skill="short"), call("skill", skill="long")]
    early, late = (call("read_file", file_path="web/a.js") for _ in range(2))
    server = Server(model, 16000, [[*first, early], *talk(26), [late]])
    brisk("-y", TASK)
    opening = text_of(model.messages[1])
    assert len(server.summary_requests) > 1 and opening.count("«Ann»") == 1
    assert "`long` was loaded earlier. If it still applies, load it again." in opening
    assert "«tabs»" in model.results[-1]
