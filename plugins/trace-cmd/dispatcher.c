// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A program called trace-cmd, which is installed ahead of the real one because that has no hook for
 * subcommands. It runs "trace-cmd probe" itself, and execs the real trace-cmd for any other command
 * line.
 */
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "reader_process.h"
#include "recording.h"

#define NOT_FOUND 127
#define CANNOT_RUN 126
#define LARGEST_DISPATCHER ((size_t)256 << 20)

/*
 * Every build of the dispatcher contains this text. Searching a candidate for it keeps two
 * dispatchers on one PATH from running each other for ever. make install looks for it too.
 */
static const char signature[] = "sdtprobe's dispatcher for trace-cmd";

/*
 * Whether @path is an executable file and not a dispatcher. One that cannot be read is taken to be
 * the real trace-cmd.
 */
static bool is_real_trace_cmd(struct arena *arena, const char *path)
{
	struct stat own, status;
	SCRATCH(scratch, arena);
	TEXT(content, scratch);
	SCOPED_FD(fd, -1);

	if (access(path, X_OK) || stat(path, &status) || !S_ISREG(status.st_mode) ||
	    (!stat("/proc/self/exe", &own) && same_file(&own, &status)))
		return false;
	return failed(open_regular(OUR_ROOT, path, &fd)) ||
	       failed(read_fd(scratch, fd, path, LARGEST_DISPATCHER, &content)) ||
	       !memmem(content.at, content.count, signature, strlen(signature));
}

static const char *find_real_trace_cmd(struct arena *arena)
{
	struct strings folders =
		text_split(arena, getenv("PATH") ?: "/usr/local/bin:/usr/bin:/bin", ":");
	const char *own = read_link(arena, "/proc/self/exe");

	/* Our Debian package takes the real one's path, and has dpkg-divert rename it. */
	if (own && is_real_trace_cmd(arena, text_format(arena, "%s.distrib", own)))
		return text_format(arena, "%s.distrib", own);
	vec_each(folder, &folders) {
		const char *names[] = { text_format(arena, "%s/trace-cmd", *folder),
					text_format(arena, "%s/trace-cmd.distrib", *folder) };

		for (size_t i = 0; i < ARRAY_SIZE(names); i++)
			if (is_real_trace_cmd(arena, names[i]))
				return names[i];
	}
	return NULL;
}

int main(int argc, char **argv)
{
	static const struct front_end front_end = { "trace-cmd probe", open_trace_dat,
						    tally_trace_dat };
	SCOPED_ARENA(arena, arena_new());
	const char *real;

	if (argc > 1 && equal(argv[1], "probe"))
		return leave_if_child(cli_main(&front_end, argc - 1, argv + 1));
	real = find_real_trace_cmd(arena);
	if (!real) {
		fprintf(stderr,
			"trace-cmd: this is %s, which only adds 'probe'; the real trace-cmd is not "
			"on PATH\n"
			"  install it, for example with: apt install trace-cmd\n",
			signature);
		return NOT_FOUND;
	}
	execv(real, argv);
	perror("trace-cmd: cannot run the real trace-cmd");
	return CANNOT_RUN;
}
