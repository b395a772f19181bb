// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "base/text.h"

struct sdtprobe_error {
	enum sdtprobe_code code;
	char *message;
	char *hint;
};

/* This one needs no allocation. It is shared, and so is never changed or freed. */
static struct sdtprobe_error no_memory_error = { SDTPROBE_ENOMEM, (char *)"out of memory", NULL };

#define FORMAT_INTO(text, format)                              \
	do {                                                   \
		va_list arguments;                             \
		va_start(arguments, format);                   \
		if (vasprintf(&(text), format, arguments) < 0) \
			(text) = NULL;                         \
		va_end(arguments);                             \
	} while (0)

err_t fail(enum sdtprobe_code code, const char *format, ...)
{
	err_t error = calloc(1, sizeof(*error));

	if (!error)
		return &no_memory_error;
	error->code = code;
	FORMAT_INTO(error->message, format);
	if (error->message)
		return error;
	free(error);
	return &no_memory_error;
}

static enum sdtprobe_code code_of_errno(int number)
{
	switch (number) {
	case EACCES:
	case EPERM:
		return SDTPROBE_EPERMISSION;
	case ENOENT:
	case ESRCH:
		return SDTPROBE_ENOTFOUND;
	case EBUSY:
		return SDTPROBE_EBUSY;
	case ENOMEM:
		return SDTPROBE_ENOMEM;
	default:
		return SDTPROBE_ESYSTEM;
	}
}

err_t fail_errno(const char *format, ...)
{
	int number = errno;
	err_t error;
	char *text;

	FORMAT_INTO(text, format);
	error = text ? fail(code_of_errno(number), "%s: %s", text, strerror(number))
		     : &no_memory_error;
	free(text);
	return error;
}

err_t exhaustion(void)
{
	struct rlimit limit;

	if (errno == ENOMEM)
		return &no_memory_error;
	if (errno != EMFILE || getrlimit(RLIMIT_NOFILE, &limit))
		return fail_errno("cannot open another file");
	return with_hint(fail(SDTPROBE_ESYSTEM,
			      "too many open files: this process may have only %ju descriptors",
			      (uintmax_t)limit.rlim_cur),
			 "raise RLIMIT_NOFILE, as with ulimit or prlimit");
}

err_t with_hint(err_t error, const char *format, ...)
{
	if (error != &no_memory_error) {
		free(error->hint);
		FORMAT_INTO(error->hint, format);
	}
	return error;
}

err_t with_context(err_t error, const char *format, ...)
{
	char *context, *joined;

	FORMAT_INTO(context, format);
	if (context && error != &no_memory_error &&
	    asprintf(&joined, "%s: %s", context, error->message) >= 0) {
		free(error->message);
		error->message = joined;
	}
	free(context);
	return error;
}

static void free_error(void *error)
{
	sdtprobe_error_free(error);
}

const char *error_text(struct arena *arena, err_t error)
{
	ON_SCOPE_EXIT(error, free_error, error);

	/*
	 * A caller that asks for the text is going to carry on, and would report the lack of memory
	 * as if it were a fact about the probed program.
	 */
	if (error == &no_memory_error)
		out_of_memory();
	return text_copy(arena, error->message);
}

enum sdtprobe_code sdtprobe_error_code(const struct sdtprobe_error *error)
{
	return error->code;
}

const char *sdtprobe_error_message(const struct sdtprobe_error *error)
{
	return error->message;
}

const char *sdtprobe_error_hint(const struct sdtprobe_error *error)
{
	return error->hint;
}

void sdtprobe_error_free(struct sdtprobe_error *error)
{
	if (!error || error == &no_memory_error)
		return;
	free(error->message);
	free(error->hint);
	free(error);
}
