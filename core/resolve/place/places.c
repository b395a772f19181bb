// SPDX-License-Identifier: LGPL-2.1-or-later
#include "resolve/place/places.h"

#include "resolve/place/address.h"
#include "resolve/place/functions.h"
#include "resolve/place/inlined_calls.h"
#include "resolve/place/lines.h"
#include "resolve/place/markers.h"

err_t find_subjects(struct resolver *resolver, struct subjects *subjects)
{
	*subjects = (struct subjects){};
	switch (resolver->spec->point.kind) {
	case POINT_MARKER:
		return find_markers(resolver, subjects);
	case POINT_ADDRESS:
		return find_address(resolver, subjects);
	case POINT_FILE:
		return find_file_lines(resolver, subjects);
	default:
		return find_functions(resolver, &resolver->spec->point, subjects);
	}
}

err_t refine_subject(struct resolver *resolver, struct subject *subject)
{
	const struct point *point = &resolver->spec->point;

	if (subject->problem && !subject->spots.count)
		return fail(SDTPROBE_EREFUSED, "cannot probe %s: %s", subject->name,
			    subject->problem);
	if (subject->problem)
		remark(resolver, SDTPROBE_WARNING, "calls of %s may be missed: %s", subject->name,
		       subject->problem);
	if (point->has_offset)
		return move_by_offset(resolver, subject);
	if (point->kind == POINT_FUNCTION && (point->has_line || point->pattern))
		return move_to_lines(resolver, subject);
	if (!point->is_return && (!resolver->policy.pairs_calls || resolver->policy.is_span))
		move_to_call_starts(resolver, subject);
	return NULL;
}
