// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The text of --help. Shell completion takes the long options from it, and a test checks that
 * sdtprobe(1) has each of them.
 */
#include <stdio.h>

#include "cli/options.h"

static const char finding_and_adding[] =
	"\n"
	"Name the program (without one, the kernel)\n"
	"  -x, --exec FILE          a program or library, by path or short name\n"
	"  -p, --pid PID[,PID...]   running processes: their files, and in a trace their hits\n"
	"  -m, --module MODULE      a kernel module, by name or path\n"
	"\n"
	"See what can be probed; these need no root\n"
	"  -F, --funcs [FILTER]     list functions\n"
	"  -S, --markers [FILTER]   list SDT markers\n"
	"  -L, --line FUNC|FILE[:N[+COUNT|-M]]\n"
	"                           show the lines that can be probed\n"
	"  -V, --vars PLACE [VALUE] show the variables that can be recorded, or members\n"
	"      --externs, --range   with -V: globals; where each variable is valid\n"
	"      --filter FILTER      for these, -l and -d: globs with ! & | ( )\n"
	"      --no-demangle, --demangle-kernel\n"
	"\n"
	"Add events, for trace-cmd or perf to record\n"
	"  -a, --add PROBE          add an event; the default for bare words\n"
	"  -l, --list [FILTER]      list events\n"
	"  -d, --del FILTER         delete events\n"
	"  -D, --definition PROBE   print the kernel's lines, and add nothing\n"
	"  -f, --force              suffix a taken name; with -d, disable first\n"
	"      --replace            redefine a taken name, unless it is the same\n"
	"  -n, --dry-run            do all but change the kernel\n"
	"      --cache              keep resolved probes by build id; with -l and -d, those\n"
	"      --bootconfig         -D in the kernel's boot configuration syntax\n";

static const char asking[] =
	"\n"
	"Ask a question; nothing is left behind\n"
	"      --trace              each hit\n"
	"      --calls              each call, with its result and time\n"
	"      --count              a table of hits, keyed by the probe's values\n"
	"      --latency            a table of times, keyed likewise\n"
	"      --tree               each call, with the calls beneath it\n"
	"      --until PLACE        the probe before it starts a span, which ends here\n"
	"      --sum VALUE, --hist VALUE\n"
	"                           with --count: add it up; make a histogram of it\n"
	"      --depth N, --inner FILTER\n"
	"                           with --tree: those within N calls (3); or these\n"
	"  -i, --input FILE         ask a trace.dat (trace-cmd probe)\n"
	"      --report [FILE]      all its counts and latencies (trace-cmd probe)\n"
	"\n"
	"Choose what a trace takes in, and for how long\n"
	"      --no-inherit         not the children of the command or of -p\n"
	"      --cgroup PATH        only this cgroup, and those below it\n"
	"  -e, --event EVENTS       existing events too: EVENT [VALUE...] [if CONDITION]\n"
	"      --duration TIME      end after that time, such as 10s\n"
	"      --max-hits N         end after that many hits or calls\n"
	"\n"
	"Choose the output\n"
	"      --format FORMAT      text, table, json, folded (flame graphs) or perfetto\n"
	"      --json               one JSON object on each line\n"
	"      --interval TIME      print a table that often; SIGUSR1 prints it once\n"
	"  -o, --output FILE        where a trace's output goes\n"
	"  -v, --verbose, -q, --quiet\n";

static const char seldom_needed[] =
	"\n"
	"When something is missing or refused\n"
	"      --features           what this machine allows, and how to mend each lack\n"
	"  -k, --vmlinux FILE       the kernel's debug information\n"
	"  -s, --source DIR         where the source is\n"
	"      --debug-dir DIR      another place for debug files\n"
	"      --symfs DIR[,flat]   a root folder to look in first; flat: by base name\n"
	"      --target-ns PID      find -x as that process would\n"
	"      --no-inlines         leave out inlined copies\n"
	"      --unsafe             go past a safety refusal\n"
	"      --engine bpf|tracefs what records; by default the first that works\n"
	"      --no-disk-cache      keep no expanded debug information in ~/.cache\n"
	"      --buffer-size KB     a trace's buffer, for each CPU\n"
	"      --max-probes N       the most sites for one probe (10000)\n"
	"      --max-bytes N        the most of one string or sequence in a value (256)\n"
	"      --max-keys N         the most rows of a table (32768)\n"
	"      --max-stack KB       the most of a stack that $backtrace covers (32)\n"
	"  -h, --help, --version    sdtprobe(1) has the details\n";

void print_help(const char *name)
{
	printf("usage: %1$s [OPTIONS] [ACTION] PROBE... [-- COMMAND...]\n"
	       "\n"
	       "Turns functions, source lines and SDT markers into trace events, and into "
	       "answers.\n"
	       "\n"
	       "  what can I probe?      %1$s -x ./app -F\n"
	       "  add an event           %1$s -x ./app 'parse line:string cfg->depth'\n"
	       "  watch the hits         %1$s -x libc --trace fopen -- ./app\n"
	       "  which calls are slow?  %1$s -p 4711 --calls 'lookup if $duration > 100ms'\n"
	       "  who calls it?          %1$s -p 4711 --count 'malloc $backtrace' --sum bytes\n"
	       "\n"
	       "A probe is [[GROUP:]EVENT=]PLACE [[NAME=]VALUE[:TYPE]]... [if CONDITION]\n"
	       "  PLACE  FUNC[@VERSION|@FILE][+OFFSET|:LINE|;PATTERN|%%return], FILE:LINE,\n"
	       "         0xADDRESS or %%PROVIDER:MARKER\n"
	       "  VALUE  VAR->MEMBER[N], $params, $vars, $argN, $retval, $errno, $duration,\n"
	       "         $backtrace, VALUE@return, %%REG, +OFF(...), or C: *order, (w * h)\n"
	       "  TYPE   u8..x64, string, whole, bytes(N), ipv4, ipv6, be16..be64, errno...\n"
	       "  CONDITION, in a trace: size > 4096 && name ~ \"*.log\", $retval == -ENOENT\n",
	       name);
	fputs(finding_and_adding, stdout);
	fputs(asking, stdout);
	fputs(seldom_needed, stdout);
}
