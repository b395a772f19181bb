// SPDX-License-Identifier: LGPL-2.1-or-later
#include "resolve/namesakes.h"

#include "resolve/place/places.h"

#define LARGEST_QUICK_DWARF ((size_t)64 << 20)

static bool has_quick_dwarf(const struct binary *binary)
{
	const struct section *section = binary_section(binary, ".debug_info");

	return section && !(section->header.sh_flags & SHF_COMPRESSED) &&
	       section->header.sh_size < LARGEST_QUICK_DWARF;
}

const char *file_with_place(const struct context *context, const struct sdtprobe_target_opts *opts,
			    bool needed_too, const struct probe_spec *spec)
{
	SCRATCH(scratch, context->arena);
	struct context quiet = { .arena = scratch, .opts = context->opts, .is_side_lookup = true };
	struct target_set set = {};
	struct resolver resolver = resolver_for(&quiet, &set, NULL, NULL);
	const struct subject *found;
	const struct target *target;
	struct subjects subjects;

	quiet.opts.on_message = NULL;
	resolver.spec = spec;
	/* An address is in every file. */
	if (spec->point.kind == POINT_ADDRESS || failed(open_user_targets(&quiet, opts, &set)))
		return NULL;
	if (!needed_too)
		set.others = NULL;
	resolver.symbols_only = !has_quick_dwarf(set.all.at[0]->program->binary);
	if ((resolver.symbols_only && spec->point.kind == POINT_FILE) ||
	    failed(find_subjects(&resolver, &subjects)))
		return NULL;
	found = vec_find(subject, &subjects, subject->spots.count);
	if (!found)
		return NULL;
	target = found->spots.at[0].target;
	return text_copy(context->arena,
			 target == set.all.at[0] && set.label ? set.label : target->name);
}
