"""Programs that a probe could kill go on, or their death is explained."""
from pathlib import Path

from guest import TraceTest, defined, in_share, rows


class EveryKernel(TraceTest):
    def test_programs_that_may_make_no_system_call(self):
        for build in ("dispatch", "strict"):
            self.sees(f"./confined.{build}",
                      {"work%return r=$retval": rows("r", [2])})

    def test_the_kernels_return_probe_stays_where_it_is_harmless(self):
        """Debian's kernels all let the trampoline's call past seccomp."""
        self.ok("-x", "./confined.strict", "work%return")
        self.assertEqual([line[0] for line in defined()], ["r"])


@in_share(0)
class Harm(TraceTest):
    def test_stacks_that_are_switched_by_hand(self):
        for build in ("exchange", "stripped", "i386", "shared"):
            self.sees(f"./fibers.{build}",
                      {"step%return r=$retval": rows("r", [10, 20, 30, 40])})

    def test_switching_library_of_a_program_that_a_shell_starts(self):
        hits = self.traced("-x", "./fibers.shared", "step%return r=$retval",
                           "--", "sh", "-c", "./fibers.shared")[0]
        self.assertEqual([hit["args"] for hit in hits],
                         rows("r", [10, 20, 30, 40]))

    def test_a_death_is_named_and_blamed(self):
        self.fails("--unsafe", "-x", "./fibers.plain", "--trace",
                   "step%return", "--", "./fibers.plain", status=128 + 4,
                   saying="killed by SIGILL.*\n.*--unsafe")
        self.fails("--trace", "tick", "--", "./mover", "move", status=128 + 5,
                   saying="killed by SIGTRAP.*\n  a probe is the likely cause")
        self.fails("-x", "./mover", "--trace", "tick", "--", "sh", "-c",
                   "kill -SEGV $$", status=128 + 11,
                   saying=r"sh was killed by SIGSEGV .*\nsdtprobe: 0 hits")

    def test_code_that_is_no_longer_the_files(self):
        for how, reason in (("move", "anonymous"), ("patch", "patched")):
            process = self.waiter("./mover", how, "wait")
            self.refuses("-p", process.pid, "tick", saying=reason)
            self.assertIn("can move its code",
                          self.ok("-fp", process.pid, "stays").stderr)
        self.assertEqual(len(self.hits(running=process)), 2)

    def test_strings_where_a_warning_is_a_panic(self):
        setting = Path("/proc/sys/kernel/panic_on_warn")
        setting.write_text("1")
        self.addCleanup(setting.write_text, "0")
        program = "./calls.gcc-O2"
        tracing = ("-x", program, "--trace", "work", "--", program)
        self.assertIn('work: n=4 word="w4"\n', self.ok(*tracing).stdout)
        done = self.ok("--engine", "tracefs", *tracing)
        self.assertRegex(done.stdout, r"work: n=4 word=0x\w+\n")
        self.assertRegex(done.stderr, "^sdtprobe: showing char pointers as")
        self.assertIn("warning: 'work word:string' can panic",
                      self.ok("-x", program, "work word:string").stderr)
        self.assertIn("warning: 'probe_calls:work' can panic",
                      self.ok("--trace", "-e", "work", "--", "true").stderr)

    def test_marker_at_another_instruction_than_a_nop(self):
        self.sees("./bare_marker", {"%demo:bare": rows("arg1", [7])})
