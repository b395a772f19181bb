"""Runs a command on a terminal, and makes its work last as long as needed."""
import os
import pty
import re
import select
import signal
import subprocess
import time


class SlowedRun:
    def __init__(self, command):
        self.terminal, its_end = pty.openpty()
        self.process = subprocess.Popen(
            list(map(str, command)), stdout=its_end, stderr=its_end,
            env={**os.environ, "TERM": "xterm"},
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
        os.close(its_end)
        self.shown = ""

    def read(self, timeout):
        """False once the command has closed the terminal."""
        try:
            if select.select([self.terminal], [], [], timeout)[0]:
                self.shown += os.read(self.terminal, 65536).decode()
        except OSError:
            return False
        return True

    def has_thread_that_draws(self):
        return len(os.listdir(f"/proc/{self.process.pid}/task")) > 1

    def slow_until(self, pattern, running=0.002):
        """Its work is stopped for most of the time, while its clock runs."""
        while not re.search(pattern, self.shown):
            assert self.read(running), f"it ended with: {self.shown}"
            if self.has_thread_that_draws():
                self.process.send_signal(signal.SIGSTOP)
                time.sleep(0.15)
                self.process.send_signal(signal.SIGCONT)

    def finish(self):
        while self.read(None):
            pass
        os.close(self.terminal)
        return self.process.wait()

    def screen(self):
        """The lines that remain, with what was erased gone."""
        lines = [line.rpartition("\r\033[K")[2]
                 for line in self.shown.split("\r\n")]
        return lines if lines[-1] else lines[:-1]
