import csv
import json
import os
import shutil
from pathlib import Path

import pytest

from cli.harness import (
    SAVED_AS,
    cpabe,
    decrypt,
    inspect,
    mode,
    objects,
    opens,
    sealed,
    snapshot,
    write,
)

ROSTER = (
    "name,attributes,dept,level,hired,salary,expires\n"
    "Zo\u00eb,manager;night shift,legal|audit,4,2020-03-01,90000,2190-12-31\n"
    '"O\u2019Neil, Bo",,"R&D, Oslo",7.0,,50000,\n'
)
COLUMNS = ["--columns", "dept,Level=grade,hired", "--split", "dept=|"]
EXPECTED = [
    (
        "Zo\u00eb",
        [
            "manager",
            '"night shift"',
            "dept = legal",
            "dept = audit",
            "grade = 4",
            "hired = 2020-03-01",
        ],
        "2190-12-31",
    ),
    ("O'Neil, Bo", ['dept = "r&d, oslo"', "grade = 7"], None),
]
RECORDS = [
    {
        "Name": "Zo\u00eb",
        "attributes": ["manager", "night shift"],
        "dept": ["legal", "audit"],
        "level": 4.0,
        "hired": "2020-03-01T00:00:00Z",
        "salary": {"base": [{}]},
        "expires": "2190-12-31",
    },
    {"name": "O'Neil, Bo", "dept": "R&D, Oslo", "level": 7, "hired": None},
]


def with_separator(separator, quoting=csv.QUOTE_MINIMAL):
    with open("scratch", "w", newline="") as file:
        csv.writer(file, delimiter=separator, quoting=quoting).writerows(
            csv.reader(ROSTER.splitlines())
        )
    return Path("scratch").read_bytes()


FORMS = {
    "plain": lambda: ROSTER,
    **{name: lambda save=save: save(ROSTER) for name, save in SAVED_AS.items()},
    "old-mac": lambda: ROSTER.replace("\n", "\r"),
    "semicolons": lambda: b"sep=;\r\n" + with_separator(";"),
    "tabs": lambda: with_separator("\t"),
    "all-quoted": lambda: with_separator(",", csv.QUOTE_ALL),
    "shouting": lambda: ROSTER.replace("name,attributes,dept", " NAME , Attributes,DEPT").replace(
        "legal", "LEGAL"
    ),
    "title": lambda: 'Staff list, "draft\nName\n,,,\n' + ROSTER + ",,,,,,\n\n",
    "dates": lambda: ROSTER.replace("2020-03-01", "1.3.2020").replace(
        "2190-12-31", "12/31/2190 11:59:59 PM"
    ),
    "spelled-dates": lambda: ROSTER.replace("2020-03-01", '"March 1, 2020"').replace(
        "2190-12-31", "31-Dec-2190"
    ),
    "json": lambda: json.dumps(RECORDS, indent=1),
    "wrapped-json": lambda: json.dumps({"count": 2, "people": RECORDS}),
    "json-lines": lambda: "\r\n\r\n".join(map(json.dumps, RECORDS)),
}


def issue(text, *arguments, **options):
    return cpabe(
        "keygen",
        "-a",
        "acme",
        "--roster",
        write("roster", text),
        "-o",
        "keys",
        *arguments,
        **options,
    )


def issued(text, *arguments, **options):
    keys = map(json.loads, issue(text, "--json", *arguments, **options).stdout.splitlines())
    return [(key["name"], key["attributes"], key["expires"]) for key in keys]


def people(*rows):
    return "name,attributes\n" + "".join(f"{row}\n" for row in rows)


def revoked():
    return [key["name"] for key in objects("list", "-a", "acme") if key["revoked"]]


@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_the_same(form):
    assert issued(FORMS[form](), *COLUMNS, "--dry-run") == EXPECTED


def test_the_keys_work_and_hold_no_salary():
    before = snapshot("acme")
    issue(ROSTER, *COLUMNS, "--dry-run", says="2 keys: 2 new")
    assert snapshot("acme") == before and not Path("keys").exists()
    assert issued(ROSTER, *COLUMNS) == EXPECTED
    assert opens("keys/Zo\u00eb.key", sealed("dept = audit and grade > 3 and hired < 2021-01-01"))
    assert (mode("keys"), mode("keys/O'Neil, Bo.key")) == (0o700, 0o600)
    assert b"salary" not in b"".join({**snapshot("acme"), **snapshot("keys")}.values())


