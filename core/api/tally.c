// SPDX-License-Identifier: LGPL-2.1-or-later
/* The entry points for counting and timing hits that the caller has. */
#include "report/tally.h"

#include "api/session.h"

/* The public handle is the inner object under another name. */
#define INNER(type, handle) ((struct type *)(handle))

err_t sdtprobe_tally_new(struct sdtprobe *session, struct sdtprobe_tally **tally)
{
	return guarded((*tally = (struct sdtprobe_tally *)tally_new(session->context.arena), NULL));
}

err_t sdtprobe_tally_add(struct sdtprobe_tally *tally, const struct sdtprobe_hit *given)
{
	TAKE_OPTS(sdtprobe_hit, hit, given);

	return guarded((tally_add(INNER(tally, tally), &hit), NULL));
}

err_t sdtprobe_tally_report(struct sdtprobe_tally *tally, sdtprobe_count_fn *each_count,
			    sdtprobe_latency_fn *each_latency, void *data)
{
	return guarded((tally_report(INNER(tally, tally), each_count, each_latency, data), NULL));
}
