"""Does the tool show what gdb prints? All variables, at sampled lines.

gdb runs the program in the guest while the tool traces it, so both see one
process at one moment, with its addresses and its uninitialised memory.
"""
import collections
import random
import re

import counts
import debugger
import likeness
from probing import hits_in, resolve, trace_command
from system import in_parallel

# A line of a template or an inlined function may have hundreds of places.
MOST_PLACES_OF_A_LINE = 2


def choose(tool, build, lines):
    """The places that run, in that order, with their lines and variables."""
    line_at = {}
    for line, answer in zip(lines, in_parallel(
            lambda line: resolve(tool, build.binary, line), lines)):
        # In these builds an offset in the code is also its address.
        for definition in answer.definitions:
            line_at[int(re.search(r":(0x\w+)", definition)[1], 16)] = line
    taken, places = collections.Counter(), {}
    for address, variables in debugger.ask(build.binary, "survey",
                                           sorted(line_at)):
        line = line_at[address]
        taken[line] += 1
        if taken[line] <= MOST_PLACES_OF_A_LINE:
            places[address] = {
                name: dict(variable, binary=build.binary.name, place=line,
                           address=f"{address:#x}", name=name)
                for name, variable in variables.items()}
    return places


def probes_for(tool, build, variables):
    """As few probes as the tool accepts. Notes why it refuses a variable."""
    if not variables:
        return []
    first = variables[0]
    event = f"at{first['address']}_{first['field']}"
    probe = " ".join([f"{event}={first['address']}",
                      *(f"{each['field']}={each['fetch']}"
                        for each in variables)])
    answer = resolve(tool, build.binary, probe)
    if not answer.refused:
        for variable in variables:
            variable["event"] = event
        return [probe]
    if len(variables) == 1:
        first["said"] = answer.said
        return []
    half = len(variables) // 2
    return (probes_for(tool, build, variables[:half])
            + probes_for(tool, build, variables[half:]))


def witnessed_trace(tool, build, places):
    for variables in places.values():
        for index, variable in enumerate(variables.values()):
            variable["field"] = f"v{index}"
    probes = sum(in_parallel(
        lambda each: probes_for(tool, build, list(each.values())),
        places.values()), [])
    script = build.binary.with_suffix(".witness.py")
    gdb = debugger.command(build.binary, script, f"witness({list(places)})")
    return trace_command(tool, build.binary, probes, gdb)


def judge(variable, true, hits):
    """`hits` are those of the variable's event, from gdb's stop onwards."""
    variable["true"] = true
    if not likeness.is_printed(true):
        variable["verdict"] = "not in gdb"
    elif "event" not in variable:
        variable["verdict"] = "refused"
    elif not hits:
        variable.update(verdict="incomplete", part=" (no hit)")
    else:
        hit, field = hits[0], variable["field"]
        variable["shown"] = hit["args"][field]
        variable["verdict"], variable["part"] = likeness.judge(
            true, variable["shown"], field in hit.get("cut", []))


def compare(places, printed):
    hits = collections.defaultdict(list)
    for hit in hits_in(printed):
        hits[hit["event"].split(":")[1]].append(hit)
    stops = debugger.answer_in(printed)
    for address in places.keys() - {address for address, _, _ in stops}:
        print(f"gdb did not stop at {address:#x} in the guest")
    for address, time, values in stops:
        for name, variable in places[address].items():
            judge(variable, values[name],
                  [hit for hit in hits[variable.get("event")]
                   if hit["time"] >= time])
            yield variable


def measure(tool, guest, programs, lines):
    """A result for each variable at each chosen place of each build."""
    chosen, commands = [], {}
    for program in programs:
        ran = sorted(
            line for line, count in counts.stable_counts(program)["line"]
            .items() if 0 < count <= counts.MOST_HITS["line"])
        sample = random.Random(1).sample(ran, min(lines, len(ran)))
        for build in program.optimised:
            chosen.append(choose(tool, build, sample))
            commands[build.binary] = witnessed_trace(tool, build, chosen[-1])
    return [result
            for places, printed in zip(chosen, guest.trace(tool, commands))
            for result in compare(places, printed)]
