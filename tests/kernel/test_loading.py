"""A trace probes the file that really runs, or says why it saw nothing."""
import os
import re
import shutil
from pathlib import Path

from common import PLAIN_BUILD, objects
from guest import TraceTest, in_share, rows

RESULTS = "tick%return r=$retval"


@in_share(0)
class Loading(TraceTest):
    def values(self, *arguments):
        return [hit["args"] for hit in self.traced(*arguments)[0]]

    def test_c_library_of_the_command(self):
        for program in ("loading/private", "loading/musl"):
            self.assertEqual(
                self.values("-x", "libc", "malloc n=$arg1:u64", "--",
                            program).count({"n": 7001}), 1)

    def test_build_for_this_processor(self):
        self.assertEqual(
            self.values("-x", "libtick", RESULTS, "--", "loading/tuned"),
            rows("r", [30, 60, 90]))

    def test_through_wrappers_and_a_script(self):
        script = self.scratch / "script"
        script.write_text(f"#!{os.getcwd()}/loading/private\n")
        script.chmod(0o755)
        self.assertEqual(
            self.values(RESULTS, "--", "env", "-u", "HOME",
                        "LD_LIBRARY_PATH=loading/other", "nice", "-n", 1,
                        script),
            rows("r", [20, 40, 60]))

    def test_wrappers_with_a_folder_and_a_signals_name(self):
        self.assertEqual(
            self.values(RESULTS, "--", "timeout", "-s", "kill", 60, "env",
                        "-C", "loading", "LD_LIBRARY_PATH=hwcaps",
                        "./private"),
            rows("r", [30, 60, 90]))

    def test_program_that_is_started_by_a_link(self):
        link = self.scratch / "false"
        link.symlink_to(Path("loading/private").resolve())
        self.assertEqual(
            self.values("-x", "false", "schedule job", "--", link),
            rows("job", [1]))
        link = self.scratch / "true"
        link.symlink_to(Path("waiter").resolve())
        process = self.waiter(link)
        self.ok("-p", process.pid, "-x", "true", "serve request")
        self.assertEqual(self.hits(running=process),
                         rows("request", [1, 2, 3]))

    def test_marker_and_line_in_a_library_of_the_command(self):
        self.assertEqual(self.values("%loaded:tick", "--", "loading/private"),
                         rows("arg1", [1, 2, 3]))
        self.refuses("--trace", "%loaded:tcik", "--", "loading/private",
                     saying="nor in its libraries(.*\n)*  did you mean: tick")
        self.refuses("--trace", "malloc.c:3300", "--", "loading/private",
                     saying="its libraries needs -x LIBRARY")

    def test_arguments_of_the_command_stay_as_they_are(self):
        self.assertEqual(self.ok("-x", "./waiter", "--trace", "serve", "--",
                                 "sh", "-c", "echo ${#0}$#", "a\r",
                                 "\r").stdout, "21\n")

    def test_file_that_is_opened_later(self):
        for name in ("libtick", "loading/lib/libtick.so"):
            process = self.waiter("loading/late", "libtick.so")
            tracer = self.start("--json", "-p", process.pid, "-x", name,
                                "tick n")
            process.communicate("\n")
            hits = objects(tracer.communicate()[0])[:-1]
            self.assertEqual([hit["args"] for hit in hits],
                             rows("n", [1, 2, 3]))

    def test_container_with_a_cache_and_a_preload_file(self):
        self.shell("""mkdir -p root/etc root/lib64 root/opt root/usr/lib
            cp /lib64/ld-linux-x86-64.so.2 root/lib64; cd $FIXTURES/loading
            cp libc/* $OLDPWD/root/usr/lib; cp -r hwcaps other $OLDPWD/root/opt
            cp late private $OLDPWD/root; cd $OLDPWD
            echo /opt/hwcaps >root/etc/ld.so.conf; ldconfig -r root""")
        root = self.scratch / "root"
        process = self.waiter("chroot", root, "/late", "libtick.so")
        inside = ("--json", "--target-ns", process.pid, "-x", "/private")

        def files():
            return [site["file"] for site in
                    objects(self.ok(*inside, "-D", "tick").stdout)]

        self.assertEqual(files(), [
            "/opt/hwcaps/glibc-hwcaps/x86-64-v2/libtick.so",
            "/opt/hwcaps/libtick.so"])
        (root / "etc/ld.so.preload").write_text("# a\n/opt/other/libtick.so")
        self.assertEqual(files(), ["/opt/other/libtick.so"])
        (root / "etc/ld.so.preload").unlink()
        self.ok("-p", process.pid, "-x", "libtick", RESULTS)
        self.assertEqual(self.hits(running=process), rows("r", [30, 60, 90]))
        process = self.waiter("chroot", root, "/late", "libtick.so")
        shutil.copy("loading/libc/libc.so.6", root / "opt")
        tracer = self.start("-p", process.pid, "-x", "/opt/libc.so.6", "mkdir")
        tracer.terminate()
        self.assertRegex(tracer.communicate()[1],
                         r"-x \S*/usr/lib/libc.so.6 probes that one")

    def test_silence_names_the_file_that_was_mapped(self):
        wrapped = ("--", "sh", "-c", "loading/private")
        self.assertRegex(
            self.ok("-x", "loading/other/libtick.so", "--trace", "tick",
                    *wrapped).stderr,
            r"warning: .*never mapped \S+/other/libtick.so; .*"
            r"-x \S+/lib/libtick.so probes that one\n.*0 hits")
        self.assertRegex(
            self.ok("-x", "loading/lib/libtick.so", "--trace", "tick",
                    *wrapped).stderr,
            r"^(.* pay for .*\n)?sdtprobe: 3 hits recorded, 0 lost\n$")

    def test_silence_names_other_processes(self):
        process = self.waiter("./waiter")
        self.assertRegex(
            self.ok("-x", "./waiter", "--trace", "serve", "--", "true").stderr,
            rf"other processes run it, and -p {process.pid} would follow")

    def test_namesakes_in_the_kernel(self):
        # The sanitizers take seconds over the kernel's symbols.
        how = dict(tool=(PLAIN_BUILD / "sdtprobe",))
        done = self.ok("--trace", "-a", "schedule", "-a", "do_int3 job", "--",
                       "loading/private", **how)
        self.assertRegex(done.stderr, "warning: taking 'schedule' from the "
                                      "kernel.* -x loading/private probes")
        self.assertEqual(re.findall("do_int3: job=(.*)", done.stdout), ["2"])
        self.refuses("--trace", "shedule", "--", "loading/private", **how,
                     saying="in the kernel.*; nor in loading/private or its "
                            "libraries libtick.so.*\n  in the kernel, did you "
                            "mean: schedule.*; in loading/private, did you")

    def test_program_in_a_memfd_is_not_stale(self):
        memory = os.memfd_create("waiter")
        os.write(memory, Path("waiter").read_bytes())
        with open(f"/proc/self/fd/{memory}", "rb") as file:
            os.close(memory)
            process = self.waiter(f"/proc/{os.getpid()}/fd/{file.fileno()}")
        self.ok("-p", process.pid, "serve request")
        self.assertNotIn("stale", self.ok("-l").stdout)
        self.assertEqual(self.hits(running=process),
                         rows("request", [1, 2, 3]))
