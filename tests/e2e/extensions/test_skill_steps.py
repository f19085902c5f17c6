"""Skills that declare their look-ups, and the bundled ones."""

import json

import pytest
from mock_model import call, text_of

NASTY = "a 'b' \"$(touch made)\" `touch made`; \\ * {{skill_dir}}\ntouch made"
BUNDLED = ["changes", "history", "repo-map", "todos"]


def skill(brisk, *steps, more="", body="The body.", shelf=".qwen/skills"):
    """Its first step is on line 5."""
    lines = "".join(f"  - {s if isinstance(s, str) else json.dumps(s)}\n" for s in steps)
    text = f"---\nname: look\ndescription: Looks.\nsteps:\n{lines}{more}\n---\n{body}\n"
    return brisk.write(f"{shelf}/look/SKILL.md", text).parent


def shell(command):
    return {"run_shell_command": {"command": command}}


def launch(brisk, name="look", flags=(), **arguments):
    """The launch's result as the model got it. It is the only one, whatever the steps."""
    brisk.model.reply(call("skill", skill=name, **arguments))
    brisk.model.reply("done")
    brisk.last = brisk(*flags, "-o", "stream-json", "-p", "go")
    (text,) = brisk.model.results
    return text


def failed(brisk):
    results = [e["message"]["content"][0] for e in brisk.last.events if e["type"] == "user"]
    return any(result["is_error"] for result in results)


def listed(brisk, *flags):
    brisk.model.reply("ok")
    brisk.last = brisk(*flags, "-p", "go")
    system = text_of(brisk.model.messages[0])
    return [name for name in ["look", *BUNDLED] if f"\n- {name}: " in system]


def test_the_results_of_the_steps_follow_the_body_in_order(brisk):
    brisk.write("a.txt", "one\nneedle\n")
    brisk.write("b.txt", "other\n")
    folder = skill(
        brisk,
        "run_shell_command: {command: echo is$((6 * 7)), timeout: 9000}",
        'read_file: {file_path: "{{skill_dir}}/owners.md"}',
        "grep_search: {pattern: ne+dle, limit: 5}",
        "glob: {pattern: b.*}",
        shelf="~/.qwen/skills",
    )
    (folder / "owners.md").write_text("Ada owns it")
    text = launch(brisk)
    parts = "The body.", "is42", "Ada owns it", "needle", "b.txt"
    places = [text.index(part) for part in parts]
    assert places == sorted(places) and not failed(brisk)


@pytest.mark.parametrize("word", ["{{args}}", "'{{args}}'", '"{{args}}"'])
def test_arguments_stay_data_and_the_step_stays_read_only(brisk, word):
    skill(brisk, shell(f"printf '<%s>' {word}"), body="About {{args}}.")
    text = launch(brisk, args=NASTY)
    assert f"<{NASTY}>" in text and f"About {NASTY}." in text and "Arguments" not in text
    assert not failed(brisk) and not brisk.path("made").exists()


def test_arguments_are_literal_in_a_pattern_and_encoded_in_a_url(brisk):
    brisk.settings(shortcuts={"lookAhead": False})
    brisk.write("hit.txt", "a.c (x)&y\n")
    brisk.write("miss.txt", "abc x&y\n")
    brisk.model.pages["/find?q=a.c%20%28x%29%26y"] = {"page": "found"}
    skill(
        brisk,
        {"grep_search": {"pattern": "^{{args}}"}},
        {"web_fetch": {"url": brisk.model.origin + "/find?q={{args}}"}},
    )
    text = launch(brisk, flags=["-y"], args="a.c (x)&y")
    assert "hit.txt" in text and "miss.txt" not in text and "found" in text


def test_arguments_never_become_an_option(brisk):
    skill(brisk, shell("touch first"), shell("sort {{args}}"))
    text = launch(brisk, flags=["-y"], args="-omade")
    assert failed(brisk) and "The body." in text and "option" in text
    assert not brisk.path("made").exists() and not brisk.path("first").exists()


def test_a_failing_step_fails_the_launch_but_keeps_the_body(brisk):
    skill(brisk, shell("cat nowhere"))
    text = launch(brisk)
    assert failed(brisk) and "The body." in text and "No such file" in text


def test_a_step_needs_approval_like_any_call(brisk):
    skill(brisk, shell("touch made"), more="allowedTools: [Bash(touch *)]")
    assert "The body." in launch(brisk) and failed(brisk) and not brisk.path("made").exists()
    brisk("trust")
    launch(brisk)
    assert not failed(brisk) and brisk.path("made").exists()


def test_arguments_cannot_lead_a_step_to_a_secret(brisk):
    brisk.write(".env", "KEY=hush")
    skill(brisk, {"read_file": {"file_path": "{{args}}"}})
    assert "hush" not in launch(brisk, args=".env") and failed(brisk)


def test_a_setting_turns_steps_off(brisk):
    brisk.settings(shortcuts={"skillSteps": False})
    skill(brisk, shell("touch made"), more="skipLlmRound: true")
    assert launch(brisk, flags=["-y"]).endswith("The body.") and not brisk.path("made").exists()
    assert listed(brisk) == ["look"]


