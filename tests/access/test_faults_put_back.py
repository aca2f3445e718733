"""The histories notice faults in access when they are put in."""

import os
import shutil
import subprocess
import sys

import pytest

from machines import EXHAUSTIVE, ROOT

# For each fault: a file, a piece of it, and what takes that piece's place.
FAULTS = {
    "an old public key beside a new one lets revoked keys in": (
        "src/core/recipients.cpp",
        "if (earlier.id_ != added.id_) continue;",
        "continue;",
    ),
    "an update lets expired keys in": (
        "src/core/replacement.cpp",
        "if (change.readmits()) {\n    throw Error(rewrapping",
        "if (rewrapping ? change.readmits() : !change.unrevoked.empty()) { throw Error(rewrapping",
    ),
    "a later revision is trusted to hold every revocation": (
        "src/format/stanza/access_change.cpp",
        "  const bool is_older =",
        """if (stanzas.latest_revision_after > stanzas.latest_revision_before) revoked = {};
        const bool is_older =""",
    ),
    "a public key from a copy restores a serial": (
        "src/authority/directory.cpp",
        "  state.tighten_by(recorded);",
        "  state.expiry = state.expiry || recorded.expiry;",
    ),
    "merged checkouts lose expiry": (
        "src/authority/directory.cpp",
        "  state.tighten_by(recorded);",
        "  state.revoked.insert(recorded.revoked);",
    ),
    "retirement overlooks renewals": (
        "src/authority/ledger.cpp",
        "std::max(key.credentials.expires, assumed_renewed_until_);",
        "std::min(key.credentials.expires, key.issued + longest_lifetime_);",
    ),
    "a ledger that is behind goes on signing": (
        "src/authority/authority.cpp",
        "if (lag_ && !opening.adopting) throw Error(*lag_);",
        "",
    ),
    "an unsigned entry is renewed": (
        "src/authority/renewal/plan.cpp",
        "if (!key.is_signed) return Obstacle::unsigned_entry;",
        "if (!key.is_signed) return std::nullopt;",
    ),
    "a policy is flattened silently": (
        "src/core/replacement.cpp",
        "if (rule.allow_wider) return warnings;",
        "return warnings;",
    ),
    "an output that is newer than its input counts as current": (
        "src/files/encrypt.cpp",
        "    const Standing standing = standing_of_output(*old);",
        """const bool is_newer = old->written > io::modification_time(files_.input.status());
        if (is_newer && has_the_form_and_access(*old)) return true;
        const Standing standing = standing_of_output(*old);""",
    ),
}


def histories(copy):
    def quietly(*command):
        subprocess.run(command, cwd=copy, check=True, stdout=subprocess.DEVNULL)

    quietly("cmake", "--preset", "quick", f"-DPython3_EXECUTABLE={sys.executable}")
    quietly("cmake", "--build", "build-quick", "--target", "cpabe", "faults")
    ours = {name: value for name, value in os.environ.items() if not name.startswith("CPABE_")}
    return subprocess.run(
        [sys.executable, "-m", "pytest", "-qx", "--tb=line", "tests/access/test_histories.py"],
        cwd=copy,
        env=ours | {"CPABE_BUILD": str(copy / "build-quick")},
        capture_output=True,
        text=True,
    )


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    place = tmp_path_factory.mktemp("faulty") / "cpabe"
    return shutil.copytree(ROOT, place, ignore=shutil.ignore_patterns("build", "build-*", ".git"))


@pytest.mark.parametrize("fault", FAULTS)
def test_each_fault_still_has_its_place(fault):
    name, sound, _ = FAULTS[fault]
    assert (ROOT / name).read_text().count(sound) == 1


@pytest.mark.skipif(not EXHAUSTIVE, reason="slow; ./run test-all runs it")
@pytest.mark.parametrize("fault", FAULTS)
def test_the_everyday_histories_notice(fault, copy):
    name, sound, faulty = FAULTS[fault]
    original = (ROOT / name).read_text()
    try:
        (copy / name).write_text(original.replace(sound, faulty))
        assert "the model disagrees" in histories(copy).stdout
    finally:
        (copy / name).write_text(original)
