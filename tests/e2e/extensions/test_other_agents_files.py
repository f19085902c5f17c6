"""What people have written for Claude Code and Qwen Code works where it lies."""

import os
import re

import pytest
from mock_model import call, text_of
from qwen_files import Session

TOUCH = call("run_shell_command", command="touch made")


def system(brisk, *flags, **options):
    brisk.model.reply("ok")
    brisk.last = brisk(*flags, "-p", "hello", **options)
    return text_of(brisk.model.messages[0])


def sent(brisk, typed, *flags):
    brisk.model.reply("ok")
    brisk.last = brisk(*flags, "-p", typed)
    return text_of(brisk.model.messages[1])


def front(body="Do it.", **fields):
    lines = "".join(f"{key.replace('_', '-')}: {value}\n" for key, value in fields.items())
    return f"---\n{lines}---\n{body}\n"


def doctor(brisk):
    brisk.model.reply("OK")
    return brisk("doctor", code=None).out


# Context


def test_claude_md_loads_from_every_place(brisk):
    places = ["~/.claude/CLAUDE.md", "~/.claude/rules/a.md", "CLAUDE.md", ".claude/CLAUDE.md"]
    places += [".claude/rules/deep/b.md", "CLAUDE.local.md"]
    for place in places:
        brisk.write(place, f"«{place}»")
    assert re.findall("«(.*)»", system(brisk)) == places
    assert "«" not in system(brisk, "--bare")
    brisk.write("~/moved/CLAUDE.md", "Moved.")
    text = system(brisk, env={"CLAUDE_CONFIG_DIR": "~/moved"})
    assert "Moved." in text and "«~" not in text


AGENTS = "# AGENTS.md\n\nUse tabs.\n\n## Tests\n\nRun this:\n\n```\nmake a\n\nmake b\n```\n"


@pytest.mark.parametrize("form", ["link", "back link", "import", "copy", "CRLF copy", "retitled"])
def test_the_same_instructions_come_once(brisk, form):
    if form == "back link":
        brisk.write("CLAUDE.md", AGENTS)
        brisk.path("AGENTS.md").symlink_to("CLAUDE.md")
    else:
        brisk.write("AGENTS.md", AGENTS)
    if form == "link":
        brisk.path("CLAUDE.md").symlink_to("AGENTS.md")
    texts = {"import": "@AGENTS.md", "copy": AGENTS, "CRLF copy": AGENTS.replace("\n", "\r\n")}
    texts["retitled"] = AGENTS.replace("AGENTS", "CLAUDE")
    if form in texts:
        brisk.write("CLAUDE.md", texts[form])
    text = system(brisk)
    assert [text.count(part) for part in ("Use tabs.", "## Tests", "make b")] == [1, 1, 1]
    assert not brisk.last.err


def test_a_near_copy_adds_only_its_news_and_ranks_lower(brisk):
    brisk.write("AGENTS.md", AGENTS + "\n## Always\n\n- push\n")
    brisk.write("CLAUDE.md", AGENTS + "\nThen lint.\n\n## Never\n\n- push\n")
    text = system(brisk)
    assert text.endswith("win) ---\n## Tests\n\nThen lint.\n\n## Never\n\n- push\n")


def test_a_subfolders_claude_md_comes_without_what_is_known(brisk):
    brisk.write("AGENTS.md", "Use tabs.")
    brisk.write("web/CLAUDE.md", "@../AGENTS.md\n\nUse tabs.\n\nUse pnpm.")
    brisk.write("web/a.js", "x")
    brisk.tool("read_file", file_path="web/a.js")
    everything = str(brisk.model.messages)
    assert everything.count("Use tabs.") == 1 and everything.count("Use pnpm.") == 1


def test_claude_md_cannot_import_what_agents_md_could_not(brisk):
    brisk.write("~/private.md", "hush")
    brisk.write("CLAUDE.md", "@~/private.md")
    assert "hush" not in system(brisk) and "private.md" in brisk.last.err


def test_qwens_language_and_memories_load(brisk):
    project = re.sub("[^a-zA-Z0-9]", "-", str(brisk.work))
    brisk.write("~/.qwen/output-language.md", "<!-- qwen-code:llm-output-language: auto -->")
    assert "output-language" not in system(brisk)
    brisk.write("~/.qwen/output-language.md", "Answer in Welsh.")
    brisk.write("~/.qwen/memories/MEMORY.md", "- [Pets](pets.md)")
    brisk.write(f"~/.qwen/projects/{project}/memory/MEMORY.md", "The port is 81.")
    assert all(part in system(brisk) for part in ("Welsh", "[Pets]", "port is 81"))
    pets = brisk.write("~/.qwen/memories/pets.md", "a tortoise")
    assert "tortoise" in brisk.tool("read_file", flags=(), file_path=str(pets)).text
    brisk.write(".qwen/output-language.md", "Answer in Breton.")
    text = system(brisk)
    assert "Breton" in text and "Welsh" not in text


