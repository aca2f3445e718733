"""Two writers, each with a source and a copy of one vault, a remote between them, and a model.

The model knows what each revision shows to each person. Only the names of a vault's files, and
which revision follows which, are taken from the disk.
"""

import json
import os
import shutil
from dataclasses import dataclass, field, replace
from pathlib import Path
from random import Random

from cli.harness import MASTER, PUBLIC, cpabe, elsewhere, keygen, objects, write
from cli.vaults import read, rules, stored, tree

PEOPLE = {
    "ana": {"staff", "legal", "hr"},
    "bo": {"staff", "legal"},
    "cy": {"staff", "hr"},
    "di": {"staff"},
}
# A policy is the set of attributes that it needs.
POLICIES = [frozenset(needs) for needs in PEOPLE.values()]
FOLDERS = ["north/", "south/", "south/deep/", ""]


@dataclass(frozen=True)
class Entry:
    data: bytes | str  # a link's target is text
    time: int
    policy: frozenset = frozenset()
    is_kept: bool = False


@dataclass
class Revision:
    entries: dict
    revoked: frozenset
    author: object  # the run that wrote its parts, before any rewrapping
    files: dict = field(default_factory=dict)  # of the vault, for each path and for each policy


@dataclass
class Writer:
    name: str
    own: Revision | None = None
    # Files that are as the last run saw them, and those that have been renamed since.
    settled: set = field(default_factory=set)
    renamed: set = field(default_factory=set)

    def path(self, name):
        return Path(self.name, "study", name)

    def source(self):
        found = tree(self.path(""), lambda status: status.st_mtime_ns)
        return {path: Entry(*one) for path, one in found.items() if one[0] is not None}

    @property
    def vault(self):
        return f"{self.name}/shared"


def heads_of(vault):
    follows = {
        p.stem: json.loads(p.read_text())["follows"] for p in Path(vault).glob("revisions/*")
    }
    return sorted(set(follows).difference(*follows.values()))


def after_put(old, source, rule_of, flag, allows_wider):
    """The new entries, whether any has gone unasked, and whether any would be seen by more."""
    new = {path: replace(entry, policy=rule_of(path)) for path, entry in source.items()}
    arrived = [new[path] for path in new if path not in old or old[path].data != new[path].data]
    present, fails = list(new.values()), False
    widens = any(not old[path].policy <= new[path].policy for path in new.keys() & old.keys())
    for path in old.keys() - source.keys():
        entry = old[path]
        moved_to = [one.policy for one in arrived if one.data == entry.data]
        widens |= any(not entry.policy <= policy for policy in moved_to)
        policy = rule_of(path) if allows_wider or entry.policy <= rule_of(path) else entry.policy
        is_stricter_elsewhere = any(
            one.data == entry.data and not one.policy <= policy for one in present
        )
        if not moved_to and not is_stricter_elsewhere and flag != "--delete":
            new[path] = replace(entry, policy=policy, is_kept=entry.is_kept or flag == "--keep")
            fails |= not new[path].is_kept
            widens |= not rule_of(path) <= policy
    return new, fails, widens


