"""Other tools' spellings give what the plain ones give, or a hint."""
import os
import shutil

from common import ToolTest, output_of


class Spellings(ToolTest):
    def test_probes(self):
        for target, spelled, plain in (
                ("./values.gcc-O2", '"visit" depth', "visit depth"),
                ("./values.gcc-O2", "'visit'%return", "visit%return"),
                ("./values.gcc-O2", '"values.c":31 sum', "values.c:31 sum"),
                ("./values.gcc-O2", "@values.c:31", "values.c:31"),
                ("./values.gcc-O2", '"e"="visit"@"values.c":6', "e=visit:6"),
                ("./values.gcc-O2", "visit@*:6", "visit:6"),
                ("./libver.so", '"calc@V1"', "calc@V1"),
                ("./libver.so", '"calc@@V2"%return', "calc@@V2%return"),
                ("./cart", '"shop::Cart::operator+"', "shop::Cart::operator+"),
                ("./deep", '"main.label"@*:2', "main.label@deep.go:2"),
                ("./markers.symbols", '%"demo":"many"', "%demo:many")):
            with self.subTest(spelled):
                self.assertEqual(self.define(target, spelled),
                                 self.define(target, plain))

    def test_line_ranges(self):
        for spelled, plain in (('"visit":2', "visit:2"), ("visit@*", "visit"),
                               ('"values.c":28+3', "values.c:28+3"),
                               ("@values.c:28-30", "values.c:28-30")):
            self.assertEqual(
                *(self.ok("-x", "./values.gcc-O2", "-L", text).stdout
                  for text in (spelled, plain)))

    def test_file_whose_name_holds_marks(self):
        source = self.scratch / "a b@c:d+e%f.c"
        source.write_text("int main(void)\n{\n\treturn 0;\n}\n")
        program = self.scratch / "odd"
        output_of("gcc", "-g", source, "-o", program)
        for probe in (f'"{source.name}":3', f'main@"{source.name}":2'):
            self.assertEqual(self.offsets(program, probe),
                             self.offsets(program, "main:2"))

    def test_mistakes(self):
        for probe, reason in (('"visit', "quote .* is not closed"),
                              ("@*", "names no function"),
                              ('""', "empty")):
            self.fails("-x", "./values.gcc-O2", "-D", probe, status=2,
                       saying=reason)

    def test_symfs_layouts(self):
        program = self.scratch / "calls"
        output_of("strip", "-g", "calls.gcc-O2", "-o", program)
        flat, tree = self.scratch / "flat", self.scratch / "a,flat"
        for copy in (flat / "calls", tree / program.relative_to("/")):
            copy.parent.mkdir(parents=True)
            shutil.copy("calls.gcc-O2", copy)
        for folder in (f"{flat},flat", f"{tree},hierarchy", tree):
            self.assertEqual(
                self.fetches(program, "work n", "--symfs", folder),
                ["n=%di:s32"])
        asking = ("-x", program, "-D", "work n")
        self.fails("--symfs", flat, *asking, saying="no debug information")
        self.fails("--symfs", f"{flat},falt", *asking, status=2,
                   saying="'hierarchy' or 'flat', not 'falt'")


class Habits(ToolTest):
    PROGRAM = "./values.gcc-O2"

    def test_probes(self):
        entry = self.offsets(self.PROGRAM, "visit")[0]
        for spelled, plain in (
                ("visit() depth", "visit depth"),
                ("visit %return $retval", "visit%return $retval"),
                ("values.c:31:5", "values.c:31"),
                ("values.c:31:5: sum", "values.c:31 sum"),
                ("../../fixtures/values.c:31", "values.c:31"),
                ("values.c:visit%return", "visit%return"),
                (f"0X{entry:X}", f"{entry:#x}"),
                ("visit %RDI", "visit %di"),
                ("visit\u00a0depth\r", "visit depth")):
            with self.subTest(spelled):
                self.assertEqual(self.define(self.PROGRAM, spelled),
                                 self.define(self.PROGRAM, plain))

    def test_places_that_name_their_file(self):
        for spelled, target, plain in (
                ("./values.gcc-O2:visit depth", self.PROGRAM, "visit depth"),
                ("e=uprobe:./values.gcc-O2:visit", self.PROGRAM, "e=visit"),
                ("ur:libc:mkdir $retval", "libc", "mkdir%return $retval"),
                ("uretprobe:./cart:shop::Cart::add(long)", "./cart",
                 "shop::Cart::add(long)%return"),
                ("usdt:./markers.symbols:demo:many", "./markers.symbols",
                 "%demo:many")):
            with self.subTest(spelled):
                self.assertEqual(self.ok("-D", spelled).stdout.splitlines(),
                                 self.define(target, plain))
        kernel = ("-k", "fake-vmlinux", "-D")
        self.assertEqual(self.ok(*kernel, "kretprobe:counted_read").stdout,
                         self.ok(*kernel, "counted_read%return").stdout)
        self.assertEqual(self.ok("-L", f"{self.PROGRAM}:visit").stdout,
                         self.ok("-x", self.PROGRAM, "-L", "visit").stdout)

    def test_options(self):
        plain = self.ok("-x", self.PROGRAM, "-D", "visit").stdout
        home = dict(os.environ, HOME=os.getcwd())
        home.pop("SUDO_USER", None)
        for words in (("--exec=~/values.gcc-O2", "-D", "visit"),
                      ("\u2013x", self.PROGRAM, "\u2014definition", "visit"),
                      ("\u2013-exec", self.PROGRAM, "-D", "visit", "\r"),
                      ("-x", self.PROGRAM, "-D", "visit", "--no-inlines\r")):
            with self.subTest(words):
                self.assertEqual(self.ok(*words, env=home).stdout, plain)

    def test_our_form_is_named(self):
        for probe, status, hint in (
                ("visit arg0", 1, r"arg0 is \$arg1"),
                ("visit (arg0 + 1)", 1, r"arg0 is \$arg1"),
                ("visit ustack", 1, r"the stack is \$backtrace"),
                ("visit pid", 1, r"in scope: .*; the task's process id"),
                ("visit arg1", 1, r"arg1 is \$arg2"),
                ("visit%return retval", 1, r"\$retval"),
                ("visit report", 1, "-a visit -a report"),
                ("*0x1230", 1, "without the star"),
                ("visit $arg0", 2, r"count from \$arg1"),
                ("visit $rdi", 2, "written %rdi"),
                ("visit str(arg0)", 2, "VALUE:string"),
                ("libc:mkdir", 2, "-x libc mkdir"),
                ("tracepoint:sched:sched_switch", 2, "-e sched:sched_switch"),
                ("\u2018visit", 2, "curly quote")):
            with self.subTest(probe):
                self.fails("-x", self.PROGRAM, "-D", probe, status=status,
                           saying=hint)
