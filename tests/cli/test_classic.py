"""The commands of Bethencourt's toolkit, with its habits."""

import os
import random
import struct
from pathlib import Path

import pytest

from cli.harness import PUBLIC, cpabe, decrypt, encrypt, inspect, mode, objects, snapshot, write

# The policy of the toolkit's tutorial.
POLICY = """(sysadmin and (hire_date < 946702800 or security_team)) or
    (business_staff and 2 of (executive_level >= 5, audit_group, strategy_team))
"""
REPORT = random.randbytes(200_000)


def classic(name, *arguments, **options):
    return cpabe(*arguments, program=f"cpabe-{name}", **options)


def issue(*attributes, **options):
    return classic("keygen", "pub_key", "master_key", *attributes, **options)


@pytest.fixture(autouse=True)
def founded(acme):
    assert classic("setup").message == ""
    issue("staff")
    write("report", REPORT)


def test_the_tutorial():
    issue("-o", "sara", "sysadmin", "it_department", "office = 1431", "hire_date = 1800000000")
    issue("business_staff", "strategy_team", "executive_level = 7", "office = 5#16", "-o", "kevin")
    assert classic("enc", "pub_key", "report", stdin=POLICY.encode()).message == ""
    assert not Path("report").exists()
    classic("dec", "pub_key", "sara", "report.cpabe", expect=1, says="access denied")
    assert classic("dec", "pub_key", "kevin", "report.cpabe").message == ""
    assert Path("report").read_bytes() == REPORT and not Path("report.cpabe").exists()
    assert [mode(name) for name in ("pub_key", "master_key", "kevin")] == [0o644, 0o600, 0o600]


def test_outputs_are_overwritten_and_inputs_kept_on_request():
    for name in ("sealed", "opened"):
        write(name, "old")
    classic("enc", "pub_key", "report", "staff", "--keep-input-file", "--output", "sealed")
    classic("dec", "-k", "pub_key", "-o", "opened", "priv_key", "sealed")
    assert Path("opened").read_bytes() == Path("report").read_bytes()
    assert Path("sealed").exists()


@pytest.mark.parametrize("faults", [None, {"no_tmpfile": 1}])
def test_in_place(faults):
    classic("enc", "-o", "report", "pub_key", "report", "staff", faults=faults)
    classic("dec", "-k", "pub_key", "priv_key", "report", expect=1, says="cannot be kept")
    classic("dec", "pub_key", "priv_key", "report", faults=faults)
    assert Path("report").read_bytes() == REPORT


@pytest.mark.parametrize(
    ("policy", "opens"),
    [
        ("Staff", False),
        ("IN and OR", True),
        ("2 of (in, not, And)", True),
        ("in\n & n >= 5 # 8", True),
        ("n >= 5 # 8 and auditor", False),
        ("2of(staff,in,x)", True),
        ("n<6and staff", True),
        ("n<5and staff", False),
        ("n = 5 # 8", True),
        ("5 < n", False),
        ("n in 4..6 AND 'staff'", True),
    ],
)
def test_its_language(policy, opens):
    issue("staff", "IN", "OR", "in", "not", "n = 5#8")
    classic("enc", "pub_key", "report", policy)
    classic("dec", "pub_key", "priv_key", "report.cpabe", expect=0 if opens else 1)


@pytest.mark.parametrize(
    ("command", "says"),
    [
        (["setup"], "is a master key"),
        (["setup", "-p", "master_key", "-m", "new"], "is a master key"),
        (["setup", "-p", "same", "-m", "./same"], "name of the master key"),
        (["setup", "-d", "-m", "new"], "anyone could make the same keys"),
        (["keygen", "-o", "master_key", "pub_key", "master_key", "a"], "never overwritten"),
        (["keygen", PUBLIC, "master_key", "a"], "different authorities"),
        (["keygen", "pub_key", "master_key"], "usage: cpabe-keygen"),
        (["keygen", "pub_key", "master_key", "a", "and", "b"], "cannot be an attribute"),
        (["keygen", "pub_key", "master_key", "of"], "cannot be an attribute"),
        (["enc", "pub_key", "report", "--kep"], "there is no option"),
        (["enc", "pub_key", "report", "staff#2 and manager"], "staff#2"),
        (["enc", "--deterministic", "pub_key", "report", "a"], "is refused"),
        (["enc", "pub_key", "report", "a and"], "a and"),
        (["enc", "pub_key", "report"], "standard input"),
        (["enc", "pub_key", "missing", "a"], "missing"),
        (["enc", "-o", "master_key", "pub_key", "master_key", "a"], "is a master key"),
        (["enc", "-x", "pub_key", "report", "a"], "see 'cpabe-enc --help-all'"),
        (["dec", "priv_key", "pub_key", "report"], "not a cpabe public key"),
        (["dec", "pub_key", "priv_key", "report"], "is not a file encrypted"),
    ],
)
def test_every_failure_exits_1_and_changes_nothing(command, says):
    before = snapshot()
    classic(*command, expect=1, says=says)
    assert snapshot() == before


