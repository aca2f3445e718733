"""What directories and spreadsheets export. The people are made up, and the shapes are theirs."""

import json
import re
import shlex
import subprocess
import zipfile

import pytest

from cli.harness import cpabe, environment, inspect, objects, opens, sealed, write
from cli.test_roster_doubts import pasted
from machines import ROOT

GROUP = {"@odata.type": "#microsoft.graph.group"}
ENTRA = {
    "@odata.context": "https://graph.example/v1.0/$metadata#users",
    "value": [
        {
            "userPrincipalName": "bo@example.com",
            "displayName": "Bo Berg",
            "accountEnabled": True,
            "department": "Legal",
            "businessPhones": [],
            "memberOf": [GROUP | {"displayName": "Sales | Tools"}, GROUP | {"displayName": "All"}],
        },
        {"userPrincipalName": "cy@example.com", "accountEnabled": False, "department": "Legal"},
    ],
}
ACTIVE_DIRECTORY = (
    "#TYPE Selected.Microsoft.ActiveDirectory.Management.ADUser\r\n"
    '"SamAccountName","Name","Enabled","Department","MemberOf","accountExpires"\r\n'
    '"bo","Berg, Bo","True","Legal","CN=Audit,CN=Users,DC=example,DC=com;'
    'CN=R&D Oslo,OU=Groups,DC=example,DC=com","9223372036854775807"\r\n'
    '"cy","Dahl, Cy","False","Legal","","0"\r\n'
    '"di","Eng, Di","True","","CN=Audit,CN=Users,DC=example,DC=com","157469184000000000"\r\n'
).encode("utf-16")
OKTA = [
    {
        "id": f"00u{name}",
        "status": status,
        "type": {"id": "oty1"},
        "profile": {"login": f"{name}@example.com", "department": "Legal", "costCenter": "0100"},
        "credentials": {"emails": [{"value": f"{name}@example.com", "status": "VERIFIED"}]},
    }
    for name, status in [("bo", "ACTIVE"), ("cy", "DEPROVISIONED")]
]
KEYCLOAK = {
    "realm": "acme",
    "enabled": True,
    "groups": [{"name": "legal", "path": "/legal", "subGroups": []}],
    "users": [
        {
            "username": name,
            "enabled": enabled,
            "attributes": {"dept": ["board"]},
            "credentials": [{"type": "password", "secretData": "{}"}],
            "realmRoles": ["clerk"],
            "groups": ["/legal"],
        }
        for name, enabled in [("bo", True), ("cy", False)]
    ],
}
GOOGLE = (
    "First Name [Required],Last Name [Required],Email Address [Required],Password [Required],"
    "Org Unit Path [Required],Status [READ ONLY],Last Sign In [READ ONLY],Department\n"
    "Bo,Berg,bo@example.com,****,/Staff/Oslo,Active,2026/03/15 09:12:01,Legal\n"
    "Cy,Dahl,cy@example.com,****,/Staff,Suspended,Never logged in,Legal\n"
)
EXPORTS = {
    "entra.json": (
        json.dumps(ENTRA),
        {
            "bo@example.com": (
                ["department = legal", 'group = "sales | tools"', "group = all"],
                None,
            )
        },
    ),
    "ad.csv": (
        ACTIVE_DIRECTORY,
        {
            "bo": (["department = legal", "group = audit", 'group = "r&d oslo"'], None),
            "di": (["group = audit"], "2099-12-31"),
        },
    ),
    "okta.json": (
        json.dumps(OKTA, indent=2),
        {"bo@example.com": (["dept = legal", "cost = text(0100)"], None)},
    ),
    "realm.json": (
        json.dumps(KEYCLOAK, indent=2),
        {"bo": (["group = /legal", "role = clerk"], None)},
    ),
    "google.csv": (
        GOOGLE,
        {"bo@example.com": (["department = legal", "unit = /staff/oslo"], None)},
    ),
}
KEYGEN = ["keygen", "-a", "acme", "-o", "keys"]


def options_in_the_manual(file):
    page = (ROOT / "man" / "cpabe-roster.7").read_text().replace("\\e\n", "")
    return shlex.split(re.search(f"^--roster {re.escape(file)} .*", page, re.MULTILINE)[0])


@pytest.mark.parametrize("file", EXPORTS)
def test_an_export_goes_to_keys_with_the_command_in_the_manual(file):
    text, expected = EXPORTS[file]
    write(file, text)
    keys = objects(*KEYGEN, "--strict", *options_in_the_manual(file))
    assert {key["name"]: (key["attributes"], key["expires"]) for key in keys} == expected
    assert opens(keys[0]["file"], sealed(" && ".join(keys[0]["attributes"])))


@pytest.mark.parametrize("file", EXPORTS)
def test_given_only_its_columns_an_export_is_refused_once_with_the_flags_that_read_it(file):
    text, expected = EXPORTS[file]
    write(file, text)
    manual = options_in_the_manual(file)
    options = [*KEYGEN, "--roster", file, "--columns", manual[manual.index("--columns") + 1]]
    if file == "ad.csv":  # it has a column Name, which would do
        options += ["--name-column", "SamAccountName"]
    message = cpabe(*options, expect=2, says="a disabled account").message
    keys = objects(*options, "--strict", *pasted(message))
    assert {key["name"]: (key["attributes"], key["expires"]) for key in keys} == expected