@pytest.mark.parametrize(
    ("step", "reason"),
    [
        ("write_file: {file_path: a, content: b}", "`write_file` cannot be a step"),
        ("skill: {skill: other}", "`skill` cannot be a step"),
        ("git status", "must have the form"),
        ("{glob: {pattern: a}, read_file: {file_path: a}}", "must have the form"),
        ("run_shell_command: git status", "{command: ...}"),
        ("read_file: {}", "needs `file_path`"),
        ("read_file: {path: a}", "no parameter `path`"),
        ("read_file: {file_path: [a, b]}", "one plain value"),
        ("read_file: {file_path: a, limit: some}", "whole number"),
        ("run_shell_command: {command: a, is_background: true}", "`is_background`"),
        (shell("bash -c 'echo {{args}}'"), "as code"),
        (shell("cat <<E\n{{args}}\nE"), "here-document"),
    ],
)
def test_a_wrong_step_is_named_with_its_line(brisk, step, reason):
    skill(brisk, shell("ls"), step)
    assert listed(brisk) == ["todos"]
    assert "look/SKILL.md: line 6: " in brisk.last.err and reason in brisk.last.err


def test_there_may_be_twenty_steps(brisk):
    steps = [shell(f"echo $((100 + {index}))") for index in range(21)]
    skill(brisk, *steps[:20])
    assert "119" in launch(brisk) and not failed(brisk)
    skill(brisk, *steps)
    assert "look" not in listed(brisk) and "line 25: over 20 steps" in brisk.last.err


def test_a_slash_launches_it_before_the_first_round(brisk):
    skill(brisk, shell("printf '<%s>' {{args}}"), more="disable-model-invocation: true")
    brisk.model.reply("ok")
    brisk("-p", '/look  it\'s "here" ')
    prompt = text_of(brisk.model.messages[1])
    assert "The body." in prompt and '<it\'s "here">' in prompt
    assert len(brisk.model.requests) == 1


def test_its_model_takes_the_later_rounds(brisk):
    for name, expected in (("other", "other"), ("inherit", "mock")):
        skill(brisk, more=f"model: {name}")
        launch(brisk)
        assert [request["model"] for request in brisk.model.requests[-2:]] == ["mock", expected]


def test_a_skill_with_paths_is_announced_once_when_a_file_matches(brisk):
    skill(brisk, more='when_to_use: For C.\npaths: "src/**/*.{c,h}, Makefile"')
    names = ["a.c", "src/x/a.h", "sub/Makefile"]
    reads = [call("read_file", file_path=str(brisk.write(name, "x"))) for name in names]
    results = brisk.rounds(*reads, call("skill", skill="look"))
    told = [
        json.dumps(request).count("look: Looks. When: For C.") for request in brisk.model.requests
    ]
    assert told == [0, 0, 1, 1, 1] and "The body." in results[-1].text


@pytest.mark.breaks_prefix("a compaction")
def test_it_is_announced_again_only_once_the_history_has_lost_it(brisk, model):
    skill(brisk, more="paths: a.c")
    brisk.write("a.c", "many words\n" * 200)
    for before in None, None, "/compress":
        if before:
            model.reply("A summary.")
            brisk("-c", before)
        model.reply(call("read_file", file_path="a.c"))
        model.reply("done")
        brisk(*(["-c"] if brisk.logs else []), "go")
        assert json.dumps(model.messages).count("look: Looks.") == 1


def test_bundled_skills_are_few_words_and_give_way(brisk):
    assert listed(brisk) == ["todos"]
    brisk.git("init", "-q")
    assert listed(brisk) == BUNDLED
    system = text_of(brisk.model.messages[0])
    assert listed(brisk, "--bare") == []
    assert len(system) - len(text_of(brisk.model.messages[0])) <= 110 * 4
    assert listed(brisk, "--exclude-tools", "run_shell_command") == ["todos"]
    brisk.write("~/.agents/skills/t/SKILL.md", "---\nname: todos\ndescription: d\n---\nMy own.")
    assert launch(brisk, "todos").endswith("My own.")
    brisk.settings(skills={"disabled": ["history", "todos"]})
    assert listed(brisk) == ["changes", "repo-map"]
    brisk.settings(skills={"disabledLevels": ["bundled", "user"]})
    assert listed(brisk) == [] and "'skill'" not in str(brisk.model.requests[-1]["tools"])


def commit(brisk, name, text="x\n"):
    brisk.write(name, text)
    brisk.git("add", name)
    brisk.git("commit", "-qm", f"Add {name}")


@pytest.mark.parametrize("state", ["no commits", "no main", "detached"])
def test_bundled_skills_run_unasked_in_any_repository(brisk, state):
    brisk.git("init", "-qb", "main" if state == "detached" else "trunk")
    if state != "no commits":
        commit(brisk, "a.c")
    if state == "detached":
        brisk.git("checkout", "-q", "--detach")
    brisk.write(".env", "KEY=hush # TODO")
    for name in BUNDLED:
        text = launch(brisk, name)
        assert not failed(brisk) and "hush" not in text and "fatal" not in text, text


@pytest.mark.parametrize("main", ["main", "master"])
def test_bundled_skills_tell_what_they_promise(brisk, main):
    brisk.git("init", "-qb", main)
    commit(brisk, "README.md", "A fine project.\n")
    brisk.git("checkout", "-qb", "topic")
    commit(brisk, "src/net/a.c", "// FIXME: leaks\n")
    brisk.write("new.txt", "TODO: write\n")
    changes = launch(brisk, "changes")
    assert all(part in changes for part in ("?? new.txt", "Add src/net/a.c", "1 insertion"))
    assert "README" not in changes
    assert "Add README.md" in launch(brisk, "history")
    assert "Add README.md" not in launch(brisk, "history", args="src")
    assert all(part in launch(brisk, "repo-map") for part in ("1 src/net", "A fine project."))
    assert all(part in launch(brisk, "todos") for part in ("FIXME: leaks", "TODO: write"))
    assert "TODO: write" not in launch(brisk, "todos", args="src")
