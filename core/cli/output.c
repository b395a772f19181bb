// SPDX-License-Identifier: LGPL-2.1-or-later
#include "cli/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

#define POLLS_AFTER_STOP 10

err_t output_spare(const struct app *app, const char *input)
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

/* Whole lines where they fit, since the traced command may be writing there too. */
static size_t next_piece(const char *text, size_t left)
{
	const char *end = left > PIPE_BUF ? memrchr(text, '\n', PIPE_BUF) : NULL;

	return end ? (size_t)(end + 1 - text) : MINIMUM(left, PIPE_BUF);
}

void output_flush(struct output *output)
{
	size_t done = 0;

	while (done < output->text.count && !output->problem) {
		const char *text = output->text.at + done;
		size_t left = output->text.count - done;
		ssize_t written;

		if (output->may_block && !wait_for_room(output->fd, POLLS_AFTER_STOP)) {
			output->problem = ETIMEDOUT;
			break;
		}
		written =
			write(output->fd, text, output->may_block ? next_piece(text, left) : left);
		if (written < 0 && errno != EINTR && errno != EAGAIN)
			output->problem = errno;
		done += MAXIMUM(written, 0);
	}
	for (; done < output->text.count; done++)
		output->unwritten += output->text.at[done] == '\n';
	output->text.count = 0;
}
