"""Kernel and module probes. dd reads 777 bytes three times from /dev/zero."""
import os
import unittest
from pathlib import Path

from common import objects
from guest import GuestTest, defined, events, in_share

DD = ("dd", "if=/dev/zero", "of=/dev/null", "bs=777", "count=3")
NAME = "f=file->f_path.dentry->d_name.name:string"
DEBUG = Path(os.environ["GUEST_KERNEL"], "debug")


class KernelTest(GuestTest):
    def count(self, *arguments, wanted, command=DD):
        self.ok(*arguments)
        hits = self.hits(*command)
        self.ok("-d", "*")
        return sum(all(hit.get(field) == value for field, value in wanted.items()) for hit in hits)

    def lookups(self, *options, name):
        return self.count(*options, "ovl_lookup n=dentry->d_name.name:string", wanted={"n": name},
                          command=("test", "!", "-e", f"/usr/{name}"))


@in_share(0)
class Btf(KernelTest):
    def test_parameters_and_members(self):
        self.assertEqual(self.count(f"vfs_read $params {NAME} n=$arg3", wanted={"count": 777, "n": 777, "f": "zero"}), 3)

    def test_system_call_return(self):
        self.assertEqual(self.count("sys_write%return(8) r=$retval", wanted={"r": 777}), 3)

    def test_system_call_of_a_32_bit_program(self):
        self.ok("sys_openat")
        opens = self.ok("-qqe", "openat", "./calls.i386", tool=("strace",)).stderr.count("openat(")
        self.assertEqual((len(self.hits("./calls.i386")), bool(opens)), (opens, True))
        self.refuses("sys_write $arg3", saying="wrapper has one argument")

    def test_every_system_call_has_its_registers(self):
        for call in ("sys_connect", "sys_execveat", "sys_getpid"):
            self.assertIn("+112(%di)", self.ok("-D", f"{call} regs->di").stdout)
        self.assertEqual(self.count("sys_socket regs->di", wanted={"di": 1}, command=("python3", "-ISc", "import _socket; _socket.socket(1)")), 1)

    def test_user_string_and_symbol(self):
        self.assertEqual(self.count("do_sys_openat2 f=filename:string@user m=@pid_max_min:s32", wanted={"f": "/dev/zero", "m": 301}), 1)

    def test_module_by_name_and_without(self):
        self.assertEqual(self.lookups("-m", "overlay", name="one"), 1)
        self.assertEqual(self.lookups(name="two"), 1)
        self.assertIn("overlay:ovl_lookup", self.ok("-D", "ovl_lookup()").stdout)

    def test_module_that_is_not_loaded_yet(self):
        module = next(DEBUG.parent.glob("tree/lib/modules/*/kernel/drivers/net/dummy.ko*"))
        self.ok("-m", module, "dummy_setup dev")
        self.assertEqual(len(self.hits("sh", "-c", f"xz -dcf {module} >{self.scratch}/m.ko; insmod {self.scratch}/m.ko numdummies=2")), 2)

    def test_variables(self):
        self.assertIn("\t\tstruct file*\tfile\n", self.ok("-V", "vfs_read").stdout)

    def test_duplicate_name(self):
        self.ok("load_elf_phdrs")
        self.assertEqual(len(defined()), 2)
        self.assertEqual(self.ok("-l").stdout.count("(on load_elf_phdrs)"), 2)
        self.assertEqual(len(self.hits("true")), 2)
        self.refuses("e=load_elf_phdrs elf_file", saying="several functions")

    def test_clone_is_not_trusted(self):
        clone = next(line.split()[2] for line in Path("/proc/kallsyms").read_text().splitlines() if line.endswith(".isra.0") and "__pfx_" not in line)
        self.fails("--unsafe", "-D", f"{clone} $arg1", saying="clone")

    def test_forbidden_functions(self):
        self.refuses("do_int3", saying="blacklist")
        self.refuses("start_kernel", saying="init code")
        self.refuses("ring_buffer_lock_reserve", saying="not traceable")

    def test_wildcard_skips_and_counts(self):
        self.assertRegex(self.ok("-nf", "--max-probes=512", "-a", "vfs_* $params").stderr, r"probe:vfs_read .* with \$params")
        self.assertEqual(objects(self.ok("-n", "--json", "vfs_rea? $params").stdout)[0]["args"], ["file", "buf", "count", "pos"])
        self.assertRegex(self.ok("do_in[ti]*").stderr, r"skipped \d+ of")
        self.assertNotIn("probe/do_int3", events())

    def test_hidden_addresses(self):
        setting = Path("/proc/sys/kernel/kptr_restrict")
        self.addCleanup(setting.write_text, setting.read_text())
        setting.write_text("2")
        self.refuses("load_elf_phdrs", saying="kptr_restrict")
        self.assertEqual(self.count("vfs_read count", wanted={"count": 777}), 3)

    def test_mixed_with_a_user_probe_and_recorded_by_perf(self):
        text = self.shell("""sdtprobe -q -a vfs_write -x $FIXTURES/calls.symbols -a work
            perf stat -x, -e probe:vfs_write,probe_calls:work -- sh -c "echo >/dev/null; $FIXTURES/calls.symbols" 2>&1""")
        self.assertRegex(text, r"^1,,probe:vfs_write.*\n4,,probe_calls:work")

    def test_another_kernels_vmlinux_is_refused(self):
        self.refuses("-k", "./fake-vmlinux", "counted_read", saying="does not match the running kernel")


@unittest.skipUnless(os.environ.get("WITH_VMLINUX"), "needs the real vmlinux: make check-vmlinux")
class Vmlinux(KernelTest):
    def setUp(self):
        super().setUp()
        self.vmlinux = ("-k", next(DEBUG.rglob("vmlinux-*")))

    def test_members_returns_and_globals(self):
        self.assertEqual(self.count(*self.vmlinux, f"vfs_read count {NAME} overflowuid", wanted={"count": 777, "f": "zero", "overflowuid": 65534}), 3)
        self.refuses(*self.vmlinux, "vfs_read @runqueues", saying="per-CPU")
        self.assertEqual(self.count(*self.vmlinux, "__x64_sys_write%return r=$retval", wanted={"r": 777}), 3)

    def test_inlined_function(self):
        self.assertEqual(self.count(*self.vmlinux, "__do_sys_read count", wanted={"count": 777}), 3)

    def test_copies_where_the_kernel_allows_no_probe_are_left_out(self):
        added = self.ok(*self.vmlinux, "--json", "-a", "rcu_read_lock", "-a", "mem_cgroup_disabled")
        self.assertRegex(added.stderr, "warning: left out")
        self.assertEqual(len(objects(added.stdout)), len(defined()))

    def test_duplicate_by_file(self):
        self.ok(*self.vmlinux, "load_elf_phdrs@compat_binfmt_elf.c")
        self.assertEqual((len(self.hits("true")), len(self.hits("./calls.i386"))), (0, 2))

    def test_module(self):
        self.assertEqual(self.lookups("-m", next(DEBUG.rglob("overlay.ko*")), name="three"), 1)
        self.assertEqual(self.lookups("--symfs", DEBUG, "-m", "overlay", name="four"), 1)
