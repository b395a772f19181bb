"""The rules of resolve/bind/*_quirks.c, each on the fixture that it names."""
import re

from common import ToolTest, output_of


class Quirks(ToolTest):
    def test_a_register_variable_is_read_once_it_is_there(self):
        (entry,) = self.offsets("./quirks.gcc-O0", "declared_register")
        probe = "declared_register count"
        self.assertEqual(self.fetches("./quirks.gcc-O0", probe),
                         ["count=%bx:s64"])
        self.assertGreater(self.offsets("./quirks.gcc-O0", probe), [entry])

    def test_the_callers_frame_is_read_once_it_is_filled(self):
        self.assertEqual(self.fetches("./quirks.gcc-O0", "windows first"),
                         ["first=+16(%bp):s64"])
        self.fails("-x", "./quirks.gcc-O0", "-D", "windows $arg1",
                   saying="not filled in yet")

    def test_arguments_in_other_registers(self):
        self.assertEqual(self.fetches("./quirks.gcc-O2", "windows $arg1"),
                         ["arg1=%cx:s64"])
        self.assertEqual(self.fetches("./quirks.i386", "in_registers $arg1"),
                         ["arg1=%ax:s32"])

    def test_a_static_function_on_i386_is_doubted(self):
        done = self.ok("-x", "./quirks.i386", "-D",
                       "only_called_here%return $retval")
        self.assertIn("is local or a clone", done.stderr)

    def test_a_result_that_is_popped_over(self):
        self.fails("-x", "./quirks.clang-O2", "-D",
                   "result_popped%return $retval",
                   saying="has removed this function's result")

    def test_a_slot_is_read_only_after_its_store(self):
        code = output_of("objdump", "--disassemble=spilled",
                         "quirks.untracked")
        store, after = re.search(
            r"(\w+):.*mov +%esi,.*\(%rsp\)\n +(\w+):", code).groups()
        self.fails("-x", "./quirks.untracked", "-D", f"0x{store} packet.port",
                   saying="still being stored")
        self.assertRegex(
            self.fetches("./quirks.untracked", f"0x{after} packet.port")[0],
            r"^port=\+\d+\(%sp\):s16$")
