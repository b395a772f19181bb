"""Functions found through symbols alone, and SDT markers."""
import shutil

from common import LIBC, address_of
from guest import GuestTest, events, in_share, rows

WORK = [{"n": n, "w": f"w{n}"} for n in range(1, 5)]


@in_share(0)
class Symbols(GuestTest):
    def test_every_layout(self):
        self.randomise_addresses()
        for form in ("symbols", "nopie", "static", "far", "lld", "minidebug", "zlib"):
            self.sees(f"./calls.{form}", {"work n=$arg1:s32 w=$arg2:string": WORK, "work n=%di:s32 w=+0(%si):string": WORK,
                                          "work%return r=$retval:s32": rows("r", [122, 125, 128, 131])})

    def test_32_bit(self):
        numbers = rows("n", range(1, 5))
        self.sees("./calls.i386", {"work n=$arg1:s32": numbers, "work n": numbers, "work n=$stack1:s32": numbers})

    def test_versions_stripped_or_not(self):
        for folder in (".", "./stripped", "./sectionless"):
            self.sees(f"{folder}/libver.so", {
                "calc n=%di:s32": rows("n", range(1, 9)), "calc@V1 n=%di:s32": rows("n", range(1, 4)),
                "calc@@V2 n=%di:s32": rows("n", range(4, 9)), r"calc\@V1": 3, "same": 2, "calc%return": 8, "nick": 1,
                "pick n=$arg1:s32": rows("n", range(1, 7)), "pthread_create": 2}, [f"{folder}/usever"])

    def test_libc_by_short_name(self):
        self.sees("libc", {"pthread_create": 2, "pthread_create@GLIBC_2.2.5 attr": rows("attr", [0, 0])}, ["./usever"])

    def test_plt_stub(self):
        self.sees("./usever", {"pick@plt n=$arg1:s32": rows("n", range(1, 7))})

    def test_ifunc_in_libc_and_in_a_static_file(self):
        for target, program in ((LIBC, "./usever"), ("./usever.static", "./usever.static")):
            self.ok("-x", target, "strlen s=$arg1:string")
            self.assertEqual(self.hits(program).count({"s": "needle"}), 9)
            self.ok("-d", "*")

    def test_statics_clones_and_cold_parts(self):
        self.sees("./shapes.symbols", {"step n=%di:s32": rows("n", [10, 20]), "step@shapes_other.c n=%di:s32": rows("n", [20]),
                                       "peek": 2, "show": 2, "chill": 2})
        self.sees("./shapes.renamed", {"step n=%di:s32": rows("n", [10, 20])})

    def test_address_and_offset(self):
        address = address_of("calls.nopie", "work")
        self.sees("./calls.nopie", {hex(address): 4, f"{address - 0x400000:#x}%offset": 4, f"{address:#x}%addr%return": 4})

    def test_wildcard_makes_an_event_for_each_function(self):
        self.ok("-x", "./wide", "-a", "many_1?", "-a", "xxxx*")
        self.assertEqual(sorted(f"probe_wide/{event}" for event, _ in self.record("./wide")), events())
        self.assertEqual(len(events()), 12)

    def test_path_that_the_kernel_cannot_parse(self):
        program = self.scratch / "déjà vu #1" / "a\np:b"
        program.parent.mkdir()
        shutil.copy("calls.symbols", program)
        self.ok("-x", program, "work")
        self.assertIn(f"(on work in {program.parent}/a\\x0ap:b)", self.ok("-l").stdout)
        self.assertEqual(len(self.hits(program)), 4)


class Markers(GuestTest):
    TRUTHS = {
        "%demo:gc__done": rows("arg1", [1, 2, 3]),
        "%sdt_demo:narrow": [{"arg1": -1, "arg2": 65535, "arg3": -70000, "arg4": -5000000000}],
        "sdt_demo:constants": [{"arg1": 7, "arg2": -3, "arg3": 0x123456789ABC}],
        "%memory": [{"arg1": 30, "arg2": 10}],
        "%many": rows("arg1", [1, 2]),
        "%mixed": rows("arg1", [-1, 1 << 40]),
        "%text query=$arg1:string n=$arg2 first=+0($arg1):u8": [{"query": "select 1", "n": 8, "first": ord("s")}],
    }

    def test_every_operand(self):
        for form in ("symbols", "nopie", "lld-apart", "clang", "intel"):
            self.sees(f"./markers.{form}", {**self.TRUTHS, "%globals": [{"arg1": 41, "arg2": -9}]})
        self.sees("./markers.stripped", self.TRUTHS)

    def test_32_bit(self):
        self.sees("./markers.i386", {"%gc__done": rows("arg1", [1, 2, 3]), "%many": rows("arg1", [1, 2])})

    def test_variables_of_one_name(self):
        self.sees("./linked", {"%shared": rows("arg1", [501]), "%own": rows("arg1", [12])})
        self.assertRegex(self.ok("-x", "./linked.stripped", "%own").stderr, "static of that name cannot be ruled out")

    def test_sites_that_the_linker_discarded_or_merged(self):
        self.sees("./linked", {"%kept": rows("arg1", [7])})
        self.assertEqual(self.ok("-x", "./linked", "-S", "kept").stdout.count(" at "), 1)
        self.assertRegex(self.ok("-x", "./linked", "%left").stderr, "warning.*merged.*demo:right")

    def test_unfetchable_operand_is_named_and_the_others_keep_their_numbers(self):
        self.assertRegex(self.ok("-x", "./markers.symbols", "%indexed").stderr, "left out 'arg1'.*two registers")
        self.assertEqual(self.hits("./markers.symbols"), [{"arg2": 1}])

    def test_semaphore_that_the_kernel_misses_is_warned_of(self):
        self.assertRegex(self.ok("-x", "./markers.lld", "%gc__done").stderr, "warning.*semaphore")

    def test_semaphore_clash_is_explained(self):
        self.refuses("-x", "./markers.symbols", "-a", "%narrow", "-a", "e=narrow", saying="same instruction.*semaphore")
