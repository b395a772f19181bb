// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The text of --help. Shell completion takes the long options from it, and a test checks that
 * sdtprobe(1) has each of them.
 */
#include <stdio.h>

#include "cli/options.h"

void print_help(const char *name)
{
	printf("usage: %1$s [OPTIONS] PROBE...\n"
	       "       %1$s [OPTIONS] --trace|--latency PROBE... [-- COMMAND...]\n"
	       "\n"
	       "Turns functions, source lines and SDT markers into trace events.\n"
	       "\n"
	       "  %1$s -x libc pthread_create\n"
	       "  %1$s -x ./app 'parse line:string cfg->depth'\n"
	       "  %1$s -x python3 --trace '%%python:gc__start' -- python3 app.py\n"
	       "\n"
	       "A probe is [[GROUP:]EVENT=]PLACE [[NAME=]VALUE[:TYPE]]...\n"
	       "  PLACE  FUNC[@VERSION|@FILE][+OFFSET|:LINE|;PATTERN|%%return], FILE:LINE,\n"
	       "         0xADDRESS or %%PROVIDER:MARKER\n"
	       "  VALUE  VAR->MEMBER[N], $params, $vars, $argN, $retval, $caller, %%REG, "
	       "+OFF(...),\n"
	       "         or a C expression: *order, (w * h), ((struct order *)context)->id\n"
	       "  TYPE   u8..x64, string, whole, bytes(N), ipv4, ipv6, be16..be64, errno...\n",
	       name);
	fputs("\nActions\n"
	      "  -a, --add PROBE          add an event; the default for bare words\n"
	      "  -D, --definition PROBE   print the kernel's lines, and add nothing\n"
	      "  -d, --del FILTER         delete events\n"
	      "  -l, --list [FILTER]      list events\n"
	      "  -F, --funcs [FILTER]     list functions\n"
	      "  -S, --markers [FILTER]   list SDT markers\n"
	      "  -L, --line FUNC|FILE[:N[+COUNT|-M]]\n"
	      "                           show the lines that can be probed\n"
	      "  -V, --vars PLACE [VALUE] show the variables that can be recorded, or members\n"
	      "      --trace              define, print the hits, and clean up\n"
	      "      --latency            the same, but time each function's calls\n"
	      "      --report [FILE]      counts and latencies in a trace.dat (trace-cmd probe)\n"
	      "      --features           what this machine allows, and how to mend each lack\n"
	      "  -h, --help, --version\n"
	      "\nTargets (without one, the kernel)\n"
	      "  -x, --exec FILE          a program or library, by path or short name\n"
	      "  -m, --module MODULE      a kernel module, by name or path\n"
	      "  -p, --pid PID            the files that a process has mapped\n"
	      "      --target-ns PID      find -x as that process would\n"
	      "  -k, --vmlinux FILE       the kernel's debug information\n"
	      "  -s, --source DIR         where the source is\n"
	      "      --debug-dir DIR      another place for debug files\n"
	      "      --symfs DIR[,flat]   a root folder to look in first; flat: by base name\n"
	      "\nOptions\n"
	      "  -f, --force              suffix a taken name; with -d, disable first\n"
	      "      --replace            redefine a taken name, unless it is the same\n"
	      "  -n, --dry-run            do all but change the kernel\n"
	      "      --unsafe             go past a safety refusal\n"
	      "      --no-inlines         leave out inlined copies\n"
	      "      --max-probes N       the most sites for one probe (10000)\n"
	      "      --cache              keep resolved probes by build id; with -l and -d, those\n"
	      "      --bootconfig         -D in the kernel's boot configuration syntax\n"
	      "      --filter FILTER      for -l, -d, -F, -S and -V: globs with ! & | ( )\n"
	      "      --externs, --range   with -V: globals; where each variable is valid\n"
	      "      --no-demangle, --demangle-kernel\n"
	      "  -e, --event EVENTS       trace existing events too\n"
	      "  -o, --output FILE        where a trace goes\n"
	      "      --max-bytes N        the most of one string or sequence in a value (256)\n"
	      "      --buffer-size KB     a trace's buffer for each CPU\n"
	      "      --json               one JSON object on each line\n"
	      "  -v, --verbose, -q, --quiet\n"
	      "\nsdtprobe(1) has the details.\n",
	      stdout);
}
