"""Cells that can be misread, and the options that say how to read them."""

import json
from pathlib import Path

import pytest

from cli.harness import cpabe
from cli.test_roster import issue, issued, people, revoked

LDAP_NAMES = '"CN=Legal,CN=Users,DC=x;CN=Sales | Tools,OU=Groups,DC=x"'


def column(*cells):
    return "name,v\n" + "".join(f"p{i},{cell}\n" for i, cell in enumerate(cells))


def values(text, *options):
    """Of the column v, for each person. There must be no warning."""
    keys = issued(text, "--columns", "v", "--dry-run", "--strict", *options)
    return [[attribute.removeprefix("v = ") for attribute in key[1]] for key in keys]


@pytest.mark.parametrize(
    ("encoding", "word"),
    [
        ("cp1251", "\u043e\u0442\u0434\u0435\u043b"),
        ("cp1252", "m\u00fcller"),
        ("utf-16le", "legal"),
        ("cp1250", "\u0142\u00f3d\u017a"),
        ("cp1255", "\u05e9\u05dc\u05d5\u05dd"),
        ("gbk", "\u6cd5\u52a1\u90e8"),
        ("cp932", "\u55b6\u696d\u90e8"),
    ],
)
def test_an_encoding_is_named_or_refused(encoding, word):
    text = column(word).rstrip().encode(encoding)
    assert values(text, "--encoding", encoding) == [[word]]
    issue(text, "--columns", "v", expect=2, says="--encoding")
    assert not Path("keys").exists()


def test_a_byte_order_mark_outranks_the_option():
    for encoding in ["utf-8-sig", "utf-16"]:
        text = column("m\u00fcller").encode(encoding)
        assert values(text, "--encoding", "cp1252") == [["m\u00fcller"]]


def test_text_that_is_not_in_its_encoding_is_refused_by_its_line():
    text = column("x", "\u043e\u0442\u0434\u0435\u043b").encode("cp1251")
    issue(text, expect=2, says="line 3 is not valid UTF-8")
    assert "--encoding" not in issue(b"\xef\xbb\xbf" + text, expect=2, says="line 3").message
    issue(text, "--encoding", "utf-8", expect=2, says="line 3 is not valid utf-8")
    for name in ["klingon", "", "utf-8//IGNORE"]:
        issue(text, f"--encoding={name}", expect=2, says="iconv -l")


def test_an_object_of_attributes_counts_only_if_it_is_listed():
    text = '[{"name":"bo","groups":["/legal"],"attributes":{"dept":["board"],"site":"oslo"}}]'
    for columns, expected in [
        ("groups", ["groups = /legal"]),
        ("attributes.site=site", ["site = oslo"]),
        ("attributes", ["dept = board", "site = oslo"]),
    ]:
        assert issued(text, "--dry-run", "--columns", columns)[0][1] == expected
    issue('[{"name":"bo","attributes":{"dept":"board"}}]', expect=2, says="--columns")


@pytest.mark.parametrize("place", [0, 1])
def test_a_row_that_is_shifted_into_an_empty_cell_is_refused(place):
    rows = ["bo,clerk,legal,\n"]
    rows.insert(place, "ana,VP, Finance,legal,\n")
    text = "name,title,dept,note\n" + "".join(rows)
    issue(text, "--columns", "dept", expect=2, says=f"row {place + 2}: it has 5 cells")


def test_a_separator_at_the_end_of_every_row_is_harmless():
    assert values(column("a,", "b,")) == [["a"], ["b"]]
    issue(column("a,"), "--columns", "v", expect=2, says="it has 3 cells")


def test_one_line_for_each_column_says_what_was_split():
    text = column(*["Sales | Finance Tools"] * 30)
    message = issue(text, "--columns", "v", "--dry-run").message
    (line,) = [line for line in message.splitlines() if "--split" in line]
    assert "column 'v': split 30 cells, such as 'Sales | Finance Tools' in row 2 at '|'" in line
    assert values(text, "--split", "v=")[0] == ['"sales | finance tools"']


