import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("CPABE_BUILD", ROOT / "build"))


def runs_here(backend):
    environment = {**os.environ, "CPABE_BACKEND": backend}
    version = subprocess.run([BUILD / "cpabe", "--version"], env=environment, capture_output=True)
    return version.returncode == 0


@pytest.fixture(scope="session", params=["portable", "adx"])
def backend(request):
    if request.param != "portable" and not runs_here(request.param):
        pytest.skip(f"the {request.param} backend cannot run here")
    return request.param


@pytest.fixture(scope="session")
def vectors():
    """Reads a file of public test data."""
    folder = os.environ.get("CPABE_VECTORS")
    if not folder:
        pytest.skip("CPABE_VECTORS does not point to the public test vectors")
    return lambda name: json.loads((Path(folder) / name).read_text())