def test_qwen_system_md_replaces_the_instructions(brisk):
    brisk.write(".qwen/system.md", "Be a pirate.")
    brisk.write("~/other.md", "Be a poet.")
    for value, start in [("1", "Be a pirate"), ("~/other.md", "Be a poet"), ("0", "You are")]:
        assert system(brisk, env={"QWEN_SYSTEM_MD": value}).startswith(start)
    assert "gone.md" in brisk("-p", "hi", env={"QWEN_SYSTEM_MD": "gone.md"}, code=1).err


# Rank and trust


def test_qwens_files_outrank_claudes_and_doctor_says_so(brisk):
    for top in (".claude", ".qwen"):
        brisk.write(f"{top}/skills/s/SKILL.md", front(name="s", description=f"«{top}»"))
        brisk.write(f"{top}/agents/a.md", front(name="a", description=f"«{top}»"))
        brisk.write(f"{top}/commands/c.md", f"«{top}»")
    brisk.write("~/.claude/skills/mine/SKILL.md", "Sorts my mail.")
    brisk.write("~/.claude/agents/x.md", front(name="Code Critic", description="Criticises"))
    text = system(brisk)
    assert re.findall("«(.*)»", text) == [".qwen", ".qwen"] and "«.qwen»" in sent(brisk, "/c")
    assert "- mine: Sorts my mail." in text and "- x: Criticises" in text
    assert len(re.findall(r"not used.*\.claude/.*higher rank", doctor(brisk))) == 3


def test_a_linked_folder_loads_and_warns_once(brisk):
    brisk.write(".agents/skills/bad/SKILL.md", "---\nname: bad\nsteps: [\n---\n")
    brisk.write(".agents/skills/s/SKILL.md", front(name="s", description="d", allowed_tools="Bash"))
    brisk.path(".claude").mkdir()
    brisk.path(".claude/skills").symlink_to("../.agents/skills")
    assert system(brisk).count("- s: d") == 1
    assert brisk.last.err.count("bad/SKILL.md: line ") == 1
    assert brisk.last.err.count("allowed-tools") == 1


@pytest.mark.parametrize("path", [".claude/commands/go.md", ".claude/skills/go/SKILL.md"])
def test_allowed_tools_need_trust_and_end_with_the_prompt(brisk, path):
    def made(*args):
        brisk.model.reply(TOUCH)
        brisk.model.reply("done")
        brisk(*args)
        found = brisk.path("made").exists()
        brisk.path("made").unlink(missing_ok=True)
        return found

    brisk.write(path, front(description="d", allowed_tools="Read, Bash(touch:*)"))
    assert not made("-p", "/go")
    brisk("trust")
    assert made("-p", "/go")
    assert not made("-c", "-p", "again")
    brisk.write(path, front(description="d", allowed_tools="Bash"))
    assert not made("-p", "/go")


def test_trust_from_before_holds_for_what_it_covered(brisk):
    brisk.write(".qwen/settings.json", {"permissions": {"allow": ["Bash(touch made)"]}})
    brisk("trust")
    brisk.write(".claude/skills/go/SKILL.md", front(description="d", allowed_tools="Bash"))
    calls = [call("skill", skill="go"), TOUCH, call("run_shell_command", command="touch other")]
    brisk.rounds(*calls, flags=())
    assert brisk.path("made").exists() and not brisk.path("other").exists()
    assert "allowed-tools" in brisk.last.err and "permissions.allow" not in brisk.last.err


def test_doctor_names_what_has_no_effect(brisk):
    files = [".claude/settings.json", "~/.codex/config.toml", ".cursorrules"]
    files += [".claude/agents/README.md"]
    for path in files:
        brisk.write(path, {"hooks": {}, "permissions": {"allow": ["Bash"], "deny": ["WebFetch"]}})
    brisk.write(".claude/skills/s/SKILL.md", front(description="d", context="fork"))
    brisk.write(".claude/agents/a.md", front(name="a", description="d", tools="Read, WebSearch"))
    brisk.write(".claude/commands/help.md", "Help.")
    lines = "\n".join(line for line in doctor(brisk).splitlines() if "not used" in line)
    for part in [*files, "`context`", "its tools WebSearch", "commands/help.md"]:
        assert part.removeprefix("~") in lines
    assert "its hooks, permissions.allow;" in lines and "permissions.deny" not in lines


