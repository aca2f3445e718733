"""Records under data keys, on one thread, beside their peers and their targets.

usage: data_keys.py BUILD [RECORDS]

Ours and the peer take turns in rounds, and each figure is the least of its rounds. The libraries'
figures leave out the first record of each policy, which has a line of its own. The command's are
for a whole run over all the records.
"""

import ctypes
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from nacl import bindings

BUILD = Path(sys.argv[1]).resolve()
COUNT = int(sys.argv[2]) if len(sys.argv) > 2 else 1_000_000
ROUNDS, SIZE = 5, 49

sys.path.insert(0, str(BUILD / "python"))
import cpabe  # noqa: E402

POLICIES = [f"staff and dept = d{index % 5} and site = s{index // 5}" for index in range(20)]
ATTRIBUTES = ["staff", *(f"dept = d{i}" for i in range(5)), *(f"site = s{i}" for i in range(4))]
PUBLIC, ONE = "acme/public.json", ctypes.c_size_t
Work = Callable[[], object]


def seconds(work: Work) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def row(
    name: str, ours: float, peer: float, ratio: float, target: float, is_most: bool = True
) -> None:
    verdict = "met" if (ratio <= target if is_most else ratio >= target) else "MISSED"
    bound = f"{'at most' if is_most else 'at least'} {target}"
    print(f"{name:38} {ours:8.2f} {peer:8.2f} {ratio:7.2f}  {bound:12} {verdict}", flush=True)


def race(name: str, count: int, ours: Work, peer: Work, most: float) -> None:
    times = [(seconds(ours), seconds(peer)) for _ in range(ROUNDS)]
    mine, theirs = (min(column) / count * 1e6 for column in zip(*times, strict=True))
    row(name, mine, theirs, mine / theirs, most)


