"""A folder and a home of its own for one round of a case, and inputs drawn afresh."""

import os
import random
import shutil
import subprocess
from functools import cached_property, partial
from pathlib import Path

import cpabe
from machines import BUILD

from . import Step
from .least import Least, spawn

ROWS = 3  # of the usual policy


def word() -> str:
    return "w" + os.urandom(5).hex()


def words(count: int) -> list[str]:
    return [word() for _ in range(count)]


def all_of(attributes: list[str]) -> str:
    return " and ".join(attributes)


def prose(size: int) -> bytes:
    """Lines that compress to about a half."""
    return os.urandom(size // 2 + 32).hex("\n", 32).encode()[:size]


class World:
    """It makes its folder the working directory."""

    def __init__(self, folder: Path, least: Least) -> None:
        self.folder, self.least = folder, least
        (folder / "work").mkdir()
        os.chdir(folder / "work")
        for name in [name for name in os.environ if name.startswith(("XDG_", "CPABE_KEY"))]:
            del os.environ[name]
        os.environ["HOME"] = str(folder)
        if not os.environ["PATH"].startswith(f"{BUILD}:"):
            os.environ["PATH"] = f"{BUILD}:{os.environ['PATH']}"
        self.attributes = words(ROWS)
        self.policy = all_of(self.attributes)

    def program(self, name: str, *arguments: object) -> Step:
        return partial(spawn, name, *arguments)

    def command(self, name: str, *arguments: object) -> Step:
        """The step that runs `cpabe NAME`. Call it at once to prepare something."""
        return self.program("cpabe", name, "-q", *arguments)

    def output(self, *command: str) -> str:
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    @cached_property
    def authority(self) -> cpabe.Authority:
        """In the directory `acme`."""
        return cpabe.Authority.create("acme")

    @cached_property
    def public(self) -> str:
        return str(self.authority.directory / "public.json")

    def key_of(self, attributes: list[str], signing: bool = False) -> str:
        path = os.path.abspath(f"{word()}.key")
        self.authority.issue(*attributes, name=word(), signing=signing).save(path)
        return path

    @cached_property
    def key(self) -> str:
        """It satisfies `policy`."""
        return self.key_of(self.attributes)

    @cached_property
    def encryptor(self) -> cpabe.Encryptor:
        return cpabe.Encryptor(self.public)

    def file(self, data: bytes | str, name: str = "") -> str:
        path = Path(name or word())
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        return str(path)

    def encrypted(self, data: bytes, policy: str = "", name: str = "") -> str:
        contents = self.encryptor.encrypt(data, policy or self.policy)
        return self.file(contents, name or f"{word()}.cpabe")

    def messages(self, count: int) -> list[tuple[bytes, str]]:
        """Short ones, each with the policy."""
        return [(prose(random.randrange(20, 200)), self.policy) for _ in range(count)]

    def ciphertexts(self, count: int) -> list[bytes]:
        return self.encryptor.encrypt_many(self.messages(count))

    def tree(self, count: int) -> list[str]:
        """Files of up to 8 KB, in and below the directory `tree`."""
        sizes = (random.randrange(1, 8000) for _ in range(count))
        return [self.file(prose(size), f"tree/d{size % 10}/{word()}") for size in sizes]

    def encrypted_tree(self, count: int) -> list[str]:
        each = enumerate(self.ciphertexts(count))
        return [self.file(data, f"tree/d{index % 10}/{word()}.cpabe") for index, data in each]

    def rules(self) -> None:
        """Gives `tree` the policy."""
        rule = f'[[rule]]\npath = "*"\npolicy = "{self.policy}"\n'
        self.file(f'public_key = "{self.public}"\n{rule}', "tree/.cpabe.toml")

    def roster(self, count: int) -> list[str]:
        """The options of keygen for that many people, named p0 and on, with three attributes."""
        pools = words(20), words(10), words(200)
        rows = (",".join([f"p{i}", *map(random.choice, pools)]) for i in range(count))
        self.file("\n".join(["name,dept,site,team", *rows]), "staff.csv")
        return ROSTER_OPTIONS

    def organisation(self, count: int) -> None:
        """`acme` with a lifetime, its roster, and that many people's keys in `keys`.

        Making them is slow, so each run does so once for each size, and copies the result.
        """
        kept = self.least.top / f"organisation-{count}"
        if kept.exists():
            shutil.copytree(kept, ".", dirs_exist_ok=True)
        else:
            cpabe.Authority.create("acme", lifetime=60)
            self.command("keygen", *self.roster(count))()
            shutil.copytree(".", kept)
        self.authority = cpabe.Authority("acme")


ROSTER_OPTIONS = [
    "-a",
    "acme",
    "--roster",
    "staff.csv",
    "--columns",
    "dept,site,team",
    "-o",
    "keys",
]
