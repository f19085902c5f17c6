import json

import pytest
from mock_model import call

SOURCE = "int f()\n{\n    if (a) {\n        b();\n    }\n}\n\nint g()\n{\n    return 1;\n}\n"
READ = call("read_file", file_path="f")


def lines(first, last, new, **more):
    return {"from": first, **({"to": last} if last else {}), "new_string": new, **more}


def after(anchor, new):
    return {"after": anchor, "new_string": new}


def edit(*edits, **more):
    arguments = edits[0] if len(edits) == 1 else {"edits": list(edits)}
    return call("edit", file_path="f", **arguments, **more)


def shell(command):
    return call("run_shell_command", command=command)


def test_the_numbers_of_one_call_mean_the_text_as_shown(brisk):
    path = brisk.write("f", SOURCE)
    read, edited = brisk.rounds(
        READ,
        edit(
            lines("10|    return", None, "    return 2;\n"),
            after("0", "// top"),
            lines("3|if (a)", "5|}", "    c();"),
            lines("7|", None, ""),
            {"old_string": "g()", "new_string": "h()"},
        ),
    )
    assert read.text.startswith("1|int f()\n2|{\n")
    assert edited.text == (
        "Edited f in 5 places. New lines: 8, 1, 4, none after 5 (below 4|c();)."
        " Later lines moved by -2."
    )
    assert path.read_text() == "// top\nint f()\n{\n    c();\n}\nint h()\n{\n    return 2;\n}\n"


@pytest.mark.parametrize("wrap", [list, json.dumps])
def test_an_edit_may_be_a_list(brisk, wrap):
    path = brisk.write("f", SOURCE + "+1 a\n")
    edits = [
        ["10|return", "    return 2;"],
        ["+0", "// top"],
        ["+6|}", "// f"],
        ["3|if (a)", "5|}", "    c();"],
        ["g()", "h()"],
        ["+1 a", "12:30"],
        {"old_str": "int f", "new_str": "long f"} if wrap is list else ["int f", "long f"],
    ]
    _, edited = brisk.rounds(READ, call("edit", file_path="f", edits=wrap(edits)))
    assert not edited.failed
    assert path.read_text() == (
        "// top\nlong f()\n{\n    c();\n}\n// f\n\nint h()\n{\n    return 2;\n}\n12:30\n"
    )


def test_one_edit_that_changes_nothing_does_not_stop_the_others(brisk):
    path = brisk.write("f", SOURCE)
    idle = ["x", "x"]
    alone, edited = brisk.rounds(
        call("edit", file_path="f", edits=[idle]),
        call("edit", file_path="f", edits=[["b();", "c();"], idle]),
    )
    assert alone.failed and edited.text.endswith("Edit 2 was left out: its two texts are the same.")
    assert path.read_text() == SOURCE.replace("b();", "c();")


@pytest.mark.parametrize(
    "slip, cause",
    [
        (["3|if (a)", "5|}"], "the new text is missing"),
        (["3|if (a)", "5"], "the new text is missing"),
        (["3|if (a)", "5:    }"], "the new text is missing"),
        (["5|}", "3|if (a)"], "the new text is missing"),
        (["+3|if (a)", "4|b();"], "the new text is missing"),
        (["3|if (a)", "5|}\n    c();"], "the new text is missing"),
        ("3|if (a)", "each is a list"),
        (["3|if (a)"], "each is a list"),
        (["3|if (a)", "4|b", "5|}", "x"], "each is a list"),
        (["+3|if (a)", "5|}", "x"], "`after` alone"),
        (["if (a)", "}", "x"], "`from` must be one line's number"),
        (["1", "long f()"], "No edit of this call was made"),
        ([1, "long f()"], "No edit of this call was made"),
        (["g()", None], "`new_string` is required"),
    ],
)
def test_a_list_with_a_slip_changes_nothing(brisk, slip, cause):
    path = brisk.write("f", SOURCE)
    _, refused = brisk.rounds(READ, call("edit", file_path="f", edits=[["b();", "c();"], slip]))
    assert refused.failed and cause in refused.text
    assert path.read_text() == SOURCE


