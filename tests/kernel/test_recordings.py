"""Recordings made by trace-cmd and perf, read through the plugin after the probes are gone."""
import contextlib
import os
import re
import signal
import subprocess

from common import BUILD, ROOT, STATIC_TOOL, needs_static_tool, objects
from guest import GuestTest, defined, in_share, instances

ADD = """sdtprobe -q -x $FIXTURES/values.gcc-O2 -a 'report colour urgent item->price callback g=item->grid[1] item->grid' \
    -a 'report%return r=$retval:errno'
"""
READERS = {"trace-cmd report": "trace-cmd record -e 'probe_values:*' -F once-recording", "perf script": "perf record -q -e 'probe_values:*'"}
READABLE = r"report: +colour=BLUE urgent=false price=2.5 callback=use g=-2 grid=\{1,-2,3,4\} \[report\+0x0\]\n" \
           r".*report__return: +r=-2 \(ENOENT\) \[report\+0x0 <- main\+0x\w+\]"


@in_share(2)
class Plugin(GuestTest):
    def record_with(self, recorder):
        self.shell(f"{ADD}{recorder} $FIXTURES/values.gcc-O2 >/dev/null; sdtprobe -q -d '*'")

    def test_both_readers(self):
        self.randomise_addresses()
        for reader, recorder in READERS.items():
            self.record_with(recorder)
            self.assertRegex(self.shell(reader), READABLE)

    def test_notes_beside_the_recording_and_none_at_all(self):
        self.record_with(READERS["trace-cmd report"])
        self.assertRegex(self.shell("mkdir far; mv trace.dat notes/*.sdtnote far; trace-cmd report -i far/trace.dat"), READABLE)
        stock = self.shell("mv far/trace.dat .; trace-cmd report")
        self.assertIn("colour=0x6", stock)
        self.assertEqual(self.shell("for note in far/*; do head -c 300 $note >notes/cut.sdtnote; done; trace-cmd report"), stock)

    def test_a_note_beside_that_does_not_fit_hides_no_other(self):
        self.shell("sdtprobe -q -x $FIXTURES/values.gcc-O2 'report urgent'; mv notes/*.sdtnote .; sdtprobe -q -d '*'")
        self.record_with(READERS["trace-cmd report"])
        self.assertRegex(self.shell("trace-cmd report"), READABLE)

    def test_a_later_probe_of_the_same_name_changes_nothing(self):
        self.record_with(READERS["trace-cmd report"])
        text = self.shell("""sdtprobe -q -x $FIXTURES/values.gcc-O2 'report%return r=$retval'
            trace-cmd record -o later.dat -e 'probe_values:*' -F once-recording $FIXTURES/values.gcc-O2 >/dev/null
            trace-cmd report; echo later; trace-cmd report -i later.dat""")
        self.assertRegex(text, READABLE + r"\nlater(.|\n)*r=-2 \[report")
        self.assertEqual(len(defined()), 1)

    def test_another_tools_probe_of_the_same_name_is_left_alone(self):
        text = self.shell("""sdtprobe -q -x $FIXTURES/values.gcc-O2 'report colour'; sdtprobe -q -d '*'
            sdtprobe -x $FIXTURES/values.gcc-O2 -D 'report=use colour=%di:x32' >>/sys/kernel/tracing/uprobe_events
            trace-cmd record -e 'probe_values:*' -F once-recording $FIXTURES/values.gcc-O2 >/dev/null; trace-cmd report""")
        self.assertRegex(text, r"\(\w+\) colour=0x6c")


