"""Makes samples with the program under test, and records what commands do with them."""

import hashlib
import json
import os
import shlex

from cli.harness import cpabe, write

# The contents of the samples of every version.
TEXT = b"Sealed in format version 1.\n"
cases = []


def run(command, **options):
    program, *arguments = shlex.split(command)
    return cpabe(*arguments, program=program, **options).stdout


def for_programs(answer):
    """A failure's words are for people, and may change. So may the file that it blames."""
    if "error" not in answer:
        return answer
    return {name: value for name, value in answer.items() if name not in ("error", "file")}


def case(command, code=0, gives=b""):
    """Records what a command must do for good, having seen it do so."""
    printed = run(command, expect=code)
    recorded = {"command": command, "exit": code}
    if "--json" in command or "--records" in command:
        recorded["json"] = [for_programs(json.loads(line)) for line in printed.splitlines()]
    else:
        assert printed == gives
        recorded["sha256"] = hashlib.sha256(gives).hexdigest()
    cases.append(recorded)


def opened(key, path, gives=TEXT):
    case(f"cpabe decrypt -k {key} -c {path}", gives=gives)


def refused(key, path, code, gives=b""):
    case(f"cpabe decrypt -k {key} -c {path}", code, gives)


def seal(authority, policy, path, options="", data=TEXT):
    run(f"cpabe encrypt -P {authority}/public.json -p '{policy}' -o {path} {options}", stdin=data)


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 1]) + data[at:][1:]


def record_in(folder, make):
    os.mkdir(folder)
    os.chdir(folder)
    make()
    write("cases.jsonl", "".join(json.dumps(one) + "\n" for one in cases))


def digest_of_samples(top):
    state = hashlib.sha256()
    for name in sorted(str(path.relative_to(top)) for path in top.rglob("*") if path.is_file()):
        state.update(name.encode() + b"\0" + hashlib.sha256((top / name).read_bytes()).digest())
    return state.hexdigest()


def cases_in(folder):
    return [json.loads(line) for line in (folder / "cases.jsonl").read_text().splitlines()]


def includes(found, frozen):
    """A later version may add fields."""
    if isinstance(frozen, dict):
        return all(name in found and includes(found[name], frozen[name]) for name in frozen)
    if isinstance(frozen, list):
        return len(found) == len(frozen) and all(map(includes, found, frozen))
    return type(found) is type(frozen) and found == frozen


def replay(recorded, folder, programs=None, agrees=includes):
    """`programs` is the directory of another build than the one under test."""
    program, *arguments = shlex.split(recorded["command"])
    program = programs / program if programs else program
    printed = cpabe(*arguments, program=program, expect=recorded["exit"], cwd=folder).stdout
    if "json" in recorded:
        found = [json.loads(line) for line in printed.splitlines()]
        assert agrees(found, recorded["json"]), recorded["command"]
    else:
        assert hashlib.sha256(printed).hexdigest() == recorded["sha256"], recorded["command"]