@pytest.mark.parametrize(
    "command, lands",
    [
        ("grep -n '' f", True),
        ("cat -n ./f", True),
        ("grep -Hn -A9 int ?", True),
        ("cat f", False),
        ("cat -n twin", False),
        ("grep -Hn b twin", False),
    ],
)
def test_a_line_that_another_file_has_too_may_be_known_from_a_command(brisk, command, lands):
    path = brisk.write("f", SOURCE)
    brisk.write("twin", SOURCE)
    *_, edited = brisk.rounds(
        call("read_file", file_path="twin"), shell(command), edit(lines("4|b()", None, "c();"))
    )
    assert edited.failed == (not lands) == ("of another file" in edited.text)
    assert ("c();" in path.read_text()) != edited.failed


def test_the_calls_of_one_reply_need_no_arithmetic(brisk):
    path = brisk.write("f", "@test\none\n@test\ntwo\n")
    calls = [
        edit(after("2|one", "@test\nnew")),
        edit(after("2|one", "second")),
        edit(lines("3|@test", None, "@skip")),
    ]
    assert not any(result.failed for result in brisk.rounds(READ, calls))
    assert path.read_text() == "@test\none\n@test\nnew\nsecond\n@skip\ntwo\n"


def test_old_and_new_numbers_both_work_after_a_result(brisk):
    path = brisk.write("f", "a\nb\nc\n")
    steps = [after("0", "x\ny"), lines("2|b", None, "B1"), lines("5|c", None, "C")]
    results = brisk.rounds(READ, *map(edit, steps), edit(lines("4|B", None, "B2")))
    assert not any(result.failed for result in results)
    assert path.read_text() == "x\ny\na\nB2\nC\n"


def test_numbers_that_fit_both_ways_are_refused_and_the_retry_lands(brisk):
    path = brisk.write("f", "x\na\nx\nb\n")
    ambiguous = edit(lines("3|x", None, "y"))
    *_, refused, retried = brisk.rounds(READ, edit(after("0", "p\nq")), ambiguous, ambiguous)
    assert refused.failed and "3|x\n4|a\n5|x\n" in refused.text and not retried.failed
    assert path.read_text() == "p\nq\ny\na\nx\nb\n"


def test_a_moved_file_is_followed_and_a_changed_range_is_refused(brisk):
    path = brisk.write("f", SOURCE)
    *_, moved, refused = brisk.rounds(
        READ,
        shell("sed -i -e '1i // user' -e 's/b()/user()/' f"),
        edit(lines("10|return 1", None, "    return 2;")),
        edit(lines("3|if (a)", "5|}", "")),
    )
    assert moved.text == "Edited f. New lines: 11."
    assert refused.failed and "have changed" in refused.text and "5|        user();" in refused.text
    assert path.read_text() == "// user\n" + SOURCE.replace("b()", "user()").replace("1", "2")


def test_a_number_needs_its_proof(brisk):
    path = brisk.write("f", SOURCE)
    wrong = [
        lines(4, None, "x"),
        lines("3|b()", None, "x"),
        lines("1|int f", "5|}", "int f() {}"),
        lines(3, 4, "x", old_string="if (a)"),
        lines("99|}", None, "x"),
    ]
    results = brisk.rounds(*map(edit, wrong))
    assert all(result.failed for result in results) and path.read_text() == SOURCE
    assert "4|        b();" in results[1].text


def test_edits_that_overlap_are_refused(brisk):
    path = brisk.write("f", "a\nb\nc\n")
    (result,) = brisk.rounds(edit(lines("1|a", "2|b", "x"), lines("2|b", "3|c", "y")))
    assert "overlap at line 2" in result.text and path.read_text() == "a\nb\nc\n"


def test_other_spellings_of_an_anchor_are_understood(brisk):
    path = brisk.write("f", "one\ntwo\nthree\nfour\nfive\nsay “six”\n")
    brisk.rounds(
        edit(
            lines("1:one", None, "1"),
            lines("     2\ttwo", None, "2|2"),
            lines(3, 4, "3", old_string="three\nfour"),
            lines("5|fi...", "", "5", old_string="", after=""),
            lines('6|say "six"', None, "6"),
        )
    )
    assert path.read_text() == "1\n2\n3\n5\n6\n"


def test_line_ends_and_encodings_survive(brisk):
    path = brisk.write("f", "\ufeff中\r\nb\r\nc".encode("utf-16-le"))
    brisk.rounds(READ, edit(lines("1|中", None, "文\n字"), after("3|c", "d\n")))
    assert path.read_bytes().decode("utf-16") == "文\r\n字\r\nb\r\nc\r\nd"

    brisk.write("f", b"caf\xe9\n")
    assert "not UTF-8" in brisk.rounds(edit(lines("1|caf", None, "x")))[0].text


