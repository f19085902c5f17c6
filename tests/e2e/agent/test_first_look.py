"""The first look, through the binary: what a prompt takes along, and what it must not."""

import json
import subprocess

import pytest
from mock_model import call, text_of

INVOICE = '''"""Invoices."""


def round_total(amount):
    """Round an invoice's total to cents."""
    return int(amount * 100) / 100
'''
FILLER = "".join(f"def helper_{n}(x):\n    return x + {n}\n\n\n" for n in range(300))
PROMPT = "Fix the rounding of invoice totals"


@pytest.fixture(autouse=True)
def project(brisk):
    brisk.env["BRISK_PROVIDER"] = "openai"  # a hosted model, which reads quickly
    brisk.write("billing/invoice.py", INVOICE)
    brisk.write("other/helpers.py", FILLER)


def sent(model):
    return text_of(model.messages[-1])


def ask(brisk, model, *args):
    """The prompt's message. A busy machine may run out of the look's time, which the log says."""
    for _ in range(20):
        model.reply("ok")
        brisk(*args)
        latest = max(brisk.logs, key=lambda log: log.stat().st_mtime_ns)
        if '"timed_out":true' not in latest.read_text():
            return sent(model)
    pytest.fail("the first look always ran out of time")


def test_a_prompt_brings_its_code_with_line_numbers(brisk, model):
    message = ask(brisk, model, PROMPT)
    assert "6|    return int(amount * 100) / 100" in message
    assert "helper_200" not in message
    rows = json.loads(brisk("stats", "--json").out)["one_reply"]
    assert (rows[0]["shortcut"], rows[0]["rate"]) == ("first look was enough", 1)


def test_a_slow_server_is_told_where_the_code_is_and_gets_what_the_prompt_names(brisk, model):
    brisk.env["BRISK_PROVIDER"] = "vllm"
    brisk.write("billing/totals.py", INVOICE.replace("round_total", "round_total_HIDDEN"))
    brisk.settings(permissions={"deny": ["Read(billing/totals.py)"]})
    message = ask(brisk, model, PROMPT)
    assert '"billing/invoice.py": round_total 4-6\n' in message
    assert "amount * 100" not in message and "totals.py" not in message
    assert "amount * 100" in ask(brisk, model, "Fix the rounding in `round_total`")


def test_a_prompt_that_needs_no_code_gets_none(brisk, model):
    assert ask(brisk, model, "hello").endswith("hello")


def test_a_setting_turns_it_off(brisk, model):
    brisk.settings(shortcuts={"firstLook": False})
    assert ask(brisk, model, PROMPT).endswith(PROMPT)


def test_a_later_prompt_gets_only_what_is_new(brisk, model):
    ask(brisk, model, PROMPT)
    assert "amount * 100" not in ask(brisk, model, "-c", "Now round invoice totals up instead")


def write_many_invoices(brisk):
    for n in range(12):
        bodies = (INVOICE.replace("round_total", f"round_total_{n}_{k}") for k in range(60))
        brisk.write(f"billing/regional/invoice_totals_{n}.py", "\n\n".join(bodies))


def test_a_prompt_about_the_same_code_does_not_fill_the_budget_again(brisk, model):
    write_many_invoices(brisk)
    first = ask(brisk, model, PROMPT)
    assert len(first) > 20_000
    assert len(ask(brisk, model, "-c", PROMPT)) < len(first) / 5


def test_the_terminal_names_the_files_on_one_row(brisk, model, tui):
    write_many_invoices(brisk)
    model.reply("ok")
    terminal = tui(columns=48)
    terminal.ask(PROMPT)
    files = sent(model).count("<file path=")
    rows = [line for line in terminal.lines if ".py" in line]
    assert len(rows) == min(files, 1)
    assert all(row.endswith(f" +{files - row.count('.py')}") for row in rows)


@pytest.mark.parametrize("how", ["secret", "deny rule", "ignore file", "link", "hook", "no tool"])
def test_even_in_yolo_it_brings_only_what_could_be_read_unasked(brisk, model, how):
    hidden = INVOICE.replace("round_total", "round_total_HIDDEN")
    flags = []
    if how == "link":
        brisk.path("billing/totals.py").symlink_to(brisk.write("~/totals.py", hidden))
    else:
        brisk.write(".env.invoice" if how == "secret" else "billing/totals.py", hidden)
    if how == "deny rule":
        brisk.settings(permissions={"deny": ["Read(billing/totals.py)"]})
    elif how == "ignore file":
        brisk.write(".qwenignore", "totals.py\n")
    elif how == "hook":
        brisk.settings(hooks={"PreToolUse": [{"hooks": [{"type": "command", "command": "true"}]}]})
    elif how == "no tool":
        flags = ["--exclude-tools", "read_file"]
    assert "HIDDEN" not in ask(brisk, model, "-y", *flags, "-p", PROMPT)


def test_a_reply_that_looks_further_is_counted(brisk, model):
    model.reply(call("read_file", file_path="other/helpers.py"))
    model.reply("ok")
    brisk(PROMPT)
    (row,) = json.loads(brisk("sql", "--json", "SELECT enough FROM first_looks").out)
    assert not row["enough"]


def test_a_huge_prompt_and_unreadable_files_do_not_fail_it(brisk, model):
    brisk.settings(model={"generationConfig": {"contextWindowSize": 1_000_000}})
    brisk.write("billing/invoice.min.js", "var invoice=1;" * 500_000)
    brisk.write("billing/invoice_blob.py", b"\0\xff invoice total" * 100_000)
    model.reply("ok")
    assert brisk("-p", PROMPT, stdin=b"invoice total rounding\n" * 45_000).out == "ok\n"
    assert "var invoice" not in sent(model)