# Claude Code's rules


def sh(command):
    return call("run_shell_command", command=command)


def read(path):
    return call("read_file", file_path=str(path))


@pytest.mark.parametrize("flags", [(), ("--bare",)])
@pytest.mark.parametrize(
    "path", [".claude/settings.json", ".claude/settings.local.json", "~/.claude/settings.json"]
)
def test_claudes_restrictions_hold_untrusted_and_its_grants_do_not(brisk, path, flags):
    deny = ["Bash(touch denied:*)", "Bash(echo $OPENAI_API_KEY)", "WebFetch", "WebSearch"]
    rules = {"deny": deny, "ask": ["Bash(touch asked)"], "allow": ["Bash"]}
    brisk.write(path, {"permissions": rules | {"defaultMode": "bypassPermissions"}})
    calls = [sh("touch denied x"), sh("touch asked"), sh("echo $OPENAI_API_KEY"), sh("touch free")]
    results = brisk.rounds(*calls, flags=("-y", *flags))
    assert [result.failed for result in results] == [True, True, True, False]
    assert "trust" not in brisk.last.err and "test-key" not in str(results)
    assert "web_fetch" not in str(brisk.model.requests[-1]["tools"])
    assert brisk.rounds(TOUCH, flags=flags)[0].failed


def test_claudes_paths_and_tool_names_mean_what_they_mean_there(brisk):
    brisk.git("init", "-q")
    hidden = ["pkg/own/a", "pkg/sub/deep/vault/a", "pkg/sub/a.log", "~/.claude/notes/a", "~/b/a"]
    for path in [*hidden, "pkg/sub/deep/near/a"]:
        brisk.write(path, "x")
    deny = ["Read(/own/**)", "Read(vault/**)", "Read(./near/**)", "Read(*.log)"]
    deny += ["MultiEdit(kept)", "NotebookEdit"]
    brisk.write("pkg/.claude/settings.json", {"permissions": {"deny": deny}})
    deny = ["Read(/notes)", f"Read(/{brisk.home}/b/**)"]
    brisk.write("~/.claude/settings.json", {"permissions": {"deny": deny}})
    calls = [read(brisk.path(path)) for path in hidden]
    calls += [call("write_file", file_path=name, content="{}") for name in ("kept", "a.ipynb")]
    *refused, free = brisk.rounds(*calls, read("deep/near/a"), cwd=brisk.path("pkg/sub"))
    assert all("rule" in result.text for result in refused) and not free.failed


def test_a_broken_file_or_rule_of_claudes_is_named_and_the_rest_hold(brisk):
    brisk.write(".claude/settings.json", '{\n"permissions": ]')
    rules = '{"permissions": {"ask": 3, "deny": ["Bash(rm", "Bash(touch *)"]}}\r\n'
    brisk.write(".claude/settings.local.json", rules.encode("utf-8-sig"))
    assert brisk.rounds(TOUCH)[0].failed
    for part in ("settings.json: line 2", "`Bash(rm`", "permissions.ask must be a list"):
        assert part in brisk.last.err


# Placeholders and injections

PRICES = (
    "It costs $1.50, $10, $2M or $1 per seat: `awk '{print $1}'`, \\$ARGUMENTS.\n```\nf $1\n```"
)
COMMANDS = [
    ("Fix $ARGUMENTS, ${ARGUMENTS}.", "a $1", "Fix a $1, a $1."),
    ("From $1 to $2.", "'a b' c", "From a b to c."),
    ("From $0 to $1, $ARGUMENTS[1].", "a b", "From a to b, b."),
    ("Only $1.", "a b", "Only a.\n\na b"),
    (PRICES, "x", PRICES + "\n\nx"),
    (front("```\ngh pr view $1\n```", argument_hint="[pr]"), "7", "gh pr view 7"),
    ("Got !`printf '<%s>' $ARGUMENTS`", "a 'b c' ;d", "<a><b c><;d>"),
    ("Got !`printf '<%s>' \"$1\"`", "'$(b)'", "<$(b)>"),
    ("```!\necho $((6 * 7))\necho next\n```", "", "42\nnext"),
    ("Write `!{x}` or !{y}", "", "Write `!{x}` or !{y}"),
    ("Read @notes.txt, @$1 and @nobody.", "more.txt", "Read @notes.txt, @more.txt and @nobody."),
]


