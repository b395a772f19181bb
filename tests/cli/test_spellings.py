"""perf probe's newer spellings give what the plain ones give."""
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
