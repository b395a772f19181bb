"""Files and text that nobody vouches for get a clear refusal, under a 2 GB address-space cap."""
import lzma
import os
import random
import re
import resource
import struct

from common import PLAIN_BUILD, ToolTest, objects, output_of

# The sanitizers reserve far more than the cap.
CAPPED = dict(tool=(PLAIN_BUILD / "sdtprobe",), preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30)))


def section_offset(path, name):
    return int(re.search(rf" {name} +\w+ +\w+ (\w+)", output_of("readelf", "-SW", path))[1], 16)


class BadInput(ToolTest):
    def refuses(self, path, saying, probe="work"):
        self.fails("-x", path, "-D", probe, saying=saying, **CAPPED)

    def test_what_is_not_a_program(self):
        os.mkfifo(self.scratch / "fifo")
        (self.scratch / "script").write_text("#!/usr/bin/env python3\n")
        (self.scratch / "empty").touch()
        for path, saying in ((self.scratch, "a folder"), (self.scratch / "fifo", "a FIFO"), ("/dev/zero", "a device"), ("./module.ko", "object file"),
                             (self.scratch / "script", "script, run by python3"), (self.scratch / "empty", "empty"), ("/etc/passwd", "not an ELF")):
            self.refuses(path, saying)

    def test_truncated(self):
        whole = open("calls.gcc-O2", "rb").read()
        for size in (10, 100, 5000, len(whole) - 100):
            (self.scratch / "cut").write_bytes(whole[:size])
            self.refuses(self.scratch / "cut", "truncated")

    def test_damage_never_crashes(self):
        whole, chance, statuses = open("values.gcc-O2", "rb").read(), random.Random(1), set()
        for _ in range(60):
            damaged = bytearray(whole)
            for _ in range(12):
                damaged[chance.randrange(0x3000, len(whole))] = chance.randrange(256)
            (self.scratch / "damaged").write_bytes(damaged)
            statuses.add(self.run_tool("-x", self.scratch / "damaged", "-D", "visit:6 $vars total").returncode)
        self.assertEqual(statuses, {0, 1})

    def test_compression_bombs(self):
        (self.scratch / "bomb.xz").write_bytes(lzma.compress(bytes(64 << 20), preset=0))
        output_of("objcopy", "-S", f"--add-section=.gnu_debugdata={self.scratch}/bomb.xz", "calls.symbols", self.scratch / "mini")
        self.refuses(self.scratch / "mini", "expands .* the limit")
        program = self.copy("calls.zlib")
        with open(program, "r+b") as file:
            file.seek(section_offset(program, ".debug_info") + 8)
            file.write(struct.pack("<Q", 1 << 40))
        self.refuses(program, "past the limit", "work n")

    def test_looping_dwarf(self):
        """Every reference to a type or an origin is made to point at the DIE that holds it."""
        program, start = self.copy("shapes"), section_offset("shapes", ".debug_info")
        with open(program, "r+b") as file:
            for line in output_of("readelf", "--debug-dump=info", program).split("Compilation Unit")[1].splitlines():
                if found := re.match(r" <\d+><(\w+)>", line):
                    die = int(found[1], 16)
                elif found := re.match(r" +<(\w+)> +DW_AT_(type|abstract_origin) *: <", line):
                    file.seek(start + int(found[1], 16))
                    file.write(struct.pack("<I", die))
        self.refuses(program, "cannot record", "first box->value")
        self.assertEqual(len(self.define(program, "left")), 1)

    def test_absurd_text(self):
        for probe in ("w" * 100000, "work " + "+0(" * 4000 + "%ax" + ")" * 4000, "work n" + "->n" * 4000, "work\x1b[2J"):
            done = self.fails("-x", "./calls.gcc-O2", "-D", probe, saying="Semantic error", status=2, **CAPPED)
            self.assertNotIn("\x1b", done.stderr)
        self.fails("-x", "./calls.gcc-O2", "-F", "(" * 100000, saying="nested", status=2, **CAPPED)
        self.refuses("./zoo", "no function", "<" * 8000 + ">" * 8000)

    def test_text_never_becomes_a_command_or_a_control_code(self):
        evil = "a\n-:other/event \x1b[2J\x9b"
        program = self.scratch / "a b\n#"
        output_of("objcopy", f"--redefine-sym=work={evil}", "calls.symbols", program)
        for action in (("-F",), ("-D", "a*"), ("-D", "a")):
            done = self.run_tool("-x", program, *action)
            self.assertNotRegex(done.stdout + done.stderr, "[\x1b\x9b]|\n-:")
        self.assertRegex(self.ok("-x", program, "-D", "a*").stdout, r"^p:probe_a/\w+ /proc/self/fd/\d+:0x\w+\n$")
        self.assertIn(evil, [each["name"] for each in objects(self.ok("-x", program, "-F", "--json").stdout)])
        self.fails("-x", program, "-D", "main %ax\n-:other/event", saying="Semantic error", status=2)