@in_share(2)
class TraceCmd(GuestTest):
    def test_probe_record_report(self):
        self.randomise_addresses()
        text = self.shell("""cp $FIXTURES/libver.so lib.so; trace-cmd probe -q -x lib.so pthread_create
            trace-cmd record -e 'probe_lib:*' -F once-recording $FIXTURES/usever >/dev/null; trace-cmd report""")
        self.assertEqual(text.count("pthread_create:"), 2)

    def test_counts_and_latencies_from_a_recording(self):
        (report,) = objects(self.shell("""sdtprobe -q -x $FIXTURES/calls.gcc-O2 -a work -a work%return
            trace-cmd record -B side -e 'probe_calls:*' -F once-recording $FIXTURES/calls.gcc-O2 >/dev/null; trace-cmd probe --json --report"""))
        self.assertEqual(report["summary"]["counts"], [{"event": f"probe_calls:work{end}", "hits": 4} for end in ("", "__return")])
        self.assertEqual([(row["calls"], row["unmatched"]) for row in report["summary"]["latency"]], [(4, 0)])

    def test_losses_in_a_recording(self):
        self.ok("-x", "./burst", "tick")
        for option in ("overwrite", "nooverwrite"):
            (report,) = objects(self.shell(f"""trace-cmd start -B small -b 8 -O {option} -e probe_burst; $FIXTURES/burst 1 3000
                trace-cmd stop -B small; trace-cmd extract -B small >/dev/null; trace-cmd probe --json --report"""))
            self.assertGreater(report["summary"]["lost"], 1000)
            self.assertEqual(report["summary"]["recorded"] + report["summary"]["lost"], 3000)

    def test_recording_in_ticks_or_cut_short(self):
        (report,) = objects(self.shell("""sdtprobe -q -x $FIXTURES/burst -a tick -a tick%return
            trace-cmd record -C counter --file-version 6 -e probe_burst once-recording $FIXTURES/burst 1 3 >/dev/null
            trace-cmd probe --json --report; head -c -100 trace.dat >cut.dat"""))
        self.assertEqual((report["summary"]["recorded"], report["summary"].get("latency")), (6, None))
        self.fails("probe", "--report", self.scratch / "cut.dat", tool=(BUILD / "trace-cmd",), saying="damaged")

    @needs_static_tool
    def test_static_binary_cache_and_a_listening_collector(self):
        text = self.shell(f"""busybox ip link set lo up
            sdtprobe --cache -x $FIXTURES/calls.gcc-O2 -D 'work n word:string' >/dev/null; strip $FIXTURES/calls.gcc-O2 -o calls
            {STATIC_TOOL} -q -x ./calls 'work n word:string'
            mkdir collected; trace-cmd listen -p 12345 -d collected >/dev/null 2>&1 & listener=$!
            trap 'kill $listener' EXIT
            # The listener may not be up yet, and on a busy machine it can drop a short session.
            for session in $(seq 10); do
                rm -f collected/*
                trace-cmd record -t -N 127.0.0.1:12345 -e probe_calls sh -c './calls; sleep 1' >/dev/null || {{ sleep 1; continue; }}
                for look in $(seq 5); do trace-cmd report -i collected/*.dat 2>/dev/null | grep w4 && break 2; sleep 1; done
            done""")
        self.assertIn('n=4 word_string="w4"', text)


@in_share(2)
class Cookbook(GuestTest):
    """In a console block, "$ " starts a command. Each other line must appear, but for its task, times and addresses.
    In one that is marked "varying", any number may differ too."""

    SERVERS = {
        "postgres": ("""mkdir -m 700 db; tar xf $FIXTURES/cluster.tar -C db; chown -R postgres db; chmod 711 .
            setpriv --reuid postgres --regid postgres --clear-groups $(pg_config --bindir)/postgres -D db -F -B 128 -k '' &
            until yes 'select 1; select pg_sleep(0.5);' | psql -h 127.0.0.1 -U postgres; do :; done"""),
        "redis": """redis-server --save '' &
            until redis-cli ping; do :; done
            redis-cli -r -1 -i 0.02 set a 1 & redis-cli -r -1 -i 0.1 eval 'for i = 1, 99999 do end' 0""",
    }

    @contextlib.contextmanager
    def server_for(self, commands):
        script = next((script for name, script in self.SERVERS.items() if name in commands), ":")
        with subprocess.Popen(["bash", "-c", script], cwd=self.scratch, env=dict(os.environ, FIXTURES=os.getcwd()),
                              stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, start_new_session=True) as server:
            try:
                yield
            finally:
                os.killpg(server.pid, signal.SIGKILL)

    def pattern(self, line, counts_vary):
        line = re.sub(r"^\w+-(\.\.\.|\d+  [\d.]+)", "...", line.strip())
        rules = {r"\.\.\.": ".*", " +": " +", r"[\d.]+ [num]?s\b": r"[\d.]+ [num]?s", r"0x\w+": r"0x\w+"}
        rules |= {r"\b\d+\b": r"\d+"} if counts_vary else {}
        return re.sub("|".join([*rules, "."]), lambda found: next(
            (rule for varying, rule in rules.items() if re.fullmatch(varying, found[0])), re.escape(found[0])), line)

    def test_every_recipe_prints_what_the_page_shows(self):
        del os.environ["SDTPROBE_NOTES"]
        self.shell("""cp $FIXTURES/{cart,store,waiter} .; cp $FIXTURES/whole.gcc-O2 shop; cp $FIXTURES/whole.gnu library
            cp $FIXTURES/whole.go-fixed server; cp $FIXTURES/whole.rust ledger; busybox ip link set lo up""")
        pages = (ROOT / "README.md").read_text() + (ROOT / "Documentation/cookbook.md").read_text()
        for counts_vary, block in re.findall(r"```console( varying)?\n(.*?)```", pages, re.S):
            lines = block.replace("\\\n", "").splitlines()
            commands = "\n".join(line[2:] for line in lines if line.startswith("$ "))
            with self.subTest(recipe=lines[0]), self.server_for(commands):
                text = self.shell("exec 2>&1\n" + re.sub(r"(trace-cmd record .*-F) ", r"\1 once-recording ", commands))
                for line in (line for line in lines if line.strip(" .") and not line.startswith("$ ")):
                    self.assertRegex(text, self.pattern(line, counts_vary))
                self.assertEqual((defined(), instances()), ([], []))
