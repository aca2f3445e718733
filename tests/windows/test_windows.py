"""What is particular to Windows, and crossing to Linux. under_wine.sh makes `cpabe` the zip's."""

import os
import random
import re
import subprocess
import termios
import time
from pathlib import Path

import pytest

from cli.harness import (
    PROGRAM,
    PUBLIC,
    Terminal,
    cpabe,
    decrypt,
    encrypt,
    environment,
    keygen,
    mode,
    sealed,
    snapshot,
    write,
)
from cli.vaults import files_in
from machines import BUILD, EXHAUSTIVE, ROOT, native_backends

UNPACKED = PROGRAM.parent.parent / "unpacked"
ALL_BYTES = bytes(range(256)) * 999 + b"\r\n\x1a\n"
TO_STAFF = ["-P", PUBLIC, "-p", "staff"]


def on_linux(*arguments, **options):
    return cpabe(*arguments, program=BUILD / "cpabe", **options)


def as_windows_writes(path):
    return "Z:" + os.path.abspath(path).replace("/", "\\")


def imports_of(path):
    listing = subprocess.check_output(["x86_64-w64-mingw32-objdump", "-p", path], text=True)
    return {name.lower() for name in re.findall(r"DLL Name: (\S+)\.dll", listing)}


def test_the_zip_needs_nothing_installed():
    own = {"kernel32", "ntdll", "msvcrt", "advapi32", "shell32", "bcrypt"}
    for path in [*UNPACKED.glob("*.exe"), UNPACKED / "library/libcpabe.dll"]:
        assert {"kernel32"} <= imports_of(path) <= own, path
    notices = (UNPACKED / "NOTICES.txt").read_text()
    assert all(name in notices for name in ("libsodium", "zstd", "PCRE2", "utf8proc", "mingw"))
    for page in [UNPACKED / "README.html", *UNPACKED.glob("manual/*")]:
        for target in re.findall(r'class="Xr" href="([^"]*cpabe[^"]*)"', page.read_text()):
            assert (page.parent / target).exists()
    assert len(list(UNPACKED.glob("manual/*"))) == len(list(ROOT.glob("man/*")))


@pytest.mark.parametrize("unit", ["lanes_avx2", "lanes_avx512", "lanes_ifma"])
def test_no_wide_move_needs_an_aligned_stack(unit):
    (path,) = (ROOT / "build-windows/src").rglob(f"{unit}.cpp.obj")
    listing = subprocess.check_output(["x86_64-w64-mingw32-objdump", "-d", path], text=True)
    moves = re.findall(r"\t(vmov\w+) .*(?:%[yz]mm.*\(|\(.*%[yz]mm)", listing)
    assert moves and [name for name in moves if re.match("vmov(dqa|ap|nt)", name)] == []


@pytest.mark.parametrize("backend", [machine.backend for machine in native_backends()])
def test_files_cross_through_binary_pipes_on_each_backend(backend):
    chosen = {"CPABE_BACKEND": backend}
    assert backend in cpabe("--version", env=chosen).stdout.decode()
    policy = "staff and dept = legal and level >= 3"
    ours = encrypt(policy, "--compress", stdin=ALL_BYTES, env=chosen).stdout
    assert on_linux("decrypt", "-k", "ana.key", stdin=ours).stdout == ALL_BYTES
    theirs = on_linux("encrypt", "-P", PUBLIC, "-p", policy, stdin=ALL_BYTES).stdout
    assert decrypt(stdin=theirs, env=chosen).stdout == ALL_BYTES


def test_both_systems_run_one_authority():
    on_linux("keygen", "-a", "acme", "-n", "bo", "-o", "bo.key", "staff")
    cpabe("revoke", "-a", "acme", "bo")
    on_linux("list", "-a", "acme", "--verify")
    on_linux("decrypt", "-k", "bo.key", sealed("staff"), expect=3, says="revoked")


def test_unicode_and_long_paths_as_windows_writes_them():
    path = write("/".join(["Büro 名前 🔑" + "x" * 40] * 8) + "/plan é.txt", "text")
    encrypt("staff", "--rm", as_windows_writes(path))
    assert not path.exists()
    decrypt(f"{path}.cpabe".replace("/", "\\"))
    assert path.read_text() == "text"


def test_wildcards_are_expanded_as_a_shell_would():
    for name in ["a.doc", "B.DOC", "c.docx", ".hidden.doc", "sub/d.doc"]:
        write(f"papers/{name}", name)
    encrypt("staff", "papers\\*.doc")
    made = {path.name for path in Path("papers").rglob("*.cpabe")}
    assert made == {"a.doc.cpabe", "B.DOC.cpabe"}
    encrypt("staff", "papers\\*.pdf", expect=1, says="matches no file")


