"""The disk cache changes no answer, whatever state it is found in."""
import os
import resource
import shutil
import subprocess
import unittest

from common import LIBC, TOOL, ToolTest, debug_file_of, output_of

# Both have inlined copies, and the values need lines and locations too.
PROBES = ("-D", "_int_free $params", "-D", "tcache_put chunk")
NOBODY = 65533
needs_root = unittest.skipIf(os.geteuid(), "only root can give files away")


class DiskCache(ToolTest):
    plain = None

    def setUp(self):
        super().setUp()
        self.folder = self.scratch / "cache"
        self.settings = {"SDTPROBE_DISK_CACHE": str(self.folder)}
        if not self.plain:
            DiskCache.plain = self.answer("--no-disk-cache")
            self.assertGreater(len(self.plain[0].splitlines()), 3)

    def environment(self):
        return {**os.environ, **self.settings}

    def answer(self, *options, **how):
        done = self.ok(*options, "-x", LIBC, *PROBES, env=self.environment(),
                       **how)
        return done.stdout, done.stderr

    def ask(self, times=1, **how):
        for _ in range(times):
            self.assertEqual(self.answer(**how), self.plain)

    def parts(self):
        return sorted(self.folder.glob("*.sdtcache"))

    def mapped_parts(self):
        log = self.scratch / "log"
        self.settings["ASAN_OPTIONS"] = "detect_leaks=0"
        self.ask(tool=("strace", "-fyo", log, "-e", "trace=mmap", TOOL))
        text = log.read_text()
        return [part for part in self.parts() if f"{part}>" in text]

    def test_it_fills_itself_and_is_then_used(self):
        self.ask()
        self.assertTrue(list(self.folder.glob("*-debug_info.0.*")))
        self.assertFalse(list(self.folder.glob("*-functions.*")))
        self.ask()
        self.assertTrue(list(self.folder.glob("*-functions.*")))
        self.assertEqual(self.mapped_parts(), self.parts())
        self.assertEqual(sorted(self.folder.iterdir()), self.parts())
        self.assertEqual({path.stat().st_mode & 0o77
                          for path in (self.folder, *self.parts())}, {0})

    def test_damage_is_harmless_and_mended(self):
        def flip(part):
            status, content = part.stat(), bytearray(part.read_bytes())
            content[len(content) // 3] ^= 1
            part.write_bytes(content)
            os.utime(part, ns=(status.st_atime_ns, status.st_mtime_ns))

        def replace_by_another(part):
            part.write_bytes(sound[max(set(sound) - {part})])

        def make_a_fifo(part):
            part.unlink()
            os.mkfifo(part)

        self.ask(2)
        sound = {part: part.read_bytes() for part in self.parts()}
        for damage in (flip, replace_by_another, make_a_fifo, os.unlink,
                       lambda part: os.truncate(part, 5000)):
            # Every other part stays, so that a section is partly there.
            for part in {*[*sound][::2], max(sound)}:
                damage(part)
            self.ask(2)
            self.assertTrue(all(part.read_bytes() == content
                                for part, content in sound.items()), damage)

    def test_two_at_once(self):
        runs = [subprocess.Popen([TOOL, "-x", LIBC, *PROBES], text=True,
                                 stdout=subprocess.PIPE,
                                 stderr=subprocess.PIPE,
                                 env=self.environment()) for _ in range(3)]
        self.assertEqual([run.communicate() for run in runs], [self.plain] * 3)
        self.ask()

    def test_a_file_with_the_same_build_id_has_its_own_parts(self):
        self.ask(2)
        before = {part: part.stat().st_ino for part in self.parts()}
        debug = debug_file_of(LIBC)
        twin = self.scratch / "debug" / debug.relative_to("/usr/lib/debug")
        twin.parent.mkdir(parents=True)
        shutil.copy(debug, twin)
        self.answer("--debug-dir", self.scratch / "debug")
        self.assertGreater(len(self.parts()), len(before))
        self.assertEqual({part: part.stat().st_ino for part in before}, before)

    def test_what_others_can_write_is_not_used(self):
        self.ask(2)
        for part in self.parts():
            part.chmod(0o620)
        self.assertNotIn("functions", str(self.mapped_parts()))
        self.ask()
        self.folder.chmod(0o770)
        self.assertEqual(self.mapped_parts(), [])
        self.assertIn("not this user's alone", self.answer("-v")[1])

    @needs_root
    def test_another_users_is_neither_used_nor_written(self):
        self.ask(2)
        os.chown(self.folder, NOBODY, NOBODY)
        self.assertEqual(self.mapped_parts(), [])
        self.settings["SDTPROBE_DISK_CACHE"] = str(self.folder / "inner")
        self.ask()
        self.assertFalse((self.folder / "inner").exists())

    def test_it_is_bounded_and_removes_only_its_own_oldest(self):
        self.folder.mkdir(0o700)
        for age, name in enumerate(("new.sdtcache", "old.sdtcache", "other")):
            with open(self.folder / name, "w") as file:
                file.truncate(10 << 20)
            os.utime(self.folder / name, (9 - age, 9 - age))
        self.settings["SDTPROBE_DISK_CACHE_MB"] = "25"
        self.ask(2)
        names = {path.name for path in self.folder.iterdir()}
        self.assertEqual(names & {"new.sdtcache", "old.sdtcache", "other"},
                         {"new.sdtcache", "other"})
        self.assertIn(sum(part.stat().st_size for part in self.parts()) >> 20,
                      range(16, 25))

    def test_what_cannot_fit_is_not_written(self):
        def limit_files():
            resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

        self.ask(preexec_fn=limit_files)
        self.settings["SDTPROBE_DISK_CACHE_MB"] = "1"
        self.ask()
        self.assertEqual(self.parts(), [])

    def test_where_it_is_and_switching_it_off(self):
        def folders(*options, **settings):
            home = self.scratch / "home"
            shutil.rmtree(home, ignore_errors=True)
            self.settings = {"HOME": str(home), "XDG_CACHE_HOME": "",
                             "SDTPROBE_DISK_CACHE": "", **settings}
            self.assertEqual(self.answer(*options), self.plain)
            return {str(part.parent.relative_to(home))
                    for part in home.rglob("*.sdtcache")}

        self.assertEqual(folders(), {".cache/sdtprobe"})
        self.assertEqual(folders(XDG_CACHE_HOME=f"{self.scratch}/home/x"),
                         {"x/sdtprobe"})
        self.assertEqual(folders("--no-disk-cache"), set())
        self.assertEqual(folders(SDTPROBE_DISK_CACHE="off"), set())
        self.assertEqual(folders(SDTPROBE_DISK_CACHE_MB="0"), set())
        for name, value in (("SDTPROBE_DISK_CACHE", "no"),
                            ("SDTPROBE_DISK_CACHE_MB", "2G")):
            self.fails("-x", LIBC, *PROBES, saying=f"{name} .*'{value}'",
                       status=2, env={**os.environ, name: value})

    def test_a_changed_file_is_read_anew(self):
        """Its path, its inode and its build id all stay the same."""
        program = self.scratch / "program"
        sources = self.scratch / "program.c"
        filler = "".join(f"struct s{n} {{ int a, b, c, d, e, f; }} v{n};\n"
                         for n in range(12000))
        for name in ("first", "other"):
            sources.write_text(
                f"{filler}int main(int {name}, char **v) {{ return 0; }}")
            output_of("gcc", "-g", "-gz", "-Wl,--build-id=0x1234", sources,
                      "-o", self.scratch / "built")
            shutil.copy(self.scratch / "built", program)
            self.assertIn(f" {name}=", self.ok(
                "-x", program, "-D", "main $params",
                env=self.environment()).stdout)
        self.assertEqual(len(list(self.folder.glob("1234-*info.0.*"))), 2)
