/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Errors as values: a code, a message, and perhaps a hint at what the user can do.
 *
 * A function that can fail returns err_t. Errors are on the heap, not in an arena, because they
 * outlive the work that failed. Making one never bails out: without memory, the result is a static
 * "out of memory" error.
 */
#pragma once

#include "base/arena.h"
#include "sdtprobe.h"

/* NULL is success. Whoever receives an error passes it on or consumes it. */
typedef struct sdtprobe_error *err_t;

#define MUST_CHECK __attribute__((warn_unused_result, returns_nonnull))

MUST_CHECK err_t fail(enum sdtprobe_code code, const char *format, ...) PRINTF_LIKE(2);
/* Appends strerror(errno), and takes the code from errno. */
MUST_CHECK err_t fail_errno(const char *format, ...) PRINTF_LIKE(1);
/* Sets the error's hint, replacing any earlier one, and returns the error. */
MUST_CHECK err_t with_hint(err_t error, const char *format, ...) PRINTF_LIKE(2);
/* Puts "text: " before the message. */
MUST_CHECK err_t with_context(err_t error, const char *format, ...) PRINTF_LIKE(2);
/* For guarded(): the error that says why the call bailed out; the cause is in errno. */
MUST_CHECK err_t exhaustion(void);

/* Frees the error and returns its message. The static "out of memory" error bails out instead. */
const char *error_text(struct arena *arena, err_t error);
/* Whether there is an error, for a caller that has no use for the reason. Frees it. */
static inline bool failed(err_t error)
{
	if (!error)
		return false;
	sdtprobe_error_free(error);
	return true;
}

/* If @call fails, returns its error from the enclosing function. */
#define TRY(call)                      \
	do {                           \
		err_t tried_ = (call); \
		if (tried_)            \
			return tried_; \
	} while (0)

/*
 * Evaluates @call, an err_t. If it bails out (base/exhaustion.h), the result is an error that says
 * why.
 */
#define guarded(call)                            \
	({                                       \
		struct guard guard_;             \
		err_t volatile outcome_;         \
		guard_enter(&guard_);            \
		if (setjmp(guard_.way_out))      \
			outcome_ = exhaustion(); \
		else                             \
			outcome_ = (call);       \
		guard_leave(&guard_);            \
		outcome_;                        \
	})

/* Evaluates @call, discards its result, and carries on even if it bails out. */
#define best_effort(call) sdtprobe_error_free(guarded(((call), NULL)))