def test_the_keyring_is_in_the_application_data():
    usual = {"XDG_CONFIG_HOME": "", "XDG_STATE_HOME": ""}
    cpabe("import", "ana.key", env=usual)
    assert cpabe("decrypt", "-c", sealed("staff", env=usual), env=usual).stdout == b"secret"
    users = Path(os.environ["WINEPREFIX"], "drive_c/users")
    assert list(users.glob("*/AppData/Roaming/cpabe/keys/*.key"))
    assert list(users.glob("*/AppData/Local/cpabe/public-keys/*"))


def test_secrets_are_for_their_owner_alone():
    """Wine keeps an ACL as a mode, and gives the owner's rights to the group too."""
    decrypt(sealed("staff"))
    others = {name: mode(name) & 0o007 for name in ["acme/master.json", "ana.key", "file"]}
    assert others == dict.fromkeys(others, 0)
    assert mode(PUBLIC) & mode("file.cpabe") & 0o004


def test_a_replacement_waits_for_a_scanner():
    path = sealed("staff", data=b"old")
    before = path.read_bytes()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "env": environment()}
    with subprocess.Popen([PROGRAM.parent / "helper", "hold", path], **pipes) as scanner:
        assert scanner.stdout.readline() == b"held\n"
        command = [PROGRAM, "encrypt", *TO_STAFF, "-f", write("file", "new")]
        with subprocess.Popen(command, env=environment()) as writer:
            while writer.poll() is None and not list(Path().glob(".cpabe-tmp-*")):
                time.sleep(0.01)
            time.sleep(0.5)
            assert (writer.poll(), path.read_bytes()) == (None, before)
            scanner.stdin.close()
    assert (writer.returncode, decrypt("-c", path).stdout) == (0, b"new")
    assert list(Path().glob(".cpabe*")) == []


def test_a_vault_crosses_both_ways():
    files = {"a.txt": b"a", "Büro/名前.bin": random.randbytes(300_000), "Büro/empty": b""}
    for name, data in files.items():
        write(f"study/{name}", data)
    for writer, reader, vault in [(cpabe, on_linux, "one"), (on_linux, cpabe, "two")]:
        writer("vault", "put", "study", vault, *TO_STAFF)
        reader("vault", "get", vault, "-k", "ana.key", "-o", f"from-{vault}")
        assert files_in(f"from-{vault}") == files
    os.remove("study/a.txt")
    cpabe("vault", "put", "study", "one", *TO_STAFF, "--delete")
    assert b"a.txt" not in on_linux("vault", "ls", "one", "-k", "ana.key").stdout
    cpabe("vault", "check", "one", "-k", "ana.key")


@pytest.mark.parametrize(
    "name",
    ["..\\escaped", "C:escaped", "good:stream", "NUL", "con.txt", "good.", "good ", "a?", "GOOD"],
)
def test_no_name_in_a_vault_escapes_or_overwrites(name):
    write("study/good", "good")
    write(f"study/{name}", "other")
    on_linux("vault", "put", "study", "shared", *TO_STAFF)
    before = snapshot()
    cpabe("vault", "get", "shared", "-k", "ana.key", "-o", "out/in", "-f", expect=1)
    new = {path: data for path, data in snapshot().items() if before.get(path) != data}
    assert new in ({"out/in/good": b"good"}, {"out/in/GOOD": b"other"})
    assert cpabe("vault", "cat", "shared", "good", "-k", "ana.key").stdout == b"good"


def test_no_entry_replaces_a_file_by_another_name_or_with_a_link_that_fails():
    write("study/PLAN.txt", "planted")
    os.symlink("/etc/hosts", "study/notes")
    on_linux("vault", "put", "study", "shared", *TO_STAFF)
    mine = {"plan.txt": b"mine", "notes": b"mine"}
    for name, data in mine.items():
        write(f"out/{name}", data)
    cpabe("vault", "get", "shared", "-k", "ana.key", "-o", "out", "-f", expect=1)
    assert files_in("out") == mine


def test_another_spelling_of_the_input_is_no_output():
    write("plan.txt", "text")
    for output in ["PLAN.TXT", "plan.txt.", "plan.txt:stream"]:
        assert encrypt("staff", "plan.txt", "-f", "-o", output, expect=None).returncode in (1, 2)
    assert [path.read_text() for path in Path().glob("[pP]*")] == ["text"]


