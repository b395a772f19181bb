"""What only the BPF engine can read. reach.c has the truths."""
import os
import re
from pathlib import Path

from common import PLAIN_BUILD, line_of, output_of
from guest import in_share, rows
from shown import ValueTest

TAINTED = Path("/proc/sys/kernel/tainted")
FORGOTTEN = line_of("reach.c", "FORGOTTEN")
THREAD_LOCALS = {
    "in_program depth tag": [
        {"depth": 41, "tag": "ab"}, {"depth": 42, "tag": "ab"}],
    "in_library hidden shared $errno": [
        {"hidden": 71, "shared": 81, "errno": 11},
        {"hidden": 72, "shared": 82, "errno": 11}],
    "%reach:own": rows("arg1", [41, 42]),
    "fail_to_open%return $errno if $errno == 2": [{"errno": 2}],
}
INDICES = {
    "pick table[i]": rows("table", [10, 20, 30]),
    "%reach:pick": rows("arg1", [10, 20, 30]),
}


class Bpf(ValueTest):
    engine = "bpf"

    def test_the_kernel_computes_as_the_interpreter_does(self):
        rounds = 1 if os.environ.get("SHARE") else 20
        said = output_of(PLAIN_BUILD / "differential", "1", str(rounds))
        alike, undefined = map(int, re.findall(r"\d+", said))
        self.assertTrue(0 < undefined < alike / 3, said)

    def test_what_trace_events_cannot_fetch(self):
        tainted = TAINTED.read_text()
        self.shows("./reach.gcc-O2", {
            **THREAD_LOCALS, **INDICES,
            "in_program shared": rows("shared", [81, 82]),
            f"{FORGOTTEN} first": rows("first", [0, 100, 200, 300]),
            "look_at s=text:string b=text:bytes(4)": [
                {"s": "xxxxxyz", "b": "xxxx"},
                {"s": None, "b": None, "unreadable": ["s", "b"]}],
            "fail_to_open a=*(long *)-8 b=*(char **)(1UL << 63):string": [
                {"a": None, "b": None, "unreadable": ["a", "b"]}],
        })
        self.assertEqual(TAINTED.read_text(), tainted)

    @in_share(1)
    def test_other_compilers_and_models_of_thread_local_storage(self):
        for build in ("clang-O2", "gcc-nopie", "static"):
            self.shows(f"./reach.{build}", {**THREAD_LOCALS, **INDICES})
        self.shows("./reach.intel", {
            **INDICES, "in_library hidden": rows("hidden", [71, 72])})

    @in_share(1)
    def test_errno_is_named_and_never_taken_from_another_libc(self):
        self.assertEqual(self.lines("./reach.gcc-O2",
                                    "fail_to_open%return $errno"),
                         ["fail_to_open__return: errno=2 (ENOENT)"])
        libc = self.copy("loading/libc/libc.so.6")
        build_id = bytes.fromhex(
            re.search(r"ID: (\w+)", output_of("readelf", "-n", libc))[1])
        libc.write_bytes(libc.read_bytes().replace(build_id, build_id[::-1]))
        [hit], _ = self.traced(
            "-x", "./reach.gcc-O2", "fail_to_open%return $errno", "--", "sh",
            "-c", f"LD_LIBRARY_PATH={self.scratch} ./reach.gcc-O2")
        self.assertEqual(hit["args"], {"errno": None})

    @in_share(1)
    def test_pointers_in_a_32_bit_process(self):
        self.shows("./reach.i386", {
            **INDICES,
            "offer item->next->name:string if n < 1": rows(
                "name", ['apple "pie"', ""]),
            "offer (item - n)->id if n > 0": rows("id", [2, 2]),
        })

    def shows_floats(self, program, probes, truth):
        """A value may be marked unreadable, but few are, and none is wrong."""
        hits, _ = self.traced(
            "-x", program, *(word for probe in probes for word in
                             ("-a", probe)), "--", program)
        shown = [value for hit in hits for value in hit["args"].values()]
        self.assertEqual(len(shown), len(truth))
        self.assertEqual(shown, [None if found is None else wanted
                                 for found, wanted in zip(shown, truth)])
        self.assertLess(shown.count(None), len(truth) / 3)

    def test_floats_in_vector_registers(self):
        self.shows_floats(
            "./reach.gcc-O2",
            ["weigh weight share n", "weigh%return r=$retval",
             "halve%return r=$retval"],
            [value for n in range(20)
             for value in (1.5 * n, n, n, 1.5 * n * n)]
            + [n / 2 for n in range(20)])

    @in_share(1)
    def test_floats_of_go(self):
        self.shows_floats(
            "./whole.go-fixed",
            ["main.Measure size.Weight", "main.Measure%return r=$retval",
             "main.Weigh weight n=order.ID"], [1.5, 3, 1.5, 7])

    @in_share(1)
    def test_vector_registers_are_read_only_when_named(self):
        tracing = ("-x", "./reach.gcc-O2", "-n", "--trace")
        self.assertRegex(self.ok(*tracing, "weigh").stderr,
                         "left out 'weight'.*asked for by name")
        self.assertIn("takes a context switch",
                      self.ok(*tracing, "weigh weight").stderr)

    @in_share(1)
    def test_the_probe_that_remembers_entry_values_is_announced(self):
        self.assertIn("the entry of forget is probed too", self.ok(
            "-x", "./reach.gcc-O2", "-n", "--trace",
            f"{FORGOTTEN} first").stderr)

    @in_share(1)
    def test_a_call_that_began_before_the_trace_has_no_entry_values(self):
        process = self.waiter("./reach.gcc-O2", "wait")
        tracer = self.start("-p", process.pid, f"{FORGOTTEN} first")
        process.communicate("\n")
        self.assertEqual(re.findall(r"first=(.*)", tracer.communicate()[0]),
                         ["0", "100", "(fault)", "(fault)"])

    def test_per_cpu_variables(self):
        offset = "@this_cpu_off"
        for cpu in (0, 1):
            [hit], _ = self.traced(
                f"vfs_write own={offset}:u64 listed=@__per_cpu_offset+"
                f"{8 * cpu}:u64 $pid $tid", "--buffer-size", 64, "--",
                "busybox", "taskset", str(1 << cpu), "busybox", "echo")
            self.assertEqual(hit["args"]["own"], hit["args"]["listed"])
            self.assertEqual((hit["args"]["pid"], hit["args"]["tid"]),
                             (hit["pid"], hit["tid"]))

    @in_share(1)
    def test_tracefs_refuses_them_and_says_why(self):
        self.engine = "tracefs"
        for probe in ("pick table[i]", "in_program depth",
                      "weigh weight", f"{FORGOTTEN} first"):
            self.fails("-x", "./reach.gcc-O2", "-n", "--trace", probe,
                       saying="BPF engine could read it, but tracefs was")
