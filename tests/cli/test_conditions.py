"""What only a trace can do is refused elsewhere, with the way to do it."""
import re

from common import ToolTest, line_of

REACH = ("-x", "./reach.gcc-O2")


class AddedEvents(ToolTest):
    def test_a_condition_becomes_a_filter_where_there_is_one(self):
        for probe, more, text in (
                ("offer n if n > 0", "", "n > 0"),
                ("offer k=n if -1 < n && !(n & 2)", "", "k > -1 && !(k & 2)"),
                ("offer k=n if k > 1", "", "k > 1"),
                ("offer n if item->name ~ 'f*' || $comm == \"sh\"",
                 ", but with name=item->name:string",
                 'name ~ "f*" || COMM == "sh"'),
                ("offer if item->next", ", but with next=item->next",
                 "next != 0")):
            self.fails(*REACH, "-D", probe, saying=re.escape(
                f"add it without{more}, and give the recorder a filter: "
                f"trace-cmd record -e probe_reach:offer -f '{text}'"))
        for condition in ("n % 2", "n == item->id", "n > 0.5"):
            said = self.fails(*REACH, "-D", f"offer n if {condition}",
                              saying="cannot carry a condition; --trace can")
            self.assertNotIn("trace-cmd", said.stderr)

    def test_what_only_bpf_can_read_names_the_trace(self):
        for probe in ("pick table[i]", "in_program depth", "weigh weight",
                      "offer $errno", "offer $pid", "%reach:pick $arg1",
                      f"{line_of('reach.c', 'FORGOTTEN')} first"):
            self.fails(*REACH, "-D", probe, saying="; --trace can show it")
        self.assertNotIn("--trace", self.fails(
            *REACH, "-D", "offer n:symstr", saying="kernel").stderr)


class Options(ToolTest):
    def test_bad_values_are_refused_before_anything_is_traced(self):
        for *options, saying in (
                ("--duration", "0", "a time above 0"),
                ("--duration", "5 parsecs", "such as 500ms"),
                ("--duration", "nan", "a time above 0"),
                ("--max-hits", "-1", "whole number"),
                ("--engine", "dtrace", "'bpf' or 'tracefs'"),
                ("-p", "1,x", "not 'x'"),
                ("-p", ",", "whole number"),
                ("--no-inherit", "goes with -p or a command")):
            self.fails("-x", "./absent", "--trace", "f", *options,
                       saying=saying, status=2)
        self.fails("-F", "-p", "1,2", saying="several ids only", status=2)
        self.fails("-F", "--duration=1", saying="go with --trace", status=2)

    def test_the_options_of_one_question_do_not_go_with_another(self):
        for *options, saying in (
                ("--calls", "f", "--sum", "n", "go with --count"),
                ("--count", "f", "--sum", "n", "--sum", "m", "only once"),
                ("--count", "f", "--depth", "2", "go with --tree"),
                ("--tree", "f", "--depth", "2", "--inner", "g", "none to"),
                ("--calls", "f", "--interval", "1s", "go with --count or"),
                ("--count", "f", "--interval", "1ms", "at least 10ms"),
                ("--trace", "f", "--until", "g", "--until goes with"),
                ("--calls", "--until", "g", "a probe of its own before"),
                ("--calls", "f", "--format", "table", "goes with --count"),
                ("--count", "f", "--format", "perfetto", "goes with --calls"),
                ("--count", "f", "--format", "svg", "folded"),
                ("--count", "f", "--format", "folded", "--json", "together"),
                ("--count", "f", "-i", "x", "--", "true", "no command"),
                ("--calls", "f", "--count", "g", "together")):
            self.fails("-x", "./absent", *options, saying=saying, status=2)


class Operands(ToolTest):
    def test_an_error_is_its_number(self):
        self.assertEqual(self.fetches(REACH[1], "offer x=(-ENOENT)"),
                         self.fetches(REACH[1], "offer x=(-2 + 0)"))

    def test_assembly_has_only_numbered_parameters(self):
        self.fails("-x", "libc", "-D", "getppid path",
                   saying=r"as in path=\$arg1")

    def test_an_interface_is_compared_only_with_nil(self):
        for value in ("($retval[1] + 1)", "($retval[1] == $retval[1])",
                      "((long)$retval[1])"):
            self.fails("-x", "./store", "-D",
                       f"main.(*Store).Price%return x={value}",
                       saying="can only be compared with nil")
