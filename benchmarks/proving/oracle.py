"""Runs a problem's own code and tests. It is a program for the sandbox, and imports nothing else.

It reads `asked.json`, and writes `answer.json`: the reference solution's value for each call in the
docstring and in the tests, and the first mutants that the tests reject.
"""

import json
import os
import random
import resource
import signal
import warnings
from contextlib import suppress
from pathlib import Path

CPU_SECONDS = 0.5
MEMORY = 2**30


def loaded(source, name):
    names = {"__name__": "solution"}
    exec(source, names)
    return names[name]


def run_tests(asked, candidate):
    """The tests use the imports and functions of the problem, as in HumanEval's own harness."""
    random.seed(0)
    loaded(f"{asked['right']}\n{asked['test']}", "check")(candidate)


def ends_well(action, *arguments):
    if child := os.fork():
        return os.waitpid(child, 0)[1] == 0
    try:
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
        signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
        action(*arguments)
        os._exit(0)
    finally:
        os._exit(1)


def answer(asked):
    name, shown, tested = asked["name"], {}, {}
    right = loaded(asked["right"], name)

    def passes(source):
        run_tests(asked, loaded(source, name))

    def returns(source):
        for arguments in shown:
            loaded(source, name)(*eval(arguments))

    def recording(*arguments):
        given = repr(arguments)
        value = right(*arguments)
        tested[given] = repr(value)
        return value

    if not ends_well(passes, asked["right"]):
        return None
    run_tests(asked, recording)
    for arguments in asked["calls"]:
        with suppress(Exception):
            shown[arguments] = repr(right(*eval(arguments)))
    wrong = []
    for source in asked["mutants"]:
        if len(wrong) < asked["wanted"] and not ends_well(passes, source):
            wrong.append(source)
    quiet = next((source for source in wrong if ends_well(returns, source)), None)
    return {"shown": shown, "tested": tested, "wrong": wrong, "quiet": quiet}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    found = answer(json.loads(Path("asked.json").read_bytes()))
    Path("answer.json").write_text(json.dumps(found), encoding="ascii")
