"""The dispatcher, installing, packaging, completion, the manual, and what has been released."""
import os
import re
import signal
import subprocess

from common import BUILD, PLAIN_BUILD, ROOT, STATIC_TOOL, ToolTest, keys_within, make, needs_static_tool, objects, output_of

RELEASES = sorted((ROOT / "tests/released").iterdir())


class ShippingTest(ToolTest):
    def fake_trace_cmd(self, path, body='printf "[%s]" "$@"; exit 42'):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"#!/bin/sh\n{body}\n")
        path.chmod(0o755)
        return path


class Dispatcher(ShippingTest):
    def dispatch(self, *arguments):
        path = f"{BUILD}:{self.scratch}:{self.scratch}/real"
        return subprocess.run(["trace-cmd", *arguments], env={"PATH": path}, capture_output=True, text=True, timeout=60)

    def test_passes_through_even_past_another_dispatcher(self):
        self.copy(BUILD / "trace-cmd")
        self.assertEqual(self.dispatch("record").returncode, 127)
        self.fake_trace_cmd(self.scratch / "real/trace-cmd")
        done = self.dispatch("record", "a b", "")
        self.assertEqual((done.returncode, done.stdout), (42, "[record][a b][]"))
        self.fake_trace_cmd(self.scratch / "real/trace-cmd", "kill -TERM $$")
        self.assertEqual(self.dispatch().returncode, -signal.SIGTERM)

    def test_probe_is_sdtprobe(self):
        self.assertEqual(self.dispatch("probe", "-x", "./shapes", "-D", "twice n").stdout.splitlines(), self.define("./shapes", "twice n"))
        self.fails("probe", "--report", "/etc/passwd", tool=(BUILD / "trace-cmd",), saying="not a trace.dat")


class Installing(ShippingTest):
    def files(self):
        return sorted(str(path.relative_to(self.scratch)) for path in self.scratch.rglob("*") if path.is_file())

    def test_install_use_and_uninstall(self):
        make("install", f"PREFIX={self.scratch}")
        flags = output_of("pkg-config", "--cflags", "--libs", self.scratch / "lib/pkgconfig/libsdtprobe.pc").split()
        output_of("gcc", ROOT / "Documentation/example.c", *flags, "-o", self.scratch / "example")
        for command in ((self.scratch / "example", "./shapes", "twice"), (self.scratch / "bin/trace-cmd", "probe", "-x", "./shapes", "-D", "twice")):
            self.assertEqual(output_of(*command).splitlines(), self.define("./shapes", "twice"))
        make("uninstall", f"PREFIX={self.scratch}")
        self.assertEqual(self.files(), ["example"])

    @needs_static_tool
    def test_static_tool(self):
        self.assertNotIn("NEEDED", output_of("readelf", "-d", STATIC_TOOL))
        self.assertEqual(output_of(STATIC_TOOL, "-x", "./shapes", "-D", "twice").splitlines(), self.define("./shapes", "twice"))

    def test_a_real_trace_cmd_is_left_alone(self):
        real = self.fake_trace_cmd(self.scratch / "usr/bin/trace-cmd")
        before = real.read_text()
        self.assertIn("left alone", make("install", "PREFIX=/usr", f"DESTDIR={self.scratch}"))
        make("uninstall", "PREFIX=/usr", f"DESTDIR={self.scratch}")
        self.assertEqual((self.files(), real.read_text()), (["usr/bin/trace-cmd"], before))

    def test_a_prefix_that_make_would_split_is_refused(self):
        for target in ("install", "uninstall"):
            self.fails("-C", ROOT, f"BUILD={os.path.relpath(PLAIN_BUILD, ROOT)}", target, f"PREFIX={self.scratch}/a {self.scratch}/b",
                       tool=("env", "-u", "MAKEFLAGS", "make"), status=2, saying="PREFIX may not hold a blank")
        self.assertEqual(self.files(), [])

    def test_package_diverts_and_restores(self):
        make("deb")
        real = self.fake_trace_cmd(self.scratch / "usr/bin/trace-cmd")
        (self.scratch / "var/lib/dpkg").mkdir(parents=True)
        dpkg = ("dpkg", f"--root={self.scratch}", "--log=/dev/null", "--force-depends,script-chrootless,not-root,bad-path")
        self.ok("-i", next(PLAIN_BUILD.glob("sdtprobe_*.deb")), tool=dpkg)
        self.assertIn("sdtprobe", self.ok("probe", "--version", tool=(real,)).stdout)
        self.assertEqual(self.run_tool("list", tool=(real,)).stdout, "[list]")
        self.ok("--purge", "sdtprobe", tool=dpkg)
        self.assertEqual([name for name in self.files() if not name.startswith("var/lib/dpkg")], ["usr/bin/trace-cmd"])
        self.assertEqual(self.run_tool("probe", tool=(real,)).stdout, "[probe]")

    def test_library_and_plugin_keep_to_their_symbols(self):
        exported = output_of("nm", "-g", "--defined-only", "-j", PLAIN_BUILD / "libsdtprobe.a").split()
        self.assertEqual(sorted(exported), sorted(set(re.findall(r"\b(sdtprobe_\w+)(?<!_fn)\(", (ROOT / "include/sdtprobe.h").read_text()))))
        used = set(re.findall(r"(?:tep|trace_seq)_\w+", output_of("nm", "-Du", PLAIN_BUILD / "plugins/plugin_sdtprobe.so")))
        self.assertLessEqual(used, {"tep_find_field", "tep_find_function", "tep_find_function_address", "tep_is_file_bigendian",
                                    "tep_register_event_handler", "tep_unregister_event_handler", "trace_seq_puts"})

    def test_completion(self):
        environment = dict(os.environ, PATH=f"{BUILD}:{os.environ['PATH']}")
        for line, last, in_bash, in_zsh in (("-x ./shapes twi", "twi", "twice", "twice"), ("--late", "--late", "--latency", "--latency"),
                                            ("-x ./markers.symbols %demo:gc", "gc", "gc__done", "%demo:gc__done")):
            script = f"""source {ROOT}/core/packaging/completion.bash; COMP_LINE='sdtprobe {line}' COMP_POINT=999 COMP_CWORD=0
                COMP_WORDS=({last}); _sdtprobe; echo "${{COMPREPLY[@]}}" """
            self.assertEqual(output_of("bash", "-c", script, env=environment), in_bash + "\n")
            script = f"""compadd() {{ print -l -- $@ }}; words=(sdtprobe {line}); CURRENT=$#words PREFIX=$words[-1]
                () {{ source {ROOT}/core/packaging/completion.zsh }}"""
            self.assertIn(in_zsh, output_of("zsh", "-fc", script, env=environment).split())

    def test_completion_of_values(self):
        environment = dict(os.environ, PATH=f"{BUILD}:{os.environ['PATH']}")
        for typed, completed in (("place i cont", "place i context"), ("place n=order->na", "place n=order->name"),
                                 ("place *order->next->at.y", "place *order->next->at.y")):
            script = f"""source {ROOT}/core/packaging/completion.bash; COMP_LINE="sdtprobe -x ./whole.gcc-O2 --trace '{typed}"
                COMP_POINT=999 COMP_CWORD=0 COMP_WORDS=("'{typed}"); _sdtprobe; echo "${{COMPREPLY[@]}}" """
            self.assertEqual(output_of("bash", "-c", script, env=environment), completed + "\n")
            script = f"""compadd() {{ print -l -- $@ }}; words=(sdtprobe -x ./whole.gcc-O2 '{typed}'); CURRENT=$#words PREFIX=$words[-1]
                () {{ source {ROOT}/core/packaging/completion.zsh }}"""
            self.assertIn(completed, output_of("zsh", "-fc", script, env=environment).splitlines())


