"""Where kernels differ. Each test first asks the kernel that it runs on."""
import functools
import mmap
import os
import re
import unittest
from pathlib import Path

from common import FIXTURES, PLAIN_BUILD, objects, output_of
from distilled import distil
from guest import TRACEFS, GuestTest, clear, defined, events, in_share, write

PLAIN_TOOL = PLAIN_BUILD / "sdtprobe"
MODULES = next(Path(os.environ["GUEST_KERNEL"], "tree/lib/modules").iterdir())
HAS_FPROBES = "f[:" in (TRACEFS / "README").read_text()


@functools.cache
def addresses(file):
    lines = output_of("nm", "--defined-only", file).splitlines()
    return {line.split()[2]: int(line.split()[0], 16) for line in lines}


def succeeds(name, text):
    try:
        write(name, text, os.O_APPEND)
        return True
    except OSError:
        return False


def kernel_enables(event, file, symbols, distance=0):
    """Without the tool. The kernel judges only code that is mapped."""
    for symbol in symbols:
        write("uprobe_events", f"p:trial/{event} {file}:"
              f"{addresses(file)[symbol] + distance:#x}\n", os.O_APPEND)
    return succeeds(f"events/trial/{event}/enable", "1")


class KernelTest(GuestTest):
    def unpacked(self, name):
        module = self.scratch / f"{name}.ko"
        self.shell(f"xz -dcf {next(MODULES.rglob(module.name + '*'))}"
                   f" >{module}")
        return module

    def map(self, file):
        with open(file, "rb") as opened:
            self.enterContext(mmap.mmap(opened.fileno(), 0, mmap.MAP_PRIVATE,
                                        mmap.PROT_READ))


class FetchLimits(KernelTest):
    def test_they_are_this_kernels(self):
        place = self.define("./ring", "walk")[0].split()[1]
        outcomes = set()
        # Each side of 8 and of 14 reads, then of 63 characters, and far past.
        for offset, steps in ((0, 7), (0, 8), (0, 13), (0, 14),
                              (1000000, 5), (1000000, 6), (1000000, 30)):
            fetch = ("+8(" + f"+{offset}(" * steps + "%di" + ")" * steps +
                     "):u8")
            is_taken = succeeds("uprobe_events", f"p:g/e {place} {fetch}\n")
            write("uprobe_events", "")
            outcomes.add(is_taken)
            if is_taken:
                self.sees("./ring", {f"walk v={fetch}": [{"v": 42}]})
            else:
                self.refuses("-x", "./ring", f"walk {fetch}",
                             saying="cannot record .* the kernel's limit")
        self.assertEqual(outcomes, {True, False})


class PerCpu(KernelTest):
    def test_the_kernels_and_a_modules(self):
        self.shell(f"insmod {self.unpacked('x_tables')}")
        self.addCleanup(self.shell, "rmmod x_tables")
        first = output_of("grep", "-B1", " __per_cpu_start$", "/proc/kallsyms")
        setting = Path("/proc/sys/kernel/kptr_restrict")
        self.addCleanup(setting.write_text, setting.read_text())
        for restriction, fetch in (("0", "@runqueues+4"),
                                   ("0", "+0(@xt_recseq)"),
                                   ("2", "@runqueues"),
                                   ("2", "@" + first.split()[2])):
            setting.write_text(restriction)
            self.refuses(f"vfs_write n={fetch}:u32", saying="per-CPU")


@unittest.skipUnless(HAS_FPROBES, "this kernel has no fprobe events")
class Fprobes(KernelTest):
    def setUp(self):
        super().setUp()
        write("dynamic_events", "f:theirs/reads vfs_read%return $retval\n"
              "t:theirs/switches sched_switch prev\n", os.O_APPEND)

    def test_listed_and_deleted_beside_the_others(self):
        self.ok("-a", "vfs_write", "-x", "./ring", "-a", "walk")
        self.assertEqual(self.ok("-l", "theirs:*").stdout.splitlines(), [
            "  theirs:reads         (on vfs_read%return with arg1)",
            "  theirs:switches      (on tracepoint sched_switch with prev)"])
        self.assertEqual(
            [(site["kind"], site["return"])
             for site in objects(self.ok("-l", "--json").stdout)],
            [("kprobe", False), ("uprobe", False), ("fprobe", True),
             ("tprobe", False)])
        write("events/theirs/reads/enable", "1")
        self.fails("-d", "theirs:*", saying="kept theirs:reads: it is enabled")
        self.assertEqual(events(), ["probe/vfs_write", "probe_ring/walk",
                                    "theirs/reads"])
        self.ok("-f", "-d", "*")
        self.assertEqual(defined(), [])

    def test_a_taken_name_can_be_replaced(self):
        probe = "theirs:reads=vfs_read count"
        self.refuses(probe, saying="already exists(.|\n)*--replace")
        self.ok("--replace", probe)
        self.ok("-d", "switches")
        hits = self.hits("dd", "if=/dev/zero", "bs=777", "count=3")
        self.assertEqual(hits.count({"count": 777}), 3)


class Instructions(KernelTest):
    def assert_kernel_agrees(self, file):
        """Each function is one instruction, so a probe cannot move."""
        names = {name for name in addresses(file) if name.startswith("op_")}
        taken = set(re.findall(r"/(op_\w+) ",
                               self.ok("-x", file, "-D", "op_*").stdout))
        self.assertTrue(8 < len(taken) < len(names) - 4)
        self.assertEqual([name for name in names - taken
                          if kernel_enables(name, file, [name])], [])
        self.assertTrue(kernel_enables("all", file, taken))

    def test_in_a_64_bit_process(self):
        self.map("./opcodes.64.so")
        self.assert_kernel_agrees("./opcodes.64.so")

    def test_in_a_32_bit_process(self):
        self.waiter("./opcodes.32")
        self.assert_kernel_agrees("./opcodes.32")


