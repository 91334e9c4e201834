#!/usr/bin/env python3
"""Prints random programs in the format of FORMAT.md, one per line.

Candidates go through `run-oracle --screen`, which drops those that the oracle cannot run to their
end. The output is a function of the tier and the seed; a larger count extends a smaller one.
"""

import statistics
import sys
from collections import Counter
from collections.abc import Iterator

from generator.sample import Trace, generate, sample_parser, to_line


def describe(traces: list[Trace], dropped: Counter[str]) -> Iterator[str]:
    def shares(counts: Counter[str]) -> str:
        return ", ".join(f"{key} {n / len(traces):.0%}" for key, n in counts.most_common())

    def ending(trace: Trace) -> str:
        expired = any(line.endswith(" root deadline") for line in trace)
        return "deadline" if expired else trace[-1].split()[2]

    events = ["caught", "finally cancelled", "finally failed", "handled", "Timeout", "timed_out"]
    events += ["Abandoned", "Closed", "undelivered", "selected", "locked", "retry"]
    seen = Counter(event for trace in traces for event in events if event in " ".join(trace))
    lengths = sorted(len(trace) for trace in traces)
    median = statistics.median(lengths)
    yield f"trace lines: min {lengths[0]}, median {median:g}, max {lengths[-1]}"
    yield f"endings: {shares(Counter(map(ending, traces)))}"
    yield f"traces that show: {shares(seen)}"
    for reason, number in dropped.most_common():
        yield f"dropped {number}: {reason}"


def main() -> None:
    parser = sample_parser(__doc__)
    parser.add_argument("--stats", action="store_true", help="describe the traces on stderr")
    args = parser.parse_args()

    accepted, dropped = generate(args.tier, args.seed, args.count)
    for program, _ in accepted:
        print(to_line(program))
    if args.stats:
        for line in describe([trace for _, trace in accepted], dropped):
            print(line, file=sys.stderr)


if __name__ == "__main__":
    main()
