"""Conditions choose the same hits on both engines."""
import re

from common import objects
from common import output_of
from guest import TraceTest, in_share, on_both_engines

UNDECIDED = "?"


class ConditionTest(TraceTest):
    def chooses(self, program, probe, truths, *options):
        """For each condition, the first value of the hits that it keeps."""
        words = [word for index, condition in enumerate(truths)
                 for word in ("-a", f"e{index}={probe} if {condition}")]
        hits, summary = self.traced("-x", program, "--buffer-size", 256,
                                    *options, *words, "--", program)
        for index, (condition, truth) in enumerate(truths.items()):
            kept = [f"{[*hit['args'].values()][0]}"
                    f"{UNDECIDED if hit.get('undecided') else ''}"
                    for hit in hits
                    if re.search(rf":e{index}(_|$)", hit["event"])]
            with self.subTest(condition=condition):
                self.assertEqual(" ".join(kept), truth)
        self.assertEqual({len(hit["args"]) for hit in hits}, {1})
        self.assertEqual(summary.get("undecided", 0),
                         "".join(truths.values()).count(UNDECIDED))


@on_both_engines
class Conditions(ConditionTest):
    def without_types(self):
        program = self.copy("values.gcc-O2")
        output_of("strip", "-g", program)
        return program

    def test_numbers_and_strings(self):
        self.chooses("./reach.gcc-O2", "offer item->id", {
            "n": "1 3 4",
            "n < 0 || n % 2 == 0 && n != 2": "1 2",
            "(unsigned)n > 2": "1",
            "4 / n == 4": "2? 3",
            "item->colour == GREEN": "2 4",
            "item->next->id == 2": "1 3?",
            "item->next && item->next->id == 1": "4",
            "item->price > 2 && item->share <= 0.25": "1",
            "item->price * n == 7": "3",
            'item->name == "fig"': "1 4?",
            "item->name && item->name != 'fig'": "2 3",
            'item->name:string == ""': "3 4?",
            r'"apple \"pie\"" == item->name': "2 4?",
            'n < 2 && item->name ~ "*p?[e-f]*"': "2",
            'item->code == "abcd"': "2",
            "item->next && item->code == item->next->code": "",
            '$comm ~ "reach*" && $pid == $tid && n == 0': "2",
            '$comm == "reach"': "",
            "1": "1 2 3 4",
        })

    @in_share(2)
    def test_results_markers_and_lines(self):
        self.chooses("./calls.gcc-O2", "work n",
                     {'$arg2 == "w3" || $arg1 == 1': "1 3"})
        self.chooses("./markers.symbols", "%demo:gc__done",
                     {"$arg1 & 1": "1 3"})
        self.chooses("./values.gcc-O2", "report%return r=$retval",
                     {"$retval <= 0": "0 -2"})

    @in_share(2)
    def test_a_value_is_tested_by_the_name_that_it_was_given(self):
        self.chooses("./reach.gcc-O2", "offer n=(n * 2)",
                     {"n < 0 || n == 4": "-2 4"})
        self.chooses("./reach.gcc-O2", "offer s=item->name:string",
                     {'s ~ "f*"': "fig None?"})
        self.chooses(self.without_types(), "report%return r=$retval:s32",
                     {"r < 0": "-2", "(int)$retval == -2": "-2"})

    @in_share(2)
    def test_what_would_be_false_at_every_hit_is_refused(self):
        untyped = ("-x", self.without_types(), "-n", "--trace")
        for condition in ("$retval < 0", "0 >= $retval", "$retval == -1"):
            self.fails(*untyped, f"report%return if {condition}",
                       saying=r"type is not known.*\n.*\(int\) or \(long\)")
        self.fails(*untyped, "report%return r=$retval:be32 if r",
                   saying="cannot use the type that 'r' is shown with")
        self.fails("-x", "./reach.gcc-O2", "-n", "--trace",
                   "offer if item < 0", saying="unsigned, and so never below")

    @in_share(2)
    def test_text_that_is_cut_short_decides_what_it_can(self):
        self.chooses("./whole.go-pie", "main.Lookup key", {
            'key == "bo"': "bo",
            'key ~ "a*"': "an",
            'key ~ "*n"': "an?",
            "key == key": "an? bo",
        }, "--max-bytes", 2)

    @in_share(2)
    def test_kernel_and_existing_events(self):
        text = self.ok(
            "--trace", "--json", "-a", "vfs_write count if count == 777",
            "-e", "syscalls:sys_exit_write if ret > 776 && $comm == 'dd'",
            "-e", 'sched_process_exec if filename ~ "*/d[,d]", sys_exit_mkdir',
            "--", "sh", "-c", "echo >/dev/null; for n in 776 777; do "
            "dd if=/dev/zero of=/dev/null bs=$n count=1 status=none; done")
        self.assertEqual(
            [hit["event"].split(":")[1] for hit in objects(text.stdout)[:-1]],
            ["sched_process_exec"] * 2 + ["vfs_write", "sys_exit_write"])


class Words(ConditionTest):
    @in_share(2)
    def test_an_added_event_is_judged_by_its_source_types(self):
        self.ok("-x", "./reach.gcc-O2",
                "offer item->colour n twice=(n * 2) s=item->name:string")
        hits = objects(self.ok(
            "--trace", "--json",
            "-e", "offer if colour == GREEN && twice >= n && s ~ 'a*'",
            "--", "./reach.gcc-O2").stdout)[:-1]
        self.assertEqual(
            [(hit["args"]["n"], hit.get("undecided")) for hit in hits],
            [(0, None), (2, True)])
        self.fails("--trace", "-e", "offer if size", "--", "true",
                   saying="no field 'size'(.|\n)*it has colour, n, twice, s")

    @in_share(2)
    def test_an_undecided_hit_is_marked_and_counted(self):
        done = self.ok("-x", "./reach.gcc-O2", "--trace",
                       "offer n if !item->next->id", "--", "./reach.gcc-O2")
        self.assertRegex(done.stdout,
                         r"^.*offer: n=1 \(condition undecided\)\n$")
        self.assertIn("could not be decided for 1 hit,", done.stderr)

    def test_a_rejected_hit_takes_no_room(self):
        hits, summary = self.traced("--buffer-size", 8, "-x", "./burst",
                                    "tick n if n == 4999",
                                    "--", "./burst", 4, 5000)
        self.assertEqual((len(hits), summary["lost"]), (4, 0))
