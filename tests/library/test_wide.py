"""The wide benchmark (tests/bench/wide) runs, and times every command and every library call."""

import inspect
import os
import sys
from unittest import mock

from bench.wide import all_cases, least, world
from cli import harness
from library.test_c import FUNCTIONS
from library.test_python import cpabe

PROGRAMS = {"cpabe-setup", "cpabe-keygen", "cpabe-enc", "cpabe-dec", "age"}


class NoLeast(float):
    """Each figure is nought, and costs nothing to find."""

    def __getattr__(self, _name):
        return self

    def __call__(self, *_arguments, **_options):
        return self


def commands():
    lines = harness.cpabe("__complete", "cpabe", "").stdout.decode().splitlines()
    return {f"cpabe {line.split()[0]}" for line in lines[1:]} | PROGRAMS


def python_functions():
    public = [getattr(cpabe, name) for name in cpabe.__all__]
    for kind in filter(inspect.isclass, public[:]):
        public += [getattr(kind, name) for name in vars(kind) if not name.startswith("_")]
    found = (getattr(one, "fget", getattr(one, "__func__", one)) for one in public)
    return {one.__code__: one.__qualname__ for one in found if inspect.isfunction(one)}


def test_every_command_and_function_has_a_case(tmp_path, monkeypatch):
    timed, seen, in_python = set(), set(), python_functions()
    cases = list(all_cases())  # first, since importing them gives the real functions their types

    def noting(name, function):
        def note(*arguments):
            seen.add(name(*arguments))
            return function(*arguments)

        return mock.Mock(side_effect=note, argtypes=getattr(function, "argtypes", None))

    def command_of(first, *rest):
        return f"cpabe {rest[0]}" if first == "cpabe" else first

    monkeypatch.setattr(world, "spawn", noting(command_of, least.spawn))
    for name in FUNCTIONS:
        function = getattr(cpabe._library.c, name)
        monkeypatch.setattr(cpabe._library.c, name, noting(lambda *_, name=name: name, function))
    wanted = {"c": FUNCTIONS, "python": set(in_python.values())}
    wanted["command"] = wanted["plugin"] = commands()

    nothing = NoLeast()
    nothing.top = tmp_path
    monkeypatch.chdir(tmp_path)
    for index, case in enumerate(cases):
        (folder := tmp_path / str(index)).mkdir()
        with mock.patch.dict(os.environ):
            step, _ = case.prepare(world.World(folder, nothing), min(case.usual, 2))
            seen.clear()
            sys.setprofile(lambda frame, *_: seen.add(in_python.get(frame.f_code)))
            try:
                step()
            finally:
                sys.setprofile(None)
        timed |= seen & wanted[case.interface]
    assert set().union(*wanted.values()) - timed == set()
