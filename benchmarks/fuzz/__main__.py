"""Feed spoilt samples to the readers and listeners, and print whatever is no clear refusal."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from benchmarks.fuzz import files, growth, messages, servers, worlds
from benchmarks.fuzz.running import fuzz


def main() -> int:
    targets = files.targets() | messages.targets() | worlds.targets() | servers.targets()
    parser = argparse.ArgumentParser("python -m benchmarks.fuzz", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="TARGET", help=", ".join(targets))
    parser.add_argument("--seconds", type=float, default=10.0, help="for each target")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--out", type=Path, default=Path(tempfile.gettempdir(), "fuzz"), help="for failing cases"
    )
    parser.add_argument("--again", type=Path, help="run one kept case, to see its traceback")
    parser.add_argument("--growth", action="store_true", help="time files, and ten times as much")
    given = parser.parse_args()
    if unknown := set(given.names) - set(targets):
        parser.error(f"there is no target {min(unknown)!r}")
    faults = 0
    with tempfile.TemporaryDirectory() as folder:
        os.environ["IMMERSIVE_DATA"] = folder
        if given.growth:
            growth.print_table(Path(folder))
            return 0
        if given.again:
            with targets[given.again.name.rsplit("-", 2)[0]](Path(folder)) as target:
                (path := Path(folder, given.again.name)).write_bytes(given.again.read_bytes())
                print(target.use(path))
            return 0
        for name in given.names or targets:
            tally = fuzz(name, targets[name], given.seconds, given.seed, given.out)
            print(f"{name}: {tally.cases} cases, {tally.accepted} accepted, {tally.faults} faults")
            sys.stdout.flush()
            faults += tally.faults
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main())
