"""Whose hits a trace counts, who pays for it, and when it ends."""
import os
import re
import signal
import subprocess
import time
from collections import Counter
from pathlib import Path

from common import PLAIN_BUILD, STATIC_TOOL, needs_static_tool, objects
from common import output_of
from guest import KERNEL, TraceTest, defined, in_share, on_both_engines, rows

PLAIN_TOOL = PLAIN_BUILD / "sdtprobe"
FAMILY = {1: 25, 2: 25, 3: 100, 4: 25, 5: 25, 6: 25, 7: 25, 8: 25}
ONE_PROCESS = {1: 25, 2: 25, 7: 25, 8: 25}
BOTH_PROBES = ("-a", "tick who", "-a", "%family:busy who=$arg1")
# The known ways to lose hits are races, so this is worth raising now and then.
ROUNDS = int(os.environ.get("FAMILY_ROUNDS",
                            1 if os.environ.get("SHARE") else 10))
NOBODY = 65534


class FamilyTest(TraceTest):
    def load_the_cpus(self):
        for _ in range(2):
            load = subprocess.Popen(["busybox", "sh", "-c",
                                     "while :; do usleep 100; done"])
            self.addCleanup(load.wait)
            self.addCleanup(load.kill)

    def follow(self, truth, *options, is_privileged=False):
        """Returns what became of a bystander, and what the tracer said."""
        program = self.copy("family", f"family{time.monotonic_ns()}")
        process = self.waiter(program)
        tracer = self.start("--json", "--buffer-size", 256, "-p", process.pid,
                            *options, *BOTH_PROBES)
        bystander = output_of(program, "look").strip()
        output_of(program, "last")
        if is_privileged:
            os.chown(program, NOBODY, NOBODY)
            program.chmod(0o4755)
        process.communicate("\n")
        hits, said = tracer.communicate()
        *hits, last = objects(hits)
        for event in ("tick", "busy"):
            self.assertEqual(Counter(hit["args"]["who"] for hit in hits
                                     if hit["event"].endswith(event)), truth)
        self.assertEqual((last["summary"]["lost"], said), (0, ""))
        self.assert_nothing_left()
        return bystander, tracer.said


class Family(FamilyTest):
    def test_all_are_counted_and_others_are_spared(self):
        self.load_the_cpus()
        for is_privileged in [False, True] * ROUNDS:
            bystander, said = self.follow(FAMILY, is_privileged=is_privileged)
            if KERNEL >= (6, 12):
                self.assertEqual((bystander, said), ("spared", ""))
            else:
                self.assertRegex(said, "^.*other processes.*--no-inherit.*\n$")

    def test_one_process_alone_spares_others_on_every_kernel(self):
        self.load_the_cpus()
        for _ in range(ROUNDS):
            self.assertEqual(self.follow(ONE_PROCESS, "--no-inherit"),
                             ("spared", ""))

    @in_share(0)
    def test_tracefs_counts_the_same(self):
        self.follow(FAMILY, "--engine", "tracefs", is_privileged=True)
        self.follow(ONE_PROCESS, "--engine", "tracefs", "--no-inherit")

    def test_a_stopped_tracer_delays_a_privileged_exec_only_once(self):
        if KERNEL < (6, 12):
            self.skipTest("this kernel has the probes in every process")
        program = self.copy("family")
        process = self.waiter(program)
        tracer = self.start("-p", process.pid, "tick who")
        os.chown(program, NOBODY, NOBODY)
        program.chmod(0o4755)
        tracer.send_signal(signal.SIGSTOP)
        process.communicate("\n", timeout=60)
        tracer.send_signal(signal.SIGCONT)
        self.assertIn("neither recorded nor counted", tracer.communicate()[1])


@in_share(0)
@on_both_engines
class Limits(TraceTest):
    def test_several_processes(self):
        twins = [self.waiter("./waiter") for _ in range(3)]
        other = self.waiter("./restless", "threads")
        ids = f"{twins[0].pid},{other.pid}"
        tracer = self.start("--json", "-p", ids, "-p", twins[1].pid, "serve")
        for process in (other, *reversed(twins)):
            self.assertIsNone(tracer.poll())
            process.communicate("\n")
        hits = objects(tracer.communicate()[0])[:-1]
        self.assertEqual(Counter(hit["pid"] for hit in hits),
                         {each.pid: 3 for each in (*twins[:2], other)})

    def test_it_ends_after_so_many_hits_or_so_long(self):
        hits, summary = self.traced("--max-hits", 5, "-x", "./burst", "tick n",
                                    "--", "sh", "-c",
                                    "./burst 1 50; exec sleep 1000")
        self.assertEqual([hit["args"] for hit in hits], rows("n", range(5)))
        self.assertEqual(summary, {"recorded": 5, "lost": 0})
        _, summary = self.traced("--max-hits", 2, "work", "--",
                                 "./calls.gcc-O2", action="--latency")
        self.assertEqual(summary["latency"][0]["calls"], 2)
        self.assertEqual(self.traced("--duration", "0.2s", "-x", "./burst",
                                     "tick")[1], {"recorded": 0, "lost": 0})