@pytest.mark.parametrize("name", ["setup", "keygen", "enc", "dec"])
def test_help_and_version(name):
    assert b"cpabe-classic(1)" in classic(name, "-h").stdout
    assert classic(name, "-v").stdout == cpabe("--version").stdout


@pytest.mark.parametrize("in_place", [False, True])
def test_the_input_stays_if_the_disk_gives_back_something_else(in_place):
    output = ["-o", "report" if in_place else "sealed"]
    classic("enc", *output, "pub_key", "report", "staff", faults={"spoil_writes": 1}, expect=1)
    assert Path("report").read_bytes() == REPORT and not Path("sealed").exists()
    classic("enc", "pub_key", "report", "staff")
    command = ["dec", "-o", "report.cpabe" if in_place else "opened", "pub_key", "priv_key"]
    before = snapshot()
    classic(
        *command, "report.cpabe", faults={"spoil_writes": 1}, expect=1, says="did not read back"
    )
    assert snapshot() == before


def test_the_input_stays_if_it_is_a_master_key_or_the_output_a_pipe():
    classic("enc", "pub_key", "master_key", "staff", expect=1, says="was not removed")
    sealed = classic(
        "enc", "-o", "/dev/stdout", "pub_key", "report", "staff", says="is kept"
    ).stdout
    assert Path("master_key").exists() and Path("report").exists()
    assert decrypt(key="priv_key", stdin=sealed).stdout == REPORT


def test_our_commands_manage_its_authority_and_it_uses_ours():
    assert inspect("pub_key")["case_sensitive"]
    cpabe("keygen", "-a", ".", "-o", "second", "staff")
    cpabe("revoke", "-a", ".", "--serial", "1")
    assert [key["revoked"] for key in objects("list", "-a", ".")] == [True, False]
    classic("enc", "pub_key", "report", "staff")
    classic("dec", "pub_key", "priv_key", "report.cpabe", expect=1, says="revoked")
    decrypt("--test", "report.cpabe", key="second")
    classic("keygen", PUBLIC, "acme/master.json", "Staff")
    assert objects("list", "-a", "acme")[1]["attributes"] == ["staff"]


def test_keys_of_other_names_are_managed_through_links():
    write("secret", "")  # as mktemp leaves it
    classic("setup", "-p", "open", "-m", "secret")
    classic("keygen", "open", "secret", "a")
    os.mkdir("linked")
    for ours, theirs in [("public.json", "open"), ("master.json", "secret")]:
        os.symlink(f"../{theirs}", f"linked/{ours}")
    os.symlink("../secret.ledger", "linked/ledger.jsonl")
    cpabe("revoke", "-a", "linked", "--serial", "1")
    assert inspect("open")["revoked"] == [["1", "1"]]


def test_keygen_needs_no_ledger_and_setup_keeps_an_old_one():
    os.remove("master_key.ledger")
    issue("a")
    first = int(inspect("priv_key")["serial"])
    assert first >= 2**40
    issue("a")
    assert inspect("priv_key")["serial"] == str(first + 1)
    piped = {"stdin": Path("master_key").read_bytes(), "says": "no ledger can be kept"}
    classic("keygen", "pub_key", "/dev/stdin", "a", **piped)
    assert inspect("priv_key")["verified"]
    refused = {"stdin": piped["stdin"], "expect": 1, "says": "not several"}
    classic("keygen", "pub_key", "/dev/stdin", "red,green", **refused)

    ledger, fingerprint = Path("master_key.ledger").read_bytes(), inspect("pub_key")["fingerprint"]
    os.remove("master_key")
    classic("setup")
    issue("a")
    assert inspect("priv_key")["serial"] == "1"
    assert Path(f"master_key.ledger.{fingerprint[:16]}").read_bytes() == ledger


ORDER = 2**159 + 2**107 + 1
COFACTOR = int(
    "120160122648911460793888213667405342048029544012513118"
    "22919615131047207289359704531102844802183906537786776"
)
PARAMETERS = (
    f"type a\nq {COFACTOR * ORDER - 1}\nh {COFACTOR}\nr {ORDER}\n"
    "exp2 159\nexp1 107\nsign1 1\nsign0 1\n"
)


def field(data):
    return struct.pack(">I", len(data)) + data


