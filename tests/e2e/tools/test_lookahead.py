"""Look-ahead: what comes along with a result or a prompt, and what never does."""

import json
import re

import pytest
from mock_model import call, text_of
from samples import shown

PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"
OFF = {"shortcuts": {"lookAhead": False}}
EXCERPT = re.compile(r'<file path="(.*?)" lines="(\d+)-(\d+) of \d+">\n(.*?)</file>', re.DOTALL)


def numbered(count, first=1):
    return "".join(f"line {n};\n" for n in range(first, first + count))


def spans(text):
    return [(path, int(first), int(last)) for path, first, last, _ in EXCERPT.findall(text)]


def grep(pattern, **arguments):
    return call("grep_search", pattern=pattern, **arguments)


def read(path, **arguments):
    return call("read_file", file_path=path, **arguments)


def failing(output, before="", **arguments):
    return call("run_shell_command", command=f"{before}cat <<'E'\n{output}\nE\nexit 1", **arguments)


def ask(brisk, prompt, *flags):
    """What the model gets after the prompt's own text."""
    brisk.model.reply("ok")
    brisk("-y", *flags, "-p", prompt)
    return text_of(brisk.model.messages[-1]).partition(prompt)[2]


def test_a_search_brings_a_small_file_whole_and_margins_of_a_large_one(brisk):
    brisk.write("large.c", numbered(3000))
    brisk.write("small.c", numbered(10, 495))
    (result,) = brisk.rounds(grep("line (500|550|2990);"))
    assert spans(result.text) == [
        ("large.c", 480, 650),
        ("large.c", 2970, 3000),
        ("small.c", 1, 10),
    ]
    assert EXCERPT.search(result.text)[4] == shown(numbered(171, 480), 480)


def test_many_hits_or_a_successful_command_bring_nothing(brisk):
    brisk.write("a.c", numbered(20))
    results = brisk.rounds(grep("line"), call("run_shell_command", command="echo a.c:3: fine"))
    assert not any("<file" in result.text for result in results)


def test_a_range_brings_the_rest_or_a_margin_as_one_page(brisk):
    brisk.write("small.c", numbered(100))
    brisk.write("large.c", numbered(3000))
    small, large, page = brisk.rounds(
        read("small.c", offset=10, limit=10), read("large.c", offset=999, limit=2), read("large.c")
    )
    assert small.text == shown(numbered(100)) + "[Lines 1-100 of 100.]"
    footer = "[Lines 850-1151 of 3000. Go on with offset=1151.]"
    assert large.text == shown(numbered(302, 850), 850) + footer
    assert not spans(page.text)


def test_a_failure_brings_the_source_that_it_names(brisk):
    outputs = {
        "src/a.c": "src/a.c:2:5: error: oops",
        "my app/b.py": f'  File "{brisk.work}/my app/b.py", line 2, in f',
        "c.js": f"    at f (file://{brisk.work}/c.js:2:1)",
        "d.rs": " --> d.rs:2:9",
        "e.ts": "e.ts(2,1): error TS2322: no",
    }
    for name in outputs:
        brisk.write(name, numbered(3))
    results = brisk.rounds([failing(output) for output in outputs.values()])
    assert [spans(result.text) for result in results] == [[(name, 1, 3)] for name in outputs]
    assert all(result.failed for result in results)


def piped(output):
    return call("run_shell_command", command=f"touch ran; cat <<'E' | tail\n{output}\nE")


def test_a_failure_behind_a_pipe_brings_its_source_and_a_search_hit_does_not(brisk):
    outputs = {
        "a.go": "./a.go:2:1: undefined: x\nFAIL",
        "b_test.go": "--- FAIL: TestB\n    b_test.go:2: got 1",
        "c.py": "c.py:2: in f\nE   KeyError",
        "d.py": "d.py:2: AssertionError",
        "e.py": "e.py:2: error: Bad type",
    }
    for name in [*outputs, "z.py"]:
        brisk.write(name, numbered(3))
    idle = "z.py:2:    raise KeyError\n  z.py:2: DeprecationWarning: old\n"
    results = brisk.rounds([piped(idle + output) for output in outputs.values()])
    assert [spans(result.text) for result in results] == [[(name, 1, 3)] for name in outputs]
    assert not any(result.failed for result in results)
    passed, searched = brisk.rounds(
        piped("    z.py:2: a line of the log\nok"), failing("", before="grep -Hn 2 z.py; ")
    )
    assert not spans(passed.text) and "z.py:2:" in searched.text and not spans(searched.text)


