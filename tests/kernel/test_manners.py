"""Locks, signals, privileges and exhaustion."""
import ctypes
import fcntl
import os
import re
import signal
import subprocess
from pathlib import Path

from common import PLAIN_BUILD, TOOL, objects, output_of
from guest import (TRACEFS, TraceTest, defined, events, in_share, wait_for,
                   write)

TICK = ("-x", "./burst", "tick")
PLAIN_TOOL = PLAIN_BUILD / "sdtprobe"


@in_share(0)
class Manners(TraceTest):
    def take_lock(self):
        lock = os.open(TRACEFS, os.O_RDONLY)
        self.addCleanup(os.close, lock)
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return lock

    def spawn(self, *arguments):
        process = subprocess.Popen([TOOL, *arguments], stderr=subprocess.PIPE,
                                   text=True)
        self.addCleanup(process.kill)
        return process

    def test_a_wait_is_announced_and_a_signal_ends_it(self):
        lock = self.take_lock()
        (TRACEFS / "instances/sdtprobe_1").mkdir()
        adder = self.spawn(*TICK)
        self.assertRegex(adder.stderr.readline(),
                         rf"waiting for python3 \(pid {os.getpid()}\)")
        adder.terminate()
        fcntl.flock(lock, fcntl.LOCK_UN)
        self.assertIn("interrupted", adder.communicate()[1])
        self.assertEqual((adder.returncode, defined()), (1, []))

    def test_a_signal_ends_a_wait_that_cannot_be_announced(self):
        self.take_lock()
        reader, writer = os.pipe()
        self.addCleanup(os.close, reader)
        os.write(writer, bytes(fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, 4096)))
        adder = subprocess.Popen([TOOL, *TICK], stderr=writer)
        self.addCleanup(adder.kill)
        os.close(writer)
        wchan = Path(f"/proc/{adder.pid}/wchan")
        wait_for(lambda: re.search("pipe|poll", wchan.read_text()))
        adder.terminate()
        self.assertEqual((adder.wait(60), defined()), (1, []))

    def test_a_trace_ends_while_another_holds_the_lock(self):
        tracer = self.start(*TICK)
        self.take_lock()
        tracer.send_signal(signal.SIGINT)
        self.assertEqual(tracer.wait(60), 0)
        self.assert_nothing_left()

    def test_a_full_pipe_holds_neither_the_lock_nor_off_a_signal(self):
        place = self.define(*TICK[1:])[0].split()[1]
        for number in range(100):
            write("uprobe_events", f"p:many/e{number}_{'x' * 50} {place}\n",
                  os.O_APPEND)
        reader, writer = os.pipe()
        self.addCleanup(os.close, reader)
        fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, 4096)
        deleter = subprocess.Popen([TOOL, "--json", "-d", "many:*"],
                                   stdout=writer, stderr=writer)
        self.addCleanup(deleter.kill)
        os.close(writer)
        wchan = Path(f"/proc/{deleter.pid}/wchan")
        wait_for(lambda: "pipe" in wchan.read_text())
        self.take_lock()
        deleter.terminate()
        self.assertEqual((deleter.wait(60), defined()), (1, []))

    def test_every_signal_that_would_end_a_trace(self):
        for number in (signal.SIGQUIT, signal.SIGUSR2, signal.SIGXCPU,
                       signal.SIGSEGV, signal.SIGRTMAX):
            tracer = self.start("--buffer-size", 8, *TICK)
            tracer.send_signal(number)
            self.assertEqual(tracer.wait(60), 0)
            self.assert_nothing_left()

    def test_a_crash_of_its_own(self):
        crash = f"{os.getcwd()}/crash_on_output.so"
        done = subprocess.run(
            [PLAIN_TOOL, "--trace", *TICK, "--", "./burst", "1", "1"],
            env=dict(os.environ, LD_PRELOAD=crash), capture_output=True)
        self.assertEqual(done.returncode, -signal.SIGSEGV)
        self.assert_nothing_left()

    def test_what_a_killed_trace_left_is_marked(self):
        tracer = self.start("--engine", "tracefs", *TICK)
        self.assertNotIn("stale", self.ok("-l").stdout)
        tracer.kill()
        tracer.wait()
        (TRACEFS / "instances/sdtprobe_1").mkdir()
        listed = self.ok("-l")
        self.assertIn("left behind by a killed trace", listed.stdout)
        self.assertRegex(listed.stderr, "^.*instance sdtprobe_1 was left.*\n$")
        self.assertIn("cleared up", self.ok(*TICK).stderr)
        self.assertEqual(events(), ["probe_burst/tick"])

    def test_capabilities_in_place_of_root(self):
        rights = "+dac_override,+perfmon"
        how = dict(tool=("setpriv", "--reuid=1000", "--regid=1000",
                         "--clear-groups", f"--inh-caps={rights}",
                         f"--ambient-caps={rights}", PLAIN_TOOL))
        self.ok(*TICK, **how)
        self.assertIn("probe_burst:tick", self.ok("-l", **how).stdout)
        self.assertEqual(self.ok("--trace", *TICK, "--", "./burst", 1, 3,
                                 **how).stdout.count("tick: n="), 3)

    def test_read_only_notes(self):
        said = self.shell("""mkdir fixed; unshare -m sh -ec '
            mount -t tmpfs -o ro none fixed
            SDTPROBE_NOTES=$PWD/fixed/notes sdtprobe -x $FIXTURES/burst tick
            ' 2>&1""")
        self.assertRegex(said, "no notes.*fixed/notes: Read-only file system")

    def test_another_users_fuse_mount(self):
        kernel = Path(os.environ["GUEST_KERNEL"])
        # Some kernels have it built in.
        for module in kernel.glob("tree/lib/modules/*/kernel/fs/fuse/fuse.*"):
            self.shell(f"xz -dcf {module} >fuse.ko; insmod fuse.ko")
        device = os.open("/dev/fuse", os.O_RDWR)
        self.addCleanup(os.close, device)
        # Debian 13's mount(8) fails if it may not look at what it mounted.
        options = f"fd={device},rootmode=40000,user_id=1000,group_id=1000"
        failed = ctypes.CDLL(None, use_errno=True).mount(
            b"none", bytes(self.scratch), b"fuse", ctypes.c_ulong(0),
            options.encode())
        self.assertFalse(failed, os.strerror(ctypes.get_errno()))
        self.addCleanup(output_of, "umount", self.scratch)
        self.refuses("-x", self.scratch / "bin/app", "main",
                     saying="another user's FUSE mount.*\n.*allow_other")

    def test_times_in_a_time_namespace(self):
        for offset in (100000, -5):
            text = self.ok(f"--monotonic={offset}", "-Tf", PLAIN_TOOL,
                           "--trace", *TICK, "--", "./burst", 1, 3,
                           tool=("unshare",)).stdout
            times = [float(each) for each in re.findall(r"\d+\.\d+", text)]
            self.assertEqual([0 < each < 4.9 for each in times], [True] * 3)

    def test_two_kernel_functions_under_one_name(self):
        text = self.ok("--latency", "--json", "-a", "io=k:read_zero", "-a",
                       "io=k:write_null", "--", "dd", "if=/dev/zero",
                       "of=/dev/null", "count=5", tool=(PLAIN_TOOL,)).stdout
        table = objects(text)[-1]["summary"]["latency"]
        self.assertEqual([(row["event"], row["calls"]) for row in table],
                         [("probe:io", 5), ("probe:io_1", 5)])


@in_share(0)
class Exhaustion(TraceTest):
    def exhaust(self, action, stride_in_turn, least, stride=1):
        """Taking turns, it tries a sample of the allocations."""
        stride = stride_in_turn if os.environ.get("SHARE") else stride
        done = subprocess.run(
            [PLAIN_BUILD / "exhaust", action,
             self.copy("calls.symbols"), str(stride)],
            stdout=subprocess.PIPE, text=True)
        self.assertEqual(done.returncode, 0, done.stdout)
        self.assertGreater(int(done.stdout), least)

    def test_add(self):
        self.exhaust("add", 1, 100)

    def test_replace(self):
        self.exhaust("replace", 1, 50)

    def test_delete(self):
        self.exhaust("delete", 1, 20)

    def test_trace(self):
        self.exhaust("trace", 23, 100)

    def test_tree(self):
        self.exhaust("tree", 149, 500, stride=7)

    def test_stacks(self):
        self.exhaust("stacks", 149, 500, stride=7)

    def test_durations(self):
        self.exhaust("durations", 61, 300, stride=7)