class History:
    def __init__(self, random):
        self.random, self.revisions, self.revoked, self.count = random, {}, frozenset(), 0
        self.writers = [Writer("first"), Writer("second")]
        self.policy_of = dict.fromkeys(["north/", "south/", ""], POLICIES[-1])
        self.remote_is_whole, self.done, self.detours = False, set(), 0
        cpabe("setup", "acme")
        for name, attributes in PEOPLE.items():
            keygen(name, *attributes)
        first, second = self.writers
        write(first.path("always"), "here")
        for _ in range(6):
            self.create(first)
        shutil.copytree(first.path(""), second.path(""), symlinks=True)
        self.change_rules(first), self.change_rules(first)
        self.put(first), self.copy(first.vault, "remote"), self.copy("remote", second.vault)
        self.put(second), self.copy(second.vault, "remote")

    def step(self):
        steps = [self.create, self.edit, self.rename, self.rename, self.remove, self.change_rules]
        writer = self.random.choice(self.writers)
        for _ in range(self.random.randrange(4)):
            self.random.choice(steps)(writer)
        steps = [self.put, self.put_badly, self.push] * 3 + [self.meet] * 2 + [self.pull]
        self.random.choice([*steps, self.revoke, self.rewrap])(writer)

    def new_name(self):
        self.count += 1
        return f"{self.random.choice(FOLDERS)}name-{self.count}"

    def any_file(self, writer, among=None):
        paths = sorted(set(writer.source() if among is None else among) - {"always"})
        return self.random.choice(paths) if paths else None

    def create(self, writer):
        path = writer.path(self.new_name())
        path.parent.mkdir(parents=True, exist_ok=True)
        if self.random.random() < 0.2:
            path.symlink_to(f"target-{self.count}")
        else:
            path.write_bytes(self.random.randbytes(self.random.choice([20, 300, 70_000])))

    def edit(self, writer):
        """Not in place after a rename: only some file systems can tell that from a new file."""
        if name := self.any_file(writer):
            if name in writer.renamed or writer.path(name).is_symlink():
                writer.path(name).unlink()
            writer.path(name).write_bytes(self.random.randbytes(50))
            writer.settled.discard(name)

    def rename(self, writer):
        if name := self.any_file(writer, writer.settled):
            os.renames(writer.path(name), writer.path(new := self.new_name()))
            writer.settled.remove(name), writer.renamed.add(new)

    def remove(self, writer):
        if name := self.any_file(writer):
            writer.path(name).unlink(), writer.settled.discard(name)
            for folder in FOLDERS[-2::-1]:
                if writer.path(folder).is_dir() and not os.listdir(writer.path(folder)):
                    writer.path(folder).rmdir()

    def change_rules(self, _writer):
        self.policy_of[self.random.choice(sorted(self.policy_of))] = self.random.choice(POLICIES)
        lines = [
            (f"/{at}" if at else "*", " and ".join(sorted(needs)))
            for at, needs in self.policy_of.items()
        ]
        for writer in self.writers:
            rules(*lines, source=writer.path(""))

    def rule_of(self, path):
        return next(policy for folder, policy in self.policy_of.items() if path.startswith(folder))

    def revoke(self, _writer):
        if len(self.revoked) < 2:
            name = self.random.choice(sorted(set(PEOPLE) - self.revoked - {"ana"}))
            cpabe("revoke", "-a", "acme", name)
            self.revoked |= {name}
            self.done.add("revoke")

    def run_put(self, name, *flags, **options):
        before = tree(f"{name}/study", lambda status: (status.st_ctime_ns, status.st_mode))
        result = cpabe(
            "vault",
            "put",
            f"{name}/study",
            f"{name}/shared",
            *flags,
            env=elsewhere(name),
            **options,
        )
        assert tree(f"{name}/study", lambda status: (status.st_ctime_ns, status.st_mode)) == before
        return result

    def put_badly(self, writer):
        self.put(writer, {self.random.choice(["kill_at", "fail_at"]): self.random.randint(1, 35)})

    def put(self, writer, faults=None):
        heads, flag = heads_of(writer.vault), self.random.choice(["--delete", "--keep", None])
        flags = [flag] * bool(flag) + ["--rekey"] * (self.random.random() < 0.1)
        old, adopts = writer.own.entries if writer.own else {}, False
        if len(heads) > 1:
            self.run_put(writer.name, expect=1, says="--resolve")
            flags.append("--resolve")
        elif heads and (not writer.own or self.revisions[heads[0]].author is not writer.own.author):
            self.run_put(writer.name, expect=1, says="--adopt")
            flags, adopts = [*flags, "--adopt", "-k", MASTER], True
            old = {
                p: replace(one, is_kept=False)
                for p, one in self.revisions[heads[0]].entries.items()
            }
        new, fails, widens = after_put(old, writer.source(), self.rule_of, flag, False)
        if widens:
            self.refuse_wider(writer, flags, old)
        # An adopted entry keeps no policy but its rule's.
        if widens or (adopts and any(not one.policy <= self.rule_of(p) for p, one in old.items())):
            flags.append("--allow-wider")
            new, fails, _ = after_put(old, writer.source(), self.rule_of, flag, True)
        self.done.update(flags)
        revision = Revision(new, self.revoked, object())
        if faults:
            self.run_put(writer.name, *flags, faults=faults, expect=None)
            self.record(writer.vault, revision), self.check(writer.vault)
        self.run_put(writer.name, *flags, expect=int(fails))
        self.record(writer.vault, revision)
        # A run that finds nothing to do writes no revision.
        (head,) = heads_of(writer.vault)
        writer.own = replace(revision, author=self.revisions[head].author)
        writer.settled, writer.renamed = set(writer.source()), set()
        self.check(writer.vault, replace(revision, files=self.revisions[head].files))
        read("check", key=MASTER, vault=writer.vault)
        self.take_detour(writer)

    def take_detour(self, writer):
        """On a copy, one of the mishaps after which no file may be lost, or open to more."""
        entries, detours = writer.own.entries, ["return", "reuse", "lose", "block"]
        files = {p: one for p, one in entries.items() if type(one.data) is bytes and p != "always"}
        present = sorted(files.keys() & writer.source().keys())
        self.detours += 1
        detour, copy = detours[self.detours % len(detours)], Writer("detour")
        for origin, target in [
            (writer.name, copy.name),
            (elsewhere(writer.name)["XDG_STATE_HOME"], elsewhere(copy.name)["XDG_STATE_HOME"]),
        ]:
            (
                shutil.rmtree(target, ignore_errors=True),
                shutil.copytree(origin, target, symlinks=True),
            )
        if detour == "return":
            for path in (path for path in files if files[path].is_kept):
                write(copy.path(f"{path}-again"), files[path].data)
        elif detour == "lose":
            shutil.rmtree(f"{copy.vault}/revisions")
        elif detour == "block" and len(present) > 1:
            copy.path(present[0]).unlink()
            os.renames(copy.path(present[1]), copy.path(f"{present[0]}/inside"))
        elif detour == "reuse":
            for path in present:
                wider = [at for at in FOLDERS if not files[path].policy <= self.rule_of(at)]
                if wider:
                    write(copy.path(f"{wider[0]}was-{Path(path).name}"), files[path].data)
                    write(copy.path(path), f"new at {path}")
        assert self.run_put(copy.name, "--keep", expect=None).returncode in (0, 1)
        after = self.get(copy.vault, "ana")[1]
        assert all(path in after and after[path].data == one.data for path, one in files.items())
        for name in sorted(set(PEOPLE) - {"ana"}):
            hidden = {one.data for one in files.values() if not one.policy <= PEOPLE[name]}
            assert not hidden & {one.data for one in self.get(copy.vault, name)[1].values()}

    def refuse_wider(self, writer, flags, old):
        """Without the flag it fails, and nobody gains contents that the vault had. It is undone."""
        folders = [writer.vault, elsewhere(writer.name)["XDG_STATE_HOME"]]
        for number, folder in enumerate(folders):
            shutil.copytree(folder, f"saved/{number}")
        # An adopted entry that has gone is refused with a hint about its rule instead.
        says = "widen its policy" if "--adopt" in flags else "--allow-wider"
        self.run_put(writer.name, *flags, expect=1, says=says)
        for name, held in PEOPLE.items() if len(heads_of(writer.vault)) == 1 else []:
            hidden = {one.data for one in old.values()} - {
                one.data for one in old.values() if one.policy <= held
            }
            assert not hidden & {one.data for one in self.get(writer.vault, name)[1].values()}
        for number, folder in enumerate(folders):
            shutil.rmtree(folder), shutil.move(f"saved/{number}", folder)

    def rewrap(self, writer):
        heads = heads_of(writer.vault)
        cpabe("rewrap", "-k", MASTER, "-P", PUBLIC, writer.vault, expect=int(len(heads) > 1))
        self.record(writer.vault, replace(self.revisions[heads[0]], revoked=self.revoked))
        self.check(writer.vault)

    def record(self, vault, revision):
        for head in set(heads_of(vault)) - set(self.revisions):
            entries = objects("vault", "ls", vault, "--objects", "-k", MASTER)
            files = {one["path"]: one["object"] for one in entries}
            for part in objects("inspect", vault)[0]["parts"]:
                policy = frozenset(part["stanzas"][0]["policy"].split(" and "))
                assert policy not in files
                files[policy] = f"parts/{part['name']}.cpabe"
            self.revisions[head] = replace(revision, files=files)

    def copy(self, origin, target, deletes=False, stops=False):
        """In any order, as a tool that syncs many files at once."""
        changes = sorted(stored("", origin) - stored("", target))
        changes += sorted(stored("", target) - stored("", origin)) * deletes
        Random(self.random.random()).shuffle(changes)  # however many, the history stays the same
        for name in changes[: len(changes) * 2 // 3 if stops else None]:
            if Path(origin, name).exists():
                write(Path(target, name), Path(origin, name).read_bytes())
            else:
                Path(target, name).unlink()
        if target == "remote":
            self.remote_is_whole = not stops and (
                deletes or self.remote_is_whole or len(self.revisions) == 1
            )
        self.check(target)

    def push(self, writer):
        self.copy(writer.vault, "remote", self.random.random() < 0.5, self.random.random() < 0.4)

    def pull(self, writer):
        if self.remote_is_whole:
            self.copy("remote", writer.vault)

    def meet(self, writer):
        """As two folders that sync with each other."""
        (other,) = (one for one in self.writers if one is not writer)
        self.copy(other.vault, writer.vault), self.put(writer)

    def get(self, vault, name):
        shutil.rmtree("seen", ignore_errors=True)
        code = read("get", "-o", "seen", key=f"{name}.key", vault=vault, expect=None).returncode
        found = tree("seen", lambda status: status.st_mtime_ns)
        return code, {path: Entry(*one) for path, one in found.items() if one[0] is not None}

    def check(self, vault, revision=None):
        """Every key lists and reads exactly what the model says."""
        heads, there = heads_of(vault), stored("", vault)
        assert not any(b"name-" in Path(vault, name).read_bytes() for name in there)
        if len(heads) != 1:
            self.done.add("conflict")
            assert self.get(vault, "ana") == (1 if heads else 2, {})
            return
        revision = revision or self.revisions[heads[0]]
        missing = {needs for needs, name in revision.files.items() if name not in there}
        lacks_part = not missing.isdisjoint(POLICIES)
        for name, held in PEOPLE.items():
            opened = [
                one for one in POLICIES if one <= held and one in revision.files.keys() - missing
            ]
            opened = [] if name in revision.revoked else opened
            own = {
                p: Entry(one.data, one.time)
                for p, one in revision.entries.items()
                if one.policy in opened
            }
            code = 1 if lacks_part else 0 if opened else 3
            entries = objects("vault", "ls", vault, "-k", f"{name}.key", expect=code)
            assert {one["path"] for one in entries if one["type"] != "directory"} == set(own)
            arrived = {path: one for path, one in own.items() if path not in missing}
            assert self.get(vault, name) == (code or int(arrived != own), arrived)
