"""Is one call one hit? Functions and lines, against the coverage build."""
import random

from probing import Run, resolve
from system import cached, digest, in_parallel

# Places that are hit more often would take too long in the guest.
MOST_HITS = {"function": 5000, "line": 500}
VERDICTS = ["exact", "warned", "silent", "refused"]


def stable_counts(program):
    """The true counts, by kind and place, but for those that vary."""
    def measure():
        first, *others = (program.true_counts() for _ in range(3))
        return {kind: {place: count for place, count in counts.items()
                       if all(each[kind][place] == count for each in others)}
                for kind, counts in first.items()}

    return cached(program.folder / "counts.json",
                  digest(program.coverage.binary), measure)


def choose(truth, wanted):
    """The places to probe. `wanted` has how many of a kind, or None for all.

    A sample has four places that ran for each one that did not.
    """
    for kind, counts in truth.items():
        ran = sorted(place for place, count in counts.items()
                     if 0 < count <= MOST_HITS[kind])
        idle = sorted(place for place, count in counts.items() if not count)
        if wanted[kind] is not None:
            pick = random.Random(1).sample
            ran = pick(ran, min(wanted[kind], len(ran)))
            idle = pick(idle, min(wanted[kind] // 4, len(idle)))
        for place in sorted(ran + idle):
            yield dict(kind=kind, place=place, true=counts[place])


def verdict(result):
    if result["refused"]:
        return "refused"
    if result["hits"] == result["true"]:
        return "exact"
    return "warned" if result["warned"] else "silent"


def measure(tool, guest, programs, functions, lines):
    """A result for each chosen place of each build that ran or was hit."""
    runs, results = [], []
    for program in programs:
        places = list(choose(stable_counts(program), {
            "function": functions or program.most_functions, "line": lines}))
        for build in program.optimised:
            answers = in_parallel(
                lambda each: resolve(tool, build.binary, each["place"]),
                places)
            runs.append(Run(build, [each.definitions for each in answers]))
            results += [dict(place, binary=build.binary.name,
                             warned="warning:" in answer.said,
                             **answer._asdict())
                        for place, answer in zip(places, answers)]
    for result, hits in zip(results, sum(guest.count(runs), []), strict=True):
        result["hits"] = hits
        result["verdict"] = verdict(result)
    return [result for result in results if result["true"] or result["hits"]]
