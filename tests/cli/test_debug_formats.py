"""DWARF packages and distilled BTF, which only newer libraries can read."""
import os
import unittest

from common import (READS_PACKAGES, ToolTest, line_of, needs_package_reader,
                    output_of)
from distilled import CAN_RELOCATE, distil

TURNED = line_of("views.c", "TURNED") + " right kept"


class Packages(ToolTest):
    def refuses(self, program, saying):
        self.fails("-x", program, "-D", TURNED, saying=saying)
        self.assertEqual(self.offsets(program, "turn"),
                         self.offsets("./views.package4", "turn"))

    @unittest.skipIf(READS_PACKAGES, "this libdw reads packages")
    def test_an_older_libdw_is_named(self):
        self.refuses("./views.package4", r"libdw cannot read .*\.dwp .*0\.191")

    @needs_package_reader
    def test_what_is_no_package_of_this_build(self):
        program = self.copy("views.package4")
        self.refuses(program, r"\.dwo is missing")
        package = self.copy("views.package-clang.dwp", "views.package4.dwp")
        self.refuses(program, "damaged, or from another build")
        package.write_bytes(package.read_bytes()[:700])
        self.refuses(program, "damaged, or from another build")

    @needs_package_reader
    def test_beside_compressed_skeletons(self):
        program = self.copy("views.package4")
        self.copy("views.package4.dwp")
        output_of("objcopy", "--compress-debug-sections", program)
        self.assertIn("ZLIB", output_of("readelf", "-tW", program))
        self.assertEqual(self.fetches(program, TURNED),
                         self.fetches("./views.package4", TURNED))

    def test_a_folder_of_that_name_hides_no_dwo(self):
        program = self.copy("views.split")
        os.mkdir(f"{program}.dwp")
        self.assertEqual(self.fetches(program, TURNED),
                         self.fetches("./views.split", TURNED))

    @needs_package_reader
    def test_where_libdw_does_not_look(self):
        program = self.copy("views.package4")
        self.copy("views.package4.dwp")
        output_of("objcopy", "--compress-debug-sections=zlib-gnu", program)
        self.refuses(program, "libelf cannot decompress")
        debug = f"{program}.debug"
        output_of("objcopy", "--only-keep-debug", "views.package4", debug)
        output_of("objcopy", "-g", f"--add-gnu-debuglink={debug}", program)
        self.refuses(program, rf"beside the debug file, as {debug}\.dwp")
        self.copy("views.package4.dwp", f"{debug}.dwp")
        self.assertEqual(self.fetches(program, TURNED),
                         self.fetches("./views.package4", TURNED))

    def test_a_fifo_in_its_place_blocks_nothing(self):
        program = self.copy("views.package4")
        os.mkfifo(f"{program}.dwp")
        link = self.scratch / "link"
        link.symlink_to(program)
        for name in (program, link):
            self.refuses(name, r"\.dwp is not a regular file"
                         if READS_PACKAGES else "cannot read the package")


class DistilledBtf(ToolTest):
    def asking(self, struct):
        module = distil("module.ko", self.scratch / "m.ko", "counted_read",
                        {"file": struct})
        return ("-k", "fake-vmlinux.btf", "-m", module,
                "-D", "counted_read file->mode")

    @unittest.skipUnless(CAN_RELOCATE, "this libbpf cannot relocate BTF")
    def test_members_come_from_the_kernel(self):
        self.assertEqual(
            self.ok(*self.asking("file")).stdout,
            "p:probe/counted_read counted:counted_read+0"
            " mode=+0(%di):b3@4/8\n")
        self.fails(*self.asking("stranger"), saying="do not fit this kernel")

    @unittest.skipIf(CAN_RELOCATE, "this libbpf relocates BTF")
    def test_an_older_libbpf_is_named(self):
        self.fails(*self.asking("file"),
                   saying=r"\.BTF\.base, and this libbpf(.|\n)*libbpf 1\.5")
