"""--calls, --until, --count, --latency and --tree, on service.c."""
import json
import os
import pty
import signal
import subprocess

from common import TOOL, line_of, objects
from guest import TraceTest, in_share, on_both_engines

SERVICE = "./service.gcc-O2"
DD = ("dd", "if=/dev/zero", "of=/dev/null", "status=none")
SLOW_NS = 300_000_000
ODD_PATH = "/no/such;file\n\x1b[2J"


def name_of(line):
    return line["event"].split(":")[1]


def outline(call):
    """A call as a tuple of its name, values, result and calls."""
    end = "unfinished" if call.get("unfinished") else call.get("result")
    return (name_of(call), *call["args"].values(), end,
            *map(outline, call.get("calls", [])))


def each_call(tree):
    yield tree
    for call in tree["calls"]:
        yield from each_call(call)


def marked(tree, mark):
    return [name_of(call) for call in each_call(tree) if call.get(mark)]


def look_after_a_round(waiter, tracer, row_count):
    print(file=waiter.stdin, flush=True)
    waiter.stdout.readline()
    tracer.send_signal(signal.SIGUSR1)
    return [json.loads(tracer.stdout.readline()) for _ in range(row_count)]


class QuestionTest(TraceTest):
    def ask(self, action, *arguments, parts, program=SERVICE):
        return self.traced("-x", program, *arguments,
                           "--", program, *parts.split(), action=action)

    def text(self, *arguments, parts, program=SERVICE, **how):
        return self.ok("-x", program, *arguments,
                       "--", program, *parts.split(), **how).stdout


@on_both_engines
class Answers(QuestionTest):
    """These run on every kernel, since each has its own verifier."""

    def test_calls_and_spans(self):
        calls, summary = self.ask(
            "--calls", "-a", "handle request->id if $retval == -ENOENT",
            "-a", "descend", "-a", "%job__start name=$arg1:string",
            "--until", "%job__done pause=$arg1",
            parts="requests recursion jobs")
        self.assertCountEqual(map(outline, calls), [
            ("handle", 3, -2),
            ("descend", 0, 0, 0), ("descend", 1, 0, 1), ("descend", 2, 0, 2),
            ("descend", 0, 1, "unfinished"), ("descend", 1, 1, "unfinished"),
            ("descend", 0, 0, 0),
            ("job__start", "quick", 0, None),
            ("job__start", "lost", "unfinished"),
            ("job__start", "slow", 300_000, None),
            ("job__start", "last", "unfinished")])
        self.assertEqual((summary["recorded"], summary["unfinished"]), (11, 4))
        inner, middle, outer = (call["duration_ns"] for call in calls[1:4])
        self.assertTrue(0 < inner < middle < outer)

    def test_counts_are_exact_under_threads(self):
        rows, summary = self.ask(
            "--count", "take $comm big=(bytes > 50)", "--sum", "bytes",
            "--hist", "bytes", parts="threads")
        self.assertCountEqual(
            [(*row["key"].values(), row["hits"], row["sum"], row["hist"])
             for row in rows],
            [(name, big, 250, 250 * size,
              [{"min": 32, "max": 63, "hits": 250}])
             for name in ("one", "t;w\no", '"three')
             for big, size in ((0, 50), (1, 60))])
        self.assertEqual([row["sum"] for row in rows],
                         [15000] * 3 + [12500] * 3)
        self.assertEqual(summary["recorded"], 1500)


