"""Forged capsules, from a writer who knows the seed and even the reader's key."""

import base64
import json
import os
from functools import cache
from itertools import count

import pytest

from second import files
from second.authority import TEXT, Authority
from second.encoding import Refused
from second.groups import Elements
from second.stanzas import Draft

FILE_KEY = os.urandom(32)
# Ana uses the rows of a and b, and Bo that of c.
POLICY = [["or", 2], ["and", 2], ["flag", "a"], ["flag", "b"], ["flag", "c"]]
C_PRIME, C_OF_A, C_OF_B, C_OF_C, FIRST_D = range(5)
BATCH = 9  # a full pass of lanes, and one more


@cache
def of_small_order(group):
    prime = next(n for n in count(2) if group.whole_cofactor % n == 0)
    rest = group.whole_cofactor * group.curve.r
    while rest % prime == 0:
        rest //= prime
    return next(filter(None, (rest * point for point in group._first_points())))


class Forger(Authority):
    def __init__(self, folder, scheme):
        super().__init__(folder, "bls12-381", "--scheme", scheme)
        self.ana = self.issue("ana", "a", "b")
        self.issue("bo", "c")
        self.draft = Draft.of(self.key("acme/public.json"), POLICY)
        self.scheme, self.tree = self.ana.scheme, self.draft.trees[0]
        self.groups = self.scheme.capsule_groups(self.tree.rows)
        self.points = Elements(self.groups, self.draft.capsule)
        self.honest = self.file(self.draft.capsule)

    def capsule(self, changed):
        """With other points in those places."""
        return b"".join(
            group.encode(changed[i]) if i in changed else stored
            for i, (group, stored) in enumerate(self.points.items)
        )

    def moved(self, place):
        return self.capsule({place: self.points[place] + self.groups[place].generator})

    def z_for_ana(self, capsule):
        return self.scheme.recover(self.tree, capsule, self.ana.secret, self.ana.parts)

    def file(self, capsule, z=None):
        return files.write([self.draft.finish(FILE_KEY, capsule, z)], FILE_KEY, TEXT)

    def places_that_ana_uses(self):
        slots = self.scheme.slots(self.tree.rows)
        return sorted({C_PRIME, C_OF_A, C_OF_B, FIRST_D + slots[0], FIRST_D + slots[1]})

    def complaint(self, file, key="ana", *options):
        result = self.attempt("decrypt", "-k", key, *options, given=file)
        assert (result.returncode, result.stdout) == (4, b""), result.stderr
        return result.stderr

    def require_refused(self, file):
        """Alone, and in each place of a batch, with no harm to the others."""
        assert b"its header does not verify" in self.complaint(file)
        for place in range(BATCH):
            batch = [file if i == place else self.honest for i in range(BATCH)]
            lines = [
                json.dumps({"ciphertext": base64.b64encode(one).decode()}) + "\n" for one in batch
            ]
            result = self.attempt(
                "decrypt", "--records", "-k", "ana", given="".join(lines).encode()
            )
            answers = [json.loads(line) for line in result.stdout.splitlines()]
            expected = [None if i == place else TEXT.decode() for i in range(BATCH)]
            assert [answer.get("text") for answer in answers] == expected
            assert answers[place]["code"] == 4


@pytest.fixture(scope="module", params=["waters", "waters-g2", "fabeo"])
def forger(request, tmp_path_factory):
    return Forger(tmp_path_factory.mktemp("forger"), request.param)


def test_the_forgers_honest_file_opens(forger):
    for key in ("ana", "bo", "acme/master.json"):
        assert forger.run("decrypt", "-k", key, given=forger.honest) == TEXT
        forger.run("decrypt", "--test", "-k", key, given=forger.honest)


def test_a_spoilt_row_that_is_used_is_refused(forger):
    """The seed is masked for the wrong Z that Ana gets, so only comparing it with Y^s shows it."""
    capsule = forger.moved(C_OF_B)
    z = forger.z_for_ana(capsule)
    assert z != forger.draft.z
    forger.require_refused(forger.file(capsule, z))
    forger.require_refused(forger.file(capsule))


def test_another_first_element_is_refused_though_a_row_makes_up_for_it(forger):
    """C' + L adds e(K, L) to Ana's Z, and K in a row takes it away again."""
    k, el = forger.ana.secret[0], forger.ana.secret[1]
    r = forger.scheme.curve.r
    weight = forger.tree.weights(dict.fromkeys(forger.ana.parts, 0), r)[0]
    capsule = forger.capsule(
        {
            C_PRIME: forger.points[C_PRIME] + el,
            C_OF_A: forger.points[C_OF_A] + pow(weight, -1, r) * k,
        }
    )
    assert forger.z_for_ana(capsule) == forger.draft.z
    forger.require_refused(forger.file(capsule))


@pytest.mark.parametrize("alone", [False, True], ids=["added", "alone"])
def test_points_of_small_order_are_refused(forger, alone):
    """One that is added in G1 leaves Z as it was, so only the check of the group shows it."""
    for place in forger.places_that_ana_uses():
        small = of_small_order(forger.groups[place])
        point = small if alone else forger.points[place] + small
        forger.require_refused(forger.file(forger.capsule({place: point})))