def test_a_new_name_brings_the_places_of_its_sibling(brisk, model):
    brisk.write("billing/errors.py", "class LateInvoiceError(Exception):\n    pass\n")
    brisk.write("billing/__init__.py", "import os\nfrom .errors import LateInvoiceError\n")
    message = ask(brisk, model, "Add a LateRefundError for a late refund of an invoice")
    assert "`LateInvoiceError`: all uses are shown (2)." in message
    assert "1|import os\n2|from .errors import LateInvoiceError" in message


def test_a_prompt_about_history_gets_the_commits_branches_and_tags(brisk, model):
    script = """git init -qb main; git config user.name T; git config user.email t@t.test
        for n in $(seq 25); do git commit -qm "Step $n." --allow-empty; done
        git branch stable HEAD~9; git tag v1 HEAD~3; git show -s --format=%h stable v1"""
    stable, tag = subprocess.check_output(script, shell=True, cwd=brisk.work, text=True).split()
    message = ask(brisk, model, "Backport the last step to stable")
    assert "Step 6." in message and "Step 5." not in message
    assert f"\n{stable} stable\n" in message and f"\n{tag} v1\n" in message


def test_a_prompt_about_history_gets_the_commits_that_a_reset_dropped(brisk, model):
    def run(script):
        return subprocess.check_output(script, shell=True, cwd=brisk.work, text=True).split()

    lost, kept = run("""git init -qb main; git config user.name T; git config user.email t@t.test
        for name in Kept Lost; do git commit -qm $name --allow-empty; done; git log --format=%h""")
    assert "only the reflog" not in ask(brisk, model, "Where did my last commit go?")
    run("git reset -q HEAD^")
    message = ask(brisk, model, "Where did my last commit go?")
    assert f"only the reflog has:\n{lost} (after {kept}) Lost\n" in message


def test_a_git_chore_gets_no_code(brisk, model):
    message = ask(brisk, model, "Commit the invoice rounding and the totals helper separately")
    assert "<file" not in message


def test_a_rewrite_of_history_gets_little_code_although_it_speaks_of_a_change(brisk, model):
    write_many_invoices(brisk)
    assert len(ask(brisk, model, "Fix the rounding of invoice totals in one change")) > 20_000
    assert len(ask(brisk, model, "Squash the rounding of invoice totals into one change")) < 8_000


def test_a_new_variable_brings_the_places_of_its_namesake(brisk, model):
    brisk.write("billing/tax.py", "def tax_invoice_total(x):\n    return x * ENABLE_VAT\n")
    brisk.write("other/flags.py", FILLER + "ENABLE_VAT = True\n" + FILLER)
    message = ask(brisk, model, "Add ENABLE_DISCOUNTS, for invoice totals")
    assert "1201|ENABLE_VAT = True\n1202|def helper_0" in message


def test_a_name_to_be_removed_brings_the_lines_around_its_uses(brisk, model):
    brisk.write("examples/a.txt", FILLER + "above\nround_total\nleft-pad 1.0\n" + FILLER)
    assert "1201|above\n1202|round_total\n" in ask(brisk, model, "Remove round_total")
    assert "`left-pad`: all uses are shown (1)." in ask(brisk, model, "Remove left-pad")


def test_a_common_name_to_be_moved_brings_its_first_use_in_each_file(brisk, model):
    uses = "from billing.invoice import round_total\n" + FILLER + "round_total(1)\n" * 30
    for name in "abc":
        brisk.write(f"shop/{name}.py", uses)
    message = ask(brisk, model, "Move round_total to the helpers")
    assert "`round_total` is on 94 lines of 4 files; each file's first is shown." in message
    assert message.count("1|from billing.invoice import round_total") == 3
    assert "94 lines" not in ask(brisk, model, "Fix round_total")


def test_a_small_file_of_tests_that_are_to_change_comes_whole(brisk, model):
    others = "".join(f"def test_other_{n}():\n    assert {n}\n\n\n" for n in range(100))
    brisk.write("tests/test_invoice.py", "def test_round_total():\n    round_total(1)\n\n" + others)
    assert "test_other_50" not in ask(brisk, model, PROMPT)
    assert "test_other_50" in ask(brisk, model, PROMPT + ", and update the tests")


def test_the_changelog_comes_up_to_its_last_release(brisk, model):
    entries = "".join(f"-   Entry {n}.\n" for n in range(12))
    brisk.write("CHANGES.rst", f"Version 2.0\n---\n\nUnreleased\n\n{entries}\nVersion 1.0\n" * 9)
    message = ask(brisk, model, PROMPT)
    assert "17|-   Entry 11." in message and "Version 1.0" not in message


def test_a_prompt_about_history_gets_the_files_of_commits_but_no_hidden_name(brisk, model):
    script = """git init -qb main; git config user.name Ada; git config user.email a@t.test
        git add billing; git commit -qm One; git branch stable
        touch 'a b.txt' HIDDEN.txt; git add *.txt; git commit -qm Two
        touch $(seq -f z%g 9); git add z*; git commit -qm Three; git log --format=%h"""
    brisk.settings(permissions={"deny": ["Read(HIDDEN.txt)"]})
    three, two, one = subprocess.check_output(script, shell=True, cwd=brisk.work, text=True).split()
    message = ask(brisk, model, "Squash my last two commits")
    assert f"{one} (stable) Ada: One\n" in message and "HIDDEN" not in message
    many = " ".join(f"z{n}" for n in range(1, 9))
    assert f"{three} {many} ...\n{two} ... a b.txt\n{one} billing/invoice.py\n" in message
