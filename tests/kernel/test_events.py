"""Adding, listing and deleting: all or nothing, and other people's events untouched."""
import os
import subprocess

from common import PLAIN_BUILD, TOOL, objects, output_of
from guest import TRACEFS, GuestTest, defined, events, in_share, instances, rows, switch, write

WORK = ("-x", "./calls.gcc-O2")


class Adding(GuestTest):
    def test_layout_that_scripts_rely_on(self):
        lines = self.ok(*WORK, "work", "n", "word:string").stderr.splitlines()
        self.assertEqual(lines[:2], ["Added new event:",
                                     f"  probe_calls:work     (on work in {os.getcwd()}/calls.gcc-O2 with n word:string)"])
        self.assertEqual(len(lines), 7)
        self.assertEqual(self.ok("-d", "work").stderr, "Removed event: probe_calls:work\n")

    def test_taken_name(self):
        self.ok(*WORK, "work")
        self.refuses(*WORK, "work n", saying=r'Error: event "work" already exists\.(.|\n)*Error: Failed to add events\.')
        self.refuses(*WORK, "-a", "main", "-a", "sched:sched_switch=work", saying="kernel's events")
        self.assertEqual(self.ok("-qf", *WORK, "work").stderr, "")
        self.assertEqual(events(), ["probe_calls/work", "probe_calls/work_1"])

    def test_dry_run(self):
        self.assertIn("Added new event", self.ok("-n", *WORK, "work").stderr)
        self.assertEqual(defined(), [])

    def test_replace(self):
        self.ok("--replace", *WORK, "work")
        self.ok("--replace", *WORK, "work n")
        switch(True)
        self.assertEqual(objects(self.ok("--replace", "--json", *WORK, "work n").stdout)[0]["state"], "unchanged")
        self.refuses("--replace", *WORK, "work", saying="enabled")
        self.assertEqual(self.hits(WORK[1]), rows("n", range(1, 5)))

    def test_replace_minds_how_a_field_is_shown(self):
        states = [objects(self.ok("--replace", "--json", *WORK, f"work%return r=$retval:{cast}").stdout)[0]["state"]
                  for cast in ("s32", "errno", "errno")]
        self.assertEqual(states, ["added", "replaced", "unchanged"])

    def test_replace_follows_a_new_file(self):
        program = self.copy("calls.gcc-O2")
        self.ok("-x", program, "work")
        os.replace(self.copy("calls.gcc-O2", "new"), program)
        self.ok("--replace", "-x", program, "work")
        self.assertEqual(len(self.hits(program)), 4)

    def test_replace_does_not_keep_a_probe_in_overwritten_code(self):
        program = self.copy("calls.gcc-O2")
        self.ok("-x", program, "work")
        os.utime(program, (0, 0))
        self.assertIn("Kept unchanged", self.ok("--replace", "-x", program, "work").stderr)
        switch(True)
        with open(program, "ab") as file:
            file.write(b"another build")
        self.refuses("--replace", "-x", program, "work", saying="enabled")
        self.assertIn("stale", self.ok("-l").stdout)

    def test_replace_names_a_lost_filter(self):
        self.ok(*WORK, "work n")
        write("events/probe_calls/work/filter", "n > 3")
        self.assertIn("lost its filter 'n > 3'", self.ok("--replace", *WORK, "work").stderr)

    def test_replace_says_when_it_cannot_know_the_file(self):
        write("uprobe_events", self.define(WORK[1], "work")[0] + "\n")
        self.assertRegex(self.ok("--replace", *WORK, "work").stderr, "no note.*\nKept unchanged")

    def test_kernel_refusal_is_explained_and_undone(self):
        self.refuses("-a", "vfs_write", "-a", "vfs_read+1", *WORK, "-a", "work", saying="not an instruction boundary")

    def test_racing_adders(self):
        racers = [subprocess.Popen([TOOL, "-q", "-x", "./wide", f"race=many_{n}"]) for n in range(1, 7)]
        self.assertEqual(sorted(racer.wait() for racer in racers), [0, 1, 1, 1, 1, 1])
        self.assertEqual(len(defined()), 1)

    def test_without_root(self):
        program = self.copy(PLAIN_BUILD / "sdtprobe")
        self.scratch.chmod(0o755)
        self.refuses("-x", "ls", "main", saying="root", tool=("setpriv", "--reuid=65534", program), cwd="/")

    def test_offline_actions_do_not_mount_tracefs(self):
        script = f"umount /sys/kernel/tracing; umount -l /sys/kernel/debug; {TOOL} -x ./shapes -D twice; {TOOL} --features; cat /proc/mounts"
        text = self.ok(script, tool=("unshare", "-m", "sh", "-ec")).stdout
        self.assertRegex(text, "tracefs +no .*mount -t tracefs")
        self.assertNotIn(" tracefs rw", text)