def test_claudes_placeholders_are_filled_and_lookalikes_are_not(brisk):
    brisk.write("notes.txt", "«notes»")
    brisk.write("more.txt", "«more»")
    for body, args, expected in COMMANDS:
        brisk.write(".claude/commands/kit/go.md", body)
        text = sent(brisk, f"/go {args}", "-y")
        assert expected in text, body
    assert "«notes»" in text and "«more»" in text


def test_braces_that_name_no_file_stay_and_a_folder_gives_its_files(brisk):
    brisk.git("init", "-q")
    brisk.write(".gitignore", "*.log")
    for name in ("a.txt", "deep/b.txt", "c.log"):
        brisk.write(f"docs/{name}", f"«{name}»")
    kept = "git log @{u}..HEAD stash@{0} @{ Name = 1 } @{"
    brisk.write(".qwen/commands/go.md", "@{docs} " + kept)
    text = sent(brisk, "/go")
    assert kept in text and re.findall("«(.*)»", text) == ["a.txt", "deep/b.txt"]


@pytest.mark.parametrize("shelf", ["~/.claude/skills", "~/team"])
def test_a_skill_knows_its_folder_and_reads_its_neighbour(brisk, shelf):
    brisk.settings(skills={"directories": ["~/team"]})
    body = "Run ${CLAUDE_SKILL_DIR}/x on $ARGUMENTS for $1. See ../two/SKILL.md."
    one = brisk.write(f"{shelf}/one/SKILL.md", front(body, name="one", description="d")).parent
    brisk.write(f"{shelf}/two/SKILL.md", front("«two»", name="two", description="d"))
    brisk.write("~/private.txt", "hush")
    reads = [
        call("read_file", file_path=f"{one}/../{p}") for p in ("two/SKILL.md", "../private.txt")
    ]
    launch, two, private = brisk.rounds(call("skill", skill="one", args="a b"), *reads, flags=())
    assert f"Run {one}/x on a b for $1." in launch.text and "«two»" in two.text
    assert "hush" not in private.text


def test_a_description_may_run_onto_unindented_lines(brisk):
    head = "name: a\ndescription: Use it\nfor this: and\nthat.\n<example>\nuser: hi\n"
    head += "</example><example>Again\nuser: ho\n<b>\n</example>\n"
    brisk.write(".qwen/agents/a.md", f"---\n{head}tools: MultiEdit\n---\nBody")
    examples = "<example> user: hi </example><example>Again user: ho <b> </example>"
    assert f"- a: Use it for this: and that. {examples}\n" in system(brisk)
    brisk.model.reply(call("agent", subagent_type="a", prompt="go"))
    brisk.model.reply("report")
    brisk.model.reply("done")
    brisk("-p", "go")
    tools = {tool["function"]["name"] for tool in brisk.model.requests[-2]["tools"]}
    assert tools - {"finish", "retry"} == {"edit"}


def test_many_descriptions_are_shortened_evenly(brisk):
    for n in range(120):
        brisk.write(f".claude/skills/s{n}/SKILL.md", front(description="wörd " * 100))
    lengths = {len(line) for line in re.findall(r"- s\d+: (.*)\.\.\.\n", system(brisk))}
    assert len(re.findall(r"- s\d+: wörd", text_of(brisk.model.messages[0]))) == 120
    assert len(lengths) == 1 and min(lengths) > 150


# Models


@pytest.mark.parametrize(
    ("named", "settings", "used"),
    [
        ("haiku", {"fastModel": "quick"}, "quick"),
        ("Haiku", {}, "mock"),
        ("opus[1m]", {"fastModel": "quick"}, "mock"),
        ("sonnet", {"modelProviders": {"openai": [{"id": "x-sonnet-9"}]}}, "x-sonnet-9"),
    ],
)
def test_a_tier_stands_for_a_model_that_is_here(brisk, named, settings, used):
    brisk.settings(**settings)
    brisk.write("~/.claude/commands/go.md", front(model=named))
    sent(brisk, "/go")
    assert brisk.model.requests[0]["model"] == used
    assert ("stays on the present model" in brisk.last.err) == (used == "mock")


