// SPDX-License-Identifier: LGPL-2.1-or-later
#include "resolve/browse/browse.h"

#include "api/session.h"

/* A listing says what trace events could record. */
static struct resolver listing_resolver(struct sdtprobe_target *target, struct engines *engines,
					bool no_inlines)
{
	engines_start(target->session, engines);
	return resolver_for(&target->session->context, &target->set, &engines->tracefs.engine,
			    &(struct sdtprobe_plan_opts){ .no_inlines = no_inlines });
}

static err_t check_listable(const struct sdtprobe_target *target)
{
	return target->recording ? fail(SDTPROBE_EUSAGE, "a recording has no code to list") : NULL;
}

#define LISTING_RESOLVER(name, target, no_inlines)                             \
	struct engines engines;                                                \
	struct resolver name = listing_resolver(target, &engines, no_inlines); \
	TRY(check_listable(target))

err_t sdtprobe_functions(struct sdtprobe_target *target, const struct sdtprobe_list_opts *given,
			 sdtprobe_function_fn *each, void *data)
{
	TAKE_OPTS(sdtprobe_list_opts, opts, given);
	LISTING_RESOLVER(resolver, target, false);

	return reading_files(target->session, browse_functions(&resolver, &opts, each, data));
}

err_t sdtprobe_markers(struct sdtprobe_target *target, const struct sdtprobe_list_opts *given,
		       sdtprobe_marker_fn *each, void *data)
{
	TAKE_OPTS(sdtprobe_list_opts, opts, given);
	LISTING_RESOLVER(resolver, target, false);

	return reading_files(target->session, browse_markers(&resolver, &opts, each, data));
}

err_t sdtprobe_lines(struct sdtprobe_target *target, const char *range, sdtprobe_line_fn *each,
		     void *data)
{
	LISTING_RESOLVER(resolver, target, false);

	return reading_files(target->session, browse_lines(&resolver, range, each, data));
}

err_t sdtprobe_variables(struct sdtprobe_target *target, const char *point,
			 const struct sdtprobe_list_opts *given, sdtprobe_scope_fn *each,
			 void *data)
{
	TAKE_OPTS(sdtprobe_list_opts, opts, given);
	LISTING_RESOLVER(resolver, target, opts.no_inlines);

	return reading_files(target->session,
			     browse_variables(&resolver, point, &opts, each, data));
}
