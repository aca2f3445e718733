"""The histories notice faults in access, such as those of version 0.1.0, when they are put in."""

import os
import shutil
import subprocess
import sys

import pytest

from machines import EXHAUSTIVE, ROOT

pytestmark = pytest.mark.skipif(not EXHAUSTIVE, reason="slow; ./run test-all runs it")

# For each fault: a file, a piece of it, and what takes that piece's place.
FAULTS = {
    "an old public key beside a new one lets revoked keys in": (
        "src/ops/recipients.cpp",
        "if (earlier.id_ != added.id_) continue;",
        "continue;",
    ),
    "an update lets expired keys in": (
        "src/ops/files/replacement.cpp",
        "if (change.readmits()) {\n    throw",
        "if (rewrapping ? change.readmits() : !change.unrevoked.empty()) {\n    throw",
    ),
    "a later revision is trusted to hold every revocation": (
        "src/format/stanza/access_change.cpp",
        "  change.same = change.same_but_for_dates = true;",
        """  change.same = change.same_but_for_dates = true;
        if (!before.empty() && after[0].revision > before[0].revision) {
          for (auto& entry : authorities) {
            for (auto* old : entry.second.before) const_cast<policy::Access*>(old)->revoked = {};
          }
        }""",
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
        "std::max(key.credentials.expires, held_until_);",
        "std::min(key.credentials.expires, key.issued + longest_lifetime_);",
    ),
    "a ledger that lacks a line retires serials": (
        "src/authority/drafts.cpp",
        "next.retire(next.lifetime && is_whole",
        "next.retire(next.lifetime",
    ),
    "an unsigned entry is renewed": (
        "src/authority/renewal/plan.cpp",
        "if (!key.is_signed) return Obstacle::unsigned_entry;",
        "if (!key.is_signed) return std::nullopt;",
    ),
    "a policy is flattened silently": (
        "src/ops/files/replacement.cpp",
        "if (rule.allow_wider) return warnings;",
        "return warnings;",
    ),
    "an output that is newer than its input counts as current": (
        "src/ops/files/encrypt.cpp",
        "if (!has_the_form_and_access(*old)) return false;",
        """if (!has_the_form_and_access(*old)) return false;
        if (old->written > io::modification_time(files_.input.status())) return true;""",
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
def test_the_everyday_histories_notice(fault, copy):
    name, sound, faulty = FAULTS[fault]
    original = (ROOT / name).read_text()
    assert original.count(sound) == 1
    try:
        (copy / name).write_text(original.replace(sound, faulty))
        assert "the model disagrees" in histories(copy).stdout
    finally:
        (copy / name).write_text(original)
