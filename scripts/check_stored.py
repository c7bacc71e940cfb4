#!/usr/bin/env python3
"""Recompute a part of each stored result with another seed, and check it against the whole.

The part is the last panel, at one ν from the middle of its curve. The slowest configs also get a
looser precision. Exits 1 if a check fails.
"""

import argparse
import csv
import subprocess
import sys
import tempfile

from measure import BINARY, ROOT

ROUGH = ["--set=cavity.precision=0.1", "--set=simulation.precision=0.04"]
SLOWEST = {"2013-fig7": ROUGH, "2013-fig8": ROUGH}


def check(name: str) -> bool:
    """Run the reduced form of one config."""
    stored = ROOT / "results" / name
    with (stored / "curves.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    panel = rows[-1]["panel"]
    nus = sorted({row["nu"] for row in rows if row["panel"] == panel}, key=float)
    with tempfile.TemporaryDirectory() as out:
        command = [str(BINARY), str(ROOT / "configs" / f"{name}.toml"), f"--out={out}", "--quiet"]
        command += ["--seed=2", f"--panel={panel}", f"--set=nu={nus[len(nus) // 2]}"]
        command += SLOWEST.get(name, [])
        return subprocess.run([*command, f"--check={stored}"], check=False).returncode == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="+", help="folders of results/")
    failed = [name for name in parser.parse_args().names if not check(name)]
    if failed:
        sys.exit(f"These differ from the stored results: {', '.join(failed)}")


if __name__ == "__main__":
    main()
