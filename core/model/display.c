// SPDX-License-Identifier: LGPL-2.1-or-later
#include "model/display.h"

bool is_same_enumerators(const struct enumerators *a, const struct enumerators *b)
{
	if (a->count != b->count)
		return false;
	for (size_t i = 0; a->at != b->at && i < a->count; i++)
		if (a->at[i].value != b->at[i].value || !equal(a->at[i].name, b->at[i].name))
			return false;
	return true;
}

bool is_same_display(const struct display *a, const struct display *b)
{
	return a->kind == b->kind && a->bits == b->bits && a->length == b->length &&
	       a->is_signed == b->is_signed &&
	       is_same_enumerators(&a->enumerators, &b->enumerators);
}