@pytest.mark.parametrize(
    ("rows", "login", "state"),
    [("users", "primaryEmail", "suspended"), ("Resources", "userName", "active")],
)
def test_googles_api_and_scim_whose_name_is_an_object(rows, login, state):
    users = [
        {login: name, "name": {"givenName": "B"}, state: has_left == (state != "active"), "v": "x"}
        for name, has_left in [("bo", False), ("cy", True)]
    ]
    options = [*KEYGEN, "--roster", write("users.json", json.dumps({rows: users})), "--columns=v"]
    keys = objects(*options, *pasted(cpabe(*options, expect=2).message))
    assert [key["name"] for key in keys] == ["bo"]


def test_one_page_of_an_export_is_refused_and_several_are_read():
    first = json.dumps(ENTRA | {"@odata.nextLink": "https://graph.example/next"})
    options = [*KEYGEN, "--dry-run", *options_in_the_manual("entra.json")]
    write("entra.json", first)
    cpabe(*options, expect=2, says="more pages")
    write("entra.json", first + "\n" + json.dumps(ENTRA).replace("bo@", "di@"))
    keys = objects(*options, *pasted(cpabe(*options, expect=2).message), "--strict")
    assert [key["name"] for key in keys] == ["bo@example.com", "di@example.com"]


def follow_the_pipe_in_the_hint(file, says, options):
    message = cpabe(*KEYGEN, "--roster", file, expect=2, says=says).message
    pipe = message.splitlines()[-1].removesuffix("...") + "-a acme -o keys " + options
    subprocess.run(["bash", "-o", "pipefail", "-c", pipe], env=environment(), check=True)


def test_the_error_for_xlsx_gives_a_pipe_that_works():
    main = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
    office = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    package = "http://schemas.openxmlformats.org/package/2006"
    kind = "application/vnd.openxmlformats-officedocument.spreadsheetml"
    texts = "".join(f"<si><t>{text}</t></si>" for text in ["Name", "Hired", "Zo\u00eb"])
    parts = {
        "[Content_Types].xml": f'<Types xmlns="{package}/content-types">'
        f'<Override PartName="/xl/workbook.xml" ContentType="{kind}.sheet.main+xml"/>'
        f'<Override PartName="/xl/worksheets/sheet1.xml" ContentType="{kind}.worksheet+xml"/>'
        f'<Override PartName="/xl/styles.xml" ContentType="{kind}.styles+xml"/>'
        f'<Override PartName="/xl/sharedStrings.xml" ContentType="{kind}.sharedStrings+xml"/>'
        "</Types>",
        "xl/workbook.xml": f'<workbook {main} xmlns:r="{office}"><fileVersion appName="xl"/>'
        '<workbookPr/><sheets><sheet name="Staff" sheetId="1" r:id="rId1"/></sheets></workbook>',
        "xl/_rels/workbook.xml.rels": f'<Relationships xmlns="{package}/relationships">'
        f'<Relationship Id="rId1" Type="{office}/worksheet" Target="worksheets/sheet1.xml"/>'
        "</Relationships>",
        "xl/sharedStrings.xml": f"<sst {main}>{texts}</sst>",
        "xl/styles.xml": f'<styleSheet {main}><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/>'
        "</cellXfs></styleSheet>",
        "xl/worksheets/sheet1.xml": f'<worksheet {main}><dimension ref="A1:B2"/><sheetData>'
        '<row r="1"><c r="A1" t="s"><v>0</v></c><c r="B1" t="s"><v>1</v></c></row>'
        '<row r="2"><c r="A2" t="s"><v>2</v></c><c r="B2" s="1"><v>44259</v></c></row>'
        "</sheetData></worksheet>",
    }
    with zipfile.ZipFile("Bo's staff.xlsx", "w", zipfile.ZIP_DEFLATED) as workbook:
        for name, text in parts.items():
            workbook.writestr(name, text)
    follow_the_pipe_in_the_hint("Bo's staff.xlsx", "is an Excel workbook", "--columns hired")
    assert inspect("keys/Zo\u00eb.key")["attributes"] == ["hired = 2021-03-04"]


@pytest.mark.parametrize("start", ["", "version: 1\n\n", "# people,\n  example.com\n"])
def test_the_error_for_ldif_gives_a_pipe_that_works(start):
    write(
        "staff.ldif",
        f"{start}dn: ou=people,dc=example\nou: people\n\n"
        "dn: uid=bo,ou=people,dc=example\nuid: bo\nl:: VHJvbXPDuA==\njpegPhoto:: /9j/4AAQ\n"
        "memberOf: cn=legal,ou=groups,\n dc=example\nmemberOf: cn=audit,ou=groups,dc=example\n",
    )
    follow_the_pipe_in_the_hint(
        "staff.ldif",
        "is LDIF",
        "--name-column uid --where uid!= --columns l,memberOf=group "
        "--extract 'memberOf=^cn=([^,]+)'",
    )
    attributes = inspect("keys/bo.key")["attributes"]
    assert attributes == ["l = troms\u00f8", "group = legal", "group = audit"]