class Manual(ToolTest):
    def test_every_option_and_call_is_described(self):
        pages = {page.name: self.ok("--warnings", "-l", page, tool=("man",), env=dict(os.environ, MANWIDTH="300", MANOPT="--nh"))
                 for page in (*ROOT.glob("Documentation/*.1"), PLAIN_BUILD / "libsdtprobe.3")}
        self.assertEqual([done.stderr for done in pages.values()], ["", "", ""])
        for option in re.findall(r"--[a-z][a-z-]+", self.ok("--help").stdout):
            self.assertIn(option, pages["sdtprobe.1"].stdout)
        for call in re.findall(r"\b(sdtprobe_\w+)(?<!_fn)\(", (ROOT / "include/sdtprobe.h").read_text()):
            self.assertIn(call, pages["libsdtprobe.3"].stdout)


class Released(ToolTest):
    """tests/released holds what users may depend on, by release. It is only ever added to."""

    @staticmethod
    def declarations(header):
        text = re.sub(r"/\*.*?\*/|^#.*?$", "", header.read_text(), flags=re.S | re.M)
        text = " ".join(text.split())
        bodies = dict(re.findall(r"((?:struct|enum) \w+) \{(.*?)\};", text))
        return bodies, set(re.findall(r"[^;{}]*\bsdtprobe_\w+\([^;]*;", text))

    def test_header_only_grows(self):
        bodies, calls = self.declarations(ROOT / "include/sdtprobe.h")
        for release in RELEASES:
            old_bodies, old_calls = self.declarations(release / "sdtprobe.h")
            self.assertGreater(len(old_calls), 20)
            self.assertLessEqual(old_calls, calls)
            for name, body in old_bodies.items():
                self.assertEqual(bodies[name][:len(body)], body)

    def test_json_keys_stay(self):
        for release in RELEASES:
            for line in (release / "json-keys").read_text().splitlines():
                command, released = line.split(": ")
                self.assertLessEqual(set(released.split()), keys_within(objects(self.ok("--json", *command.split()).stdout)), command)

    def test_notes_open(self):
        """tests/unit/noted_formulas.c checks that they open whole."""
        starts = {"0.1": "colour=%di:x32 callback=%cx:x64", "0.2": "order_at=%di:x64 order_id=+0(%di):s32 "}
        (self.notes / "cache").mkdir(parents=True)
        for release in RELEASES:
            (self.notes / "cache/old.sdtnote").write_bytes((release / "version-1.sdtnote").read_bytes())
            site, = objects(self.ok("--cache", "-l", "--json").stdout)
            self.assertTrue(site["definition"].split(None, 2)[2].startswith(starts[release.name]), site)