def test_the_old_toolkit_s_files_are_recognised():
    point = field(random.randbytes(128))
    write("old_pub", PARAMETERS.encode() + b"\0" + point * 4)
    write("old_master", field(random.randbytes(20)) + point)
    write("old_priv", point + struct.pack(">I", 1) + b"staff\0" + point * 2)
    steps = {"expect": 1, "says": "cpabe-classic(1) has the steps"}
    classic("enc", "old_pub", "report", "a", **steps)
    classic("keygen", "pub_key", "old_master", "a", **steps)
    classic("setup", "-m", "old_master", "-p", "new", expect=1, says="is a master key")
    encrypt("a", "-fo", "old_master", "report", expect=1, says="is a master key")
    for size in (0, 12, 20, 128, 5000):
        padded = field(random.randbytes((size + 4 + 15) // 16 * 16))
        write("old.cpabe", struct.pack(">I", size) + padded + point)
        decrypt("old.cpabe", expect=2, says="a file encrypted by the old cpabe toolkit")
    cpabe("delegate", "-k", "old_priv", "a", expect=2, says="a user's key of the old cpabe toolkit")


def test_a_second_authority_is_not_founded_in_silence():
    os.rename("master_key", "elsewhere")
    classic("setup", says="is another authority's, and is moved to master_key.ledger.")
    classic("setup", "-p", "acme/pub_key", "-m", "acme/master_key", expect=1, says="already holds")
    classic("setup", "-p", "m.ledger", "-m", "m", expect=1, says="of its ledger")


def test_protected_keys_open_from_a_file():
    write("pw", "correct horse\n")
    cpabe("passphrase", "--new-passphrase-file", "pw", "master_key")
    issue("staff", "--passphrase-file", "pw")
    cpabe("passphrase", "--new-passphrase-file", "pw", "priv_key")
    classic("enc", "pub_key", "report", "staff")
    classic("dec", "pub_key", "priv_key", "report.cpabe", "--passphrase-file", "pw")
    assert Path("report").read_bytes() == REPORT


def test_a_dash_is_a_file_and_a_link_is_named():
    os.symlink("report", "-")
    classic("enc", "--", "pub_key", "-", "staff", expect=1, says="it is a link")
    os.remove("-")
    assert classic("dec", "--", "pub_key", "priv_key", "-.cpabe").stdout == b""
    assert Path("-").read_bytes() == Path("report").read_bytes() == REPORT


def test_the_last_of_a_repeated_option_counts():
    classic("enc", "-o", "first", "pub_key", "report", "staff", "--output", "second")
    assert Path("second").exists() and not Path("first").exists()


@pytest.mark.parametrize("name", ["-f1", "-data", "-old", "--notes"])
def test_a_file_may_be_named_like_an_option(name):
    write(name, REPORT)
    classic("enc", "pub_key", name, "staff")
    assert not Path(name).exists()
    classic("dec", "-o", name, "pub_key", "priv_key", f"{name}.cpabe")
    assert Path(name).read_bytes() == REPORT


def test_a_file_does_not_hide_an_option():
    write("-k", "")
    classic("enc", "-k", "pub_key", "report", "staff")
    assert Path("report").exists()


def test_outputs_are_written_through_links():
    names = ["open", "secret", "key", "sealed", "opened"]
    write("store/opened", "old")
    for name in names:
        os.symlink(f"store/{name}", name)
    classic("setup", "-p", "open", "-m", "secret")
    classic("keygen", "-o", "key", "open", "secret", "staff")
    classic("enc", "-o", "sealed", "open", "report", "staff")
    classic("dec", "-k", "-o", "opened", "open", "key", "sealed")
    assert all(Path(name).is_symlink() for name in names)
    assert sorted(os.listdir("store")) == sorted([*names, "opened.~1~"])
    assert Path("store/opened").read_bytes() == REPORT and mode("store/key") == 0o600
    assert inspect("key")["serial"] == "1"


def test_a_link_gives_no_way_to_overwrite_a_master_key():
    for name, target in [("link", "master_key"), ("loop", "loop"), ("dangling", "new")]:
        os.symlink(target, name)
    before = snapshot()
    issue("-o", "link", "a", expect=1, says="is a master key")
    classic("enc", "-o", "link", "pub_key", "report", "a", expect=1, says="is a master key")
    classic("enc", "-o", "loop", "pub_key", "report", "a", expect=1, says="symbolic links")
    classic("setup", "-p", "dangling", "-m", "new", expect=1, says="name of the master key")
    assert snapshot() == before


def test_attributes_are_read_as_the_toolkit_reads_them():
    assert issue("level = 5 # 8", "AND").message == ""
    assert inspect("priv_key")["attributes"] == ["level = 5", '"AND"']
    issue("level = 4.5", expect=1, says="is text")
