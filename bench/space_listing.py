#!/usr/bin/env python3
"""Times `winnow space --count` on 20 million raw points under several kinds of constraint."""

import argparse
import json
import resource
import subprocess
import tempfile
from pathlib import Path

CONSTRAINTS = [
    ["a * b < 64", "c % d == 0", "e * f <= g * 8"],
    ["a * b * c * d * e * f * g % 7 == 0"],
    ["32 <= a * g <= 1024", "f % g == 0 or b > 3", "(a + b + c + d + e + f + g) % 2 == 0"],
    ["min(a, g) / f < 3.5 and g in [1, 2, 4, 8]"],
]
PARAMETERS = 'a = "range(1, 21)"\n' + "".join(f'{name} = "range(1, 11)"\n' for name in "bcdefg")


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--winnow", default="build/winnow")
    winnow = parser.parse_args().winnow
    with tempfile.TemporaryDirectory() as directory:
        job = Path(directory) / "job.toml"
        for constraints in CONSTRAINTS:
            job.write_text(
                f"constraints = {json.dumps(constraints)}\n"
                f'[parameters]\n{PARAMETERS}[command]\nrun = ["true"]\n'
            )
            before = children_seconds()
            count = int(subprocess.check_output([winnow, "space", job, "--count"]))
            print(f"{children_seconds() - before:5.2f} s of CPU {count:>11,} allowed {constraints}")


if __name__ == "__main__":
    main()
