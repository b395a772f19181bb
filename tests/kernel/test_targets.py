"""C++, Rust, Go, running processes, and the safety of each."""
import os
import re
import shutil
import subprocess

from common import LIBC, line_of, output_of
from guest import GuestTest, defined, in_share, rows, switch, write


@in_share(0)
class Languages(GuestTest):
    def test_cxx_names(self):
        self.sees("./cart", {"shop::Cart::add count": rows("count", [1, 2, 3]), "Cart::operator+": 1,
                             "shop::Cart::add(long) count this->items": [{"count": 3, "items": 3}]})

    def test_cxx_constructors_templates_and_bases(self):
        for program in ("./zoo", "./zoo.clang"):
            self.sees(program, {
                "zoo::Animal::Animal count": rows("count", [2, 4]), "zoo::Animal::~Animal this->legs": rows("legs", [2, 4]),
                "zoo::biggest a": rows("a", [1, 30]), "zoo::biggest<long> b": rows("b", [4]),
                "zoo::Animal::feed(const int &) const amount this->tag": [{"amount": 3, "tag": 9}] * 2})

    def test_cxx_idioms(self):
        for build in ("gcc-O0", "gcc-O2", "clang-O0"):
            self.sees(f"./idioms.{build}", {
                "ticker n": rows("n", [7]), "greet after": rows("after", [5]), "Till::ring n=Till::rung": rows("n", [41]),
                line_of("idioms.cc", "AFTER") + " total": rows("total", [9]),
                "halves%return $retval.low $retval.high": [{"low": 3, "high": -4}], "mixed%return $retval.count": rows("count", [6])})
        self.sees("./idioms.gcc-O0", {"std::vector<int>::push_back": 2})

    def test_packs_inline_namespaces_lambdas_and_coroutine_lines(self):
        for build, pack in (("gcc-O0", "pack"), ("gcc-O2", "pack"), ("clang-O0", "rest"), ("clang-O2", "rest")):
            self.sees(f"./idioms.{build}", {"shop::add $params": [{"first": 1, f"{pack}_0": 2, f"{pack}_1": 3}],
                                            line_of("idioms.cc", "LAMBDA"): 1, "ticker:4": 1})

    def test_a_line_that_begins_early_on_one_path_counts_once(self):
        for build in ("gcc-O0", "gcc-O2", "clang-O0", "clang-O2"):
            self.sees(f"./idioms.{build}", {line_of("idioms.cc", "HOISTED"): 3})

    def test_typedefs_of_the_standard_library(self):
        self.sees("./idioms.gcc-O0", {"std::string::append(const char *)": 1, "greet(std::string, int)": 1})
        self.assertEqual(len(self.define("libstdc++", "std::basic_ostream::put")), 2)

    def test_go_lines_and_generics(self):
        for program in ("./deep", "./deep.debug"):
            self.sees(program, {line_of("deep.go", "DEFER"): 1, line_of("deep.go", "STORE"): 1, "main.(*List[...]).Add": 1})

    def test_a_call_through_a_thunk_counts_once(self):
        for program in ("./idioms.gcc-O0", "./idioms.gcc-O2", "./idioms.symbols", "./idioms.clang-O0"):
            self.sees(program, {"Parcel::weigh": 2, "Parcel::w*": 2})

    def test_code_that_the_compiler_names_after_a_function(self):
        for program in ("./offshoots", "./offshoots.symbols", "./offshoots.clang"):
            self.sees(program, {f"{name} n=$arg1:s32": rows("n", [n]) for name, n in (("spread", 4), ("cloned", 5), ("chosen", 6))})

    def test_unoptimised_rust_and_go(self):
        self.sees("./till.debug", {line_of("till.rs", "LOOP"): 3, "till::Bell::ring n=pair.1": rows("n", [9])})
        self.sees("./deep.debug", {line_of("deep.go", "MOVED") + " n c=main.calls": [{"n": 6, "c": 77}]})

    def test_exception_passes_through_a_return_probe(self):
        for program in ("./zoo", "./zoo.clang", "./zoo.stripped"):
            self.sees(program, {"zoo::checked%return r=$retval:s32": rows("r", [10, 30, 701])})

    def test_tail_call_is_named(self):
        self.assertRegex(self.ok("-x", "./zoo", "zoo::relay%return r=$retval").stderr, "tail call to zoo::feed.*--unsafe")
        self.assertEqual(self.hits("./zoo"), [{"r": -1}])

    def test_rust_in_both_manglings(self):
        for program in ("./till", "./till.v0"):
            self.sees(program, {"till::shop::total": 3, "total%return r=$retval:u64": rows("r", [2, 3, 4])})

    def test_go_while_its_stack_grows(self):
        depths = rows("depth", range(300, -1, -1))
        self.sees("./deep", {"main.(*Tree).Walk depth": depths, "main.(*Tree).Walk%return": 301})
        for program in ("./deep.stripped", "./deep.lld"):
            self.sees(program, {"main.(*Tree).Walk depth=$arg2:s64": depths, "main.(*Tree).Walk%return $retval": 301})


