"""A doubt about a column stops everything, and one about a row leaves that person as they are."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest

from cli.harness import cpabe, day, inspect, objects, opens, sealed, snapshot
from cli.test_roster import issue, issued, people, revoked
from cli.test_roster_reading import LDAP_NAMES, column, values

MANY = "--allow-mass-revocation"


def offers(hint):
    """Each run of flags in a hint, as a shell would pass it."""
    flag = r"--[a-z-]+(?: '[^']*'| dmy| mdy)?"
    return [shlex.split(run) for run in re.findall(f"{flag}(?: {flag})*", hint)]


def pasted(message):
    """The flags with which a refusal ends."""
    return offers(message.splitlines()[-1])[0]


def first_hint(message):
    return next(line for line in message.splitlines() if line.startswith("hint"))


def refusal(text, *options, says=""):
    before = snapshot("acme"), snapshot("keys")
    message = issue(text, *options, expect=2, says=says).message
    assert (snapshot("acme"), snapshot("keys")) == before
    return message


def names(text, *options, **checks):
    return [key[0] for key in issued(text, "--dry-run", *options, **checks)]


# What has one sensible reading


@pytest.mark.parametrize(
    ("cell", "other", "expected"),
    [
        ("4.0", "5", "4"),
        ('"4,00"', "5.0", "4"),
        ("\uff2c\uff45\uff47\uff41\uff4c", "audit", "legal"),
        ("/Date(1615766400000)/", "2020-01-01", "2021-03-15"),
        ("/Date(-1+0000)/", "2020-01-01", "1969-12-31"),
        ("20210315000000.0Z", "2020-01-01", "2021-03-15"),
        ("2021-03-15-08:00", "2020-01-01", "2021-03-15"),
        ("03/25/2027", "25/03/2027", "2027-03-25"),
        ("text(four)", "4", "four"),
        ("R&D", "legal", '"r&d"'),
    ],
)
def test_an_ordinary_cell_is_read_in_silence(cell, other, expected):
    assert values(column(cell, other))[0] == [expected]
    assert issue(column(cell, other), "--columns", "v", "-q").message == ""


@pytest.mark.parametrize("cell", ["20991231", "20991231000000.0Z", "157469184000000000"])
def test_a_last_day_may_be_a_directorys_time(cell):
    assert issued(f"name,attributes,expires\nbo,x,{cell}\n") == [("bo", ["x"], "2099-12-31")]


# Doubts about a column


@pytest.mark.parametrize(
    ("cells", "says", "expected"),
    [
        (['"legal,audit"', "a"], "one value, or several", ["legal", "audit"]),
        (['"legal,audit|x"', '"a\nb"'], "one value, or several", ["legal", "audit", "x"]),
        (['"0100,0200"', "300"], "leading zeros", ["text(0100)", "text(0200)"]),
        ([LDAP_NAMES.replace(" | ", " ")], "LDAP name", ["legal", '"sales tools"']),
        (["0100", "100"], "leading zeros", ["text(0100)"]),
        (['"""0100"""', "100"], "leading zeros", ["text(0100)"]),
        (["1.0", "1.5", "2.0"], "no whole number", ['"1.0"']),
        (["1 200", "1 300", "800"], "no whole number", ['"1 200"']),
        (["03/04/2027", "25/04/2027"], "ambiguous", ["2027-04-03"]),
        (["03/04/2027", "04/25/2027"], "ambiguous", ["2027-03-04"]),
    ],
)
def test_a_doubt_about_a_column_stops_everything_until_its_flags_are_pasted(cells, says, expected):
    text = column(*cells * 50)
    message = refusal(text, "--columns", "v", "--sync", MANY, says=says)
    assert len(message.splitlines()) < 12
    assert values(text, *pasted(message))[0] == expected


def test_a_column_can_keep_its_commas():
    text = column('"VP, Finance"', '"a|b\nc"')
    _, keep = offers(refusal(text, "--columns", "v").splitlines()[-1])
    assert values(text, *keep) == [['"vp, finance"'], ["a", "b", "c"]]


def test_no_order_of_dates_is_suggested_without_evidence():
    for cells in [["03/04/2027"], ["03/04/2027", "25/04/2027", "04/25/2027"]]:
        refusal(column(*cells), "--columns", "v", says="--date-order dmy or --date-order mdy")


def test_all_doubts_come_at_once_with_one_line_of_flags():
    text = (
        "Login,Centre,Teams,Groups,Hired,Worker State,Level\n"
        'bo,0100,"a,b","CN=Audit,DC=x",03/04/2020,Active,3\n'
        'bo,0100,c,"CN=Legal,DC=x",03/04/2020,Active,3\n'
        "cy,100,a,,25/04/2020,Active,#REF!\n"
        "di,#N/A,a,,01/01/2020,Terminated,3\n"
        "ed,200,a,,01/01/2020,Retired,3\n"
    )
    options = ["--columns", "centre,teams,groups,hired,level"]
    message = refusal(text, *options, says="nothing was done, because of these 9 doubts")
    assert "row 4, column 'Level': '#REF!'" in message and "#N/A" not in message
    keys = issued(text.replace("#REF!", "2"), *options, *pasted(message), "--strict")
    assert [key[0] for key in keys] == ["bo", "cy"]
    policy = (
        "centre = text(0100) and teams = b and teams = c and groups = legal and hired = 2020-04-03"
    )
    assert opens("keys/bo.key", sealed(policy))


def test_a_pattern_that_stops_at_an_escaped_comma():
    text = column('"CN=Sales\\, EMEA,DC=x"')
    message = refusal(text, "--columns", "v", "--extract", "v=CN=([^,]+)", says="escaped comma")
    assert values(text, *pasted(message)) == [['"sales, emea"']]


def test_a_declaration_settles_a_doubt():
    text = column('"R&D, Oslo"', "4", "5", "trainee")
    cpabe("declare", "-a", "acme", 'v = "R&D, Oslo"', "v = 4", "v = 5", "v = trainee")
    assert values(text) == [['"r&d, oslo"'], ["4"], ["5"], ["trainee"]]


# Who has left


@pytest.mark.parametrize(
    ("heading", "here", "gone"),
    [
        ("status", "active", "terminated"),
        ("Employment Status", "On leave", "Terminated - Voluntary"),
        ("HR remark", "", "Resigned"),
        ("Account State", "Enabled", "Disabled"),
        ("Employment", "Current", "Former employee"),
        ("isActive", "TRUE", "FALSE"),
        ("Active Status", "1", "0"),
        ("account_enabled", "t", "f"),
        ("Block credential", "False", "True"),
        ("nsAccountLock", "", "TRUE"),
        ("userAccountControl", "512", "66050"),
        ("Termination Date", "", "2020-01-31"),
        ("Termination Date", "2190-01-31", "1/31/2020 12:00:00 AM"),
        ("accountExpires", "9223372036854775807", "132223104000000000"),
    ],
)
def test_a_row_that_looks_disabled_stops_everything(heading, here, gone):
    text = f"name,dept,{heading}\nbo,legal,{here}\ncy,legal,{gone}\n"
    leave_out, keep = offers(refusal(text, "--columns", "dept", says="row 3").splitlines()[-1])
    assert names(text, "--columns", "dept", *leave_out, "--strict") == ["bo"]
    assert names(text, "--columns", "dept", *keep, "--strict") == ["bo", "cy"]


@pytest.mark.parametrize(
    ("heading", "cell"),
    [
        ("Last Name", "Leaver"),
        ("Marital Status", "Separated"),
        ("MFA Status", "Disabled"),
        ("mfaEnabled", "false"),
        ("State", "Texas"),
        ("Status", "On leave"),
        ("End Date", "9999-12-31"),
    ],
)
def test_other_columns_say_nothing_of_an_account(heading, cell):
    assert names(f"name,dept,{heading}\nbo,legal,{cell}\n", "--columns", "dept") == ["bo"]


def test_leaving_out_one_state_does_not_let_another_in():
    text = "name,dept,status\nbo,x,active\ncy,x,terminated\ndi,x,suspended\n"
    refusal(text, "--columns", "dept", "--where", "status!=terminated", says="'suspended'")
    assert names(text, "--columns", "dept", "--where", "status=suspended") == ["di"]


@pytest.mark.parametrize(
    "cell",
    ['"staff,leavers"', '"CN=Leavers,DC=x"', '"CN=Bo,OU=Leavers,DC=x"', "/staff/leavers", "Leaver"],
)
def test_a_row_that_only_just_escapes_an_exclusion(cell):
    text = f"name,d,g\nbo,x,{cell}\ncy,x,staff\n"
    options = ["--columns", "d", "--where", "g!=leavers"]
    assert names(text, *options, *pasted(refusal(text, *options, says="row 2"))) == ["cy"]
    assert names(text, *options, "--ignore-column", "g") == ["bo", "cy"]


def test_an_exclusion_holds_for_all_the_merged_rows_of_a_person():
    text = "name,g\nBo,staff\nbo,leavers\ncy,staff\ndi,leavers\ndi,staff\ndi,x\ncy,\n"
    options = ["--columns", "g", "--merge", "--where", "g!=leavers", "--where", "g!="]
    assert names(text, *options) == ["cy"]
    assert names(text, *options, "--ignore-column", "g") == ["Bo", "cy", "di"]


@pytest.mark.parametrize("options", [["--where=on!=no"], ["--where=enabled=true", "--merge"]])
def test_someone_whose_rows_disagree_on_whether_they_have_left(options):
    text = "name,d,enabled,on\nbo,a,false,no\nbo,b,true,yes\ncy,b,true,yes\n"
    options = ["--columns", "d", *options]
    result = issue(text, *options, expect=2, says="leaves out only one of the two")
    assert [path.name for path in Path("keys").iterdir()] == ["cy.key"]
    (keep,) = offers(first_hint(result.message))
    assert issued(text, *options, *keep) == [("bo", ["d = b"], None)]


@pytest.mark.parametrize(
    "more",
    [
        {"@odata.nextLink": "page2"},
        {"nextPageToken": "2"},
        {"response_metadata": {"next_cursor": "2"}},
        {"has_more": True},
        {"totalResults": 3},
    ],
)
def test_an_export_that_lacks_its_last_page(more):
    def page(name, fields):
        return json.dumps({"users": [{"name": name, "attributes": "x"}]} | fields) + "\n"

    for text in [page("bo", more), page("bo", more) + page("cy", more)]:
        refusal(text, "--sync", MANY, "--rows", "users", says="more pages")
    part = pasted(refusal(page("bo", more)))
    assert names(page("bo", more), *part) == ["bo"]
    last = {"totalResults": 3, "nextPageToken": None, "has_more": False}
    whole = page("bo", more) + page("cy", more) + page("di", last)
    assert names(whole, *pasted(refusal(whole))) == ["bo", "cy", "di"]


# Doubts about a row


@pytest.mark.parametrize(
    ("row", "says"),
    [
        ("bo,#N/A,staff,,", "in place of a value"),
        ("bo,four,staff,,", "read as text, and other rows as number"),
        ("bo,4.5,staff,,", "read as text, and other rows as number"),
        ("bo,2021-03-04,staff,,", "read as date, and other rows as number"),
        ("bo,R&amp;D,staff,,", "HTML entity"),
        ("bo,3,System.Object[],,", "in place of a value"),
        ("bo,3,#REF!,,", "in place of a value"),
        ("bo,3,staff,46447,", "is not a date"),
        ("bo,3,staff,,level >= 3", "column 'attributes'"),
        ("bo,3,staff,,red and green", "not several"),
        ("bo,3,staff,,dept::legal", "begins with ':'"),
        ("bo,3,staff,,grade = 4.5", "not a number"),
        ("bo,3,staff,,a\u200bb", "U+200B"),
    ],
)
def test_a_doubt_about_a_row_leaves_that_person_as_they_are_and_the_rest_is_done(row, says):
    heading = "name,level,groups,expires,attributes\n"
    options = ["--columns", "level", "--where", "groups!=leavers", "--sync", MANY]
    issue(heading + "bo,5,staff,,\nleaver,5,staff,,\nmover,5,staff,,\n", *options)
    text = heading + f"{row}\nmover,4,staff,,\nnew,1,staff,,\n"
    assert names(text, *options, expect=2, says=says) == ["mover", "new"]
    assert [key[0] for key in issued(text, *options, expect=2, says="row 2")] == ["mover", "new"]
    assert revoked() == ["ana", "leaver", "mover"]
    assert opens("keys/bo.key", sealed("level = 5"))


@pytest.mark.parametrize(
    ("cells", "expected"),
    [(["3", "4", "A17"], ["a17"]), (["a", "b", "360"], ["360"]), (["a", "R&amp;D"], ['"r&amp;d"'])],
)
def test_the_hint_for_a_cell_says_how_to_keep_it(cells, expected):
    message = issue(column(*cells), "--columns", "v", "--dry-run", expect=2).message
    (keep,) = offers(first_hint(message))
    assert values(column(*cells), *keep)[-1] == expected


def test_every_row_in_doubt_is_named():
    text = column("1", *["#N/A"] * 103, "2", "x")
    message = issue(text, "--columns", "v", expect=2).message
    assert all(f"row {number}," in message for number in [3, 4, 103, 107])
    assert "and 2 more like it" in message


def test_a_lost_value_makes_nobody_a_leaver():
    options = ["--where", "enabled=true", "--sync", MANY]
    issue("name,attributes,enabled\nbo,x,true\ncy,x,true\n", *options)
    cpabe("keygen", "-a", "acme", "-n", "bo", "--signing", "-o", "bo.signing", "x")
    issue("name,attributes,enabled\nbo,x,#N/A\ncy,x,true\n", *options, expect=2, says="row 2")
    assert revoked() == ["ana"] and inspect("acme/public.json")["revoked_signers"] == []


@pytest.mark.parametrize("name", ["", "#REF!", "b\u200bo", "../bo", "/etc/bo", ".."])
def test_a_row_with_no_usable_name_may_be_anybodys(name):
    issue(people("bo,x", "cy,x"))
    text = people(f"{name},x", "cy,x", "di,x")
    issue(text, "--sync", MANY, expect=2, says="once every row has a name")
    assert sorted(path.name for path in Path().rglob("*.key")) == [
        f"{one}.key" for one in ["ana", "bo", "cy", "di"]
    ]
    assert revoked() == []


@pytest.mark.parametrize("rows", [["Sum,7"], ["Total:,7"], ["Summe,7"], ["Sum,7", "Average,3"]])
def test_a_row_of_totals_gets_no_key(rows):
    text = "name,level\nbo,3\ncy,4\n" + "".join(f"{row}\n" for row in rows)
    message = issue(text, "--columns", "level", expect=2, says="row of totals").message
    assert sorted(path.name for path in Path("keys").iterdir()) == ["bo.key", "cy.key"]
    flags = [word for run in offers(message) if run[0] == "--where" for word in run]
    issue(text, "--columns", "level", *flags, says="2 unchanged")


def test_someone_called_sum_is_a_person():
    assert names(people("bo,x", "Sum,y"), "--strict") == ["bo", "Sum"]
    assert names("name,v\nSum,3\nbo,3\ncy,3\n", "--columns", "v") == ["Sum", "bo", "cy"]


# Older keys


@pytest.mark.parametrize(
    "row", ["bo,a,", "bo,a;level=1,", "bo,,", f"bo,a;level=5,{day(9)}", "bo,a;level=5,2020-01-01"]
)
def test_a_key_that_grants_more_than_its_row_is_revoked(row):
    heading = "name,attributes,expires\n"
    issue(heading + "bo,a;level=5,\ncy,a,\n")
    shutil.copy("keys/bo.key", "old.key")
    issue(heading + f"{row}\ncy,a;b,\n", "--strict", says="has changed to revoke: key 2 (bo)")
    assert not opens("old.key", sealed("a"))
    assert revoked() == ["bo"]
    issue(heading + "bo,a;level=5,\n")
    assert opens("keys/bo.key", sealed("level = 5"))


@pytest.mark.parametrize("condition", ["status=active", "status!=terminated"])
def test_a_disabled_account_that_is_left_out_loses_its_key(condition):
    text = "name,attributes,status,site\nbo,x,active,a\ncy,x,active,a\ndi,x,active,b\n"
    issue(text, "--columns=")
    text = text.replace("bo,x,active", "bo,x,terminated")
    issue(text, "--where", condition, "--where", "site!=b", says="stay valid: key 1 (ana), key 4")
    assert revoked() == ["bo"]


def test_a_row_with_no_attribute_or_a_last_day_in_the_past_gets_no_key_and_is_no_failure():
    text = f"name,attributes,expires\nbo,x,{day(0)}\ncy,,\ndi,x,{day(-1)}\n"
    assert [key[0] for key in issued(text, "--strict", says="past gets no key: di")] == ["bo"]
    refusal(people("ed,x"), "--expires", day(-1), says="is in the past")


@pytest.mark.parametrize("options", [[], ["--sync"]])
def test_overwriting_allows_no_mass_revocation(options):
    issue(people("ana,x", *(f"p{i},x;y" for i in range(10))), MANY)
    text = people("ana,x", *(f"p{i},x" for i in range(0 if options else 10)), "new,x")
    Path("keys/new.key").write_text("in the way")
    issue(text, *options, MANY, expect=1, says="already exists")
    message = issue(text, *options, "-f", expect=1, says="more than a tenth").message
    assert revoked() == ["ana"]
    issue(text, *options, "-f", *offers(message)[-1])
    assert len(revoked()) == 11


def test_a_scheme_that_cannot_revoke_says_that_the_older_key_stays():
    cpabe("setup", "ibe", "--scheme", "bb1")
    for name, says in [("a", ""), ("b", "key 1 stays valid")]:
        options = ["keygen", "-a", "ibe", "--roster", "-", "-o", "keys"]
        keys = objects(*options, stdin=people(f"bo,{name}").encode(), says=says)
        assert [key["attributes"] for key in keys] == [[name]]
