"""An authority's command reaches the keys and the person that were meant, or it is refused."""

import subprocess
from pathlib import Path

import pytest

from cli.harness import (
    PUBLIC,
    cpabe,
    day,
    environment,
    inspect,
    keygen,
    mode,
    objects,
    opens,
    revoke,
    sealed,
    snapshot,
    write,
)


def shut_out(authority="acme"):
    keys = objects("list", "-a", authority)
    return [int(key["serial"]) for key in keys if key["revoked"] or key["stopped"]]


def request_of(owner):
    variables = {"XDG_CONFIG_HOME": str(Path(owner).resolve())}
    return cpabe("request", env=variables).stdout.decode().strip()


@pytest.mark.parametrize("kind", [[], ["--signing"]])
def test_a_mistyped_name_replaces_nothing(kind):
    keygen("johanna", *kind, "staff")
    before = snapshot()
    keygen("johana", *kind, "--replace", "staff", expect=2, says="leave out --replace")
    assert snapshot() == before
    revoke("johanna"), keygen("johanna", *kind, "--replace", "--strict", "staff")


@pytest.mark.parametrize("kind", [[], ["--signing"]])
def test_a_replacement_keeps_the_last_day(kind):
    def replaced(*arguments, **options):
        return inspect(keygen("bo", *kind, "--replace", "x", *arguments, **options))["expires"]

    keygen("bo", *kind, "x", "--expires", day(30))
    assert replaced("--strict") == day(30) and replaced("--expires", day(40)) == day(40)
    revoke("bo")
    assert replaced() == day(40)
    late = {"faults": {"days": 41}}
    keygen("bo", *kind, "--replace", "x", expect=2, says="--expires never", **late)
    assert replaced("--expires", "never", **late) is None and replaced(**late) is None


def test_under_a_lifetime_it_keeps_the_persons_own_end():
    cpabe("publish", "-a", "acme", "--lifetime", "10")
    keygen("bo", "x", "--expires", day(30)), keygen("bo", "--replace", "x", faults={"days": 5})
    newest = objects("list", "-a", "acme")[-1]
    assert (newest["expires"], newest["end"]) == (day(15), day(30))


def test_a_request_belongs_to_the_name_that_has_had_it():
    to = ["--to", request_of("bo"), "staff"]
    keygen("bo", *to), keygen("BO", *to)
    keygen("boss", *to, expect=2, says="is that of 'bo' (serial 2)")
    assert not Path("boss.key").exists()
    keygen("boss", "--same-person", *to), keygen("boss", "--strict", *to)


def test_a_key_that_was_sealed_is_written_plainly_only_when_asked():
    keygen("bo", "--to", request_of("bo"), "staff")
    keygen("bo", "staff", expect=2, says="--plain")
    assert opens(keygen("bo", "staff", "--plain", "--strict"), sealed("staff"))


@pytest.fixture
def uni():
    cpabe("setup", "uni", "--scheme", "joint", "--label", "uni")
    return lambda name, person, *arguments, **options: keygen(
        name, "--person", person, "staff", *arguments, authority="uni", **options
    )


def test_an_id_is_never_given_to_a_second_person(uni):
    uni("ana", "17"), revoke("ana", authority="uni")
    for options in [[], ["--replace"]]:
        uni("bo", "17", *options, expect=2, says="is that of 'ana'")
    uni("ana-married", "17", "--same-person"), uni("ana-married", "17", "--strict")
    uni("ana-married", "18", "--replace", expect=2, says="has another id, '17'")
    uni("ana-married", "18", "--replace", "--same-person")
    assert shut_out("uni") == [1, 2, 3]


@pytest.mark.parametrize("way", ["revoke", "replace"])
def test_a_name_stands_for_every_key_with_its_id(uni, way):
    uni("bo", "17"), uni("cy", "18"), uni("robert", "17", "--same-person")
    cpabe("keygen", "-a", "uni", "--person", "17", "-o", "spare.key", "staff")
    if way == "replace":
        uni("bo", "17", "--replace", "--strict")
    else:
        revoke("bo", "--strict", authority="uni", says="serial 3..4 has the same person's id")
    assert shut_out("uni") == [1, 3, 4]
    revoke("--undo", "bo", authority="uni")
    assert shut_out("uni") == []


@pytest.mark.parametrize("dismissal", [[], ["--at-expiry"]])
@pytest.mark.parametrize(
    ("earlier", "stays"),
    [(["--signing", "bo"], 3), (["--serial", "2"], 2), (["--at-expiry", "--serial", "2"], 2)],
)
def test_an_undo_takes_back_only_a_names_last_dismissal(earlier, stays, dismissal):
    keygen("bo", "--expires", day(9), "staff"), keygen("bo", "--signing", "staff")
    revoke(*earlier), keygen("bo", "--expires", day(9), "staff")
    revoke(*dismissal, "bo")
    assert shut_out() == [2, 3, 4]
    for _ in range(2):  # a second run must not go on to the earlier one
        revoke("--undo", "bo", says=f"serial {stays} was shut out at another time")
        assert shut_out() == [stays]
    revoke("--undo", "--serial", str(stays))
    assert shut_out() == []


def test_a_list_of_readers_covers_the_files_of_age():
    keygen("bo", "guest")
    ours = cpabe("age-recipient", "-P", PUBLIC, "-p", "staff").stdout.decode().strip()
    theirs = "age1ql3z7hjy54pw3hyww5ayyfg7zqgvc7w3j2elw8zmrj2kg5sfn9aqmcac8p"
    for name, options in [("binary", []), ("armored", ["-a"]), ("shared", ["-r", theirs])]:
        command = ["age", "-r", ours, *options]
        write(f"tree/{name}", subprocess.check_output(command, input=b"x", env=environment()))
    groups = objects("list", "-a", "acme", "--can-open", "tree", "-r", says="may open 1 file")
    assert [(sorted(group["files"]), group["age_recipients"]) for group in groups] == [
        (["tree/armored", "tree/binary"], False),
        (["tree/shared"], True),
    ]
    assert all([key["name"] for key in group["keys"]] == ["ana"] for group in groups)
    (key,) = objects("list", "-a", "acme", "--strict", "--can-open", "tree/armored")
    assert key["name"] == "ana"


@pytest.mark.parametrize("output", [[], ["-o", "/dev/stdout"]])
@pytest.mark.parametrize(
    "command",
    [
        ["keygen", "-a", "acme", "staff"],
        ["keygen", "-a", "acme", "--signing", "-n", "bo", "staff"],
        ["delegate", "-k", "ana.key", "staff"],
        ["age-identity", "-k", "ana.key"],
    ],
    ids=lambda command: " ".join(command),
)
def test_a_secret_that_the_shell_sends_to_a_file_is_private(command, output):
    with open("secret", "wb") as file:
        assert mode("secret") == 0o644
        cpabe(*command, *output, "--strict", stdout=file)
    assert mode("secret") == 0o600 and Path("secret").stat().st_size > 100


@pytest.mark.parametrize("command", [["import", "ana.key"], ["request"]])
def test_a_missing_base_directory_is_made_private(command, home):
    cpabe(*command)
    assert [mode(home / path) for path in [".config", ".config/cpabe"]] == [0o700, 0o700]