class WideNops(KernelTest):
    MOVABLE = ("nop5", "jump5", "lea5")
    HARMFUL_KERNEL = {"tool": ("env", f"LD_PRELOAD={FIXTURES}/nop5_kernel.so",
                               PLAIN_TOOL)}

    def distances(self, names):
        return [int(line.split()[1].split(":")[1], 16) -
                addresses("./nops")[name]
                for name, line in zip(names, defined())]

    def test_the_red_zone_survives(self):
        self.sees("./nops", {f"{name}+5 n=-8(%sp):s64": [{"n": 7}] * 2
                             for name in (*self.MOVABLE, "nop10", "stuck5")})

    def test_a_10_byte_nop_is_used_if_need_be_and_the_kernel_takes_it(self):
        self.map("./nops")
        is_taken = kernel_enables("e", "./nops", ["stuck10"], distance=5)
        clear()
        if is_taken:
            self.sees("./nops", {"stuck10+5 n=-8(%sp):s64": [{"n": 7}] * 2})
        else:
            self.refuses("-x", "./nops", "stuck10+5", saying="refuse to probe")

    def test_a_5_byte_nop_is_avoided_only_where_it_harms(self):
        probes = [f"-a{name}+5" for name in self.MOVABLE]
        for how, distance in (({}, 5), (self.HARMFUL_KERNEL, 10)):
            self.ok("-x", "./nops", *probes, **how)
            self.assertEqual(self.distances(self.MOVABLE), [distance] * 3)
            self.assertEqual(len(self.hits("./nops")), 6)
            self.ok("-d", "*")
        self.refuses("-x", "./nops", "stuck5+5", saying="red zone",
                     **self.HARMFUL_KERNEL)

    def test_definitions_for_elsewhere(self):
        self.assertEqual(self.offsets("./nops", "nop5+5"),
                         [addresses("./nops")["nop5"] + 10])
        self.assertRegex(
            self.ok("--cache", "-x", "./nops", "-D", "stuck5+5").stderr,
            "suits the running kernel, but .* red zone")
        self.assertIn("red zone",
                      self.ok("-x", "./nops", "-D", "%stuck5").stderr)
        self.fails("-x", "./nops", "-D", "stuck10+5", saying="refuse to probe")
        self.refuses("-x", "./nops", "%stuck5", saying="cache .* red zone",
                     **self.HARMFUL_KERNEL)

    def test_asking_the_kernel_is_safe_under_seccomp(self):
        self.ok("-x", "./nops", "stuck5+5", tool=("./sandbox", PLAIN_TOOL))
        self.assertEqual(len(self.hits("./nops")), 2)


@in_share(0)
class DistilledBtf(KernelTest):
    def test_loaded_module_by_its_file(self):
        module = distil(self.unpacked("overlay"), self.scratch / "m.ko",
                        "ovl_lookup", {"dir": "inode", "dentry": "dentry"})
        self.ok("-m", module, "ovl_lookup n=dentry->d_name.name:string")
        hits = self.hits("test", "!", "-e", "/usr/distilled")
        self.assertEqual(hits.count({"n": "distilled"}), 1)


@in_share(0)
class OlderKernels(KernelTest):
    """None is at hand, so strace gives their answers."""

    def lacking(self, *options):
        return {"tool": ("strace", "-qqo/dev/null", *options, PLAIN_TOOL)}

    def assert_feature(self, name, how):
        for each, is_there in (({}, True), (how, False)):
            features = objects(self.ok("--features", "--json", **each).stdout)
            self.assertIn((name, is_there), [
                (line["feature"], line["available"]) for line in features])

    def test_without_set_event_notrace_pid(self):
        how = self.lacking("-P", TRACEFS / "set_event_notrace_pid",
                           "-e", "inject=%file:error=ENOENT")
        trace = ("-x", "./ring", "--engine=tracefs", "--trace", "walk")
        self.refuses(*trace, saying=r"notrace_pid(.|\n)*Linux 5\.7", **how)
        self.assertEqual(
            self.ok(*trace, "--", "./ring", **how).stdout.count("walk:"), 1)
        self.assert_feature("system-trace", how)

    def test_without_openat2(self):
        how = self.lacking("-e", "inject=openat2:error=ENOSYS")
        process = self.waiter("unshare", "-m", "./waiter")
        self.refuses("--target-ns", process.pid, "-x", "ls", "main",
                     saying=r"openat2 is not available(.|\n)*5\.6", **how)
        self.ok("-p", process.pid, "serve request", **how)
        self.assertEqual(len(self.hits(running=process)), 3)
        self.assert_feature("other-roots", how)


@in_share(1)
class Features(KernelTest):
    def test_whether_perf_finds_the_plugin_in_the_system_folder(self):
        folder = Path(output_of("pkg-config", "--variable=libdir",
                                "libtraceevent").strip(), "traceevent/plugins")
        self.shell(f"mkdir -p {folder}; cp $TRACEEVENT_PLUGIN_DIR/* {folder}")
        self.addCleanup((folder / "plugin_sdtprobe.so").unlink)
        self.ok("-x", "./values.gcc-O2", "report colour")
        text = self.shell("""unset TRACEEVENT_PLUGIN_DIR
            perf record -qo data -e 'probe_values:*' $FIXTURES/values.gcc-O2
            perf script -i data; sdtprobe --features""")
        self.assertEqual(text.count("colour="), 3)
        self.assertRegex(text, "plugin-trace-cmd +yes")
        self.assertRegex(text, "plugin-perf +" +
                         ("yes" if "colour=BLUE" in text else "no"))