@in_share(0)
@on_both_engines
class Details(QuestionTest):
    def test_only_slow_calls(self):
        calls, _ = self.ask("--calls", "lookup if $duration >= 300ms",
                            parts="threads requests")
        self.assertIn(("lookup", 4, 40), map(outline, calls))
        self.assertGreaterEqual(
            min(call["duration_ns"] for call in calls), SLOW_NS)

    def test_latency_by_a_key_from_each_end(self):
        _, summary = self.ask(
            "--latency", "handle request->user failed=($retval < 0)",
            parts="requests")
        rows = summary["latency"]
        self.assertCountEqual(
            [(*row["key"].values(), row["calls"]) for row in rows],
            [("bo", 0, 2), ("ann", 0, 2), ("ann", 1, 1)])
        totals = [row["total_ns"] for row in rows]
        self.assertEqual(totals, sorted(totals, reverse=True))
        self.assertGreaterEqual(totals[0], SLOW_NS)

    def test_trees_that_a_condition_picks(self):
        trees, _ = self.ask(
            "--tree", "handle request->id"
            " if $retval < 0 || ($duration >= 300ms && request->id == 4)",
            "--inner", "lo*", parts="requests")
        self.assertEqual(list(map(outline, trees)), [
            ("handle", 3, -2, ("load", 3, -2, ("lookup", 3, -2))),
            ("handle", 4, 0, ("load", 4, 0, ("lookup", 4, 40)))])
        self.assertEqual([marked(tree, "began_error") for tree in trees],
                         [["lookup"], []])
        self.assertEqual(marked(trees[1], "took_longest"), ["lookup"])

    def test_a_full_table_says_so(self):
        rows, summary = self.ask("--count", "take bytes", "--max-keys", 2,
                                 parts="stacks")
        self.assertEqual([(row["key"]["bytes"], row["hits"]) for row in rows],
                         [(8, 100), (2, 1)])
        self.assertEqual(summary["unkeyed"], 3)

    def test_goroutines_that_change_threads_and_stacks(self):
        self.shell("busybox ip link set lo up")
        calls, _ = self.ask(
            "--calls", "main.(*Store).Price item if $retval[1] != nil",
            parts="", program="./store")
        self.assertCountEqual([call["args"]["item"] for call in calls],
                              ["cocoa", "lemonade"])
        for call in calls:
            self.assertGreaterEqual(call["duration_ns"],
                                    10_000_000 * len(call["args"]["item"]))

    def test_an_exception_leaves_a_call_unfinished(self):
        calls, _ = self.ask("--calls", "risky", parts="", program="./cart")
        self.assertEqual(list(map(outline, calls)),
                         [("risky", 1, 1), ("risky", 2, "unfinished")])

    def test_a_tree_in_the_kernel(self):
        trees, _ = self.traced(
            "do_sys_openat2 filename if $retval == -ENOTDIR",
            "--inner", "path_openat", "--", SERVICE, "files", action="--tree")
        self.assertEqual(
            [(tree["args"], tree["result"], marked(tree, "began_error"))
             for tree in trees],
            [({"filename": "/dev/null/below"}, -20, ["path_openat"])])

    def test_an_interrupt_is_no_part_of_a_tree(self):
        """The read lasts for several ticks of the timer."""
        trees, _ = self.traced(
            "vfs_read count if count == 1 << 26",
            "--inner", "read_zero | update_process_times",
            "--", *DD, "bs=64M", "count=1", action="--tree")
        self.assertEqual([list(map(name_of, each_call(tree)))
                          for tree in trees], [["vfs_read", "read_zero"]])
        self.assertGreater(trees[0]["duration_ns"], 12_000_000)


@in_share(1)
class AtTheReturn(QuestionTest):
    def test_what_a_call_fills_is_read_at_its_end(self):
        for build in ("gcc-O2", "gcc-O0"):
            calls, _ = self.ask(
                "--calls", "receive was=buffer now=buffer:bytes($retval)",
                "-a", "open_file path $errno if $retval < 0", "-a",
                "handle request->id late=request->id@return if $retval",
                parts="files requests", program=f"./service.{build}")
            self.assertEqual(list(map(outline, calls)), [
                ("receive", "empty", "hello", 5),
                ("open_file", ODD_PATH, 2, -1),
                ("open_file", "/dev/null/below", 20, -1),
                ("handle", 3, -1, -2)])

    def test_tracefs_refuses_what_it_cannot_read(self):
        for probe, why in (("receive buffer:bytes($retval)", "a pointer of"),
                           ("take $backtrace", "a copy of the stack")):
            self.refuses("-x", SERVICE, "--engine", "tracefs", "--calls",
                         probe, "--", SERVICE, saying=why)

    def test_unwanted_hits_need_no_buffer(self):
        """The reader is stopped, so whatever reached it would be lost."""
        for action, probe, recorded in (
                ("--calls", "lookup if $retval < 0", 1),
                ("--count", "take bytes", 3000)):
            waiter = self.waiter(SERVICE, "waiting", "threads", "threads",
                                 "requests")
            tracer = self.start("-p", waiter.pid, probe, "--json",
                                "--buffer-size", 4, action=action)
            tracer.send_signal(signal.SIGSTOP)
            waiter.communicate("\n")
            tracer.send_signal(signal.SIGCONT)
            summary = objects(tracer.communicate()[0])[-1]["summary"]
            self.assertEqual((summary["recorded"], summary["lost"]),
                             (recorded, 0))

    def test_a_32_bit_tree_leaves_the_thunks_alone(self):
        trees, _ = self.ask("--tree", "load if $retval < 0",
                            parts="requests", program="./service.i386")
        self.assertEqual(list(map(outline, trees)),
                         [("load", 3, -2, ("lookup", 3, -2))])
        calls, _ = self.ask("--calls", "__x86.get_pc_thunk.bx",
                            parts="files", program="./service.i386")
        self.assertGreater(len(calls), 0)


