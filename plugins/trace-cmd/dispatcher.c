// SPDX-License-Identifier: LGPL-2.1-or-later
/* trace-cmd has no hook for subcommands. This stands in front of it, and keeps only "probe". */
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "recording.h"

#define NOT_FOUND 127
#define CANNOT_RUN 126
#define LARGEST_DISPATCHER ((size_t)256 << 20)

/* Any copy of this program holds this text, so two on one PATH do not call each other for ever. */
static const char signature[] = "sdtprobe's dispatcher for trace-cmd";

static bool is_real(struct arena *arena, const char *path)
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

static const char *find_real(struct arena *arena)
{
	struct strings folders =
		text_split(arena, getenv("PATH") ?: "/usr/local/bin:/usr/bin:/bin", ":");
	const char *own = read_link(arena, "/proc/self/exe");

	/* Where our package is installed, dpkg-divert has renamed the real one. */
	if (own && is_real(arena, text_format(arena, "%s.distrib", own)))
		return text_format(arena, "%s.distrib", own);
	vec_each(folder, &folders) {
		const char *names[] = { text_format(arena, "%s/trace-cmd", *folder),
					text_format(arena, "%s/trace-cmd.distrib", *folder) };

		for (size_t i = 0; i < ARRAY_SIZE(names); i++)
			if (is_real(arena, names[i]))
				return names[i];
	}
	return NULL;
}

int main(int argc, char **argv)
{
	static const struct front_end front_end = { "trace-cmd probe", read_recording };
	SCOPED_ARENA(arena, arena_new());
	const char *real;

	if (argc > 1 && equal(argv[1], "probe"))
		return cli_main(&front_end, argc - 1, argv + 1);
	real = find_real(arena);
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