def test_rows_whose_sum_is_the_identity_are_refused(forger):
    weights = forger.tree.weights(dict.fromkeys(forger.ana.parts, 0), forger.scheme.curve.r)
    factor = -weights[0] * pow(weights[1], -1, forger.scheme.curve.r) % forger.scheme.curve.r
    capsule = forger.capsule({C_OF_B: factor * forger.points[C_OF_A]})
    forger.require_refused(forger.file(capsule, forger.z_for_ana(capsule)))


def test_an_outsiders_change_to_an_unused_row_is_refused(forger):
    """The MAC is made anew here, so only the wrapping key can show it."""
    stanza, body = forger.draft.finish(FILE_KEY)
    capsule = forger.moved(C_OF_C)
    forger.require_refused(files.write([(stanza, capsule + body[len(capsule) :])], FILE_KEY, TEXT))


def test_junk_in_an_unused_row_is_found_by_those_who_look(forger):
    file = forger.file(forger.moved(C_OF_C))
    assert forger.run("decrypt", "-k", "ana", given=file) == TEXT
    assert b"its header does not verify" in forger.complaint(file, "bo")
    for key, *options in (["ana", "--test"], ["acme/master.json"]):
        complaint = forger.complaint(file, key, *options)
        assert b"some keys which satisfy its policy" in complaint and b"cpabe rewrap" in complaint
    with pytest.raises(Refused, match="not made from its seed"):
        files.decrypt(forger.ana, file)


def many_with_junk(forger, folder):
    """Returns the files, each with whether it has junk."""
    junk = forger.file(forger.moved(C_OF_C))
    paths = {folder / f"{i:02}.cpabe": i % 4 == 1 for i in range(2 * BATCH)}
    for path, has_junk in paths.items():
        path.write_bytes(junk if has_junk else forger.honest)
    return paths


@pytest.mark.parametrize("options", [["ana", "--test"], ["acme/master.json"]], ids=str)
def test_junk_is_found_in_each_of_many_files(forger, tmp_path, options):
    paths = many_with_junk(forger, tmp_path)
    result = forger.attempt("decrypt", "-k", *options, "-r", tmp_path)
    assert result.returncode == 4
    assert result.stderr.count(b"some keys which satisfy") == sum(paths.values())


@pytest.mark.parametrize("key", ["ana", "acme/master.json"])
def test_rewrap_replaces_junk_in_each_of_many_files(forger, tmp_path, key):
    paths = many_with_junk(forger, tmp_path)
    forger.run("rewrap", "-k", key, "-P", "acme/public.json", "-r", tmp_path)
    assert {path: path.read_bytes() != forger.honest for path in paths} == paths
    forger.run("decrypt", "--test", "-k", "bo", "-r", tmp_path)


@pytest.mark.parametrize("key", ["ana", "acme/master.json"])
def test_rewrap_replaces_a_stanza_with_junk_and_leaves_an_honest_one(forger, key):
    path, arguments = forger.folder / "file.cpabe", ["rewrap", "-k", key, "-P", "acme/public.json"]
    path.write_bytes(forger.honest)
    forger.run(*arguments, path.name)
    assert path.read_bytes() == forger.honest

    junk = forger.file(forger.moved(C_OF_C))
    path.write_bytes(junk)
    forger.run(*arguments, path.name)
    for mended in (path.read_bytes(), forger.run(*arguments, given=junk)):
        assert forger.run("decrypt", "-k", "bo", given=mended) == TEXT
        forger.run("decrypt", "--test", "-k", "ana", given=mended)


@pytest.mark.parametrize("order", [1, -1], ids=["honest first", "junk first"])
def test_junk_in_a_second_stanza_is_found_and_replaced(forger, order):
    other = Draft.of(forger.key("acme/public.json"), [["flag", "a"]]).finish(FILE_KEY)
    honest, junk = (
        files.write([other, forger.draft.finish(FILE_KEY, capsule)][::order], FILE_KEY, TEXT)
        for capsule in (forger.draft.capsule, forger.moved(C_OF_C))
    )
    for key in ("ana", "acme/master.json"):
        forger.run("decrypt", "--test", "-k", key, given=honest)
        assert forger.run("decrypt", "-k", key, given=junk) == TEXT
        assert b"some keys which satisfy" in forger.complaint(junk, key, "--test")
        mended = forger.run("rewrap", "-k", key, "-P", "acme/public.json", given=junk)
        assert forger.run("decrypt", "-k", "bo", given=mended) == TEXT


def test_small_orders_that_cancel_in_a_sum_count_as_junk(forger):
    small = of_small_order(forger.groups[C_OF_A])
    weights = forger.tree.weights(dict.fromkeys(forger.ana.parts, 0), forger.scheme.curve.r)
    assert [weights[0], weights[1]] == [1, 1]
    changed = {C_OF_A: forger.points[C_OF_A] + small, C_OF_B: forger.points[C_OF_B] - small}
    file = forger.file(forger.capsule(changed))
    assert forger.run("decrypt", "-k", "ana", given=file) == TEXT
    assert b"some keys which satisfy" in forger.complaint(file, "ana", "--test")


def test_bsw_makes_every_row_again(tmp_path):
    forger = Forger(tmp_path, "bsw")
    assert forger.run("decrypt", "-k", "ana", given=forger.honest) == TEXT
    forger.require_refused(forger.file(forger.moved(C_OF_C)))
