"""Is a shown value the true one? Parameters, against unoptimised builds."""
import collections
import re
import shlex

import debugger
from probing import Run, hits_in, resolve, trace_command
from system import in_parallel

MOST_HITS = 1000
VERDICTS = ["same", "reordered", "warned", "as gdb", "silent", "refused"]

# What is recorded for each form of parameter. A Go string has no NUL at its
# end, so its first 64 bytes are taken, and cut to its length afterwards.
FETCHES = {"integer": "number={0}",
           "string": "text={0}:string",
           "Go string": "number={0}.len start={0}.str:u8[64]",
           "Go slice": "number={0}.len"}

# A trace would name an enumerator or a char, unless it is promoted to an int.
TRACED_FETCHES = dict(FETCHES, integer="number=(+{0})")

Parameter = collections.namedtuple("Parameter", "place name form calls")


def value_of(fields):
    """A hit's number or text, or both. The text of a fault is None."""
    if fields.startswith("text="):
        return fields[len('text="'):-1] if fields.endswith('"') else None
    number, start = re.fullmatch(r"number=(\S+)(?: start=\{(.*)\})?",
                                 fields).groups()
    number = int(number, 0)
    if start is None:
        return number
    text = "".join(chr(int(byte)) for byte in start.split(","))
    return number, text[:number]


def traced_value_of(values):
    """As value_of(), from the "args" of a hit in JSON."""
    if "text" in values:
        return values["text"] and values["text"].encode().decode("latin-1")
    if "start" not in values:
        return values["number"]
    text = "".join(map(chr, values["start"] or []))
    return values["number"], text[:values["number"]]


def has_formula(answer):
    """Whether the kernel records leaves, from which the tool computes it."""
    return any(field.split("=")[0] not in ("number", "text", "start")
               for line in answer.definitions for field in line.split()[2:])


def choose(program, counted):
    """The parameters of the functions that some build counts exactly."""
    calls = {result["place"]: result["true"]
             for build in program.optimised
             for result in counted[build.binary.name].values()}
    forms = debugger.parameters(program)
    return [Parameter(place, name, form, calls[place])
            for place in sorted(calls)
            for name, form in forms.get(place, {}).items()]


def first_difference(true, shown):
    """The hit's number, from 1, and both values; a missing one is None."""
    index = next((i for i, pair in enumerate(zip(true, shown))
                  if pair[0] != pair[1]), min(len(true), len(shown)))
    return dict(hit=index + 1, true=(true + [None])[index],
                shown=(shown + [None])[index])


def gdb_agrees(true, shown, gdb_runs):
    """Whether gdb shows each wrong value too, and at least as often.

    A wrong value may be an address, which is another in each run. So a wrong
    value that only one of gdb's two runs has stands for any one value.
    """
    wrong, first, second = (
        collections.Counter(values) - collections.Counter(true)
        for values in (shown, *gdb_runs))
    varying = min(
        sum(count for value, count in one.items()
            if value not in other and value not in true)
        for one, other in ((first, second), (second, first)))
    return len(shown) == len(true) and (wrong - first).total() <= varying


def judge(build, parameter, answer, true, shown):
    result = dict(binary=build.binary.name, place=parameter.place,
                  parameter=parameter.name, form=parameter.form,
                  **answer._asdict())
    if answer.refused:
        return dict(result, verdict="refused")
    if shown == true:
        return dict(result, verdict="same")
    result.update(first_difference(true, shown), true_values=true,
                  shown_values=shown)
    if collections.Counter(shown) == collections.Counter(true):
        return dict(result, verdict="reordered")
    if "warning:" in answer.said:
        return dict(result, verdict="warned")
    gdb_runs = debugger.values(build, parameter)
    return dict(result, gdb_values=gdb_runs[0], verdict=(
        "as gdb" if gdb_agrees(true, shown, gdb_runs) else "silent"))


def trace(tool, guest, jobs):
    """The values of each (binary, parameter), as --trace shows them."""
    def command(build, parameters):
        probes = [f"p{index}={place} {TRACED_FETCHES[form].format(name)}"
                  for index, (place, name, form, _) in enumerate(parameters)]
        program = shlex.join(["env", *build.environment, str(build.binary)])
        return trace_command(tool, build.binary, probes,
                             ["sh", "-c", f"{program} > /tmp/output"])

    jobs = [(build, parameters) for build, parameters in jobs if parameters]
    reports = guest.trace(tool, {job[0].binary: command(*job) for job in jobs})
    shown = collections.defaultdict(list)
    for (build, parameters), printed in zip(jobs, reports):
        for hit in hits_in(printed):
            index = int(re.search(r":p(\d+)", hit["event"])[1])
            shown[build.binary, parameters[index]].append(
                traced_value_of(hit["args"]))
    return shown


def record(tool, guest, jobs):
    """For each (build, parameters), each parameter's answer and values."""
    def ask(job):
        binary, (place, name, form, _) = job
        return resolve(tool, binary, f"{place} {FETCHES[form].format(name)}")

    asked = list({(build.binary, parameter)
                  for build, parameters in jobs for parameter in parameters})
    answers = dict(zip(asked, in_parallel(ask, asked)))
    computed = {key for key, answer in answers.items() if has_formula(answer)}
    traced = trace(tool, guest, list({
        build.binary: (build, [each for each in parameters
                               if (build.binary, each) in computed])
        for build, parameters in jobs}.values()))
    runs = [Run(build, [[] if (build.binary, parameter) in computed
                        else answers[build.binary, parameter].definitions
                        for parameter in parameters])
            for build, parameters in jobs]
    for (build, parameters), recorded in zip(jobs, guest.record(runs)):
        yield {parameter: (answers[build.binary, parameter],
                           traced.get((build.binary, parameter))
                           or list(map(value_of, hits)))
               for parameter, hits in zip(parameters, recorded)}


def measure(tool, guest, programs, counts):
    """A result for each parameter of each build.

    Its verdict is "no oracle" if the references disagree or miss a call.
    """
    counted = collections.defaultdict(dict)
    for result in counts:
        if (result["kind"] == "function" and result["verdict"] == "exact"
                and result["true"] <= MOST_HITS):
            counted[result["binary"]][result["place"]] = result
    jobs = []
    for program in programs:
        parameters = choose(program, counted)
        jobs += [(build, parameters) for build in program.references]
        jobs += [(build, [each for each in parameters
                          if each.place in counted[build.binary.name]])
                 for build in program.optimised]
    recordings = record(tool, guest, jobs)
    results, cases = [], []
    for program in programs:
        first, second = (next(recordings) for _ in program.references)
        for build in program.optimised:
            for parameter, (answer, shown) in next(recordings).items():
                true = first[parameter][1]
                if (true == second[parameter][1]
                        and len(true) == parameter.calls):
                    cases.append((build, parameter, answer, true, shown))
                else:
                    results.append(dict(
                        binary=build.binary.name, place=parameter.place,
                        parameter=parameter.name, verdict="no oracle",
                        references=[(each[parameter][0].said,
                                     each[parameter][1][:10])
                                    for each in (first, second)]))
    return in_parallel(lambda case: judge(*case), cases) + results
