/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "base/arena.h"
#include "sdtprobe.h"

/* NULL is success. Whoever receives an error passes it on or consumes it. */
typedef struct sdtprobe_error *err_t;

#define MUST_CHECK __attribute__((warn_unused_result, returns_nonnull))

MUST_CHECK err_t fail(enum sdtprobe_code code, const char *format, ...) PRINTF_LIKE(2);
/* Appends strerror(errno), and takes the code from errno. */
MUST_CHECK err_t fail_errno(const char *format, ...) PRINTF_LIKE(1);
MUST_CHECK err_t with_hint(err_t error, const char *format, ...) PRINTF_LIKE(2);
/* Puts "text: " before the message. */
MUST_CHECK err_t with_context(err_t error, const char *format, ...) PRINTF_LIKE(2);
/* The error for what has just unwound. */
MUST_CHECK err_t exhaustion(void);

/* These consume the error. */
const char *error_text(struct arena *arena, err_t error);
static inline bool failed(err_t error)
{
	if (!error)
		return false;
	sdtprobe_error_free(error);
	return true;
}

#define TRY(call)                      \
	do {                           \
		err_t tried_ = (call); \
		if (tried_)            \
			return tried_; \
	} while (0)

/* Evaluates @call, turning exhausted memory or descriptors into an error. */
#define guarded(call)                            \
	({                                       \
		struct guard guard_;             \
		err_t volatile outcome_;         \
		guard_enter(&guard_);            \
		if (setjmp(guard_.unwind))       \
			outcome_ = exhaustion(); \
		else                             \
			outcome_ = (call);       \
		guard_leave(&guard_);            \
		outcome_;                        \
	})

/* For what is nice to have, such as a remark, where a failure must not stop the caller. */
#define best_effort(call) sdtprobe_error_free(guarded(((call), NULL)))