def test_a_failed_test_is_found_by_its_name(brisk):
    brisk.write("t.py", "".join(f"def test_{n}():\n    assert {n}\n\n" for n in range(200)))
    names = ["t.py::test_50[a::b] - assert 0", "t.py::Group::test_150", "t.py::test_gone"]
    found, gone = brisk.rounds(
        piped("\n".join(f"FAILED {name}" for name in names)), piped(f"FAILED {names[-1]}")
    )
    assert spans(found.text) == [("t.py", 143, 160), ("t.py", 443, 460)]
    assert not spans(gone.text)


def test_a_failed_test_is_looked_for_in_its_class(brisk):
    group = "class T{}:\n    def test_a(self):\n        assert 0\n\n"
    brisk.write("t.py", "".join(group.format(n) for n in range(100)))
    (result,) = brisk.rounds(piped("FAILED t.py::T55::test_a - DeprecationWarning: old"))
    assert spans(result.text) == [("t.py", 214, 231)]


@pytest.mark.parametrize("top", [".", "in"])
def test_a_merge_brings_the_conflicts_that_are_left_and_they_can_be_edited_by_line(brisk, top):
    path = brisk.write("in/a.txt", numbered(100))
    brisk.write("in/b.txt", numbered(100))
    script = f"""export GIT_{{AUTHOR,COMMITTER}}_{{NAME,EMAIL}}=t
        git init -qb main ../{top}; git add .; git commit -qm base; git branch side
        sed -i '30s/$/ ours/; 80s/$/ ours/' *; git commit -qam ours; git checkout -q side
        sed -i '30s/$/ theirs/; 80s/$/ theirs/' *; git commit -qam theirs
        git merge main | tail; git checkout -q --ours b.txt"""
    edits = [["30|<<<<<<<", "34|>>>>>>>", "both"], ["84|<<<<<<<", "88|>>>>>>>", ""]]
    merged, edited = brisk.rounds(
        call("run_shell_command", command=script, directory="in"),
        call("edit", file_path="in/a.txt", edits=edits),
    )
    assert spans(merged.text) == [("in/a.txt", 20, 44), ("in/a.txt", 74, 98)]
    assert not edited.failed
    assert path.read_text() == numbered(29) + "both\n" + numbered(49, 31) + numbered(20, 81)


def test_a_long_conflict_is_shown_by_its_markers(brisk):
    side = numbered(5000)
    brisk.write("a.txt", f"<<<<<<< ours\n{side}=======\n{side}>>>>>>> theirs\n")
    (result,) = brisk.rounds(failing("CONFLICT (add/add): Merge conflict in a.txt"))
    assert spans(result.text) == [("a.txt", 1, 11), ("a.txt", 4992, 5012), ("a.txt", 9993, 10003)]


def test_a_failure_counts_from_the_folder_of_its_command(brisk):
    for name in ["a.go", "x/a.go", "y/a.go", "node_modules/m/i.js"]:
        brisk.write(name, numbered(3))
    x, y, neither = brisk.rounds(
        failing("./a.go:2:1: no", directory="x"),
        failing("a.go:2: no", before="cd y && "),
        failing("gone.c:1: no\nx:1\nat node_modules/m/i.js:1:1\na.go:1: warning: hm"),
    )
    assert (spans(x.text), spans(y.text)) == ([("x/a.go", 1, 3)], [("y/a.go", 1, 3)])
    assert not spans(neither.text)


def test_what_the_model_has_is_not_repeated_until_it_changes(brisk):
    brisk.write("a.c", numbered(3000))
    brisk.write("b.c", "mark\n")
    results = brisk.rounds(
        grep("line 500;"),
        grep("line 550;"),
        call("run_shell_command", command="echo more >> a.c"),
        grep("line 550;"),
        read("b.c"),
        call("edit", file_path="b.c", old_string="mark", new_string="mark two"),
        grep("mark"),
    )
    found = [spans(result.text) for result in results]
    assert found == [[("a.c", 480, 600)], [("a.c", 601, 650)], [], [("a.c", 530, 650)], [], [], []]


def test_a_file_that_the_reply_reads_anyway_stays_out(brisk):
    brisk.write("a.c", numbered(3))
    assert not spans(brisk.rounds([grep("line 2"), read("a.c")])[0].text)


