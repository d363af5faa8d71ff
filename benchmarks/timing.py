"""What the benchmarks share: a clock, peak memory, the data folder and a table of ratios."""

import argparse
import resource
import statistics
import sys
import time
from pathlib import Path

clock = time.perf_counter
only = ()


def processor_time():
    """Of this process and its finished children. On a busy machine wall time means nothing."""
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def seconds(work, repeats=3):
    """The median time of `work()`. With more than one repeat, an untimed call comes first."""
    if repeats > 1:
        work()
    times = []
    for _ in range(repeats):
        start = clock()
        work()
        times.append(clock() - start)
    return statistics.median(times)


def peak_megabytes():
    """The most memory that this process has held."""
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (2**20 if sys.platform == "darwin" else 2**10)


def compare(work, ours, peer, theirs, note=""):
    line = f"{work:44} {ours:9.4f} s | {peer} {theirs:.4f} s | {theirs / ours:6.1f}x {note}"
    print(line, flush=True)


def wanted(case):
    """Whether a case's title holds every word given with --only."""
    return all(word in case for word in only)


def main(description, parts):
    """Run the parts named on the command line, or all. Each takes the data folder."""
    global clock, only
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--data", type=Path, help="the folder of public data sets")
    parser.add_argument("--cpu", action="store_true", help="count processor time, not wall time")
    parser.add_argument("--only", nargs="+", default=(), help="words that a case's title must hold")
    args = parser.parse_args()
    clock, only = processor_time if args.cpu else time.perf_counter, args.only
    for name in args.parts or parts:
        parts[name](args.data)
