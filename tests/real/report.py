"""Tables and lists of results, and the goals that they miss."""
import collections

import counts
import values
from goals import FLOORS


def tally(results):
    """Each verdict's number, and the number of results that were judged."""
    seen = collections.Counter(result["verdict"] for result in results)
    for result in results:
        if result["verdict"] == "exact":
            seen["exact but warned"] += result["warned"]
        elif result["verdict"] == "silent" and "hits" in result:
            seen["under" if result["hits"] < result["true"] else "over"] += 1
    return seen, len(results) - seen["no oracle"]


def print_table(kind, results):
    """A row for each binary: verdicts in percent, then plain numbers."""
    if kind == "value":
        shares, numbers = values.VERDICTS, ["silent", "no oracle"]
    else:
        shares = [*counts.VERDICTS, "exact but warned"]
        numbers = ["under", "over"]
    titles = ["judged", *shares, *(f"#{name}" for name in numbers)]

    def print_row(name, cells):
        print(f"{name:14}" + "".join(f"{cell:>{max(len(title), 6) + 2}}"
                                     for cell, title in zip(cells, titles)))

    print()
    print_row(f"{kind}s", titles)
    for binary in [*dict.fromkeys(each["binary"] for each in results), "all"]:
        seen, judged = tally([each for each in results
                              if binary in (each["binary"], "all")])
        print_row(binary, [
            judged, *(f"{seen[name] / max(judged, 1):.1%}" for name in shares),
            *(seen[name] for name in numbers)])


def print_faults(results):
    for result in results:
        if result["verdict"] in ("exact", "same", "no oracle"):
            continue
        if "hits" in result:
            detail = "true {true}, hits {hits}"
        elif result["refused"]:
            detail = "{parameter}"
        else:
            detail = "{parameter} at hit {hit}: true {true!a}, shown {shown!a}"
        reason = result["said"].split("\n")[0] if result["refused"] else ""
        print("{verdict:9} {binary} {place}".format(**result),
              detail.format(**result), reason)


def shortfalls(kind, results, goals):
    seen, judged = tally(results)
    if not judged:
        yield f"no {kind} was judged"
        return
    for name, goal in goals.items():
        share = 100 * seen[name] / judged
        if share < goal if name in FLOORS else share > goal:
            yield (f"{kind}s {name}: {seen[name]} of {judged} is "
                   f"{share:.1f}%, and the goal is {goal}%")
