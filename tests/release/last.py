"""Where `./run test-release` builds the last release from history."""

import os
from pathlib import Path

from machines import ROOT

OLD = Path(os.environ.get("CPABE_RELEASE", ROOT / "build-release" / "source" / "build"))
SOURCE = OLD.parent
