"""Times the cases on the build in CPABE_BUILD, and prints the worst first."""

import argparse
import os
import re
import resource
import shutil
import tempfile
import time
from pathlib import Path

from machines import BUILD

from . import Case, all_cases
from .least import Clock, Least
from .world import World


def processor_time() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def measure(case: Case, size: int, least: Least, clock: Clock, rounds: int) -> tuple[float, float]:
    """The cost and the least of the best round. Each has new inputs, and runs its step once."""
    results = []
    for _ in range(rounds):
        world = World(Path(tempfile.mkdtemp(dir=least.top)), least)
        step, floor = case.prepare(world, size)
        start = clock()
        step()
        results.append((clock() - start, floor))
        os.chdir(least.top)
        shutil.rmtree(world.folder)
    return min(results, key=lambda result: result[0] / result[1])


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench.wide", description=__doc__)
    parser.add_argument("patterns", nargs="*", help="only the cases that match, as '^c .*rewrap'")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--cpu", action="store_true", help="processor time, for a busy machine")
    parser.add_argument(
        "--directory", default=BUILD, help="where the files go; /dev/shm has no disk"
    )
    options = parser.parse_args()
    cases = [one for one in all_cases() if re.search("|".join(options.patterns), str(one))]
    if not cases:
        parser.error("no case matches; there are: " + ", ".join(map(str, all_cases())))
    clock = processor_time if options.cpu else time.perf_counter
    # The least is that of one processor, and more would hide waste.
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    rows = []
    with tempfile.TemporaryDirectory(dir=Path(options.directory).resolve()) as top:
        least = Least(Path(top), clock)
        for case in cases:
            results = [measure(case, size, least, clock, options.rounds) for size in case.sizes()]
            rows.append((max(cost / floor for cost, floor in results), case, results))

    heading = f"{'ms':>10} {'least':>9} {'times':>6}"
    print(f"\n{'':56}{'at the usual size':>27}{'at ten times that':>27}\n{'':56}{heading * 2}")
    for _, case, results in sorted(rows, key=lambda row: -row[0]):
        size = f"{case.usual:,} {case.unit}" if case.unit else ""
        cells = (f"{1e3 * a:10.2f} {1e3 * b:9.2f} {a / b:6.1f}" for a, b in results)
        print(f"{case!s:38}{size:18}{''.join(cells)}")


main()