def test_what_came_along_is_remembered_on_resume(brisk):
    brisk.write("a.c", numbered(3))
    brisk.rounds(grep("line 2"))
    again, write = brisk.rounds(
        grep("line 3"), call("write_file", file_path="a.c", content="x"), flags=("-y", "--continue")
    )
    assert not spans(again.text) and not write.failed


def test_only_a_whole_file_from_an_earlier_round_may_be_overwritten(brisk):
    brisk.write("small.c", "mark\n")
    brisk.write("large.c", "mark\n" + numbered(3000))
    small, large = (call("write_file", file_path=n, content="x") for n in ["small.c", "large.c"])
    early = call("write_file", file_path="small.c", content="y")
    results = brisk.rounds([grep("mark"), early], grep("mark"), small, large)
    assert [result.failed for result in results] == [False, True, False, False, True]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_excerpt_can_be_quoted_in_an_edit(brisk, encoding):
    path = brisk.write("a.c", "\tone <&>\r\n\r\n  二".encode(encoding))
    text = EXCERPT.search(brisk.rounds(failing("a.c:1: no"))[0].text)[4]
    assert text == "1|\tone <&>\n2|\n3|  二\n"
    assert not brisk.tool("edit", file_path="a.c", old_string=text, new_string="x").failed
    assert path.read_bytes() == "x".encode(encoding)


def test_the_budget_is_shared_and_shrinks_with_the_window(brisk):
    for name in "abcd":
        brisk.write(f"{name}.c", numbered(900).replace(";", ";" + " " * 60))

    def brought():
        text = "".join(r.text for r in brisk.rounds([grep("line 400;"), grep("line 800;")]))
        return sum(len(found[0]) for found in EXCERPT.finditer(text)), spans(text)

    size, found = brought()
    assert 20_000 < size <= 40_000
    assert {path for path, _, _ in found} == {"a.c", "b.c", "c.c", "d.c"}
    brisk.settings(model={"generationConfig": {"contextWindowSize": 16_000}})
    assert 0 < brought()[0] < 8_000


def make_private_files(brisk):
    names = [".env", "hidden/a.c", "denied.c", "asked.c", "~/outside.c"]
    for name in [*names, "plain.c"]:
        brisk.write(name, "hush\nsecond line\n")
    brisk.write(".qwenignore", "hidden/\n")
    brisk.settings(permissions={"deny": ["Read(denied.c)"], "ask": ["Read(asked.c)"]})
    links = {f"link{n}.c": brisk.path(name) for n, name in enumerate(names)}
    links |= {"x.pem": brisk.path("plain.c"), "hidden/link.c": brisk.path("plain.c")}
    for name, target in links.items():
        brisk.path(name).symlink_to(target)
    return [*names[:-1], "../home/outside.c", *links]


def test_even_in_yolo_nothing_private_comes_along(brisk):
    names = make_private_files(brisk)
    brisk.write("blob.c", b"hush\0")
    output = "\n".join(f"{name}:1: error" for name in [*names, "blob.c"])
    results = brisk.rounds(
        failing(output),
        *(grep("second", path=name) for name in [".env", "link0.c", "x.pem"]),
        *(read(name, offset=1) for name in [".env", "x.pem", "~/outside.c"]),
        *(
            call("edit", file_path=name, old_string="hush!\nsecond line", new_string="x")
            for name in [".env", "link0.c", "x.pem", "~/outside.c"]
        ),
    )
    assert [result.text for result in results if "hush" in result.text] == []
    assert "hush" not in ask(brisk, "Compare " + " ".join(names))
    names.remove("../home/outside.c")  # an @ may reach outside the workspace
    notes = ask(brisk, "Compare " + " ".join(f"@{name}" for name in names))
    assert "hush" not in notes and notes.count("is not attached") == len(names)


def test_a_wrong_path_suggests_no_link_to_a_secret(brisk):
    brisk.write(".env", "hush")
    brisk.write("note2.txt", "")
    brisk.path("note3.txt").symlink_to(".env")
    assert brisk.tool("read_file", file_path="note1.txt").text.endswith("Nearest: note2.txt")


def test_the_setting_turns_off_all_but_attachments(brisk):
    brisk.settings(**OFF)
    brisk.write("a.c", numbered(5))
    results = brisk.rounds(
        grep("line 2"),
        read("a.c", limit=1),
        failing("a.c:1: no"),
        call("edit", file_path="a.c", old_string="line 4!", new_string="x"),
        read("b.c"),
    )
    assert not any("line 3" in result.text or "earest" in result.text for result in results)
    assert ask(brisk, "Explain a.c") == ""
    assert shown(numbered(5)) in ask(brisk, "Explain @a.c")