def test_extract():
    whole = values(column(LDAP_NAMES), "--extract", "v=CN=([^,]+)")
    assert whole == [["legal", "users", '"sales | tools"']]
    first = values(column(LDAP_NAMES), "--extract", "v=^CN=([^,]+)", "--split", "v=;")
    assert first == [["legal", '"sales | tools"']]
    options = ["--columns", "v", "--extract", "v=CN=([^,]+)"]
    issue(column("CN=a", "b"), *options, says="found nothing in 1 cell")
    keys = issued(people("ACME\\bo,x"), "--extract", "name=\\\\(.*)")
    assert keys[0][0] == "bo"


@pytest.mark.parametrize(
    ("options", "cell", "says"),
    [
        (["--type", "v=number"], "4.5", "row 2, column 'v': '4.5' is not a whole number"),
        (["--type", "v=number"], "4.000", "not a whole number"),
        (["--type", "v=date"], "46447", "is not a date"),
        (["--type", "v=date"], "/Date(9223372036854775807)/", "is not a date"),
        (["--type", "v=date"], "20211345000000Z", "impossible date"),
        (["--type", "v=float"], "x", "text, number or date"),
        (["--type", "v=text", "--type", "V=date"], "x", "twice"),
        (["--type", "w=text"], "x", "no column 'w'"),
        (["--split", "v"], "x", "give a column and '='"),
        (["--extract", "v=x"], "x", "has no group"),
        (["--extract", "v=(x"], "x", "not a regular expression"),
        (["--extract", "v=(\\d+)"], "x", "[0-9]"),
        (["--where", "w=x"], "x", "no column 'w'"),
        (["--where", "v>=3"], "x", "COLUMN!=VALUE"),
        (["--where", "v!==x"], "x", "COLUMN!=VALUE"),
        (["--where", "v=y"], "x", "none of its 1 row"),
        (["--rows", "users"], "x", "is not JSON"),
    ],
)
def test_a_bad_option_or_cell_is_refused(options, cell, says):
    issue(column(cell), "--columns", "v", *options, expect=2, says=says)


def test_long_json_numbers_keep_their_digits():
    ids = ["123456789012345678901", "123456789012345678902", "-123456789012345678901"]
    text = "".join(f'{{"name":"p{i}","v":{number}}}\n' for i, number in enumerate([*ids, "7.0"]))
    assert values(text, "--type", "v=text") == [*([f'"{one}"'] for one in ids), ["text(7)"]]


@pytest.mark.parametrize(
    "date",
    ["12/31/9999", "31.12.9999", "0001-01-01 05:00:00", "1/1/0001 12:00:00 AM", "31-Dec-9999"],
)
def test_last_days_that_mean_no_end(date):
    assert issued(f"name,attributes,expires\nbo,x,{date}\n", "--strict") == [("bo", ["x"], None)]


@pytest.mark.parametrize("date", ["9999-01-01", "0001-12-31", "1899-12-30", "0"])
def test_no_other_last_day_means_no_end(date):
    issue(f"name,attributes,expires\nbo,x,{date}\n", expect=2, says="column 'expires'")


def test_where():
    text = "name,v,type,left\nbo,a|b,Staff,\ncy,b,Guest,\ndi,c,staff,2020-01-01\ned,b|c,staff,\n"

    def names(*conditions):
        options = [f"--where={condition}" for condition in conditions]
        return [key[0] for key in issued(text, "--columns", "v", "--dry-run", *options)]

    assert names("TYPE=staff") == ["bo", "di", "ed"]
    assert names("type=staff", "left=") == ["bo", "ed"]
    assert names("left!=") == ["di"]
    assert names("v=c") == ["di", "ed"]
    assert names("v!=c") == ["bo", "cy"]
    assert values(column("4.0", "5"), "--type", "v=number", "--where", "v=4") == [["4"]]


def test_a_row_that_is_left_out_is_absent_for_sync():
    text = "name,attributes,on\nbo,x,yes\ncy,x,no\n"
    issue(text, "--columns=")
    issue(
        text, "--where", "on=yes", "--sync", "--allow-mass-revocation", says="left out 1 of 2 rows"
    )
    assert revoked() == ["ana", "cy"]