class ListingAndDeleting(GuestTest):
    def test_other_tools_events(self):
        offset = self.offsets("./shapes.symbols", "left")[0]
        write("uprobe_events", f"r:other/tool {os.getcwd()}/shapes.symbols:{offset:#x} $retval\n", os.O_APPEND)
        start, read = (int(word, 16) for word in output_of("grep", "-E", " (_text|vfs_read)$", "/proc/kallsyms").split()[::3])
        write("kprobe_events", f"p:other/read _text+{read - start}\n", os.O_APPEND)
        self.assertEqual(self.ok("-l").stdout.splitlines(), [
            "  other:read           (on vfs_read)",
            f"  other:tool           (on left%return in {os.getcwd()}/shapes.symbols with arg1)"])
        self.ok("-d", "other:*")
        self.assertEqual(defined(), [])

    def test_lines_are_listed(self):
        self.assertIn("(on visit:6 in ", self.ok("-x", "./values.gcc-O2", "visit:6").stderr)
        self.assertRegex(self.ok("-l").stdout, r"visit_L6 +\(on visit:6@\S*values.c in ")

    def test_filters(self):
        self.ok("-x", "./wide", "many_[1-4]")
        self.ok("-d", "probe_wide:* & !(many_1 | *3)")
        self.assertEqual(events(), ["probe_wide/many_1", "probe_wide/many_3"])
        self.refuses("-d", "many_2", saying="no probe event")

    def test_busy_event(self):
        self.ok("-x", "./wide", "many_[123]")
        (TRACEFS / "instances/holder").mkdir()
        write("instances/holder/events/probe_wide/many_2/enable", "1")
        done = self.fails("-d", "*", saying="kept probe_wide:many_2: .*'holder'")
        self.assertEqual(done.stderr.count("Removed"), 2)
        self.assertEqual(events(), ["probe_wide/many_2"])
        self.ok("-f", "-d", "*")
        self.assertEqual(defined(), [])

    def test_event_that_a_trigger_holds(self):
        self.ok(*WORK, "work n")
        write("events/probe_calls/work/trigger", "hist:keys=n", os.O_APPEND)
        self.addCleanup(write, "events/probe_calls/work/trigger", "!hist:keys=n", os.O_APPEND)
        self.refuses("-f", "-d", "work", saying="a trigger in the top-level instance uses it\n")

    def test_emptied_buffer_is_reported(self):
        self.ok(*WORK, "-a", "work", "-a", "idle=main")
        write("events/probe_calls/work/enable", "1")
        write("tracing_on", "1")
        subprocess.run([WORK[1]], check=True)
        write("events/probe_calls/work/enable", "0")
        self.assertNotIn("emptied", self.ok("-d", "idle").stderr)
        self.assertIn("emptied the trace buffer", self.ok("-d", "work").stderr)


@in_share(2)
class Notes(GuestTest):
    def test_damaged_notes_stop_nothing(self):
        self.ok(*WORK, "work")
        for note in self.notes.iterdir():
            note.write_bytes(note.read_bytes().replace(b"work", b"wxyz"))
        os.mkfifo(self.notes / "fifo.sdtnote")
        self.ok(*WORK, "main")
        self.assertIn("(on work@", self.ok("-l").stdout)
        self.ok("-d", "*")

    def test_another_user_cannot_redirect_them(self):
        (self.scratch / "victim").mkdir()
        self.notes.symlink_to("victim")
        os.lchown(self.notes, 65534, 65534)
        self.assertIn("another user's link", self.ok(*WORK, "work").stderr)
        self.assertEqual(list((self.scratch / "victim").iterdir()), [])

    def test_they_are_bounded_and_live_ones_stay(self):
        self.ok(*WORK, "work")
        (live,) = self.notes.iterdir()
        os.utime(live, (0, 0))
        for number in range(1001):
            (self.notes / f"{number}.sdtnote").touch()
        self.ok(*WORK, "main")
        self.assertEqual(len(list(self.notes.iterdir())), 751)
        self.assertTrue(live.exists())


@in_share(1)
class Faults(GuestTest):
    """strace fails the Nth write, or sends a signal with it, for every N that the command reaches."""

    def each_fault(self, arguments, prepare, check):
        for fault in ("error=EIO", "signal=TERM"):
            for step in range(1, 100):
                prepare()
                log = self.scratch / "strace"
                done = self.run_tool(*arguments, tool=("strace", "-qqo", log, "-e", "trace=write", "-e",
                                                       f"inject=write:{fault}:when={step}", PLAIN_BUILD / "sdtprobe"))
                with self.subTest(fault=fault, step=step):
                    check(done)
                if "INJECTED" not in log.read_text() and "SIGTERM" not in log.read_text():
                    break
            self.assertGreater(step, 3)

    def test_add_and_replace(self):
        old = f"p:probe_calls/work {os.getcwd()}/calls.gcc-O2:{self.offsets(WORK[1], 'main')[0]:#018x}"

        def check(done):
            if done.returncode:
                self.assertEqual(defined(), [old], done.stderr)
            else:
                self.assertEqual(events(), ["probe_calls/work", "probe_shapes/twice"])
                self.assertNotIn(old, defined())

        self.each_fault(["--replace", "-x", "./shapes", "-a", "twice", *WORK, "-a", "work"],
                        lambda: write("uprobe_events", old + "\n"), check)

    def test_delete(self):
        lines = "".join(f"p:g/e{n} {os.getcwd()}/wide:0x1130\n" for n in range(3))

        def check(done):
            reported = [hit["event"].replace(":", "/") for hit in objects(done.stdout) if hit["removed"]]
            if "cannot write the output" not in done.stderr:
                self.assertEqual(sorted(reported + events()), ["g/e0", "g/e1", "g/e2"])
            self.assertTrue(done.returncode or not events())

        self.each_fault(["--json", "-d", "g:*"], lambda: write("uprobe_events", lines), check)

    def test_trace(self):
        def check(done):
            self.assertEqual((defined(), instances()), ([], []), done.stderr)

        for self.engine in ("bpf", "tracefs"):
            self.each_fault([*WORK, "--trace", "--buffer-size", 16, "work", "--", WORK[1]], lambda: None, check)