@in_share(2)
class Safety(GuestTest):
    def test_instructions_that_the_kernel_skips_or_refuses(self):
        self.sees("./vector", {"spread s=+0(%di):string": [{"s": "A"}], "bump": 2, "bump%return": 2})

    def test_a_moved_probe_still_finds_its_globals(self):
        self.sees("./vector", {"spread magic=@_IO_stdin_used:x32": [{"magic": 0x20001}]})

    def test_c_function_whose_callee_walks_the_stack(self):
        self.sees("./unwinds.exceptions", {"quit%return": 1, "deeper%return": 1})

    def test_functions_that_mind_their_return_address(self):
        self.sees("./context", {"hop%return": 3, "leap%return": 1, "whence%return": 1})

    def test_instruction_that_the_loader_changes(self):
        self.sees("./libhazards.so", {"relocated": 1}, ["./hazards"])

    def test_c_function_that_an_exception_passes_through(self):
        self.sees("./hazards", {"between%return r=$retval": rows("r", [2])})

    def test_tail_call_of_a_function_that_minds_its_caller(self):
        self.refuses("-x", "./hazards", "look_up%return", saying="return address(.|\n)*tail call")

    def test_rebuilt_and_replaced_files_are_flagged(self):
        for change, word in ((shutil.copy, "changed"), (os.replace, "replaced")):
            program = self.copy("calls.symbols", word)
            self.ok("-x", program, "work")
            os.utime(program, (1, 1))
            self.assertNotIn("stale", self.ok("-l", f"probe_{word}:*").stdout)
            change(self.copy("burst"), program)
            self.assertRegex(self.ok("-l", f"probe_{word}:*").stdout, f"on work .*stale.*{word}")

    def test_programs_are_unharmed_with_all_of_libc_probed(self):
        """A private copy of libc, so that only these programs pay for the probes."""
        library = self.scratch / "libc.so.6"
        output_of("objcopy", "--remove-section=.note.gnu.build-id", "--remove-section=.gnu_debuglink", LIBC, library)
        script = "import os, threading; t = threading.Thread(target=print, args=[1.5]); t.start(); t.join(); os.system('echo hi')"
        commands = (["ls", "-l", "/usr/lib/gcc"], ["sort", "/etc/passwd"], ["python3", "-IS", "-c", script])
        expected = [output_of(*command) for command in commands]
        for suffix in ("", "%return"):
            # Events are joined into a few, since disabling thousands takes minutes on newer kernels.
            lines = {re.sub(r"^(.):\S+", r"\1:all/\1", line) for line in self.define(library, f"*{suffix}")}
            self.assertGreater(len(lines), 2000)
            for line in lines:
                write("uprobe_events", line + "\n", os.O_APPEND)
            switch(True)
            outputs = [output_of(*command, env=dict(os.environ, LD_LIBRARY_PATH=self.scratch)) for command in commands]
            switch(False)
            hits = sum(int(line.split()[-1]) for line in output_of("cat", "/sys/kernel/tracing/uprobe_profile").splitlines())
            self.ok("-d", "all:*")
            self.assertGreater(hits, 1000)
            self.assertEqual(outputs, expected)


@in_share(2)
class Processes(GuestTest):
    REQUESTS = rows("request", [1, 2, 3])

    def test_mount_namespace(self):
        service = self.copy("burst", "service")
        for option in ("--target-ns", "-p"):
            process = self.waiter("unshare", "-m", "sh", "-c", f"mount --bind waiter {service} && exec {service}")
            self.ok(option, process.pid, "-x", service, "serve request")
            self.assertNotIn("stale", self.ok("-l").stdout)
            self.assertEqual(self.hits(running=process), self.REQUESTS)
            self.ok("-d", "*")

    def test_replaced_and_deleted_files(self):
        for spoil in (lambda path: os.replace(self.copy("burst"), path), os.unlink):
            program = self.copy("waiter")
            process = self.waiter(program)
            spoil(program)
            self.ok("-p", process.pid, "serve request")
            self.assertEqual(self.hits(running=process), self.REQUESTS)
            self.ok("-d", "*")

    def test_process_whose_first_thread_has_ended(self):
        process = self.waiter("./crowd", "outlive")
        self.ok("-p", process.pid, "serve request")
        (thread,) = set(os.listdir(f"/proc/{process.pid}/task")) - {str(process.pid)}
        self.assertEqual(self.hits(running=process, thread=thread), self.REQUESTS)

    def test_mapped_library(self):
        process = self.waiter("./waiter")
        self.ok("-p", process.pid, "exit status")
        self.assertEqual(self.hits(running=process), [{"status": 0}])

    def test_chroot_has_its_own_links_and_debug_files(self):
        root = self.scratch / "root"
        self.shell(f"""mkdir -p root/usr/lib/debug root/lib64 root/lib; cp {LIBC} root/lib; cp /lib64/ld-linux-x86-64.so.2 root/lib64
            objcopy --only-keep-debug $FIXTURES/waiter root/usr/lib/debug/waiter.debug
            objcopy -S --add-gnu-debuglink=root/usr/lib/debug/waiter.debug $FIXTURES/waiter root/waiter
            ln -s /waiter root/inside; ln -s /usr/bin/ls root/outside""")
        process = self.waiter("chroot", root, "/waiter")
        self.refuses("--target-ns", process.pid, "-x", "/outside", "main", saying="No such file")
        self.ok("--target-ns", process.pid, "-x", "/inside", "serve request")
        self.assertEqual(self.hits(running=process), self.REQUESTS)

    def test_process_that_has_ended(self):
        process = subprocess.Popen(["true"])
        process.wait()
        self.refuses("-p", process.pid, "main", saying="no process")
        self.assertEqual(defined(), [])