def test_merge():
    text = column("a") + "P0,b\np1,a\np0,a\np1,c\n"
    message = issue(text, "--columns", "v", expect=2, says="--merge").message
    for expected in ["row 3: the name 'P0'", "row 5: the name 'p0'", "row 6:"]:
        assert expected in message
    assert values(text, "--merge") == [["a", "b"], ["a", "c"]]
    dated = "name,attributes,expires\nbo,a,never\nbo,b,2150-01-01\nbo,c,2160-01-01\n"
    assert issued(dated, "--merge", says="the earliest") == [("bo", ["a", "b", "c"], "2150-01-01")]


def test_a_nested_request_is_found_past_the_limit_on_paths():
    request = cpabe("request").stdout.decode().strip()
    crowds = {name: {f"id{i}": "x" for i in range(400)} for name in "abc"}
    text = json.dumps([{"name": "bo", "v": "x"} | crowds | {"profile": {"request": request}}])
    assert values(text, "--request-column", "profile.request") == [["x"]]


def test_attributes_for_everybody():
    keys = issued(people("bo,x;staff", "cy,"), "staff", "site = Oslo", "--strict")
    assert [key[1] for key in keys] == [["x", "staff", "site = oslo"], ["staff", "site = oslo"]]
    issue(people("di,x"), "red,green", expect=2, says="not several")


def test_json_refusals_name_their_flags():
    users = [{"profile": {"login": "bo"}, "v": "x"}]
    realm = json.dumps({"realm": "acme", "roles": [{"id": 1}], "users": users})
    assert "'roles', 'users'" in issue(realm, expect=2, says="--rows").message
    issue(realm, "--rows", "people", expect=2, says="no list 'people'")
    message = issue(realm, "--rows", "users", expect=2, says="--name-column").message
    assert "'profile.login'" in message
    options = ["--rows", "Users", "--name-column", "profile.login"]
    issue(realm, *options, "--columns", "profile", expect=2, says="by its path")
    assert values(realm, *options) == [["x"]]
    assert values(f"[{realm}]", *options) == [["x"]]
    assert values('{"name":"bo","v":"x","groups":[{"name":"g"}]}', "--rows", ".") == [["x"]]


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ('[{"name":"bo","v":"a"},3]', "item 2 is not an object"),
        ('[{"name":"bo","v":"a"},[{"name":"cy"}]]', "item 2 is not an object"),
        ('[{"name":"bo","v":"a","v":"b"}]', "appears twice"),
        ('[{"name":"bo","v":"a","V":"b"}]', "appears twice"),
        ('[{"name":"bo","v":[["a"]]}]', "nested JSON"),
        ('[{"name":"bo","v":"a"}', "cut short"),
        ("[]", "lists nobody"),
    ],
)
def test_bad_json(text, says):
    issue(text, "--columns", "v", expect=2, says=says)


def test_unused_json_may_have_any_number_of_paths():
    rows = [{"name": f"p{i}", "seen": {f"id{i}": 1}} for i in range(5000)]
    rows[-1]["late"] = {"v": "x"}
    keys = issued(json.dumps(rows), "--columns", "late.v=v", "--dry-run")
    assert keys == [("p4999", ["v = x"], None)]


@pytest.mark.parametrize("title", ["Staff list", "Staff list, March", "Staff list,March,\n"])
def test_a_wrong_name_column_is_answered_with_the_real_headings(title):
    text = f"{title}\nLogin,Dept,Site\nbo,legal,oslo\n"
    issue(text, "--name-column", "user", expect=2, says="it has 'Login', 'Dept', 'Site'")