@pytest.mark.parametrize(
    ("text", "says"),
    [
        (ROSTER, "other columns: 'dept', 'level', 'hired', 'salary'"),
        (people("bo,x", "", "BO,y"), "row 4: the name 'BO' is a duplicate of that in row 2"),
        (people("bo,x", 'cy,"a, b"'), "ambiguous"),
        (people("bo,x", "cy,a,b"), "row 3: it has 3 cells"),
        (people("bo,x", 'cy,"a', 'di,"b"'), "row 3: a quote is never closed"),
        (
            people("zo\u00eb,x").encode() + b"cy\xe9,x\n",
            "line 3 is not valid UTF-8",
        ),
        ("name,attributes,expires\nbo,x,03/04/2190\n", "--date-order"),
        ("name,attributes,Attributes\nbo,x,y\n", "two columns"),
        ("login,attributes\nbo,x\n", "--name-column"),
        (people(), "lists nobody"),
        ("name,attributes,expires\nbo,legal,\ncy,le", "row 3: the file ends in the middle"),
        ("", "is empty"),
        (b"PK\x03\x04", "save it as CSV"),
        ('{"name": "bo", "attributes": "x"}\n{"name": "cy",\n', "line 2"),
        (people("bo,x", *[f"p{i}," for i in range(1_000_000)]), "1,000,000 rows"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else None,
)
def test_the_whole_roster_is_checked_before_any_key_is_issued(text, says):
    before = snapshot("acme")
    issue(text, expect=2, says=says)
    assert snapshot("acme") == before and not Path("keys").exists()


def test_options_settle_what_is_ambiguous():
    text = "Login;Name;Until;Start\nbo;Bo B;03/04/2190;05.06.2020\n"
    options = [
        "--name-column",
        "login",
        "--columns",
        "start,until=expires",
        "--dry-run",
        "--date-order",
    ]
    assert issued(text, *options, "dmy") == [("bo", ["start = 2020-06-05"], "2190-04-03")]
    assert issued(text, *options, "mdy") == [("bo", ["start = 2020-05-06"], "2190-03-04")]
    assert issued("name,attributes,salary\nbo,x,1\n", "--columns=") == [("bo", ["x"], None)]


def test_a_file_in_the_way_stops_it_too():
    write("keys/cy.key", "something else")
    issue(people("bo,staff", "cy,staff"), expect=1, says="already exists")
    assert os.listdir("keys") == ["cy.key"]


def test_an_undeclared_attribute_gives_no_key():
    cpabe("declare", "-a", "acme", "x")
    issue(people("bo,x"), "staf", expect=2, says="did you mean 'staff'")
    issue(people("cy,x", "di,staf"), expect=2, says="did you mean 'staff'")
    assert os.listdir("keys") == ["cy.key"]


def test_a_second_run_issues_only_what_is_new_or_changed():
    issue(people("bo,a;b", "cy,a", "di,a"))
    first = snapshot("keys")
    os.unlink("keys/bo.key")  # handed out
    assert issued(people("BO,B|a", "cy,a", "di,a")) == []
    result = issue(people("bo,a;b", "cy,a;b", "ed,a"), says="1 new, 1 changed; 1 unchanged")
    assert "stay valid: key 1 (ana), key 4 (di)" in result.message
    assert Path("keys/cy.key.3").read_bytes() == first["keys/cy.key"]
    assert inspect("keys/cy.key")["attributes"] == ["a", "b"]
    assert revoked() == []


def test_sync():
    staff = [f"p{i},x" for i in range(29)]
    issue(people(*staff))
    issue(people("p0,y", *staff[2:]), "--sync")
    assert revoked() == ["ana", "p0", "p1"]
    assert opens("keys/p0.key", sealed("y"))

    before = snapshot()
    issue(people("p0,y", "new,x", *staff[5:]), "--sync", expect=1, says="more than a tenth")
    issue(people("p0,y", *staff[5:]), "--sync", "--dry-run", "-q", says="add --allow-mass")
    assert snapshot("acme").items() <= before.items() and not Path("keys/new.key").exists()
    issue(people("p0,y", *staff[5:]), "--sync", "--allow-mass-revocation")
    assert len(revoked()) == 6
    # Someone who returns gets a key again; someone revoked by hand does not.
    cpabe("revoke", "-a", "acme", "p5")
    assert [
        key[0] for key in issued(people("p0,y", "p1,x", *staff[5:]), says="revoked by hand")
    ] == ["p1"]


def test_many_keys_on_several_threads():
    keys = issued(people(*(f"p{i},x;n={i}" for i in range(600))), "-j", "3")
    assert [key[0] for key in keys] == [f"p{i}" for i in range(600)]
    assert all(
        facts["verified"]
        for facts in objects("inspect", *(f"keys/p{i}.key" for i in range(0, 600, 23)))
    )
    assert [
        key["name"] for key in objects("list", "-a", "acme", "--can-open", sealed("n in 298..299"))
    ] == ["p298", "p299"]


def test_a_protected_roster_has_a_passphrase_for_each_key_in_a_file_apart():
    issue(people("bo,x"), "--protect")
    issue(people("bo,x", '"Doe, Cy",x'), "--protect")
    with open("keys.passphrases.csv") as file:
        rows = list(csv.DictReader(file))
    assert mode("keys.passphrases.csv") == 0o600
    assert [row["name"] for row in rows] == ["bo", "Doe, Cy"] and rows[0]["passphrase"] != rows[1][
        "passphrase"
    ]
    for row in rows:
        decrypt(
            "--test",
            sealed("x"),
            "--passphrase-file",
            write("phrase", row["passphrase"]),
            key=f"keys/{row['name']}.key",
        )
    decrypt("--test", "file.cpabe", "--passphrase-file", "phrase", key="keys/bo.key", expect=1)
    shutil.copy("ana.key", "precious")
    issue(
        people("ed,x"),
        "--protect",
        "--passphrase-list",
        "precious",
        expect=1,
        says="not a list of passphrases",
    )