def compiled_loops() -> ctypes.CDLL:
    here = Path(__file__).resolve().parent
    linking = [f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-lcpabe", "-lsodium"]
    command = ["cc", "-O2", "-shared", "-fPIC", f"-I{here.parents[1]}/src/api", "-o", "loops.so"]
    subprocess.run([*command, here / "data_keys_loops.c", *linking], check=True)
    return ctypes.CDLL("./loops.so")


def checked(function: Callable[..., int], *arguments: object) -> Work:
    def work() -> None:
        assert function(*arguments) == 0

    return work


def libraries(loops: ctypes.CDLL, count: int, signed: bool) -> None:
    messages = [os.urandom(SIZE) for _ in range(count)]
    policies = [POLICIES[index % 20] for index in range(count)]
    store: dict[str, bytes] = {}
    writer = cpabe.Encryptor(PUBLIC, data_keys=store, threads=1, sign="pen" if signed else None)
    demand = {"trust": PUBLIC, "signed_by": "staff"} if signed else {}
    reader = cpabe.Decryptor("key", data_keys=store, threads=1, **demand)
    first: list[bytes] = []
    making = seconds(lambda: first.extend(writer.encrypt_many(messages[:20], policies[:20])))
    opening = seconds(lambda: reader.decrypt_many(first, raise_errors=True))
    sealed = writer.encrypt_many(messages, policies, raise_errors=True)
    assert reader.decrypt_many(sealed) == messages

    plain, theirs, n = b"".join(messages), ctypes.create_string_buffer(65 * count), ONE(count)
    texts = (ctypes.c_char_p * 20)(*(policy.encode() for policy in POLICIES))
    encrypt = checked(loops.batches, writer._handle, plain, ONE(SIZE), n, texts, ONE(20))
    stored = b"".join(sealed), ONE(len(sealed[0]))
    decrypt = checked(loops.batches, reader._handle, *stored, n, None, ONE(0))
    if signed:
        race(
            "C, signed, over Ed25519",
            count,
            encrypt,
            checked(loops.bare_sign, plain, theirs, n),
            1.3,
        )
        race("C, verified", count, decrypt, checked(loops.bare_verify, plain, theirs, n), 1.3)
        return
    print(f"A data key takes {making * 50:.1f} ms to make, and {opening * 50:.1f} ms to open")
    race(
        "C, encrypt, over the AEAD",
        count,
        encrypt,
        checked(loops.bare_encrypt, plain, theirs, n),
        3,
    )
    race("C, decrypt", count, decrypt, checked(loops.bare_decrypt, plain, theirs, n), 3)

    seal = bindings.crypto_aead_chacha20poly1305_ietf_encrypt
    unseal = bindings.crypto_aead_chacha20poly1305_ietf_decrypt
    key, nonce = os.urandom(32), os.urandom(12)
    boxes = [seal(one, None, nonce, key) for one in messages]
    race(
        "Python, encrypt, over PyNaCl",
        count,
        lambda: writer.encrypt_many(messages, policies),
        lambda: [seal(one, None, nonce, key) for one in messages],
        1,
    )
    race(
        "Python, decrypt",
        count,
        lambda: reader.decrypt_many(sealed),
        lambda: [unseal(one, None, nonce, key) for one in boxes],
        1,
    )


def command(source: str, target: str, *arguments: str) -> tuple[float, int]:
    """Its seconds, and its peak of memory in KiB. A child of this process would count ours too."""
    whole = ["time", "-f%M", "-opeak", str(BUILD / "cpabe"), *arguments, "--records", "-j1"]
    with open(source, "rb") as lines, open(target, "wb") as answers:
        took = seconds(lambda: subprocess.run(whole, stdin=lines, stdout=answers, check=True))
    return took, int(Path("peak").read_text())


def write_lines(name: str, count: int) -> None:
    with open(name, "w") as file:
        for index in range(count):
            text = os.urandom(SIZE).hex()[:SIZE]
            print(
                json.dumps({"id": index, "text": text, "policy": POLICIES[index % 20]}), file=file
            )


def commands(keys: str, without: dict[str, float]) -> None:
    ways = {"encrypt": ["-P", PUBLIC], "decrypt": ["-k", "key"]}
    for (step, options), source in zip(ways.items(), ["", ".encrypt"], strict=True):
        if step not in without:
            runs = [command(f"few{source}", f"few.{step}", step, *options) for _ in range(2)]
            without[step] = min(runs)[0] / 4000 * 1e6
        options += ["--data-keys", keys]
        took, peak = command(f"all{source}", f"all.{step}", step, *options)
        ours = took / COUNT * 1e6
        row(
            f"--records, {step}, times as fast",
            ours,
            without[step],
            without[step] / ours,
            50,
            False,
        )
        subprocess.run(f"head -n {COUNT // 10} all{source} > tenth", shell=True, check=True)
        spare = [f"{keys}-spare" if step == "encrypt" and one == keys else one for one in options]
        low = command("tenth", os.devnull, step, *spare)[1]
        row("  its MiB, over a tenth's", peak / 1024, low / 1024, peak / low, 1.1)


def rotation(authority: cpabe.Authority, keys: str) -> None:
    name = os.urandom(4).hex()
    authority.issue("staff", name=name)
    authority.revoke(name)
    rewrap = [
        BUILD / "cpabe",
        "rewrap",
        "-q",
        "-j1",
        "-k",
        "acme/master.json",
        "-P",
        PUBLIC,
        "-r",
        keys,
    ]
    took = seconds(lambda: subprocess.run(rewrap, check=True))
    row(f"Rotating {len(os.listdir(keys))} data keys, in seconds", took, 1, took, 1)


def main() -> None:
    version = subprocess.check_output([BUILD / "cpabe", "--version"], text=True).strip()
    print(f"\n{COUNT:,} records of {SIZE} bytes; {version}; microseconds, ours and the peer's")
    os.environ["XDG_STATE_HOME"] = os.path.abspath("state")
    authority, loops = cpabe.Authority.create("acme"), compiled_loops()
    authority.issue(*ATTRIBUTES).save("key")
    authority.issue("staff", name="pen", signing=True).save("pen")
    write_lines("all", COUNT)
    write_lines("few", 4000)
    without: dict[str, float] = {}
    for revoked in [0, 1000]:
        if revoked:
            print(f"\nWith {revoked:,} of 3,000 keys revoked at random, beside the same peers")
            authority.revoke(serials=random.sample(range(10, 3000), revoked), allow_unissued=True)
        libraries(loops, COUNT // ROUNDS, signed=False)
        libraries(loops, COUNT // ROUNDS // 50, signed=True)
        commands(f"keys-{revoked}", without)
        rotation(authority, f"keys-{revoked}")


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    main()
