"""The second implementation reads the program's vaults. tests/cli has those that it writes."""

import os
import random
import stat

import pytest

from second import vault
from second.authority import Authority, on_one_curve


@on_one_curve
@pytest.mark.parametrize("form", [[], ["--compress", "--sign", "pub"]])
def test_a_vault_is_read_as_the_format_says(tmp_path, curve, form):
    acme, source = Authority(tmp_path, curve), tmp_path / "study"
    ana = acme.issue("ana", "staff", "legal")
    acme.run("keygen", "-a", "acme", "-n", "pub", "-o", "pub", "--signing", "steward")
    for name in ["legal/cases", "a/empty"]:
        (source / name).mkdir(parents=True)
    sizes = {"a.txt": 0, "a/b": 65_536, "legal/cases/\udcff": 1_200_000, "z": 7}
    for name, size in sizes.items():
        (source / name).write_bytes(random.randbytes(size))
    (source / "link").symlink_to("a/b")
    os.utime(source / "z", ns=(0, -5))
    rule = '[[rule]]\npath = "{}"\npolicy = "{}"\n'
    rules = rule.format("/legal/", "staff and legal") + rule.format("*", "staff")
    (source / ".cpabe.toml").write_text('public_key = "../acme/public.json"\n' + rules)
    acme.run("vault", "put", "study", "shared", *form)
    (source / "a.txt").rename(source / "legal/b.txt")
    acme.run("vault", "put", "study", "shared", *form)

    expected = {}
    for path in set(source.rglob("*")) - {source / ".cpabe.toml"}:
        own = path.lstat()
        kind, data = vault.DIRECTORY, None
        if stat.S_ISLNK(own.st_mode):
            kind, data = vault.LINK, os.fsencode(os.readlink(path))
        elif stat.S_ISREG(own.st_mode):
            kind, data = vault.FILE, path.read_bytes()
        name = os.fsencode(path.relative_to(source))
        expected[name] = vault.Entry(kind, own.st_mode & 0o777, own.st_mtime_ns, data)
    trusted = acme.key("acme/public.json") if form else None
    assert vault.read(ana, tmp_path / "shared", trusted=trusted) == expected
    of_staff = vault.read(acme.issue("bo", "staff"), tmp_path / "shared")
    assert of_staff == {name: one for name, one in expected.items() if b"legal" not in name}