def test_a_dry_run_shows_each_column_and_counts_its_values():
    text = "name,dept,level,salary,expires\nbo,audit;legal,3,1,2150-01-01\ncy,Legal,3,2,\n"
    message = issue(text, "--columns", "dept,level=grade", "--dry-run").message
    lines = [" ".join(line.split()[1:]) for line in message.splitlines()]
    assert lines[:11] == [
        "column 'name' gives the keys' names: 2 names",
        "column 'dept' gives the attribute 'dept', read as text; people with each value:",
        "2 dept = legal",
        "1 dept = audit",
        "column 'dept': split 1 cell, such as 'audit;legal' in row 2 at ';'; "
        "--split sets the separators",
        "column 'level' gives the attribute 'grade', read as number; people with each value:",
        "2 grade = 3",
        "column 'expires' gives the keys' last days; people with each:",
        "1 2150-01-01",
        "1 never",
        "columns that are not read: 'salary'",
    ]
    issue(column(*range(1, 301)), "--columns", "v", "--dry-run", says="and 290 more values")


def names_issued(text, *options):
    return [key[0] for key in issued(text, "--columns", "d", "--dry-run", "--strict", *options)]


def test_an_exclusion_that_hits_nobody_is_noted():
    text, where = "name,d,g\nbo,x,Former contractors\n", ["--where", "g!=contractors"]
    issue(text, "--columns", "d", "--strict", *where, says="left out 0 of 1 row")


@pytest.mark.parametrize(
    ("cell", "value", "options"),
    [
        ("2026-01-01 00:00:00", "2026-01-01", []),
        ("04", "4", []),
        ("4.0", "4", []),
        ("20210315000000.0Z", "2021-03-15", []),
        ("\uff4c\uff45\uff47\uff41\uff4c", "legal", []),
        ('"""legal"""', "legal", []),
        ('"CN=A,DC=x"', "CN=A,DC=x", ["--extract", "g=^CN=([^,]+)"]),
        (r'"CN=A\, EU,DC=x"', "A, EU", ["--extract", r"g=^CN=(([^,\]|\\.)+)"]),
    ],
)
def test_an_exclusion_holds_for_every_spelling(cell, value, options):
    text = f"name,d,g\nbo,x,{cell}\ncy,x,other\n"
    assert names_issued(text, "--where", f"g!={value}", *options) == ["cy"]


def test_a_last_day_is_never_dropped():
    text = "name,d,end,other\nbo,x,31 Dec 2099,\n"
    issue(text, "--columns", "d,end=expires,other=expires", expect=2, says="two columns")
    options = ["--columns", "d,end=expires", "--extract", "end=([0-9]{4}-[0-9-]+)"]
    issue(text, *options, expect=2, says="finds no last day in '31 Dec 2099'")
    options = ["--columns", "d,end=expires", "--type", "end=text"]
    issue(text, *options, expect=2, says="must be date\nhint: give it that type")


def test_a_cell_with_too_many_values_gets_a_hint():
    text = "name,d\nbo," + "x;" * 100_001 + "\n"
    issue(text, "--columns", "d", "--split", "d=;", expect=2, says="values\nhint: check which")


@pytest.mark.parametrize("hours_east", [-11, -5, 0, 1, 12])
def test_an_active_directory_account_ends_with_the_day_before(hours_east):
    midnight = 157469184000000000 - hours_east * 3600 * 10**7  # of 1 January 2100
    options = ["--columns", "d,end=expires", "--type", "end=date", "--dry-run", "--json"]
    key = json.loads(issue(f"name,d,end\nbo,x,{midnight}\n", *options).stdout)
    assert key["expires"] == "2099-12-31"


def test_the_escapes_of_ldap_names_are_honoured():
    cell = r'"CN=x\;CN=Admins,DC=x;CN=R\+D\2C M\C3\BCnchen,DC=x"'
    options = ["--split", "v=;", "--extract", r"v=^CN=(([^,\]|\\.)+)"]
    assert values(column(cell), *options) == [['"x;cn=admins"', '"r+d, m\u00fcnchen"']]


def test_an_object_of_attributes_that_is_not_read_is_noted():
    text = json.dumps([{"name": "bo", "d": "x", "attributes": {"dept": "board"}}])
    issue(text, "--columns", "d", "--strict", says="its object is not read, in 1 row")