def test_a_prompt_brings_the_files_that_it_names(brisk):
    names = ["src/a.c", "b c.txt", "d e.txt", "报告2025.md", "f.py", "Makefile"]
    for name in [*names, "example.com", "tests", "src/unnamed.c"]:
        brisk.write(name, f"inside {name}\n")
    prompt = r'Fix tests in src/ (src/a.c), @b\ c.txt, @"d e.txt". '
    prompt += "看看@报告2025.md和f.py的内容，@Makefile!"
    text = ask(brisk, prompt + " Again @Makefile, src/a.c. Mail me@example.org @gone.c")
    assert sorted(re.findall("inside (.*)", text)) == sorted(names)


def test_a_plain_path_keeps_to_the_budget_and_an_attachment_to_a_page(brisk):
    brisk.write("a.c", numbered(1500))
    brisk.write("long.c", numbered(2500))
    assert ask(brisk, "Explain a.c") == ""
    assert spans(ask(brisk, "Explain a.c:700")) == [("a.c", 640, 740)]
    assert shown(numbered(1500)) in ask(brisk, "Explain @a.c")
    assert "Go on with offset=2000" in ask(brisk, "Explain @long.c")
    for n in range(30):
        brisk.write(f"{n}.c", numbered(1500))
    text = ask(brisk, "Explain " + " ".join(f"@{n}.c" for n in range(30)))
    assert "@29.c is not attached: there is no more room" in text and len(text) < 300_000


def test_an_attached_file_may_be_overwritten_and_is_sent_once(brisk, model):
    brisk.write("a.c", "old\n")
    model.reply(call("write_file", file_path="a.c", content="new\n"))
    model.reply("ok")
    brisk("-y", "-p", "Rewrite @a.c")
    assert brisk.path("a.c").read_text() == "new\n"
    assert "has not changed" in ask(brisk, "Explain @a.c", "--continue")


def test_folders_images_and_binaries_can_be_attached(brisk, model):
    brisk.write("src/a.c", "inside")
    brisk.write("shot.png", PNG)
    brisk.write("blob", b"\0inside")
    text = ask(brisk, "Explain @src/ @blob @shot.png")
    assert "a.c\n" in text and "a binary file" in text and "inside" not in text
    assert "data:image/png;base64" in json.dumps(model.messages)
    ask(brisk, "Explain shot.png")
    assert "base64" not in json.dumps(model.messages)


def test_the_budget_goes_to_the_calls_in_their_order_whichever_ends_first(brisk):
    for name in "ab":
        brisk.write(f"{name}.c", ("word " * 100 + "\n") * 1100)
    slow = call("run_shell_command", command="sleep 0.3; echo a.c:500: error; false")
    first, second = brisk.rounds([slow, read("b.c", offset=500, limit=2)])
    assert brisk.records("batch")[0]["runs"] == [2]
    assert len(first.text) > 5 * len(second.text) and spans(first.text)


@pytest.mark.parametrize("uses", [1, 20])
def test_a_search_for_a_function_brings_that_function_of_a_large_file(brisk, uses):
    brisk.env["BRISK_PROVIDER"] = "openai"
    filler = "".join(f"def other_{n}():\n    return {n}\n\n\n" for n in range(100))
    body = "".join(f"    step_{n}()\n" for n in range(120))
    brisk.write("a.py", f"{filler}def wanted():\n{body}\n\n{filler}")
    brisk.write("notes.txt", "wanted\n" * uses)
    text = brisk.tool("grep_search", pattern="wanted").text
    assert "521|    step_119()" in text and "other_50" not in text


@pytest.mark.parametrize(("steps", "brought"), [(10, 12), (150, 1)])
def test_many_hits_bring_the_functions_around_them_only_if_those_are_small(brisk, steps, brought):
    brisk.env["BRISK_PROVIDER"] = "openai"
    body = "".join(f"    step_{n}()\n" for n in range(steps))
    filler = "def other():\n" + "    pass\n" * 30
    users = "".join(f"def user_{n}():\n    wanted()\n{body}{filler}" for n in range(11))
    brisk.write("a.py", f"def wanted():\n{body}{filler}{users}")
    assert len(spans(brisk.tool("grep_search", pattern="wanted").text)) == brought
