"""New keys get their names as every other output does: with a second look at what is there."""

import resource
import shutil
from pathlib import Path

import pytest

from cli.harness import MASTER, cpabe, inspect, objects, with_linux_extras, write
from cli.test_meanwhile import finish, paused_before, steps_of

ROSTER = ["keygen", "--roster", "roster", "-o", "keys"]


def write_roster(count):
    write("roster", "name,attributes\n" + "".join(f"p{i},staff\n" for i in range(count)))


@pytest.mark.parametrize(
    ("arguments", "output"),
    [
        (["keygen", "-o", "keys/new.key", "staff"], "keys/new.key"),
        (["keygen", "--signing", "-n", "pen", "-o", "keys/new.key", "staff"], "keys/new.key"),
        (ROSTER, "keys/p0.key"),
        (["renew", "--plain", "-o", "keys"], "keys/ana.2.key"),
    ],
    ids=["one", "signing", "roster", "renewal"],
)
def test_a_master_key_that_appears_meanwhile_is_not_overwritten(arguments, output):
    write_roster(1)
    Path("keys").mkdir()
    shutil.copytree("acme", "before")
    shutil.rmtree(Path.home() / ".local")  # so that both runs take the same steps
    steps = steps_of(*arguments, "-f", "-a", "before")
    shutil.rmtree(Path.home() / ".local")
    Path(output).unlink()
    # Its contents are synced just before it gets its name.
    last_link = max(i for i, step in enumerate(steps, 1) if step.startswith("link"))
    syncs = [i for i, step in enumerate(steps[:last_link], 1) if "sync" in step]
    paused = paused_before(syncs[-1], *arguments, "-f", "-a", "acme")
    shutil.copy(MASTER, output)
    assert finish(paused) == 1
    assert Path(output).read_bytes() == Path(MASTER).read_bytes()


@pytest.mark.parametrize("descriptors", [20, 40])
def test_a_roster_needs_few_descriptors(descriptors):
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (descriptors, descriptors))

    write_roster(40)
    issued = objects(*ROSTER, "-a", "acme", preexec_fn=limit)
    assert [key["name"] for key in issued] == [f"p{i}" for i in range(40)]
    assert inspect("keys/p39.key")["verified"]


@with_linux_extras
def test_the_keys_before_one_that_fails_are_reported_and_a_rerun_does_the_rest():
    write_roster(6)
    arguments = [*ROSTER, "-j1", "--json"]
    shutil.copytree("acme", "before")
    steps = steps_of(*arguments, "-a", "before")
    shutil.rmtree("keys")
    links = [i for i, step in enumerate(steps, 1) if step.startswith("link")]
    failed = cpabe(*arguments, "-a", "acme", faults={"fail_at": links[-3], "error": 5}, expect=1)
    assert len(failed.stdout.splitlines()) == len(list(Path("keys").iterdir())) == 3
    assert [key["name"] for key in objects(*ROSTER, "-a", "acme")] == ["p3", "p4", "p5"]
