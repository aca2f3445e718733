"""Draws the README's chart from the output of `versus kem`, on standard input.

usage: chart.py OUTPUT.svg
"""

import re
import sys

import matplotlib.pyplot as plt

STEPS = {"keygen": "Issue a key", "encapsulate": "Encrypt", "decapsulate": "Decrypt"}
SIZES = [6, 20, 100]

report = sys.stdin.read()
backend = re.search(r"backend ([\w-]+)", report)[1]
times = {
    (step, int(size)): (float(ours) / 1000, float(theirs) / 1000)
    for step, size, ours, theirs in re.findall(r"^(\w+)-(\d+) +([\d.]+) +([\d.]+)", report, re.M)
}

plt.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "cpabe", "font.family": "sans-serif"}
figure, panels = plt.subplots(1, len(SIZES), figsize=(8, 2.4), sharey=True, layout="constrained")
for panel, size in zip(panels, SIZES, strict=True):
    for side, (name, colour) in enumerate([("cpabe", "#1f6fb2"), ("on blst", "#b0b0b0")]):
        places = [row + 0.4 * side - 0.2 for row in range(len(STEPS))]
        lengths = [times[step, size][side] for step in STEPS]
        bars = panel.barh(places, lengths, 0.38, color=colour, label=name)
        panel.bar_label(bars, fmt="%.1f", padding=2)
    panel.set(title=f"{size} attributes", xticks=[], ylim=(len(STEPS) - 0.5, -0.5))
    panel.set_yticks(range(len(STEPS)), STEPS.values())
    panel.margins(x=0.2)
    panel.spines[["top", "right", "bottom"]].set_visible(False)
panels[-1].legend(frameon=False, loc="upper right")
figure.suptitle(f"Milliseconds for Waters' scheme, on one core with the {backend} backend")
figure.savefig(sys.argv[1], metadata={"Date": None, "Creator": None})
