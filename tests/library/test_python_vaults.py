"""Python's Vault."""

import datetime
import gc
import io
import os
import random
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from cli import harness
from cli.harness import PUBLIC, keygen, write
from cli.vaults import object_of, put, study
from library.test_python import cpabe


@pytest.fixture(autouse=True)
def source(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    harness.cpabe("setup", "acme")
    keygen("ana", "staff", "dept = legal"), keygen("bo", "staff")
    study()


def test_it_lists_what_the_key_opens():
    write("study/\udcff", ""), os.symlink("\udcfe", "study/link")
    os.utime("study/readme.txt", (0, 86_400))
    put()
    vault = cpabe.Vault(Path("shared"), "bo.key")
    assert [one.path for one in vault] == [
        "link",
        "readme.txt",
        "visits",
        "visits/march.csv",
        "\udcff",
    ]
    day = datetime.datetime(1970, 1, 2, tzinfo=datetime.timezone.utc)
    assert vault.list("*.txt") == [("readme.txt", "file", 8, day, "staff", None, None)]
    assert vault.list("link")[0].target == "\udcfe" and vault.read(vault.list()[-1]) == b""
    for missing in ("legal/merger.txt", "nothing"):
        for method in (vault.open, vault.list):
            with pytest.raises(
                FileNotFoundError, match="is not among what the keys open"
            ) as caught:
                method(missing)
            assert isinstance(caught.value, cpabe.Error) and caught.value.reason == "not-found"
    with pytest.raises(cpabe.InvalidInput, match="is a directory"):
        vault.open("visits")
    with pytest.raises(cpabe.AccessDenied):
        cpabe.Vault("shared", keygen("cy", "guest"))
    with pytest.raises(cpabe.InvalidInput, match="is not a vault"):
        cpabe.Vault("study", "bo.key")


@pytest.mark.parametrize("form", [[], ["--compress"]])
def test_a_file_seeks_and_reads_as_its_plaintext_does(form):
    data = random.randbytes(2_500_000)
    write("study/large", data)
    with zipfile.ZipFile("study/all.zip", "w") as archive:
        archive.writestr("inner.txt", "inside")
    put(*form)
    vault = cpabe.Vault("shared", "ana.key")

    def wander(seed):
        draw, plain = random.Random(seed), io.BytesIO(data)
        with vault.open("large") as file:
            for _ in range(30):
                at, size = (
                    draw.choice([0, 65_535, 2**20, len(data), draw.randrange(3_000_000)]),
                    draw.choice([1, 70_000, -1]),
                )
                assert (file.seek(at), file.read(size), file.tell()) == (
                    plain.seek(at),
                    plain.read(size),
                    plain.tell(),
                )
            assert file.seek(-3, os.SEEK_END) == len(data) - 3 and file.read() == data[-3:]

    wander(3)  # from its first object on, a vault keeps their folder open
    gc.collect()  # and so may that of an earlier test
    descriptors = os.listdir("/proc/self/fd")
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(wander, range(3)))
    assert os.listdir("/proc/self/fd") == descriptors
    file = vault.open("all.zip")
    vault = None
    assert zipfile.ZipFile(file).read("inner.txt") == b"inside"


def test_damage_is_met_where_it_is_read_and_under_a_demand_at_once():
    data = random.randbytes(200_000)
    write("study/large", data)
    put("--sign", keygen("pub", "--signing", "steward"))
    vault, demanding = (
        cpabe.Vault("shared", "ana.key"),
        cpabe.Vault("shared", "ana.key", trust=PUBLIC, signer="pub"),
    )
    assert (
        demanding.list("large")[0].signer["verified"]
        and not vault.list("large")[0].signer["verified"]
    )
    early, path = demanding.open("large"), object_of("large")
    path.write_bytes(harness.flipped(path.read_bytes(), 150_000))
    assert early.read() == data  # from its own copy
    with vault.open("large") as file:
        assert file.read(1000) == data[:1000]
        with pytest.raises(cpabe.Damaged, match="large: damaged"):
            file.read()
    with pytest.raises(cpabe.Damaged):
        demanding.open("large")
    with pytest.raises(cpabe.UntrustedSigner):
        cpabe.Vault("shared", "ana.key", trust=PUBLIC, signer="eve")
    path.unlink(), next(Path("shared/parts").iterdir()).unlink()
    for attempt in (lambda: vault.open("large"), lambda: cpabe.Vault("shared", "ana.key")):
        with pytest.raises(cpabe.NotArrived):
            attempt()
