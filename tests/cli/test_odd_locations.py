"""DWARF locations that no compiler writes are never guessed at."""
from common import ToolTest, output_of

# A clone with one parameter, whose type is a pointer.
PROGRAM = """
    .text
f.isra.0: nop; ret
    .type f.isra.0, @function; .size f.isra.0, 2
    .section .debug_abbrev
    .byte 1, 0x11, 1, 0x25, 8, 0x11, 1, 0x12, 0x0b, 0, 0
    .byte 2, 0x0f, 0, 0, 0
    .byte 3, 0x2e, 1, 3, 8, 0x11, 1, 0x12, 0x0b, 0, 0
    .byte 4, 0x05, 0, 3, 8, 0x49, 0x13, 2, 0x18, 0, 0, 0
    .section .debug_info
unit: .long end - unit - 4; .short 4; .long 0; .byte 4
    .byte 1; .string "GNU C -O2"; .long f.isra.0; .byte 2
pointer: .byte 2
    .byte 3; .string "f"; .long f.isra.0; .byte 2
    .byte 4; .string "p"; .long pointer - unit
    .uleb128 {length}; .byte {operations}
    .byte 0, 0
end:
"""
BREG_AX, DEREF, LIT8, SHR, STACK_VALUE = [0x70, 0], [6], [0x38], [0x25], [0x9f]


class OddLocations(ToolTest):
    def program(self, operations):
        source = PROGRAM.format(length=len(operations),
                                operations=", ".join(map(str, operations)))
        output_of("gcc", "-m32", "-nostdlib", "-static", "-Wl,-e0",
                  "-xassembler", "-", "-o", self.scratch / "a", input=source)
        return self.scratch / "a"

    def refuses(self, operations, probe):
        self.fails("-x", self.program(operations), "-D", probe,
                   saying="would not be certain")

    def test_a_plain_one_is_read(self):
        self.assertEqual(self.fetches(self.program(BREG_AX), "f p"),
                         ["p=+0(%ax):x32"])

    def test_chains_around_the_limit_of_a_tree(self):
        for count in range(1020, 1026):
            self.fails("-x", self.program(BREG_AX + DEREF * count), "-D",
                       "f +0($arg1)", saying="not be certain|32-bit process")

    def test_a_shift_of_a_constant_that_is_wider_than_a_word(self):
        const8u = [0x0e, *(0x1234567800).to_bytes(8, "little")]
        program = self.program(const8u + LIT8 + SHR + STACK_VALUE)
        self.assertEqual(self.fetches(program, "f p"),
                         [f"p=\\{0x34567800 >> 8}:x32"])

    def test_a_loop(self):
        dup, branch_back = [0x12], [0x28, 0xfc, 0xff]
        self.refuses(BREG_AX + dup + branch_back + STACK_VALUE, "f p")
        self.refuses(LIT8 + dup + branch_back + STACK_VALUE, "f p")

    def test_a_piece_beyond_its_word(self):
        bit_piece = [0x9d, 32, 32]
        self.refuses(BREG_AX + DEREF + STACK_VALUE + bit_piece, "f p")
