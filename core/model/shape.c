// SPDX-License-Identifier: LGPL-2.1-or-later
#include "model/shape.h"

bool is_same_display(const struct display *a, const struct display *b)
{
	size_t same = 0;

	while (same < MINIMUM(a->enumerators.count, b->enumerators.count) &&
	       a->enumerators.at[same].value == b->enumerators.at[same].value &&
	       equal(a->enumerators.at[same].name, b->enumerators.at[same].name))
		same++;
	return a->kind == b->kind && a->bits == b->bits && a->length == b->length &&
	       a->is_signed == b->is_signed && same == a->enumerators.count &&
	       same == b->enumerators.count;
}

struct shape shape_of(const struct storage *storage, const struct display *display)
{
	if (display->kind == SHOW_STRING)
		return (struct shape){ .kind = SHAPE_STRING, .display = *display };
	if (storage->count && storage->size)
		return (struct shape){ SHAPE_SEQUENCE, *display, storage->size };
	return (struct shape){ .kind = SHAPE_SCALAR, .display = *display };
}
