// SPDX-License-Identifier: LGPL-2.1-or-later
#include "model/hit.h"

#include "model/assemble.h"

void hit_type_take_site(struct hit_type *type, const struct site *site)
{
	type->uses = site->values;
	type->condition = site->condition;
	type->carried = site->carried;
	type->popped = site->popped;
	type->needs_call_start = values_contain(&site->values, EXPR_DURATION) ||
				 values_contain(&site->values, EXPR_CARRIED);
}

const struct datum *hit_value(const struct hit *hit, enum value_role role)
{
	return vec_find(each, &hit->values, role_of_value(hit, each - hit->values.at) == role);
}

static uint64_t word_with_role(const struct hit *hit, enum value_role role)
{
	const struct datum *datum = hit_value(hit, role);

	return datum && datum->kind == DATUM_SCALAR ? datum->bits : 0;
}

void hit_assemble(struct hit *hit)
{
	hit->values = assemble_values(hit->arena, &hit->recorded, hit->formula);
	if (!hit->type->edge)
		return;
	hit->flow = hit->flow ?: word_with_role(hit, ROLE_FLOW);
	hit->frame = word_with_role(hit, ROLE_FRAME);
	/* A return has popped something, and must give the stack pointer that its entry had. */
	if (hit->frame)
		hit->frame -= hit->type->popped;
}

void hit_complete(struct hit *hit, const struct call_so_far *call)
{
	hit->recorded.call = call;
	if (hit->type->needs_call_start)
		hit->values = assemble_values(hit->arena, &hit->recorded, hit->formula);
}
