"""The table and the lists of the comparison with gdb, and its goals."""
import collections
import re

from goals import LEAST_SHOWN, MOST_DIFFERENT

COLUMNS = ["not in gdb", "entry value", "vector register", "equal", "cut",
           "different", "incomplete", "refused"]
SHOWN = ("equal", "cut")


def column(result):
    """A difference is one whatever its source."""
    if result["verdict"] in ("not in gdb", "different"):
        return result["verdict"]
    if result["source"] == "entry value" or (
            result["source"] != "plain" and result["verdict"] not in SHOWN):
        return result["source"]
    return result["verdict"]


def shares(seen):
    """The percentage that is shown, with and without vector registers."""
    shown = sum(seen[name] for name in SHOWN)
    printed = seen.total() - seen["not in gdb"] - seen["entry value"]
    return [100 * shown / max(whole, 1)
            for whole in (printed, printed - seen["vector register"])]


def print_table(results):
    titles = ["places", *COLUMNS, "shown", "without vectors"]

    def print_row(name, cells):
        print(f"{name:14}" + "".join(f"{cell:>{len(title) + 2}}"
                                     for cell, title in zip(cells, titles)))

    print()
    print_row("variables", titles)
    for binary in [*dict.fromkeys(each["binary"] for each in results), "all"]:
        own = [each for each in results if binary in (each["binary"], "all")]
        seen = collections.Counter(map(column, own))
        print_row(binary, [
            len({(each["binary"], each["address"]) for each in own}),
            *(seen[name] for name in COLUMNS),
            *(f"{share:.1f}%" for share in shares(seen))])


def reason(result):
    """The tool's message, without what names the variable or the place."""
    said = [line for line in result["said"].split("\n")
            if line.startswith("sdtprobe") and "warning:" not in line]
    text = (said or [result["said"]])[0].split(": ")[-1]
    return (re.sub(r"'[^' ]*'|0x\w+", "_", text)
            + " (in an inlined call)" * result["inlined"])


def print_all(results, verbose):
    """Returns the goals that are missed."""
    for result in results:
        if column(result) == "different" or verbose and column(result) in (
                "incomplete", "refused"):
            print("{verdict:10} {binary} {place} {address} {name}".format(
                **result) + result.get("part", ""), result["location"],
                sep=": ")
    print_table(results)
    print("\nrefused")
    for text, number in collections.Counter(
            reason(each) for each in results
            if column(each) == "refused").most_common():
        print(f"{number:7}  {text}")
    seen, missed = collections.Counter(map(column, results)), []
    if seen["different"] > MOST_DIFFERENT:
        missed.append(f"{seen['different']} values differ from gdb's")
    if (share := shares(seen)[0]) < LEAST_SHOWN:
        missed.append(f"{share:.1f}% of what gdb prints is shown, and the "
                      f"goal is {LEAST_SHOWN}%")
    return missed