@in_share(1)
class InTheKernel(QuestionTest):
    def test_a_system_call_has_just_its_own_arguments(self):
        calls, _ = self.traced("sys_mkdir", "--", "sh", "-c",
                               "! mkdir /no/such 2>&-", action="--calls")
        self.assertEqual([(call["args"], call["result"]) for call in calls],
                         [({"pathname": "/no/such", "mode": 0o777}, -2)])

    def test_events_that_exist_are_counted_by_their_fields(self):
        rows, _ = self.traced(
            "-e", "sys_exit_write $comm whole=($retval == 700) if ret > 9",
            "--sum", "ret", "--hist", "ret",
            "--", *DD, "ibs=500", "obs=700", "count=5", action="--count")
        self.assertEqual(
            [(row["key"], row["hits"], row["sum"], row["hist"])
             for row in rows],
            [({"comm": "dd", "whole": 1}, 3, 2100,
              [{"min": 512, "max": 1023, "hits": 3}]),
             ({"comm": "dd", "whole": 0}, 1, 400,
              [{"min": 256, "max": 511, "hits": 1}])])

    def test_an_added_event_shows_the_values_that_are_asked(self):
        self.ok("-x", SERVICE, "handle request->id request->user:string")
        hits = objects(self.ok(
            "--trace", "--json", "-e", "handle request->user if id < 3",
            "--", SERVICE, "requests").stdout)[:-1]
        self.assertEqual([hit["args"] for hit in hits],
                         [{"user": "ann"}, {"user": "bo"}])

    def test_what_an_event_cannot_give(self):
        for action, values, status, why in (
                ("--count", "size", 1, "has no field 'size'"),
                ("--count", "ret@return", 1, "paired with"),
                ("--count", "$backtrace", 1, "no copy of"),
                ("--count", "ret, sys_exit_w*", 2, "named twice"),
                ("--latency", "ret", 2, "shown or counted")):
            self.refuses(action, "-e", f"sys_exit_write {values}",
                         "--", "true", saying=why, status=status)


def functions(frames, first="take", last="main"):
    """Those of service.c, and the two ends."""
    return [frame["function"] for frame in frames
            if (frame.get("source") or "").endswith("service.c")
            or frame["function"] in (first, last)]


class Backtraces(QuestionTest):
    def test_stacks_as_keys(self):
        """After two rounds the kernel knows them, and needs no reader."""
        waiter = self.waiter(SERVICE, *["waiting", "stacks"] * 3,
                             *["stacks"] * 97)
        tracer = self.start("-p", waiter.pid, "take s=$backtrace", "--json",
                            "--max-stack", 128, action="--count")
        for _ in range(2):
            look_after_a_round(waiter, tracer, 5)
        tracer.send_signal(signal.SIGSTOP)
        waiter.communicate("\n")
        tracer.send_signal(signal.SIGCONT)
        rows = objects(tracer.communicate()[0])[:-1]
        self.assertCountEqual(
            [(" ".join(functions(row["key"]["s"])), row["hits"])
             for row in rows],
            [("take small stacks main", 10000),
             ("take take_inlined small stacks main", 100),
             ("take compare sorted stacks main", 100),
             ("take on_signal signalled stacks main", 100),
             ("take" + " burrow" * 16 + " stacks main", 100)])
        self.assertEqual({row["key"]["s"][-1]["function"] for row in rows},
                         {"_start"})
        inlined = [f"service.c:{frame['line']}" for row in rows
                   for frame in row["key"]["s"][:3] if frame["inlined"]
                   and frame["function"] == "take_inlined"]
        self.assertEqual(inlined, [line_of("service.c", "IN_INLINED")])

    @in_share(2)
    def test_through_pending_returns_and_from_the_kernel(self):
        calls, _ = self.traced(
            "-a", "do_sys_openat2 s=$backtrace if $retval == -ENOTDIR",
            "-x", SERVICE, "-a", "open_file if 0", "-a", "files if 0",
            "--", SERVICE, "files", action="--calls")
        (frames,) = (call["args"]["s"] for call in calls)
        self.assertEqual(functions(frames, "do_sys_openat2"),
                         ["do_sys_openat2", "open_file", "files", "main"])
        sides = [frame.get("kernel", False) for frame in frames]
        self.assertEqual(sides, sorted(sides, reverse=True))
        self.assertIn("do_syscall_64", [each["function"] for each in frames])

    @in_share(2)
    def test_folded_stacks_of_a_program_without_dwarf(self):
        lines = self.text(
            "--count", "take $backtrace $comm if $arg1 >= 50", "--sum",
            "$arg1", "--format", "folded", parts="stacks threads",
            program="./service.symbols").splitlines()
        self.assertEqual(len(lines), 5)
        self.assertIn(r'comm="t\x3bw\no";clone3;start_thread;work;take 27500',
                      [line.replace(";clone;", ";clone3;") for line in lines])
        self.assertRegex(lines[-1], r";\[cut\](;burrow)+;take 64$")