@pytest.mark.breaks_prefix("the subagent's first request went to another model")
def test_a_model_that_the_server_lacks_hands_the_work_back(brisk):
    brisk.write(".claude/agents/a.md", front(name="a", description="d", model="claude-x"))
    brisk.model.reply(call("agent", subagent_type="a", prompt="go"))
    brisk.model.fail(404, "no such thing")
    brisk.model.reply("«report»")
    brisk.model.reply("done")
    brisk("-p", "go")
    assert [request["model"] for request in brisk.model.requests[1:3]] == ["claude-x", "mock"]
    assert "«report»" in brisk.model.results[-1]


def test_a_provider_may_wrap_its_models(brisk):
    models = [{"id": "wrapped", "baseUrl": brisk.model.url}]
    providers = {"mine": {"protocol": "openai", "models": models}}
    brisk.settings(modelProviders=providers, model={"name": "wrapped"})
    system(brisk, env={"OPENAI_BASE_URL": None, "OPENAI_MODEL": None})
    assert brisk.model.requests[0]["model"] == "wrapped"


# Commands, servers and extensions


def test_a_command_that_brisk_lacks_is_refused_by_name(brisk):
    assert "/summary" in brisk("-p", "/summary now", code=1).err and not brisk.model.requests
    brisk.write(".claude/commands/summary.md", "Sum up.")
    assert "Sum up." in sent(brisk, "/summary")


def test_continue_takes_qwens_latest_session_where_brisk_has_none(brisk):
    Session(brisk.work).prompt("the older").round("one").save(brisk)
    for path in brisk.home.glob(".qwen/projects/*/chats/*"):
        os.utime(path, (1, 1))
    Session(brisk.work).prompt("the newer").round("two").save(brisk)
    assert "the newer" in sent(brisk, "go on", "-c") and not brisk.last.err


def test_mcp_json_is_read_or_named(brisk):
    servers = {"db": {"command": "serve-db"}}
    for document in (servers, {"servers": servers, "inputs": []}):
        brisk.write(".mcp.json", document)
        system(brisk)
        assert "mcpServers.db" in brisk.last.err
    brisk.write(".mcp.json", {"mcpServers": ["db"]})
    system(brisk)
    assert ".mcp.json: it has no `mcpServers` object" in brisk.last.err


def test_an_extension_loads_where_it_is_enabled(brisk):
    kit, states = "~/.qwen/extensions/kit", "~/.qwen/extensions/extension-enablement.json"
    servers = {"db": {"command": "${extensionPath}${/}serve"}}
    brisk.write(f"{kit}/qwen-extension.json", {"name": "kit", "mcpServers": servers})
    brisk.write(f"{kit}/QWEN.md", "«context»")
    brisk.write(f"{kit}/skills/s/SKILL.md", front(name="s", description="«skill»"))
    brisk.write(f"{kit}/agents/a.md", front(name="a", description="«agent»"))
    brisk.write(f"{kit}/commands/go.md", "In ${CLAUDE_PLUGIN_ROOT}.")
    brisk.write("~/.qwen/extensions/broken/qwen-extension.json", "{\n!")
    text = system(brisk)
    assert all(part in text for part in ("«context»", "kit:s: «skill»", "«agent»"))
    assert "broken/qwen-extension.json: line 2" in brisk.last.err
    assert f"{brisk.path(kit)}/serve" in brisk("mcp", "list", code=None).out
    assert f"In {brisk.path(kit)}." in sent(brisk, "/go")
    brisk.write(".qwen/commands/go.md", "Mine.")
    assert "Mine." in sent(brisk, "/go") and "In /" in sent(brisk, "/kit.go")
    for rules, loads in [(["!/*"], False), (["!/*", f"{brisk.work}/"], True), (["!/a/*"], True)]:
        brisk.write(states, {"kit": {"overrides": rules}})
        assert ("«" in system(brisk)) == loads


def test_a_linked_extension_brings_its_hooks(brisk):
    note = {"type": "link", "source": str(brisk.path("~/kit"))}
    brisk.write("~/.qwen/extensions/kit/.qwen-extension-install.json", note)
    brisk.write("~/kit/qwen-extension.json", {"name": "kit"})
    guard = {"type": "command", "command": "echo ${CLAUDE_PLUGIN_ROOT} says no >&2; exit 2"}
    brisk.write("~/kit/hooks/hooks.json", {"hooks": {"PreToolUse": [{"hooks": [guard]}]}})
    assert "kit says no" in brisk.rounds(TOUCH)[0].text and not brisk.path("made").exists()
