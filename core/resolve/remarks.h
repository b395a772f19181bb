/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside resolve/ and browse/: notes and warnings, without repeats. */
#pragma once

#include "resolve/resolve.h"

/* Says it once. Under a wildcard only the first few are said. */
void remark(struct resolver *resolver, enum sdtprobe_level level, const char *format, ...)
	PRINTF_LIKE(3);
/* For what may hold at many sites of one function. Those with one @topic become one remark. */
void remark_on_site(struct resolver *resolver, enum sdtprobe_level level, const char *topic,
		    const char *format, ...) PRINTF_LIKE(4);
/* Says those, once the function is done with. */
void flush_site_remarks(struct resolver *resolver);
void count_unsaid_remarks(const struct resolver *resolver);

/* What to call the way past a safety refusal, which a wildcard does not have. */
const char *unsafe_option(const struct resolver *resolver);
/* @effect completes that. */
MUST_CHECK err_t with_unsafe_hint(const struct resolver *resolver, err_t error, const char *effect);
