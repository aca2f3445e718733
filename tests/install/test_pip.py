"""pip installs the Python package and the command in a fresh virtual environment."""

import os
import re
import sys

from install.test_install import run
from machines import EXHAUSTIVE, ROOT

# What is tested is the packaging, so the build is the quickest there is.
QUICKLY = {
    "SKBUILD_CMAKE_BUILD_TYPE": "None",
    "CMAKE_ARGS": "-DCPABE_CURVES=bls12-381 -DCMAKE_CXX_FLAGS=-O0",
}


def test_from_a_git_url(tmp_path):
    """Of the last commit, since pip makes a clone, and then installs that as a directory."""
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    tools = tmp_path / "venv/bin"
    variables = os.environ | ({} if EXHAUSTIVE else QUICKLY)
    run(tools / "pip", "install", "--no-cache-dir", f"git+file://{ROOT}", env=variables)

    readme = (ROOT / "README.md").read_text()
    example = re.search(r"^```python\n(.*?)^```", readme, re.MULTILINE | re.DOTALL)[1]
    example += "alice.save('alice.key'); open('memo', 'wb').write(memo)"
    assert run(tools / "python", "-c", example, cwd=tmp_path) == "b'The merger is on.'\n"
    opened = run(tools / "cpabe", "decrypt", "-k", "alice.key", "-c", "memo", cwd=tmp_path)
    assert opened == "The merger is on."
    assert "age" in run(tools / "age-plugin-cpabe", "--help")
    (package,) = tmp_path.glob("venv/lib/*/site-packages/cpabe")
    assert (package / "py.typed").exists()
    assert not {"bin", "share", "include", "lib"} & set(os.listdir(package.parent))
