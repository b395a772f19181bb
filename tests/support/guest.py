"""For tests that run in the guest: add probes, run a program, and read what the kernel recorded."""
import os
import re
import subprocess
import sys
import time
import unittest
from pathlib import Path

from common import BUILD, PLAIN_BUILD, TOOL, ToolTest, objects

TRACEFS = Path("/sys/kernel/tracing")
KERNEL = tuple(map(int, re.findall(r"\d+", os.uname().release)[:2]))
TRACING = ("--trace", "--latency", "--calls", "--count", "--tree")

if "sdtprobe.guest" not in Path("/proc/cmdline").read_text():
    raise RuntimeError("these tests change the kernel's probes, and run only in the guest: use make check-kernel")


def in_share(number):
    """For tests that need not run on every kernel. `make check` deals shares 0 to 2 out, one to each kernel."""
    return unittest.skipUnless(os.environ.get("SHARE", "") in ("", str(number)), "another kernel has it in this turn")


def write(name, text, how=os.O_TRUNC):
    with open(os.open(TRACEFS / name, os.O_WRONLY | how), "w") as file:
        file.write(text)


def defined():
    return (TRACEFS / "dynamic_events").read_text().splitlines()


def events():
    return sorted({line.split()[0].split(":")[1] for line in defined()})


def instances():
    return sorted(path.name for path in (TRACEFS / "instances").iterdir())


def switch(on):
    for group in {event.split("/")[0] for event in events()}:
        write(f"events/{group}/enable", "1" if on else "0")


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("waited two minutes in vain")
        time.sleep(0.05)


def value_of(text):
    try:
        return int(text, 0)
    except ValueError:
        return text.strip('"')


def rows(field, values):
    return [{field: value} for value in values]


def clear():
    switch(False)
    for name in instances():
        (TRACEFS / "instances" / name).rmdir()
    write("set_event_pid", "")
    write("dynamic_events", "")


def on_both_engines(tests):
    """The class runs on BPF, and a copy of it on tracefs."""
    name = f"{tests.__name__}OnTracefs"
    setattr(sys.modules[tests.__module__], name, type(name, (tests,), {"engine": "tracefs", "__module__": tests.__module__}))
    tests.engine = "bpf"
    return tests


class GuestTest(ToolTest):
    engine = None

    def with_engine(self, arguments):
        at = next((n for n, word in enumerate(arguments) if word in TRACING), None)
        if at is None or not self.engine:
            return list(arguments)
        return [*arguments[:at], "--engine", self.engine, *arguments[at:]]

    def run_tool(self, *arguments, **how):
        return super().run_tool(*self.with_engine(arguments), **how)

    def setUp(self):
        super().setUp()
        self.addCleanup(clear)
        if os.environ.get("SHARE"):
            self.randomise_addresses(False)

    def randomise_addresses(self, on=True):
        """With fixed ones, QEMU reuses the code that it has translated, and a process starts twice as fast."""
        Path("/proc/sys/kernel/randomize_va_space").write_text("2" if on else "0")

    def record(self, *command, running=None, thread=None):
        """(event, fields) for each hit in a command and its children, or in a running waiter."""
        def follow(pid="self"):
            write("set_event_pid", Path(f"/proc/{pid}").resolve().name)
            write("tracing_on", "1")

        write("tracing_on", "0")
        # Linux 6.1 never grows this buffer from its first 7 KB if an instance was sized before it was used.
        write("buffer_size_kb", "1408")
        write("trace", "")
        write("options/event-fork", "1")
        switch(True)
        if running:
            follow(thread or running.pid)
            running.communicate("\n")
        done = running or subprocess.run(command, capture_output=True, preexec_fn=follow)
        write("tracing_on", "0")
        lines = re.findall(r"\d+\.\d+: (\w+): \(.*?\)(.*)", (TRACEFS / "trace").read_text(errors="replace"))
        switch(False)
        self.assertEqual(done.returncode, 0, "the probed program failed")
        return [(event, {name: value_of(text) for name, text in re.findall(r'(\w+)=("[^"]*"|\S+)', line)})
                for event, line in lines]

    def hits(self, *command, **how):
        return [fields for _event, fields in self.record(*command, **how)]

    def sees(self, target, truths, program=None, options=()):
        """Adds each probe in truths, runs the program once, and compares: a count, or each hit's fields."""
        with self.subTest(target=target):
            try:
                probes = [f"e{index}={probe}" for index, probe in enumerate(truths)]
                self.ok(*options, *(["-x", target] if target else []), *[word for p in probes for word in ("-a", p)])
                recorded = self.record(*(program or [target]))
                for index, (probe, truth) in enumerate(truths.items()):
                    hits = [fields for event, fields in recorded if re.match(rf"e{index}(_|$)", event)]
                    self.assertEqual(len(hits) if isinstance(truth, int) else hits, truth, probe)
            finally:
                clear()

    def refuses(self, *arguments, saying, **how):
        before = defined()
        done = self.fails(*arguments, saying=saying, **how)
        self.assertEqual(sorted(defined()), sorted(before))
        return done

    def waiter(self, *command):
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.addCleanup(process.kill)
        self.assertEqual(process.stdout.readline(), "ready\n")
        return process

    def shell(self, script):
        """Runs in the scratch folder, with the built commands and plugin in front."""
        environment = dict(os.environ, PATH=f"{BUILD}:{Path(__file__).parent}:{os.environ['PATH']}", FIXTURES=os.getcwd(),
                           TRACEEVENT_PLUGIN_DIR=str(PLAIN_BUILD / "plugins"))
        return self.ok(script, tool=("bash", "-ec"), env=environment, cwd=self.scratch).stdout


class TraceTest(GuestTest):
    def traced(self, *arguments, action="--trace"):
        self.ok(action, "--json", "-o", self.scratch / "hits", *arguments)
        self.assert_nothing_left()
        *hits, last = objects((self.scratch / "hits").read_text())
        return hits, last["summary"]

    def assert_nothing_left(self):
        self.assertEqual((defined(), instances()), ([], []))

    def start(self, *arguments, action="--trace"):
        tracer = subprocess.Popen([TOOL, *map(str, self.with_engine([action, *arguments]))], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        self.addCleanup(tracer.kill)
        tracer.said = ""
        while "Ctrl-C" not in (line := tracer.stderr.readline()):
            self.assertTrue(line, f"it ended before it began: {tracer.said}")
            tracer.said += line
        return tracer
