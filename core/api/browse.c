// SPDX-License-Identifier: LGPL-2.1-or-later
#include "resolve/browse/browse.h"

#include "api/session.h"

static struct resolver resolver_for(struct sdtprobe_target *target, bool no_inlines)
{
	const struct context *context = &target->session->context;

	return (struct resolver){ .context = context,
				  .arena = context->arena,
				  .targets = &target->set,
				  .opts.no_inlines = no_inlines };
}

err_t sdtprobe_functions(struct sdtprobe_target *target, const struct sdtprobe_list_opts *given,
			 sdtprobe_function_fn *each, void *data)
{
	TAKE_OPTS(sdtprobe_list_opts, opts, given);
	struct resolver resolver = resolver_for(target, false);

	return reading_files(target->session, browse_functions(&resolver, &opts, each, data));
}

err_t sdtprobe_markers(struct sdtprobe_target *target, const struct sdtprobe_list_opts *given,
		       sdtprobe_marker_fn *each, void *data)
{
	TAKE_OPTS(sdtprobe_list_opts, opts, given);
	struct resolver resolver = resolver_for(target, false);

	return reading_files(target->session, browse_markers(&resolver, &opts, each, data));
}

err_t sdtprobe_lines(struct sdtprobe_target *target, const char *range, sdtprobe_line_fn *each,
		     void *data)
{
	struct resolver resolver = resolver_for(target, false);

	return reading_files(target->session, browse_lines(&resolver, range, each, data));
}

err_t sdtprobe_variables(struct sdtprobe_target *target, const char *point,
			 const struct sdtprobe_list_opts *given, sdtprobe_scope_fn *each,
			 void *data)
{
	TAKE_OPTS(sdtprobe_list_opts, opts, given);
	struct resolver resolver = resolver_for(target, opts.no_inlines);

	return reading_files(target->session,
			     browse_variables(&resolver, point, &opts, each, data));
}
