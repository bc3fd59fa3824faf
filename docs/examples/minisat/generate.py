"""Writes random 3-SAT formulas into the folders train and test: python3 generate.py [variables]."""

import random
import sys
from pathlib import Path

variables = int(sys.argv[1]) if len(sys.argv) > 1 else 200
clauses = round(4.26 * variables)  # the hardest ratio, at which about half of the formulas are satisfiable

for folder in Path("train"), Path("test"):
    folder.mkdir(exist_ok=True)
    rng = random.Random(folder.name)
    for number in range(100):
        lines = [f"p cnf {variables} {clauses}"]
        for _ in range(clauses):
            literals = [rng.choice([-1, 1]) * each for each in rng.sample(range(1, variables + 1), 3)]
            lines.append(" ".join(map(str, [*literals, 0])))
        (folder / f"{number:02}.cnf").write_text("\n".join(lines) + "\n")
