#!/usr/bin/env python3
"""Real tasks, on which agents are compared through relay.py. README.md describes the method."""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from string import Template

import relay
import tomllib
from agents import AGENTS
from machine import enter_loopback_only_network

SETS = sorted(path.stem for path in Path(__file__).parent.glob("*.toml"))
RUNS = Path(os.environ.get("TASK_RUNS") or "/var/tmp/tasks")
TEST_FILE = re.compile(r"(^|/)tests?/|_test\.go$")
HISTORY = 10  # the depth of a workspace's shallow history
JUDGE_LIMIT_S = 900
LONG_ROUNDS = 8
COLUMNS = ["solved", "rounds", "output", "fresh", "claude_s", "local_s", "cost"]

Figures = dict[str, float]


@dataclass
class Task:
    repository: str
    commit: str
    kind: str  # bug, feature, refactor, question or git
    prompt: str
    long: bool = False  # expected to take a plain agent LONG_ROUNDS or more
    arrange: str = ""  # shell commands that bring the workspace into the state of the prompt
    test: str = ""  # shell commands that must all succeed afterwards
    facts: list[str] = field(default_factory=list)  # patterns that the answer must all match

    @property
    def changes_code(self) -> bool:
        return self.kind not in ("question", "git")


@dataclass
class Workspace:
    """One task of one run."""

    task: Task
    folder: Path
    clone: Path

    @property
    def relay_name(self) -> str:
        return f"{self.folder.parent.name}-{self.folder.name}"

    @property
    def record(self) -> Path:
        return relay.RUNS / self.relay_name

    @property
    def ended(self) -> bool:
        return (self.record / "end.json").exists() and (self.record / "rounds.jsonl").exists()

    @property
    def base(self) -> str:
        revision = self.task.commit + ("^" if self.task.changes_code else "")
        return git(self.clone, "rev-parse", revision).strip()

    def beside(self, suffix: str) -> Path:
        return self.folder.with_name(self.folder.name + suffix)

    def variables(self, folder: Path) -> dict[str, str]:
        """The NAME=VALUE lines of CLONE.env, with $WORK and $PATH filled in."""
        path = Path(f"{self.clone}.env")
        text = path.read_text() if path.exists() else ""
        filled = Template(text).substitute(WORK=folder, PATH=os.environ["PATH"])
        return dict(line.split("=", 1) for line in filled.splitlines() if line)

    def shell(self, commands: str, folder: Path) -> bool:
        """Runs commands in the agent's environment. Their output goes to the task's log."""
        # Go's telemetry may still be writing in the home folder when a quick command has ended.
        with (
            tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home,
            self.beside(".log").open("a") as log,
        ):
            extra = self.variables(folder) | {"COMMIT": self.task.commit, "CLONE": str(self.clone)}
            argv = ["timeout", str(JUDGE_LIMIT_S), "bash", "-exc", commands]
            env = relay.environment(Path(home), extra)
            done = subprocess.run(
                argv, cwd=folder, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        return done.returncode == 0


def git(folder: Path, *args: str) -> str:
    return subprocess.check_output(["git", "-C", folder, *args], text=True)


def workspaces(run: str) -> dict[str, Workspace]:
    path = RUNS / run / "run.json"
    if not path.exists():
        sys.exit(f"There is no run {run} in {RUNS}. Prepare it first.")
    plan = json.loads(path.read_text())
    listed = tomllib.loads((Path(__file__).parent / f"{plan['set']}.toml").read_text())
    tasks = {name: Task(**listed[name]) for name in plan["tasks"] or listed}
    return {
        name: Workspace(task, RUNS / run / name, Path(plan["clones"], Path(task.repository).name))
        for name, task in tasks.items()
    }


def prepare(task_set: str, run: str, clones: Path, only: list[str]) -> None:
    if (RUNS / run).exists():
        sys.exit(f"{RUNS / run} exists. Choose another name for the run.")
    (RUNS / run).mkdir(parents=True)
    plan = {"set": task_set, "clones": str(clones.resolve()), "tasks": only}
    (RUNS / run / "run.json").write_text(json.dumps(plan))
    for name, space in workspaces(run).items():
        git(RUNS / run, "init", "-q", "-b", "main", name)
        fetch = ["fetch", "-q", "--no-tags", "--no-write-fetch-head", f"--depth={HISTORY}"]
        git(space.folder, *fetch, str(space.clone), space.base)
        git(space.folder, "reset", "-q", "--hard", space.base)
        setup = Path(f"{space.clone}.setup")
        for commands in (setup.read_text() if setup.exists() else "", space.task.arrange):
            if not space.shell(commands, space.folder):
                sys.exit(f"{name} could not be set up. See {space.beside('.log')}")
        print(name, flush=True)


def start(space: Workspace, agent: str) -> None:
    variables = [f"--env={name}={value}" for name, value in space.variables(space.folder).items()]
    options = ["-a", agent, "-C", str(space.folder), *variables]
    argv = [sys.executable, relay.__file__, "start", space.relay_name, *options, space.task.prompt]
    os.execv(sys.executable, argv)


def lay_tests_over(space: Workspace, copy: Path) -> None:
    """Makes the test files those of the task's commit, whatever the agent did to them."""
    commit = space.task.commit
    touched = (
        git(space.clone, "diff", "-z", "--name-only", "--no-renames", space.base, commit)
        + git(copy, "diff", "-z", "--name-only", "--no-renames", space.base)
        + git(copy, "ls-files", "-z", "--others", "--exclude-standard")
    )
    tests = set(filter(TEST_FILE.search, touched.split("\0")))
    for name in tests:
        (copy / name).unlink(missing_ok=True)
    kept = tests & set(git(space.clone, "ls-tree", "-rz", "--name-only", commit).split("\0"))
    if kept:
        archive = subprocess.check_output(["git", "-C", space.clone, "archive", commit, *kept])
        subprocess.run(["tar", "-xC", copy], input=archive, check=True)


def passes_test(space: Workspace) -> bool:
    """Tests a copy made of hard links, so that the workspace stays as the agent left it."""
    copy = space.beside(".judged")
    shutil.rmtree(copy, ignore_errors=True)
    subprocess.run(["cp", "-al", space.folder, copy], check=True)
    if space.task.changes_code:
        lay_tests_over(space, copy)
    passed = space.shell(space.task.test, copy)
    shutil.rmtree(copy)
    return passed


def judge(run: str) -> None:
    enter_loopback_only_network()
    for name, space in workspaces(run).items():
        if not space.ended:
            print(name, "has not ended")
            continue
        answer = relay.final_answer(space.record)
        missing = [fact for fact in space.task.facts if not re.search(fact, answer, re.IGNORECASE)]
        space.beside(".log").write_text("".join(f"The answer lacks {fact}\n" for fact in missing))
        verdict = "solved" if not missing and passes_test(space) else "failed"
        space.beside(".verdict").write_text(verdict)
        print(name, verdict, flush=True)


def figures(run: str) -> dict[str, Figures]:
    """The figures of each task that has been judged."""
    rows = {}
    for name, space in workspaces(run).items():
        if space.ended and (verdict := space.beside(".verdict")).exists():
            rows[name] = relay.report(space.record) | {"solved": verdict.read_text() == "solved"}
        else:
            print(f"{run} {name} has not been judged, and is left out.", file=sys.stderr)
    return rows


def total(rows: dict[str, Figures], names: list[str]) -> Figures:
    return {column: sum(rows[name][column] for name in names) for column in COLUMNS}


def print_row(label: str, cells: list[str]) -> None:
    print(f"{label:<24}" + "".join(f"{cell:>10}" for cell in cells))


def print_ratios(first: dict[str, Figures], second: dict[str, Figures]) -> None:
    shared = [name for name in first if name in second]
    long = [name for name in shared if second[name]["rounds"] >= LONG_ROUNDS]
    for label, names in (("all", shared), (f"{LONG_ROUNDS}+ rounds", long)):
        ours, theirs = total(first, names), total(second, names)
        ratios = [f"{ours[c] / theirs[c]:.2f}" if theirs[c] else "-" for c in COLUMNS]
        print_row(f"{label} ({len(names)} tasks)", ratios)


def report(runs: list[str], answers: bool) -> None:
    tables = [figures(run) for run in runs]
    for run, rows in zip(runs, tables, strict=True):
        print_row(run, COLUMNS)
        for name, row in (rows | {f"total of {len(rows)}": total(rows, list(rows))}).items():
            print_row(name, [f"{row[column]:.0f}" for column in COLUMNS])
        print()
    if len(runs) == 2:
        print_row(" / ".join(runs), COLUMNS)
        print_ratios(*tables)
    for run in runs if answers else []:
        for name, space in workspaces(run).items():
            if space.ended:
                print(f"\n=== {run} {name}\n{relay.final_answer(space.record)}")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    verbs = parser.add_subparsers(dest="verb", required=True)
    verb = verbs.add_parser("prepare", help="make a scratch git copy for each task")
    verb.add_argument("set", choices=SETS)
    verb.add_argument("run")
    verb.add_argument("tasks", nargs="*", help="only these tasks")
    verb.add_argument("-c", "--clones", type=Path, required=True, help="the folder of the clones")
    verb = verbs.add_parser("start", help="start the relay RUN-TASK and print its first request")
    verb.add_argument("run")
    verb.add_argument("task")
    verb.add_argument("-a", "--agent", choices=AGENTS, default="brisk")
    verb = verbs.add_parser("judge", help="print the verdict on each task")
    verb.add_argument("run")
    verb = verbs.add_parser("report", help="print the figures, and for two runs their ratios")
    verb.add_argument("runs", nargs="+")
    verb.add_argument("--answers", action="store_true", help="print the final answers too")
    return parser.parse_args()


def main() -> None:
    options = parse_arguments()
    match options.verb:
        case "prepare":
            prepare(options.set, options.run, options.clones, options.tasks)
        case "start":
            if not (space := workspaces(options.run).get(options.task)):
                sys.exit(f"The run {options.run} has no task {options.task}.")
            start(space, options.agent)
        case "judge":
            judge(options.run)
        case "report":
            report(options.runs, options.answers)


if __name__ == "__main__":
    main()
