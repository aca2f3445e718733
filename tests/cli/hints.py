"""Doing what a refusal says."""

import re
import subprocess

from cli.harness import environment


def follow(result):
    """Runs the command that ends the first hint."""
    hint = re.search(r"(?m)^hint: .*(?:run|with): (.*)$", result.message)
    assert hint, result.message
    done = subprocess.run(["sh", "-c", hint[1]], env=environment(), capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