def test_exec_passes_variables_arguments_and_the_exit_code():
    path = sealed("staff", data="WORD='sésame'\r\n".encode())
    arguments = ['a "b" \\', "", "%PATH%", "*"]
    helper = as_windows_writes(UNPACKED / "library/helper.exe")
    shown = cpabe("exec", "-k", "ana.key", path, "--", helper, "show", "WORD", *arguments, expect=7)
    assert shown.stdout.decode().splitlines() == ["sésame", *arguments]
    path = sealed("staff", data=b"Path=evil\n")
    cpabe("exec", "-k", "ana.key", path, "--", helper, "show", "PATH", expect=2)


def test_edit_runs_an_editor():
    path = sealed("staff", data=b"one\n")
    editor = f'"{as_windows_writes(UNPACKED / "library/helper.exe")}" append'
    cpabe("edit", "-k", "ana.key", "-P", PUBLIC, path, env={"EDITOR": editor, "VISUAL": ""})
    assert decrypt("-c", path).stdout == b"one\nedited\n"
    (temporary,) = Path(os.environ["WINEPREFIX"]).glob("drive_c/users/*/Temp")
    assert list(temporary.rglob("file")) == []


def typing(keys, *arguments):
    """Wine makes a console of a terminal, but takes it over only at the first read."""
    console = Terminal("decrypt", "-k", "bo.key", *arguments).wait_for("assphrase")
    while termios.tcgetattr(console.descriptor)[3] & termios.ICANON:
        time.sleep(0.01)
    os.write(console.descriptor, keys.encode())
    return console


def test_the_console_asks_for_a_passphrase_and_takes_ctrl_c():
    keygen("bo", "staff", "--protect", "--new-passphrase-file", write("words", "très secret\n"))
    path = sealed("staff", data="Grüße".encode())
    console = typing("très secret\r", "-c", path)
    assert console.finish() == 0
    assert "Grüße" in console.screen.decode() and b"secret" not in console.screen
    console = typing("tr\x03", path)
    assert console.finish() == 0xC000013A % 256 and not os.path.exists("file")


def test_the_library():
    os.rename("acme", "Büro")
    made = cpabe("library", "Büro\\public.json", program="helper").stdout
    assert on_linux("decrypt", "-k", "ana.key", stdin=made).stdout == b"from the DLL"


def test_the_classic_commands_and_the_age_plugin():
    cpabe(program="cpabe-setup")
    cpabe("-o", "own", "pub_key", "master_key", "staff", program="cpabe-keygen")
    cpabe("pub_key", write("note", "text"), "staff", program="cpabe-enc")
    cpabe("pub_key", "own", "note.cpabe", program="cpabe-dec")
    assert Path("note").read_text() == "text"

    def age(*arguments, given):
        return subprocess.check_output(["age", *arguments], input=given, env=environment())

    recipient = cpabe("age-recipient", *TO_STAFF).stdout.decode().strip()
    identity = write("identity", cpabe("age-identity", "-k", "ana.key").stdout)
    assert age("-d", "-i", identity, given=age("-r", recipient, given=ALL_BYTES)) == ALL_BYTES


@pytest.mark.skipif(not EXHAUSTIVE, reason="only test-all builds them")
def test_the_unit_tests():
    assert b"All tests passed" in cpabe(program="unit_tests").stdout


@pytest.mark.skipif(not EXHAUSTIVE, reason="only test-all installs PowerShell")
def test_completion_in_powershell():
    """It is PowerShell for Linux, which finds the command's wrapper."""
    lines = ["cpabe dec", "cpabe vault ", "cpabe setup --curve=bn", "cpabe decrypt -k an"]
    script = f". '{UNPACKED}/cpabe.ps1'\n" + "".join(
        f"(TabExpansion2 '{line}' {len(line)}).CompletionMatches.CompletionText -join ' '\n"
        for line in lines
    )
    command = [ROOT / "build/tools/powershell/bin/pwsh", "-NoProfile", write("try.ps1", script)]
    variables = environment(
        DOTNET_ROOT=str(ROOT / "build/tools/powershell/lib/dotnet"),
        DOTNET_SYSTEM_GLOBALIZATION_INVARIANT="1",
        POWERSHELL_TELEMETRY_OPTOUT="1",
        POWERSHELL_UPDATECHECK="Off",
    )
    offered = subprocess.check_output(command, env=variables, text=True).splitlines()
    assert offered == ["decrypt declare", "put ls get cat check", "--curve=bn254", "./ana.key"]