def test_pasted_numbers_are_not_written_but_rows_of_data_are(brisk):
    path, data = brisk.write("f", "a\nb\n"), brisk.write("d", "1|x\n2|y\n")
    brisk.rounds(
        edit({"old_string": "1|a\n2|b", "new_string": "1|a\n2|c = 3"}),
        edit({"old_string": "3", "new_string": "1|2"}),
        call("write_file", file_path="g", content="1|if a:\n2|    b\n"),
        call("write_file", file_path="rows", content="1|ann\n2|bob\n"),
        call("edit", file_path="d", **after("2|2|y", "3|z")),
    )
    assert path.read_text() == "a\nc = 1|2\n"
    assert (brisk.work / "g").read_text() == "if a:\n    b\n"
    assert (brisk.work / "rows").read_text() == "1|ann\n2|bob\n"
    assert data.read_text() == "1|x\n2|y\n3|z\n"


def test_look_alike_characters_match_and_survive(brisk):
    path = brisk.write("f", "say(“Save”,\u00a01)\n")
    brisk.rounds(edit({"old_string": 'say("Save", 1)', "new_string": 'tell("Save", 2)'}))
    assert path.read_text() == "tell(“Save”,\u00a02)\n"


def test_a_thousand_edits_of_a_large_file(brisk):
    path = brisk.write("f", "".join(f"v{n} = 0;\n" for n in range(100_000)))
    places = range(0, 100_000, 100)
    by_quote = [{"old_string": f"v{n} = 0", "new_string": f"v{n} = 1"} for n in places]
    by_line = [lines(f"{n + 2}|v{n + 1} ", None, f"v{n + 1} = 1;") for n in places]
    brisk.rounds(edit(*by_quote), edit(*by_line))
    assert path.read_text() == "".join(f"v{n} = {int(n % 100 < 2)};\n" for n in range(100_000))


def test_a_hook_sees_the_old_text_and_may_return_or_change_it(brisk):
    script = brisk.write(
        "hook.py",
        "import json, sys\n"
        "given = json.load(sys.stdin)['tool_input']\n"
        "open('seen', 'a').write(json.dumps(given) + '\\n')\n"
        "given['new_string'] = given['new_string'].replace('bad', 'good')\n"
        "print(json.dumps({'hookSpecificOutput': {'updatedInput': given}}))\n",
    )
    hook = {"type": "command", "command": f"python3 {script}"}
    brisk.settings(hooks={"PreToolUse": [{"matcher": "edit", "hooks": [hook]}]})
    path = brisk.write("f", "a\nb\nc\nd\n")
    brisk.rounds(
        edit(lines("1|a", "2|b", "A\nB"), after("4|d", "e")), edit(lines("3|c", None, "bad"))
    )
    seen = [json.loads(line) for line in (brisk.work / "seen").read_text().splitlines()]
    assert seen[0]["edits"][0]["old_string"] == "a\nb\n" and "a\nb" in seen[0]["old_string"]
    assert seen[1]["old_string"] == "c\n"
    assert path.read_text() == "A\nB\ngood\nd\ne\n"


def test_a_resumed_session_edits_what_is_unchanged_and_refuses_what_is_not(brisk):
    path = brisk.write("f", "a\nb\nc\nd\n")
    resume = ("-y", "--continue")
    brisk.rounds(READ)
    assert not brisk.rounds(edit(lines("4|d", None, "D")), flags=resume)[0].failed

    path.write_text("a\nmine\nc\nD\n")
    stale = edit(lines("1|a", "3|c", "x"))
    (refused,) = brisk.rounds(stale, flags=resume)
    assert refused.failed and "2|mine" in refused.text and "mine" in path.read_text()


def test_the_setting_turns_numbers_and_anchors_off(brisk):
    brisk.settings(shortcuts={"lineEdits": False})
    brisk.write("f", "a\n")
    read, refused, edited = brisk.rounds(
        READ, edit(lines("1|a", None, "b")), edit({"old_string": "a", "new_string": "b\nc"})
    )
    assert (read.text, edited.text) == ("a\n", "Edited f at line 1.")
    assert "cannot use `from`. It takes: file_path, old_string" in refused.text
