"""Every command and library call, beside the least that its work needs.

A case is a function in any module of cases/. It is given an empty `World` and a size, prepares its
inputs, and returns the step to time with the least seconds that the step could take:

    @case("command", 20, "files")
    def inspect_files(w: World, n: int) -> Plan:
        files = w.encrypted_tree(n)
        return w.command("inspect", *files), w.least.start + n * w.least.file_read
"""

import importlib
import pkgutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from machines import BUILD

sys.path.insert(0, str(BUILD / "python"))

Step = Callable[[], object]
Plan = tuple[Step, float]
Prepare = Callable[[Any, int], Plan]


@dataclass(frozen=True)
class Case:
    interface: str
    usual: int
    unit: str
    prepare: Prepare

    def __str__(self) -> str:
        return f"{self.interface} {self.prepare.__name__.strip('_').replace('_', '-')}"

    def sizes(self) -> list[int]:
        return [self.usual, 10 * self.usual] if self.unit else [self.usual]


_cases: list[Case] = []


def case(interface: str, usual: int = 1, unit: str = "") -> Callable[[Prepare], Prepare]:
    """The interface is "command", "c", "python" or "plugin". A case with no unit has one size."""

    def register(prepare: Prepare) -> Prepare:
        _cases.append(Case(interface, usual, unit, prepare))
        return prepare

    return register


def all_cases() -> list[Case]:
    for module in pkgutil.iter_modules([f"{__path__[0]}/cases"]):
        importlib.import_module(f"{__name__}.cases.{module.name}")
    return _cases
