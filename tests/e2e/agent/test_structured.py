"""--json-schema. tests/unit/test_schema.c has the keywords."""

import json

import pytest
from mock_model import call, text_of

SCHEMA = {
    "properties": {"n": {"type": "integer"}, "note": {"type": ["string", "null"]}},
    "required": ["n", "note"],
    "additionalProperties": False,
}


def answer(n=3, **more):
    return call("structured_output", n=n, note=None, **more)


def run(brisk, *flags, prompt="count them", schema=SCHEMA, **options):
    return brisk("--json-schema", json.dumps(schema), *flags, "-p", prompt, **options)


def test_the_first_valid_call_is_the_answer(brisk, model):
    model.reply(answer("3"))
    model.reply(answer(extra=1))
    model.reply("Here:", answer(4), answer(5), call("write_file", file_path="late", content=""))
    assert run(brisk, "-y").out == '{"n":4,"note":null}\n'
    assert "/n" in model.results[0] and "/extra is not allowed" in model.results[1]
    assert not brisk.path("late").exists()
    assert model.requests[0]["tools"][-2]["function"]["parameters"] == SCHEMA | {"type": "object"}


@pytest.mark.parametrize("keyword", ["allOf", "anyOf", "oneOf"])
def test_a_union_at_the_top_is_merged_for_the_provider_and_still_checked(brisk, model, keyword):
    schema = {keyword: [{"$ref": "#/$defs/count"}], "$defs": {"count": SCHEMA}}
    model.reply(answer(extra=1))
    model.reply(answer())
    assert run(brisk, schema=schema).out == '{"n":3,"note":null}\n'
    tool = model.requests[0]["tools"][-2]["function"]
    assert keyword not in tool["parameters"]
    assert list(tool["parameters"]["properties"]) == ["n", "note"]
    assert json.loads(tool["description"].partition("fit: ")[2]) == schema


def test_a_result_has_it_as_text_and_as_a_value(brisk, model):
    brisk.write("s.json", "\ufeff// counts\r\n" + json.dumps(SCHEMA))
    model.reply(answer())
    result = json.loads(brisk("--json-schema", "@s.json", "-o", "json", "-p", "count").out)[-1]
    assert result["structured_result"] == json.loads(result["result"]) == {"n": 3, "note": None}


def test_words_are_no_answer(brisk, model):
    model.otherwise = lambda exchange: exchange.reply("Three.")
    done = run(brisk, code=1)
    assert not done.out and "never called structured_output" in done.err
    assert "calling structured_output" in text_of(model.messages[-1])


def test_no_result_is_skipped_to_and_the_answer_is_no_call_of_the_limit(brisk, model):
    brisk.write("a.txt", "text\n")
    model.reply(call("read_file", file_path="a.txt"))
    model.reply(answer())
    assert json.loads(run(brisk, "--max-tool-calls", "1", prompt="show me a.txt").out)["n"] == 3


def test_a_subagent_answers_in_words(brisk, model):
    model.reply(call("agent", prompt="count"))
    model.reply("Three.")
    model.reply(answer())
    run(brisk, "-y")
    assert "structured_output" not in json.dumps(model.requests[1]["tools"])


@pytest.mark.parametrize(
    ("schema", "words"),
    [
        ({"properties": {"a": {"unevaluatedItems": False}}}, "`unevaluatedItems`"),
        ({"type": "array"}, "for an object"),
        ({"$ref": "other.json"}, "`$ref` takes"),
        ([], "must be an object"),
    ],
)
def test_a_schema_that_cannot_be_kept_is_refused_before_any_request(brisk, model, schema, words):
    assert words in run(brisk, schema=schema, code=1).err and not model.requests
