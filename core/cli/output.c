// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Writes the output of a trace or a report. It does not use stdio, because a write to a pipe or a
 * terminal must give up after a signal if the reader has stalled, and the lines that were not
 * written must be counted as lost.
 */
#include "cli/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

/* After a signal, a reader gets about a second to make room. */
#define POLLS_AFTER_STOP 10

err_t output_refuse_overwrite(const struct app *app, const char *input)
{
	struct stat read, written;

	if (!input || !app->options.output || stat(input, &read) ||
	    stat(app->options.output, &written) || !same_file(&read, &written))
		return NULL;
	return fail(SDTPROBE_EUSAGE, "-o would overwrite %s, which this command needs", input);
}

err_t output_open(struct app *app, struct output *output)
{
	const char *path = app->options.output;
	struct stat status;

	*output = (struct output){ .text = { .arena = app->arena }, .fd = STDOUT_FILENO };
	if (path && !equal(path, "-")) {
		output->fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
		if (output->fd < 0)
			return fail_errno("cannot write to %s", path);
		arena_own_fd(app->arena, output->fd);
	}
	output->may_block =
		fstat(output->fd, &status) ||
		(!S_ISREG(status.st_mode) && (!S_ISCHR(status.st_mode) || isatty(output->fd)));
	return NULL;
}

/*
 * A write of up to PIPE_BUF bytes is atomic, and does not block once poll() has shown room. It ends
 * with a whole line if it can, since the traced command may be writing to the same place.
 */
static size_t next_write_size(const char *text, size_t left)
{
	const char *end = left > PIPE_BUF ? memrchr(text, '\n', PIPE_BUF) : NULL;

	return end ? (size_t)(end + 1 - text) : MINIMUM(left, PIPE_BUF);
}

size_t output_flush(struct output *output)
{
	size_t done = 0;

	if (output->text.count)
		progress_hide();
	while (done < output->text.count && !output->problem) {
		const char *text = output->text.at + done;
		size_t left = output->text.count - done;
		ssize_t written;

		if (output->may_block && !wait_for_room(output->fd, POLLS_AFTER_STOP)) {
			output->problem = ETIMEDOUT;
			break;
		}
		written = write(output->fd, text,
				output->may_block ? next_write_size(text, left) : left);
		if (written < 0 && errno != EINTR && errno != EAGAIN)
			output->problem = errno;
		done += MAXIMUM(written, 0);
	}
	output->text.count = 0;
	return done;
}

err_t output_check(const struct output *output)
{
	if (!output->problem || output->problem == EPIPE || output->problem == ETIMEDOUT)
		return NULL;
	return fail(SDTPROBE_ESYSTEM, "cannot write the output: %s", strerror(output->problem));
}
