// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Lists the SDT markers of the targets (-S): each site, with its arguments and with the reason for
 * any that cannot be captured.
 */
#include "resolve/place/markers.h"
#include "resolve/bind/ask_engine.h"
#include "resolve/bind/operand_symbols.h"
#include "resolve/browse/browse.h"
#include "syntax/filter.h"

static int by_name(const void *a, const void *b)
{
	const struct marker *left = a, *right = b;

	return strcmp(left->provider, right->provider) ?: strcmp(left->name, right->name) ?:
							  COMPARE(left->address, right->address);
}

static void report_marker(const struct resolver *resolver, struct target *target,
			  const struct marker *marker, sdtprobe_marker_fn *each, void *data)
{
	SCRATCH(arena, resolver->arena);
	struct marker_operands operands = marker_operands(arena, resolver->engine, target, marker);
	struct VEC(const struct sdtprobe_marker_argument *) arguments = {};
	struct file_offset offset = {}, semaphore = {};

	vec_each(operand, &operands)
		vec_push(arena, &arguments,
			 arena_make(arena, struct sdtprobe_marker_argument, operand->text,
				    text_format(arena, "%c%u",
						operand->is_float    ? 'f'
						: operand->is_signed ? 's'
								     : 'u',
						8 * operand->size),
				    why_uncapturable(arena, resolver->engine, &operand->location,
						     operand_type(arena, operand))));
	binary_offset_of(target->program->binary, marker->address, &offset);
	if (marker->semaphore)
		binary_offset_of(target->program->binary, marker->semaphore, &semaphore);
	each(&(struct sdtprobe_marker){ .provider = marker->provider,
					.name = marker->name,
					.file = target->name,
					.function = target_describe(arena, target, marker->address,
								    false),
					.address = marker->address,
					.offset = offset.bytes,
					.semaphore_offset = semaphore.bytes,
					.argument_count = arguments.count,
					.arguments = arguments.at },
	     data);
}

err_t browse_markers(struct resolver *resolver, const struct sdtprobe_list_opts *opts,
		     sdtprobe_marker_fn *each, void *data)
{
	struct arena *arena = resolver->arena;
	const struct filter *filter = NULL;
	size_t total = 0;

	if (!resolver->targets->all.at[0]->kind->has_markers)
		return with_hint(
			fail(SDTPROBE_EUSAGE, "markers are in programs, and no program was named"),
			"give %s or %s",
			option_with(resolver->context, "sdtprobe_target_opts.file", "FILE"),
			option_with(resolver->context, "sdtprobe_target_opts.pid", "PID"));
	if (opts->filter)
		TRY(parse_filter(arena, opts->filter, &filter));
	vec_each(target, &resolver->targets->all) {
		struct markers markers;

		TRY(markers_read(arena, (*target)->program->binary, &markers));
		drop_lost_sites(arena, *target, &markers);
		vec_sort(&markers, by_name);
		total += markers.count;
		vec_each(marker, &markers) {
			const char *plain =
				text_format(arena, "%%%s:%s", marker->provider, marker->name);
			const char *grouped = text_format(arena, "%%sdt_%s", plain + 1);

			/*
			 * The filter may use any spelling that a probe takes, or
			 * the event's name.
			 */
			if (filter_passes(filter, marker->name, plain, plain + 1, grouped,
					  grouped + 1))
				report_marker(resolver, *target, marker, each, data);
		}
	}
	if (!total)
		say(resolver->context, SDTPROBE_NOTE, "%s has no SDT markers",
		    resolver->targets->all.at[0]->name);
	return NULL;
}
