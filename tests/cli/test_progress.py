"""Work of over a second shows on a terminal, and can be interrupted."""
import signal

from common import LIBC, TOOL, ToolTest
from terminal import SlowedRun

COMMAND = (TOOL, "--no-disk-cache", "-x", LIBC, "-D", "_IO_f* $params")


class Progress(ToolTest):
    def start(self, *options):
        run = SlowedRun([*COMMAND, *options])
        self.addCleanup(run.process.kill)
        return run

    def test_the_line_is_shown_and_leaves_no_trace(self):
        run = self.start()
        run.slow_until(r"sdtprobe: [a-z ]+(, \d+%)? \(\d+ s\)")
        self.assertEqual(run.finish(), 0)
        plain = self.ok(*COMMAND[1:])
        self.assertNotIn("\033", plain.stderr)
        self.assertEqual(sorted(run.screen()),
                         sorted((plain.stdout + plain.stderr).splitlines()))

    def test_an_interrupt_ends_it(self):
        run = self.start()
        run.slow_until(r"\(\d+ s\)")
        run.process.send_signal(signal.SIGINT)
        self.assertEqual(run.finish(), -signal.SIGINT)
        self.assertNotIn("p:probe_libc", run.shown)
