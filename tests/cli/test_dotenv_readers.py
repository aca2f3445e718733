"""cpabe exec against python-dotenv and Node's dotenv, on generated files.

Where they agree, so does cpabe. Where they differ, or python-dotenv reports a line that it cannot
read, cpabe refuses. The exception is ${NAME} in single quotes, which test_exec.py has.
"""

import base64
import json
import os
import random
import subprocess
import sys

import pytest

from cli.harness import PUBLIC, cpabe, environment, write
from cli.test_exec import run, variables_in
from machines import BUILD

READERS = BUILD / "tools" / "dotenv"  # ./run test installs them

PYTHON = """
import json, sys, dotenv, dotenv.parser
def read(path):
    with open(path, encoding="utf-8") as file:
        if not any(binding.error for binding in dotenv.parser.parse_stream(file)):
            return dotenv.dotenv_values(path)
print(json.dumps([read(path) for path in sys.argv[1:]]))
"""
NODE = """
const read = path => require("dotenv").parse(require("fs").readFileSync(path));
console.log(JSON.stringify(process.argv.slice(1).map(read)));
"""

PLAIN = ["a", "b1", "two words", "=", "/", ":", "\u00e9", "$X", "$(id)", "{", "}", ";", "export "]
AWKWARD = ["#", " #", " ", "\t", "\u00a0", "'", '"', "`", "\n", "${X}", "${X:-y}", "${X:y}", "${"]
AWKWARD += ["\\" + letter for letter in "nrtbdu$ \\'\"`"]


def value_from(dice):
    quote = dice.choice(["", "", "", "'", "'", '"', '"', '"', "`"])
    pieces = (
        dice.choice(AWKWARD if dice.random() < 0.3 else PLAIN) for _ in range(dice.randrange(5))
    )
    return quote + "".join(pieces) + quote


def line_from(dice, number):
    def space():
        return dice.choice(["", "", "", " ", "\t ", "\u00a0"])

    if dice.random() < 0.2:
        return space() + dice.choice(["", "# it's a \"comment", "#A=1"])
    start = dice.choice(["", "", "export ", "export\t"])
    name = dice.choice(["V", "v_", "a.b-", "1", "export"]) + str(number)
    sign = dice.choices(["=", ": ", ""], [40, 1, 1])[0]
    end = dice.choice(["", "", "", " # c", "#c", " # 'c'"])
    return f"{space()}{start}{name}{space()}{sign}{space()}{value_from(dice)}{space()}{end}"


def text_from(dice):
    while True:
        text = "\n".join(line_from(dice, number) for number in range(dice.randint(1, 3)))
        if "'" not in text or "${" not in text:
            break
    ending = dice.choice(["\n", "\n", "\r\n", "\r"])
    return (text + dice.choice(["", "\n"])).replace("\n", ending)


def read_by(*command, **variables):
    return json.loads(subprocess.check_output(command, env=os.environ | variables))


def test_cpabe_agrees_where_they_do_and_refuses_where_they_differ():
    if not (READERS / "node_modules").exists():
        pytest.skip("python-dotenv and Node's dotenv are not installed")
    dice = random.Random(1)
    count = 20_000 if os.environ.get("CPABE_EXHAUSTIVE") else 1_000
    texts = [text_from(dice) for _ in range(count)]
    paths = [write(f"{number}.env", text) for number, text in enumerate(texts)]
    python = read_by(sys.executable, "-c", PYTHON, *paths, PYTHONPATH=str(READERS))
    node = read_by("node", "-e", NODE, *paths, NODE_PATH=str(READERS / "node_modules"))
    records = "".join(json.dumps({"text": text}) + "\n" for text in texts).encode()
    sealed = cpabe("encrypt", "--records", "-P", PUBLIC, "-p", "staff", stdin=records).stdout

    wrong, agreed = [], 0
    for text, one, other, line in zip(texts, python, node, sealed.splitlines(), strict=True):
        file = base64.b64decode(json.loads(line)["ciphertext"])
        result = run("-", "--", "env", "-0", stdin=file, expect=None)
        ours = variables_in(result.stdout) if result.returncode == 0 else result.returncode
        agreed += one == other
        if ours != (environment() | one if one == other else 2):
            wrong.append((text, one, other, result.message))
    assert not wrong, "\n".join(map(ascii, wrong))
    assert count // 4 < agreed < count * 3 // 4
