// SPDX-License-Identifier: LGPL-2.1-or-later
#include "model/formula.h"

bool formula_equal(const struct formula *a, const struct formula *b)
{
	if (a->values.count != b->values.count || a->memory.count != b->memory.count)
		return false;
	for (size_t i = 0; i < a->memory.count; i++)
		if (a->memory.at[i].field != b->memory.at[i].field ||
		    !expr_equal(a->memory.at[i].address, b->memory.at[i].address))
			return false;
	for (size_t i = 0; i < a->values.count; i++) {
		const struct formula_value *one = &a->values.at[i], *other = &b->values.at[i];

		if (!equal(one->name, other->name) || one->field != other->field ||
		    !shape_equal(one->shape, other->shape))
			return false;
	}
	return true;
}