class Containers(TraceTest):
    def test_a_pid_namespace_and_one_within_it(self):
        text = self.ok(
            "-pf", "--mount-proc", PLAIN_TOOL, "-x", "./burst", "--json",
            "--trace", "tick $pid $tid", "--", "busybox", "sh", "-c",
            "echo $$ >&2; busybox unshare -pf ./burst 1 1; exec ./burst 2 1",
            tool=("unshare",))
        inner, *own, _summary = objects(text.stdout)
        shell = int(text.stderr.split()[-1])
        self.assertEqual([hit["pid"] for hit in own], [shell] * 2)
        self.assertTrue(shell < inner["pid"] == inner["tid"] < 20, inner)
        for hit in (inner, *own):
            self.assertEqual(hit["args"],
                             {"pid": hit["pid"], "tid": hit["tid"]})

    @in_share(0)
    def test_a_cgroup_and_those_below_it(self):
        root = Path("/sys/fs/cgroup")
        self.shell(f"mount -t cgroup2 none {root}; mkdir -p {root}/ours/inner")
        self.addCleanup(self.shell, f"cd {root}; rmdir ours/inner ours; cd /; "
                                    f"umount {root}")
        tracer = self.start("--cgroup", "/ours", "-x", "./burst", "tick n")
        for group, calls in (("", 9), ("ours", 1), ("ours/inner", 2)):
            self.shell(f"echo $$ >{root}/{group}/cgroup.procs; "
                       f"exec $FIXTURES/burst 1 {calls}")
        tracer.terminate()
        self.assertEqual(re.findall(r"n=(\d)", tracer.communicate()[0]),
                         ["0", "0", "1"])
        tracing = ("-x", "./burst", "--trace", "tick", "--cgroup")
        self.fails(*tracing, "/absent", saying="no cgroup '/absent'")
        self.fails(*tracing, "/tmp", saying="not the folder of a cgroup")
        self.fails(*tracing, "ours", "--engine=tracefs", saying="only the BPF")


def with_only(capabilities):
    return {"tool": ("setpriv", "--reuid=1000", "--regid=1000",
                     "--clear-groups", f"--inh-caps={capabilities}",
                     f"--ambient-caps={capabilities}", PLAIN_TOOL)}


class Privileges(TraceTest):
    TICKS = ("-x", "./burst", "--trace", "tick n if n", "--", "./burst", 1, 3)

    @in_share(1)
    def test_without_bpf_it_falls_back_and_speaks_only_if_that_matters(self):
        how = with_only("+dac_override,+perfmon")
        done = self.ok(*self.TICKS, **how)
        self.assertEqual(re.findall(r"n=(\d)", done.stdout), ["1", "2"])
        self.assertNotIn("BPF", done.stderr)
        self.fails("-x", "./reach.gcc-O2", "-n", "--trace", "pick table[i]",
                   saying="BPF engine could read it, but .*CAP_BPF", **how)
        self.fails("--engine", "bpf", *self.TICKS, saying="CAP_BPF", **how)
        self.assertRegex(self.ok("--features", **how).stdout,
                         "bpf-engine +no .*CAP_BPF and CAP_PERFMON")

    def test_two_capabilities_are_enough_without_tracefs(self):
        if KERNEL < (6, 6):
            self.skipTest("this kernel has no uprobe_multi links")
        done = self.ok(*self.TICKS, **with_only("+bpf,+perfmon"))
        self.assertEqual(re.findall(r"n=(\d)", done.stdout), ["1", "2"])

    @in_share(1)
    @needs_static_tool
    def test_the_static_build_needs_nothing_else(self):
        done = self.ok("--engine", "bpf", *self.TICKS, tool=(STATIC_TOOL,))
        self.assertEqual(re.findall(r"n=(\d)", done.stdout), ["1", "2"])


class KernelGlobs(TraceTest):
    DD = ("dd", "if=/dev/zero", "of=/dev/null", "bs=777", "count=3",
          "status=none")

    def test_a_batch_gives_the_same_hits(self):
        tracer = self.start("--json", "-a", "ksys_w[r]* count if count == 777",
                            "-a", "ksys_w[r]*%return if $retval == 777",
                            "-a", "*_null count if count == 777")
        self.assertEqual(not defined(), KERNEL >= (6, 12))
        output_of(*self.DD)
        tracer.terminate()
        self.assertEqual(
            [(hit["event"], hit["args"])
             for hit in objects(tracer.communicate()[0])[:-1]],
            [("probe:ksys_write", {"count": 777}),
             ("probe:write_null", {"count": 777}),
             ("probe:ksys_write__return", {"retval": 777})] * 3)
        self.assert_nothing_left()
