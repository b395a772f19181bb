"""--trace and --latency."""
import os
import pty
import re
import shutil
import signal
import subprocess

from common import TOOL, objects
from guest import TraceTest, defined, events, in_share, instances, on_both_engines, wait_for, write


@in_share(1)
@on_both_engines
class Trace(TraceTest):
    def test_short_program_with_children(self):
        self.randomise_addresses()
        hits, summary = self.traced("-x", "./burst", "tick", "--", "sh", "-c", "./burst 1 2; ./burst 1 1")
        self.assertEqual([(hit["comm"], hit["args"]["n"]) for hit in hits], [("burst", 0), ("burst", 1), ("burst", 0)])
        self.assertEqual(list(hits[0]), ["time", "comm", "pid", "tid", "event", "args"])
        self.assertEqual(summary, {"recorded": 3, "lost": 0})

    def test_threads_in_time_order(self):
        hits, summary = self.traced("-x", "./burst", "tick n", "--", "./burst", 4, 5000)
        self.assertEqual((len(hits), summary["lost"]), (20000, 0))
        self.assertEqual([hit["time"] for hit in hits], sorted(hit["time"] for hit in hits))
        self.assertEqual((len({hit["pid"] for hit in hits}), len({hit["tid"] for hit in hits})), (1, 4))

    def test_every_hit_is_printed_or_counted_as_lost(self):
        hits, summary = self.traced("--buffer-size", 8, "-x", "./burst", "tick n", "--", "./burst", 4, 5000)
        self.assertGreater(summary["lost_in_buffer"], 0)
        self.assertEqual((len(hits), summary["recorded"] + summary["lost"]), (summary["recorded"], 20000))

    def test_values_as_the_programmer_wrote_them(self):
        self.randomise_addresses()
        text = self.ok("-x", "./values.gcc-O2", "--trace", "-a", "report colour urgent item->price callback item->grid from=$caller",
                       "-a", "report%return r=$retval:errno", "--", "./values.gcc-O2").stdout
        self.assertRegex(text, r"values.gcc-O2-\d+  \d+\.\d{6}  report: colour=BLUE urgent=false price=2.5 callback=use "
                               r"grid=\{1,-2,3,4\} from=main\+0x\w+\n.*report__return: r=-2 \(ENOENT\)\n")

    def test_signs_faults_and_control_codes(self):
        hits, _ = self.traced("-x", "./loops.gcc-O2", "-a", "signs packed->small w=words:string[2] bad=@8:string",
                              "-a", "paired pair.left pair.right", "--", "./loops.gcc-O2")
        self.assertEqual([hit["args"] for hit in hits],
                         [{"left": -3, "right": 4}, {"small": -3, "w_0": "one", "w_1": 't"w\033o', "bad": None}])

    def test_full_array_of_char(self):
        hits, _ = self.traced("-x", "./loops.gcc-O2", "labelled given->full on=given->full:string", "--", "./loops.gcc-O2")
        self.assertEqual([hit["args"] for hit in hits], [{"full": "abcd", "on": "abcdxyz"}])

    def test_options_of_the_top_level_stay_there(self):
        write("options/userstacktrace", "1")
        self.addCleanup(write, "options/userstacktrace", "0")
        self.assertEqual(self.traced("-x", "./burst", "tick", "--", "./burst", 1, 3)[1], {"recorded": 3, "lost": 0})

    def test_many_kernel_calls_in_progress(self):
        hits, summary = self.traced("vfs_read%return r=$retval", "--", "./crowd")
        self.assertEqual(([hit["args"] for hit in hits].count({"r": 777}), summary["lost"]), (40, 0))
        self.ok("vfs_read%return(4) r=$retval")
        *hits, last = objects(self.ok("--trace", "--json", "-e", "probe:vfs_read*", "--", "./crowd").stdout)
        self.assertGreaterEqual([hit["args"] for hit in hits].count({"r": 777}) + last["summary"]["lost_in_kernel"], 40)

    def test_existing_event_is_shown_by_its_own_note_only(self):
        def shown():
            return self.ok("--trace", "-e", "probe_values:*", "--", "./values.gcc-O2").stdout

        self.ok("-x", "./values.gcc-O2", "report colour")
        self.assertIn("colour=BLUE", shown())
        write("uprobe_events", self.define("./values.gcc-O2", "report colour=%si:x32")[0] + "\n")
        self.assertEqual(re.findall(r"colour=([A-Z]*)", shown()), [""] * 3)

    def test_fields_that_cannot_be_parsed_are_mentioned(self):
        write("kprobe_events", "p:other/tool vfs_write words=+0(%si):string[2] n=%dx\n", os.O_APPEND)
        self.assertIn("some fields of other:tool are left out", self.ok("--trace", "-e", "other", "--", "true").stderr)

    def test_forced_delete_leaves_it_running(self):
        process = self.waiter("./waiter")
        tracer = self.start("--json", "-p", process.pid, "serve")
        self.refuses("-f", "-d", "*", saying="running sdtprobe --trace")
        self.assertNotIn("cleared up", self.ok("-x", "./burst", "tick").stderr)
        process.communicate("\n")
        self.assertEqual(objects(tracer.communicate()[0])[-1]["summary"], {"recorded": 3, "lost": 0})

    def test_output_never_overwrites_the_target(self):
        library = self.copy("libver.so")
        self.refuses("-x", library, "--trace", "calc", "-o", library, "--", "true", status=2, saying="would overwrite")
        self.assertEqual(library.stat().st_size, os.stat("libver.so").st_size)

    def test_parameters_by_default_from_the_command(self):
        self.assertIn('work: n=4 word="w4"', self.ok("--trace", "work", "--", "./calls.gcc-O2").stdout)

    def test_kernel_probe_and_existing_event(self):
        hits, _ = self.traced("-e", "syscalls:sys_exit_write", "vfs_write count from=$caller", "--",
                              "dd", "if=/dev/zero", "of=/dev/null", "bs=777", "count=1", "status=none")
        self.assertEqual([(hit["event"], hit["args"].get("count"), hit["args"].get("ret")) for hit in hits],
                         [("probe:vfs_write", 777, None), ("syscalls:sys_exit_write", None, 777)])
        self.assertRegex(hits[0]["args"]["from"], r"^ksys_write\+0x")

    def test_it_never_traces_itself(self):
        self.assertEqual(self.traced("-x", "libc", "execve", "--", "true")[0], [])
        tracer = self.start("--json", "vfs_read")
        subprocess.run(["head", "-c1", "/dev/zero"], stdout=subprocess.DEVNULL, check=True)
        tracer.send_signal(signal.SIGINT)
        names = {hit.get("comm") for hit in objects(tracer.communicate()[0])}
        self.assertIn("head", names)
        self.assertNotIn("sdtprobe", names)

    def test_a_thousand_functions_share_one_event(self):
        process = self.waiter("busybox", "sh", "-c", "echo ready; read line; exec ./wide")
        tracer = self.start("-p", process.pid, "-x", "./wide", "--json", "many_*")
        self.assertEqual(len({line.split()[0] for line in defined()}), 1)
        process.communicate("\n")
        self.assertEqual([hit["event"] for hit in objects(tracer.communicate()[0])[:-1]],
                         [f"probe_wide:many_{n}" for n in range(1, 1001)])

    def test_functions_with_different_parameters_share_few_events(self):
        probes = ("-a", "report colour", "-a", "visit item->name:string depth item->id", "-a", "use s=$comm")
        hits, _ = self.traced("-x", "./values.gcc-O2", *probes, "--", "./values.gcc-O2")
        self.assertEqual([list(hit["args"].values()) for hit in hits[:2]], [["head", -2, 11], ["values.gcc-O2"]])
        tracer = self.start("-p", self.waiter("./waiter").pid, "-x", "libc", "p[r-z]*")
        self.assertLessEqual(len(events()), 4)
        tracer.terminate()
        tracer.wait()

    def test_forced_delete_spares_an_existing_event_in_use(self):
        self.ok("-x", "./burst", "tick")
        tracer = self.start("-e", "probe_burst")
        self.refuses("-f", "-d", "tick", saying="running sdtprobe --trace")
        tracer.terminate()
        tracer.wait()

    def test_command_that_leaves_children_behind(self):
        script = f"sleep 100 >/dev/null 2>&1 & echo $! >{self.scratch}/pid"
        self.assertIn("still running", self.ok("-x", "./burst", "--trace", "tick", "--", "sh", "-c", script).stderr)
        os.kill(int((self.scratch / "pid").read_text()), signal.SIGKILL)
        self.assertNotIn("still running", self.ok("-x", "./burst", "--trace", "tick", "--", "sh", "-c", "./burst 2 1; true").stderr)

    def test_closed_output_and_blocked_trap(self):
        tracing = ("--trace", "work", "--", "./calls.gcc-O2")
        self.fails(*tracing, saying="cannot write the output", preexec_fn=lambda: os.close(1))
        self.assertEqual(self.ok(*tracing, tool=("env", "--block-signal=TRAP", TOOL)).stdout.count("work: n="), 4)

    def test_two_at_once_on_a_running_process(self):
        process = self.waiter("./waiter")
        tracers = [self.start("-p", process.pid, "serve") for _ in range(2)]
        process.communicate("\n")
        for tracer in tracers:
            self.assertRegex(tracer.communicate()[0], r"^(waiter-\d+ .* serve: request=[123]\n){3}$")
        self.assert_nothing_left()

    def test_process_that_keeps_starting_threads(self):
        process = self.waiter("./restless", "threads")
        tracer = self.start("--json", "-p", process.pid, "serve")
        process.communicate("\n")
        self.assertEqual(objects(tracer.communicate()[0])[-1]["summary"], {"recorded": 3, "lost": 0})

    def test_command_gets_one_interrupt_and_is_traced_to_its_end(self):
        for interrupt in (lambda pid, terminal: os.write(terminal, b"\3"), lambda pid, terminal: os.kill(pid, signal.SIGINT)):
            pid, terminal = pty.fork()
            if not pid:
                os.execv(TOOL, [TOOL, "--trace", "--json", "-o", self.scratch / "hits", "serve", "--", "./restless", "interrupt"])
            self.addCleanup(os.close, terminal)
            shown = b""
            while b"ready" not in shown:
                shown += os.read(terminal, 1000)
            interrupt(pid, terminal)
            self.assertEqual(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), 1)
            self.assertEqual(objects((self.scratch / "hits").read_text())[-1]["summary"], {"recorded": 3, "lost": 0})

    def test_being_switched_off_is_said(self):
        tracer = self.start("-x", "./burst", "tick", *(["-e", "sys_exit_mkdir"] if self.engine == "bpf" else []))
        write(f"instances/{instances()[0]}/events/enable", "0")
        self.assertIn("switched this trace off", tracer.stderr.readline())
        tracer.terminate()
        tracer.wait()

    def test_caller_that_ends_with_the_call(self):
        self.randomise_addresses()
        hits, _ = self.traced("-x", "libc", "exit from=$caller", "--", "./restless", "leave")
        self.assertRegex(hits[0]["args"]["from"], r"^leave\+0x")

    def test_caller_is_not_named_from_another_file(self):
        self.randomise_addresses()
        for name, function in (("first", "alpha"), ("second", "omega")):
            os.rename(self.copy("restless"), self.scratch / name)
            self.shell(f"objcopy -g -R .note.gnu.build-id --redefine-sym leave={function} {name}")
        hits, _ = self.traced("-x", "libc", "exit from=$caller", "--", "unshare", "-m", "sh", "-c",
                              f"cd {self.scratch}; mount --bind second first; exec ./first leave")
        self.assertNotIn("alpha", str(hits[-1]["args"]["from"]))

    def test_a_bare_command_is_the_one_on_path(self):
        self.copy("calls.gcc-O2", "tool")
        (self.scratch / "bin").mkdir()
        shutil.copy("calls.gcc-O2", self.scratch / "bin/tool")
        self.assertEqual(self.shell("PATH=$PWD/bin:$PATH sdtprobe --trace work -- tool").count("work: n="), 4)

    def test_no_wrong_name_when_records_of_processes_are_lost(self):
        self.randomise_addresses()
        process = self.waiter("python3", "-IS", "-c", """if True:
            import os
            print("ready", flush=True), input()
            os.sched_setaffinity(0, {0})
            name = os.open("/proc/self/comm", os.O_WRONLY)
            for _ in range(40000):
                os.write(name, b"the-earlier-one")
            os.execv("./burst", ["burst", "1", "2"])""")
        tracer = self.start("--json", "-x", "./burst", "-a", "main")
        tracer.send_signal(signal.SIGSTOP)
        process.communicate("\n")
        tracer.terminate()
        tracer.send_signal(signal.SIGCONT)
        hits, messages = tracer.communicate()
        self.assertEqual([hit["comm"] for hit in objects(hits)[:-1]], ["burst" if self.engine == "bpf" else "<...>"])
        self.assertEqual("may go unnamed" in messages, self.engine == "tracefs")

    def test_status_of_the_command(self):
        self.fails("-x", "./burst", "--trace", "tick", "--", "sh", "-c", "exit 7", status=7, saying="0 hits")
        self.fails("-x", "./burst", "--trace", "tick", "--", "./absent", saying="cannot run")
        self.assert_nothing_left()

    def test_closed_pipe_and_stalled_reader(self):
        for end in (lambda tracer: tracer.stdout.close(), lambda tracer: tracer.terminate()):
            tracer = self.start("-x", "./burst", "tick")
            subprocess.run(["./burst", "1", "5000"], check=True)
            end(tracer)
            tracer.wait(60)
            self.assert_nothing_left()

    def test_the_next_run_clears_up_after_a_kill(self):
        tracer = self.start("-p", self.waiter("./waiter").pid, "serve")
        self.assertNotIn("stale", self.ok("-l").stdout)
        tracer.kill()
        wait_for(lambda: tracer.poll() is not None)
        self.assertIn("left behind by a killed trace", self.ok("-l").stdout)
        self.traced("-x", "./burst", "tick", "--", "true")


