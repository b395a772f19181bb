"""Asking the tool for definitions, and running them in the guest."""
import collections
import hashlib
import json
import re
import shlex
import sys

from system import HERE, run

Answer = collections.namedtuple("Answer", "refused said definitions")
# The definitions of a Run are one list for each of its probes.
Run = collections.namedtuple("Run", "build definitions")

PROLOGUE = """
T=/sys/kernel/tracing
echo nop > $T/current_tracer; echo nocontext-info > $T/trace_options
# The kernel needs whole lines in each write, which cat does not promise.
start() {
    grep --line-buffered '' "$1" > $T/uprobe_events &&
        echo 1 > $T/events/real/enable || { cat $T/error_log; exit 1; }
}
"""
SEPARATOR = "\n== next run ==\n"


def resolve(tool, binary, probe):
    """One probe at a time, so that each warning belongs to one probe."""
    done = run(tool, "-x", binary, "-D", probe, check=False)
    if done.returncode not in (0, 1, 2):
        sys.exit(f"{tool} -x {binary} -D {shlex.quote(probe)} ended with "
                 f"status {done.returncode}:\n{done.stderr}")
    return Answer(done.returncode != 0, done.stderr.strip(),
                  done.stdout.splitlines())


def trace_command(tool, binary, probes, command):
    """A command for Guest.trace(), which runs `command` under the probes."""
    return shlex.join(map(str, [
        tool, "-x", binary, "--trace", "--json", "-o", "/tmp/hits",
        "--buffer-size", 65536,
        *(word for probe in probes for word in ("-a", probe)),
        "--", *command]))


def hits_in(printed):
    """The hits in a report of Guest.trace()."""
    return [json.loads(line.encode("latin-1"))
            for line in re.findall(r'(?m)^\{"time".*', printed)]


class Guest:
    """Each method boots once, and reports on each run.

    `harmed` gathers the builds whose output changed under probes.
    """

    def __init__(self, work, outputs):
        self.work, self.outputs, self.harmed = work, outputs, set()

    def boot(self, kernel, setup, runs, events, report):
        """Defines each run's `events`, runs it, and returns its `report`."""
        script = [PROLOGUE, setup]
        for index, ((build, _), lines) in enumerate(zip(runs, events)):
            file = self.work / f"events-{index}"
            file.write_text("".join(f"{line}\n" for line in lines))
            script += [
                f"start {shlex.quote(str(file))}" if lines else "",
                f"printf %s '{SEPARATOR}'",
                shlex.join(["env", *build.environment, str(build.binary)])
                + " | md5sum",
                f"echo 0 > $T/events/enable; {report}"]
        return self.run_script(kernel, script,
                               [build.binary for build, _ in runs])

    def run_script(self, kernel, script, binaries, *options):
        """Each binary's report follows a separator and its output's sum."""
        (self.work / "guest.sh").write_text("\n".join(script) + "\n")
        printed = run(HERE.parent / "guest/run", "-k", kernel, "-t", "1800",
                      *options, "guest.sh", cwd=self.work).stdout
        reports = printed.split(SEPARATOR)[1:]
        for binary, text in zip(binaries, reports, strict=True):
            output = self.outputs[binary].encode("latin-1")
            if not text.startswith(hashlib.md5(output).hexdigest()):
                self.harmed.add(binary.name)
        return reports

    def trace(self, tool, commands):
        """What each binary's command prints, and then its /tmp/hits.

        The command leaves the binary's own output in /tmp/output.
        """
        script = [f"{command} > /tmp/said 2>&1 ||"
                  " { tail /tmp/said; exit 1; }\n"
                  f"printf %s '{SEPARATOR}'\n"
                  "md5sum < /tmp/output; cat /tmp/hits /tmp/said"
                  for command in commands.values()]
        return self.run_script("6.1", script, commands, "-s", tool.parent)

    def count(self, runs):
        """The number of hits.

        A binary's sites become one event, since the kernel takes minutes over
        thousands of them. uprobe_profile still counts each site apart, in the
        order of uprobe_events.
        """
        def sites(definitions):
            return [int(re.search(r":(0x\w+)", line)[1], 16)
                    for line in definitions]

        events = [[f"p:real/all {build.binary}:{site:#x}"
                   for site in sorted(set(sites(sum(probes, []))))]
                  for build, probes in runs]
        reports = self.boot("6.12", "echo 0 > $T/tracing_on", runs, events,
                            "paste $T/uprobe_events $T/uprobe_profile")
        for (_, probes), text in zip(runs, reports):
            hits = {int(site, 16): int(count) for site, count in
                    re.findall(r":(0x\w+)\s+\S+ all +(\d+)", text)}
            yield [sum(hits[site] for site in sites(definitions))
                   for definitions in probes]

    def record(self, runs):
        """The fields of each hit, as the kernel prints them.

        Each probe needs events of its own, and Linux 6.1 is the one that
        disables thousands of them quickly.
        """
        def renamed(index, definitions):
            events = {}
            for line in definitions:
                event, rest = line.split(" ", 1)
                variant = events.setdefault(event, len(events))
                yield f"p:real/probe{index}_{variant} {rest}"

        events = [[line for index, definitions in enumerate(probes)
                   for line in renamed(index, definitions)]
                  for _, probes in runs]
        reports = self.boot(
            "6.1", "echo 65536 > $T/buffer_size_kb; taskset -p 1 $$", runs,
            events, "cat $T/trace; : > $T/trace")
        for (_, probes), text in zip(runs, reports):
            hits = [[] for _ in probes]
            # A string may hold newlines, so a hit ends where the next starts.
            _, *parts = re.split(r"\nprobe(\d+)_\d+: \(0x\w+\) ",
                                 text.removesuffix("\n"))
            for index, fields in zip(parts[::2], parts[1::2]):
                hits[int(index)].append(fields)
            yield hits
