#!/usr/bin/env python3
"""Times each maths function on several OpenCL drivers, and prints them side by side as `compare` does.

    maths.py cpu|gpu NAME=DRIVER.so NAME=DRIVER.so...

A row whose mean result differs from the last driver's counts as a failure.
"""

import argparse
import math
import runpy
import sys
import tempfile
from pathlib import Path

COMPARE = runpy.run_path(str(Path(__file__).resolve().with_name("compare")))
Figures = dict[str, list[str]]


def time_of(row: str, figures: Figures, reference: Figures) -> float:
    agrees = row in figures and math.isclose(float(figures[row][1]), float(reference[row][1]), rel_tol=2e-3)
    return float(figures[row][0]) if agrees else math.inf


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("device", choices=["cpu", "gpu"])
    parser.add_argument("drivers", nargs="+", metavar="NAME=DRIVER.so")
    parser.add_argument("--only", default="", help="just the rows whose name holds this text")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        drivers = [COMPARE["vendor_folder"](Path(scratch), driver) for driver in args.drivers]
        program = COMPARE["compile_program"]("maths_times", Path(scratch))
        results = [COMPARE["run_on"](driver, [program, args.device, args.only], cold=False) for driver in drivers]
    rows = {row: [time_of(row, figures, results[-1]) for figures in results] for row in results[-1]}
    if not rows:
        sys.exit("the last driver gave no rows")
    COMPARE["print_table"]("picoseconds a call", [driver.name for driver in drivers], rows)
    return 0 if all(math.isfinite(times[0]) for times in rows.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
