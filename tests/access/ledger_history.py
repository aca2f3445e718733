"""A seeded random history of renewals and damaged ledgers, on the product and on the model."""

import datetime
import json
import shutil
from dataclasses import dataclass
from pathlib import Path

from access.ledger_model import NEVER, Entry, Knowledge, Meaning, Published
from access.play import NotNow, Play
from cli.harness import cpabe, day, snapshot, write
from cli.ledgers import machine

LIFETIME, TEN_YEARS = 6, 3650
MOST_PEOPLE, MOST_CHECKOUTS, KEYS_TRIED = 5, 3, 7


@dataclass(frozen=True)
class KeyFile:
    path: str
    serial: int
    last_day: int


def days_to(date):
    return (datetime.date.fromisoformat(date) - datetime.date.fromisoformat(day(0))).days


def serials_in(ranges):
    return frozenset(n for low, high in ranges for n in range(int(low), int(high) + 1))


def lines_of(checkout):
    lines = Path(checkout, "ledger.jsonl").read_text().splitlines(True)
    return [line for line in lines if '"event"' in line]


class LedgerHistory(Play):
    def play(self, count):
        self.meanings, self.publications, self.backups, self.seen = {}, {}, [], {}
        self.highest_serial = self.people = 0
        self.begin()
        weights = {
            self.hire: 4,
            self.let_days_pass: 7,
            self.renew: 7,
            self.dismiss: 3,
            self.stop: 2,
            self.take_back: 1,
            self.revoke_superseded: 3,
            self.republish: 4,
            self.publish_by_a_wrong_clock: 1,
            self.copy_directory: 2,
            self.copy_public_key_across: 2,
            self.join_ledgers: 3,
            self.restore_ledger: 2,
            self.plant_a_line: 2,
            self.adopt: 1,
            self.rewrap: 3,
        }
        for _ in range(count):
            self.take_one_of(weights)
            self.try_keys()

    def begin(self):
        """Half the histories have keys from before the lifetime."""
        self.checkouts.append("checkout0")
        self.succeed("setup", "checkout0")
        self.meanings[lines_of("checkout0")[0]] = Meaning(signed=True, revision=1)
        self.publications[Path("checkout0/public.json").read_text()] = Published()
        for _ in range(self.dice.choice([0, 2])):
            self.hire()
        self.administer("checkout0", "publish", "--lifetime", LIFETIME, lifetime=True)
        self.hire(), self.hire()
        self.archived = self.encrypt_to("checkout0", "archived", self.today)

    def run(self, *arguments):
        """Each checkout is on a machine of its own. Writers and readers remember nothing."""
        words = list(map(str, arguments))
        where = machine(words[2] if words[1] == "-a" else None)
        result = cpabe(*words, faults={"days": self.today}, env=where, expect=None)
        if words[0] not in ("decrypt", "inspect", "encrypt"):
            self.log.append(f"cpabe {' '.join(words)} -> {result.returncode}")
        return result

    def refuse(self, checkout, code, command, *arguments):
        before = snapshot(checkout)
        result = self.run(command, "-a", checkout, *arguments)
        self.require(result.returncode == code, f"this was not refused: {result.message}")
        self.require(snapshot(checkout) == before, "a refusal has changed something")

    # What the model knows

    def published(self, checkout):
        return self.publications[Path(checkout, "public.json").read_text()]

    def knowledge(self, checkout):
        return Knowledge(lines_of(checkout), self.meanings, self.published(checkout))

    def administer(
        self, checkout, command, *arguments, learn=lambda printed: {}, code=0, **meaning
    ):
        """Runs it, gives its new lines their meanings, and checks what it has published."""
        before, public = self.knowledge(checkout), Path(checkout, "public.json")
        self.backups.append(Path(checkout, "ledger.jsonl").read_text())
        old_text, old_lines = public.read_text(), lines_of(checkout)
        result = self.run(command, "-a", checkout, "--json", *arguments)
        self.require(result.returncode == code, f"this gave: {result.message}")
        printed = [json.loads(line) for line in result.stdout.splitlines()]
        meaning |= learn(printed)
        entries = {str(entry.serial): entry for entry in meaning.pop("entries", [])}
        added = lines_of(checkout)[len(old_lines) :]
        for line in added:
            own = meaning if line == added[-1] else {}
            fields = json.loads(line)
            entry, revision = entries.get(fields.get("serial")), int(fields.get("revision", 0))
            self.meanings[line] = Meaning(
                True, frozenset(old_lines), entry, revision=revision, **own
            )
        if public.read_text() != old_text:
            self.check_publication(checkout, old_text, before, added)
        return printed

    def check_publication(self, checkout, old_text, before, added):
        public = Path(checkout, "public.json")
        now = Knowledge(lines_of(checkout), self.meanings, self.publications[old_text])
        facts = json.loads(self.run("inspect", "--json", public).stdout)
        date, listed = days_to(facts["date"]), serials_in(facts["revoked"])
        retired = now.retirable(date)
        self.require(serials_in(facts["retired"]) == retired, f"{retired} should be retired")
        self.require(listed | retired == now.revoked, f"{now.revoked} should be revoked")
        self.require(facts["lifetime"] == LIFETIME, "the lifetime is lost")
        # A public key is signed just before the line that records it.
        own = [json.loads(line).get("revision") for line in added].index(facts["revision"])
        names = frozenset({*before.signed, *added[:own]})
        restored = {n: at for n, at in now.restored().items() if n not in now.revoked}
        groups = json.loads(public.read_text())["ext"].get("restored", [])
        named = {n: int(at) for at, serials in groups for n in serials_in(serials)}
        self.require(named == restored, f"{restored} should be named as restored, not {named}")
        self.seen[checkout] = self.publications[public.read_text()] = Published(
            date, True, now.revoked, retired, names, int(facts["revision"]), restored
        )

    def settle(self, checkout):
        """After its files have been meddled with. The strictest of them and the memory holds."""
        known, seen = self.knowledge(checkout), self.seen.get(checkout, Published())
        found = (known.published.revoked | known.forgotten(seen)) - known.revoked
        if not known.is_behind(seen):
            options = ["--force", "--trust-clock"]
            self.administer(checkout, "publish", *options, found=found, lifetime=True)
            return
        self.refuse(checkout, 4, "publish", "--force")
        self.refuse(checkout, 4, "keygen", "a")
        self.administer(
            checkout,
            *["list", "--adopt", "--allow-missing", "--force"],
            found=found,
            lifetime=True,
            adopts=known.lines.keys() - known.signed,
            lost=frozenset(known.missing),
            assumed_until=self.today + LIFETIME,
        )

    def encrypt_to(self, checkout, name, clock):
        today, self.today = self.today, clock
        Path(f"{name}.cpabe").unlink(missing_ok=True)
        self.succeed("encrypt", "-P", f"{checkout}/public.json", "-p", "a", write(name, name))
        self.today = today
        return self.published(checkout), clock

    def try_keys(self):
        clock = self.today + self.dice.choice([0, 0, -TEN_YEARS])
        files = {
            "fresh": self.encrypt_to(self.dice.choice(self.checkouts), "fresh", clock),
            "archived": self.archived,
        }
        for key in self.dice.sample(self.keys, min(len(self.keys), KEYS_TRIED)):
            shutil.rmtree("opened", ignore_errors=True)
            paths = [f"{name}.cpabe" for name in files]
            self.run("decrypt", "-k", key.path, "--output-dir", "opened", *paths)
            for name, (published, made_on) in files.items():
                expected = published.admits(key.serial, key.last_day, made_on)
                opened = Path("opened", name).exists()
                self.require(expected in (None, opened), f"{key} opens {name}: {opened}")

    # The authority

    def choose(self, serials_of):
        checkout = self.dice.choice(self.checkouts)
        known = self.knowledge(checkout)
        serials = sorted(serials_of(known))
        if not serials:
            raise NotNow
        return checkout, known, self.dice.choice(serials)

    def new_serial(self):
        self.highest_serial += 1
        return self.highest_serial

    def hire(self):
        if self.people == MOST_PEOPLE:
            raise NotNow
        checkout = self.dice.choice(self.checkouts)
        if self.published(checkout).date > self.today:
            self.refuse(checkout, 1, "keygen", "a")
            return
        self.people += 1
        serial = self.new_serial()
        limited = self.knowledge(checkout).lifetime
        end = (
            self.dice.choice([NEVER, NEVER, self.today + 3, self.today + 14]) if limited else NEVER
        )
        last_day = min(end, self.today + LIFETIME) if limited else end
        options = ["--serial", serial, *(["--expires", day(end)] if end != NEVER else [])]
        entries = [Entry(serial, last_day, end)]
        self.administer(checkout, "keygen", *options, "-o", f"{serial}.key", "a", entries=entries)
        self.keys.append(KeyFile(f"{serial}.key", serial, last_day))

    def renew(self):
        checkout, folder = self.dice.choice(self.checkouts), f"renewed{len(self.log)}"
        known, latest = self.knowledge(checkout), self.today + LIFETIME
        options = ["-o", folder, "--plain"]
        if self.published(checkout).date > self.today:
            self.refuse(checkout, 1, "renew", *options)
            return
        due = known.due(self.today, latest)
        # Two copies would give the same new serial.
        if not due or (any(due.values()) and max(known.entries) != self.highest_serial):
            raise NotNow

        def learn(printed):
            served = {int(key["supersedes"] or key["serial"]): key for key in printed}
            got = {serial: bool(key["supersedes"]) for serial, key in served.items()}
            self.require(got == due, f"{got} were renewed, not {due}")
            entries, granted = [], {}
            for old, key in served.items():
                end, serial = known.entries[old].end, int(key["serial"])
                self.keys.append(KeyFile(key["file"], serial, min(end, latest)))
                granted[serial] = min(end, latest)
                if serial != old:
                    self.highest_serial = max(self.highest_serial, serial)
                    entries.append(Entry(serial, granted[serial], end, old))
            return {"entries": entries, "granted": granted}

        unsigned = known.entries.keys() - known.verified - known.revoked - known.stopped
        self.administer(checkout, "renew", *options, learn=learn, code=int(bool(unsigned)))

    def revoke_and_sweep(self, checkout, known, *arguments, **meaning):
        def learn(printed):
            swept = serials_in(printed[0]["expired_too"])
            for serial in swept:
                spent = known.last_day(serial) < self.today
                self.require(spent and not known.is_renewable(serial, self.today), "a sweep")
            return {"outdated": meaning.get("outdated", frozenset()) | swept}

        self.administer(checkout, "revoke", *arguments, learn=learn, **meaning)

    def dismiss(self):
        checkout, known, serial = self.choose(lambda known: known.entries.keys() - known.revoked)
        self.revoke_and_sweep(checkout, known, "--serial", serial, by_hand=known.family(serial))

    def revoke_superseded(self):
        checkout, known, _ = self.choose(lambda known: known.superseded - known.revoked)
        outdated = frozenset(known.superseded - known.revoked)
        self.revoke_and_sweep(checkout, known, "--superseded", outdated=outdated)

    def stop(self):
        checkout, known, serial = self.choose(
            lambda known: known.entries.keys() - known.revoked - known.stopped - known.superseded
        )
        family = known.family(serial)
        if any(known.last_day(n) > self.today + LIFETIME for n in family - known.revoked):
            self.refuse(checkout, 2, "revoke", "--at-expiry", "--serial", serial)
            return
        self.administer(checkout, "revoke", "--at-expiry", "--serial", serial, stopped=family)

    def take_back(self):
        checkout, known, serial = self.choose(lambda known: known.revoked | known.stopped)
        family = known.family(serial)
        options = [f"--serial={one}" for one in family]
        restores = family & known.revoked
        self.administer(checkout, "revoke", "--undo", *options, undone=family, restores=restores)

    def republish(self):
        self.administer(self.dice.choice(self.checkouts), "publish", "--trust-clock")

    def publish_by_a_wrong_clock(self):
        today = self.today
        self.today += TEN_YEARS
        self.log.append("the clock is ten years ahead")
        checkout = self.dice.choice(self.checkouts)
        if self.dice.random() < 0.5:
            self.administer(checkout, "publish", "--trust-clock")
        elif self.published(checkout).date <= today:
            self.refuse(checkout, 1, "publish")
        self.today = today

    def adopt(self):
        checkout, known, _ = self.choose(lambda known: known.entries.keys() - known.verified)
        self.administer(checkout, "list", "--adopt", adopts=known.lines.keys() - known.signed)

    # What people do to an authority's files

    def copy_directory(self):
        if len(self.checkouts) == MOST_CHECKOUTS:
            raise NotNow
        original, copy = self.dice.choice(self.checkouts), f"checkout{len(self.checkouts)}"
        self.checkouts.append(shutil.copytree(original, copy))
        self.log.append(f"cp -a {original} {copy}")

    def replace(self, checkout, name, text, words):
        write(f"{checkout}/{name}", text)
        self.log.append(f"{checkout}/{name} {words}")
        self.settle(checkout)

    def copy_public_key_across(self):
        text = self.dice.choice(list(self.publications))
        self.replace(self.dice.choice(self.checkouts), "public.json", text, f"is {text[-400:]}")

    def join_ledgers(self):
        """A ledger that is joined to itself has each line repeated."""
        ours, theirs = (self.dice.choice(self.checkouts) for _ in range(2))
        texts = [Path(one, "ledger.jsonl").read_text() for one in (ours, theirs)]
        self.dice.shuffle(texts)
        self.replace(ours, "ledger.jsonl", "".join(texts), f"is joined with that of {theirs}")

    def restore_ledger(self):
        index = self.dice.randrange(len(self.backups))
        checkout = self.dice.choice(self.checkouts)
        self.replace(checkout, "ledger.jsonl", self.backups[index], f"is backup {index}")

    def plant_a_line(self):
        """A key, with its delivery, or an undo of everything."""
        checkout, serial = self.dice.choice(self.checkouts), self.new_serial()
        known, dates = self.knowledge(checkout), {"issued": day(0), "expires": day(2), "end": None}
        if self.dice.random() < 0.6:
            key = {"serial": str(serial), "name": "eve", "attributes": [["flag", "a"]]} | dates
            planted = [
                ({"event": "issue"} | key, Meaning(False, entry=Entry(serial, 2, NEVER))),
                ({"event": "deliver", "serials": [[str(serial)] * 2]}, Meaning(False)),
            ]
        else:
            self.highest_serial -= 1
            undo = {"event": "resume", "date": day(self.today), "serials": [["1", "99"]]}
            planted = [(undo, Meaning(False, undone=frozenset(known.entries) | {0}))]
        text = Path(checkout, "ledger.jsonl").read_text()
        for event, meaning in planted:
            self.meanings[json.dumps(event) + "\n"] = meaning
            text += json.dumps(event) + "\n"
        self.replace(checkout, "ledger.jsonl", text, f"gets {planted[0][0]}")

    # Files

    def rewrap(self):
        checkout = self.dice.choice(self.checkouts)
        (old, made_on), new = self.archived, self.published(checkout)
        goes_back = max(self.today, new.date) < max(made_on, old.date)
        keys = ["-k", f"{checkout}/master.json", "-P", f"{checkout}/public.json"]
        result = self.run("rewrap", *keys, "archived.cpabe")
        if result.returncode != 0:
            self.require(goes_back or old.revoked - new.revoked, f"this failed: {result.message}")
            return
        undone = {serial for serial, revision in new.restored.items() if revision > old.revision}
        readmitted = old.revoked - old.retired - undone - new.revoked
        self.require(not goes_back and not readmitted, "this readmits")
        self.archived = new, self.today
