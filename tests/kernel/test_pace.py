"""What keeps the start and the end of a trace short, and shows their pace."""
import fcntl
import os
import signal
import subprocess

from common import TOOL
from guest import TRACEFS, TraceTest, defined, events, in_share, wait_for
from terminal import SlowedRun


@in_share(2)
class Pace(TraceTest):
    def test_an_add_shows_its_progress_and_an_interrupt_undoes_it(self):
        run = SlowedRun([TOOL, "--no-inlines", "-x", "./wide", "many_*"])
        self.addCleanup(run.process.kill)
        while not defined():
            self.assertTrue(run.read(0), run.shown)
        run.slow_until(r"defining events, \d+% \(\d+ s\)")
        run.process.send_signal(signal.SIGINT)
        self.assertEqual(run.finish(), 1)
        self.assertIn("sdtprobe: interrupted; the kernel is as it was",
                      run.screen())
        self.assert_nothing_left()

    def test_probes_are_off_while_the_last_hits_are_printed(self):
        """Or else each would trap in our own libc, if that is probed."""
        reading, writing = os.pipe()
        filler = b"\n" * fcntl.fcntl(writing, fcntl.F_GETPIPE_SZ)
        os.write(writing, filler)
        tracer = subprocess.Popen(
            [TOOL, "--engine", "tracefs", "-x", "./burst", "--trace", "tick"],
            stdout=writing, stderr=subprocess.PIPE, text=True)
        self.addCleanup(tracer.kill)
        os.close(writing)
        self.assertIn("Ctrl-C", tracer.stderr.readline())
        enable = TRACEFS / f"instances/sdtprobe_{tracer.pid}/events/enable"
        self.assertNotEqual(enable.read_text(), "0\n")
        tracer.send_signal(signal.SIGSTOP)
        subprocess.run(["./burst", "1", "3"], check=True)
        tracer.terminate()
        tracer.send_signal(signal.SIGCONT)
        wait_for(lambda: enable.read_text() == "0\n")
        with open(reading) as output:
            self.assertEqual([hit[-3:] for hit in output.read().split("\n")
                              if hit], ["n=0", "n=1", "n=2"])
        self.assertEqual(tracer.wait(), 0)

    def test_the_kernels_layout_is_kept_and_may_be_damaged(self):
        folder = self.scratch / "cache"
        kept = []
        for _ in range(2):
            done = self.ok(
                "--engine", "bpf", "-x", "./burst", "--trace", "tick n", "--",
                "sh", "-c", "./burst 1 2; true",
                env={**os.environ, "SDTPROBE_DISK_CACHE": str(folder)})
            self.assertRegex(done.stdout, r"^burst-.*n=0\nburst-.*n=1\n$")
            layout, = folder.glob("*-layout.sdtcache")
            kept.append(layout.read_bytes())
            layout.write_bytes(bytes(8) + kept[-1][8:])
        self.assertEqual(kept[0], kept[1])

    def test_the_list_of_traceable_functions_is_kept(self):
        folder = self.scratch / "cache"
        environment = {**os.environ, "SDTPROBE_DISK_CACHE": str(folder)}
        for _ in range(2):
            self.refuses("ring_buffer_lock_reserve", saying="not traceable",
                         env=environment)
            self.assertEqual(len(list(folder.glob("*-traceable.*"))), 1)
        self.ok("-a", "vfs_read", "-a", "ovl_lookup", env=environment)
        self.assertEqual(events(), ["probe/ovl_lookup", "probe/vfs_read"])

    def test_the_window_on_the_ring_moves_and_wraps(self):
        """The ring has 1 MiB, and each run of the program fills over half."""
        def hits():
            return (self.scratch / "hits").read_text().splitlines()

        tracer = self.start("--engine", "bpf", "--buffer-size", 512, "-o",
                            self.scratch / "hits", "-x", "./burst", "tick n")
        for count in (9000, 18000):
            subprocess.run(["./burst", "1", "9000"], check=True)
            wait_for(lambda: len(hits()) == count)
        tracer.terminate()
        self.assertIn("18000 hits recorded, 0 lost", tracer.communicate()[1])
        self.assertEqual([int(hit.split("=")[1]) for hit in hits()],
                         [*range(9000)] * 2)