@in_share(1)
@on_both_engines
class Latency(TraceTest):
    def latency(self, target, function):
        (row,) = self.traced("-x", target, function, "--", target, action="--latency")[1]["latency"]
        self.assertTrue(0 < row["min_ns"] <= row["p50_ns"] <= row["p99_ns"] <= row["max_ns"], row)
        return row["calls"], row["unmatched"]

    def test_pairs(self):
        self.assertEqual(self.latency("./calls.gcc-O2", "work"), (4, 0))

    def test_exception_and_longjmp_are_unmatched(self):
        self.assertEqual(self.latency("./zoo", "zoo::checked"), (3, 1))
        self.assertEqual(self.latency("./context", "leap"), (1, 1))

    def test_i386_function_that_pops_its_arguments(self):
        self.assertEqual(self.latency("./frames.i386", "whole"), (1, 0))

    def test_a_loss_casts_doubt_on_the_times(self):
        self.assertIn("may be false", self.ok("--buffer-size", 8, "--latency", "--engine", "tracefs", "tick", "--", "./burst", 4, 3000).stderr)

    def test_other_stacks(self):
        self.assertEqual(self.latency("./context", "hop"), (3, 1))
        self.assertEqual(self.latency("./restless", "serve"), (2, 0))

    def test_one_row_for_each_function(self):
        def calls(*probes):
            table = self.traced("-x", "./calls.gcc-O2", *probes, "--", "./calls.gcc-O2", action="--latency")[1]["latency"]
            return {row["event"].split(":")[1]: row["calls"] for row in table}

        self.assertEqual(calls("-a", "wor?", "-a", "work"), {"work": 4})
        self.assertEqual(calls("-a", "f=work", "-a", "f=main"), {"f": 4, "f_1": 1})

    def test_recursion_on_a_moving_stack(self):
        self.assertEqual(self.latency("./deep", "main.(*Tree).Walk"), (301, 0))

    def test_kernel_function_as_text(self):
        text = self.ok("--latency", "read_zero*", "-a", "vfs_write", "--", "dd", "if=/dev/zero", "of=/dev/null", "count=3", "status=none").stdout
        self.assertRegex(text, r"probe:vfs_write: 3 calls, min .*, median .*, p99 .*, max .*s\n +\S+ .?s - .*\|#+")