@in_share(2)
class Output(QuestionTest):
    def test_text_of_calls_is_quiet_and_escaped(self):
        self.assertRegex(
            self.text("--calls", "open_file", "--max-hits", 1, parts="files"),
            r'^service.gcc-O2-\d+  \d+\.\d{6}  open_file\(path="/no/such;file'
            r'\\n\\x1b\[2J"\) = -1  [\d.]+ [num]?s\n$')

    def test_a_timeline(self):
        events = json.loads(self.text(
            "--calls", "lookup", "--format", "perfetto",
            parts="threads"))["traceEvents"]
        names = {event["tid"]: event["args"]["name"] for event in events
                 if event["name"] == "thread_name"}
        calls = [(names[event["tid"]], event["name"], *event["args"].values())
                 for event in events if event["ph"] == "X"]
        self.assertCountEqual(calls, 250 * [
            (name, "lookup", number, 10 * number)
            for name in ("one", "t;w\no", '"three') for number in (5, 6)])

    def test_a_look_at_a_running_process(self):
        waiter = self.waiter(SERVICE, "waiting", "requests", "waiting")
        tracer = self.start("-p", waiter.pid, "load odd=(id & 1)", "--json",
                            action="--count")
        look = look_after_a_round(waiter, tracer, 2)
        self.assertIsNone(tracer.poll())
        waiter.communicate("\n")
        for rows in (look, objects(tracer.communicate()[0])[:-1]):
            self.assertEqual(
                [(row["key"]["odd"], row["hits"]) for row in rows],
                [(1, 3), (0, 2)])

    def on_terminal(self, *arguments, **environment):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        subprocess.run([TOOL, "-q", "-x", SERVICE, *arguments, "--", SERVICE,
                        "requests"], stdout=theirs, check=True,
                       env=dict(os.environ, TERM="xterm", **environment))
        return os.read(ours, 1 << 16).decode()

    def test_a_terminal_has_colour_and_a_table_in_place(self):
        colour = r"\x1b\[[\d;]*m"
        self.assertRegex(self.on_terminal("--calls", "lookup"), colour)
        redrawn = self.on_terminal("--count", "lookup", "--interval", "50ms",
                                   NO_COLOR="1")
        self.assertNotRegex(redrawn, colour)
        self.assertRegex(redrawn, r"\x1b\[\d*[AF].*hits.*\r\n +6 +lookup\r\n$")


@in_share(2)
class FromARecording(QuestionTest):
    def asked(self, question):
        return objects(self.shell(
            f"trace-cmd probe -i far/trace.dat --json {question}"))[:-1]

    def test_the_same_questions(self):
        self.shell("""sdtprobe -q -x $FIXTURES/service.gcc-O2 \
                -a 'handle request->id' -a 'handle%return $retval' \
                -a 'load id' -a load%return -a 'lookup id' \
                -a 'lookup%return $retval' -a %job__done \
                -a '%job__start name=$arg1:string'
            trace-cmd record -e 'probe_service:*' -e 'sdt_service:*' -F \
                once-recording $FIXTURES/service.gcc-O2 requests jobs
            sdtprobe -q -d '*'
            mkdir far; mv trace.dat notes/*.sdtnote far""")
        (tree,) = self.asked("--tree 'handle if $retval == -ENOENT'")
        self.assertEqual(outline(tree), (
            "handle", 3, -2, ("load", 3, None, ("lookup", 3, -2))))
        self.assertEqual(marked(tree, "began_error"), ["lookup"])
        self.assertCountEqual(
            map(outline, self.asked("--calls %job__start --until %job__done")),
            [("job__start", "quick", None), ("job__start", "slow", None),
             ("job__start", "lost", "unfinished"),
             ("job__start", "last", "unfinished")])
        self.assertEqual(
            [(row["key"], row["hits"], row["sum"]) for row in self.asked(
                "--count 'lookup odd=(id & 1)' --sum id")],
            [({"odd": 1}, 7, 21), ({"odd": 0}, 3, 10)])
        self.assertIn("has no field 'user'", self.shell(
            "! trace-cmd probe -i far/trace.dat --calls 'load user' 2>&1"))
