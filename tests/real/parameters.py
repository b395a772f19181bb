"""parameters.py TOOL BINARY...: how many parameters a trace would show.

It counts those of every out-of-line function, offline, and lists the reasons
for the rest. Documentation/testing.md has the figures.
"""
import collections
import json
import re
import subprocess
import sys

GOAL = 95


def reasons_in(tool, binary):
    """For each parameter, why it cannot be shown, or None."""
    listed = subprocess.run(
        [tool, "-q", "-x", binary, "--no-inlines", "--json", "-V", "*"],
        check=True, stdout=subprocess.PIPE, text=True).stdout
    scopes = {scope["place"]: scope["variables"]
              for scope in map(json.loads, listed.splitlines())}
    return [variable["unavailable"] for variables in scopes.values()
            for variable in variables if variable["parameter"]]


def main(tool, *binaries):
    shares = []
    for binary in binaries:
        reasons = reasons_in(tool, binary)
        shares.append(100 * reasons.count(None) / len(reasons))
        print(f"{binary}: {shares[-1]:.1f}% of {len(reasons)} parameters")
        kinds = collections.Counter(re.sub(r"%\w+", "a register", reason)
                                    for reason in reasons if reason)
        for reason, count in kinds.most_common(8):
            print(f"{count:8} {reason}")
    return min(shares) < GOAL


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
