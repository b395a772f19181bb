// SPDX-License-Identifier: LGPL-2.1-or-later
#include "program/language/printers.h"

/* A library's own members lie near the top. Damaged types may nest without end. */
#define MOST_MEMBERS_SEARCHED 256

bool find_within(struct arena *arena, const struct member *outer, const char *names,
		 struct member *found)
{
	SCRATCH(scratch, arena);
	struct strings wanted = text_split(scratch, names ?: "", " ");
	struct members queue = {};

	vec_push(scratch, &queue, *outer);
	for (size_t next = 0; next < MINIMUM(queue.count, MOST_MEMBERS_SEARCHED); next++) {
		struct member holder = queue.at[next];
		struct members members = {};

		if (holder.type->kind != TYPE_STRUCT || holder.is_virtual_base ||
		    !holder.type->source->members(holder.type, &members))
			continue;
		vec_each(member, &members) {
			vec_push(scratch, &queue, *member);
			vec_last(&queue)->bit_offset += holder.bit_offset;
			if (names ? member->name && strings_contain(&wanted, member->name)
				  : member->type->kind == TYPE_POINTER) {
				*found = *vec_last(&queue);
				return true;
			}
		}
	}
	return false;
}

bool find_nested_member(struct arena *arena, const struct type *type, const char *names,
			struct member *found)
{
	return find_within(arena, &(struct member){ .type = type }, names, found);
}

bool take_element_from_data(struct known_type *known)
{
	if (known->data.type->kind != TYPE_POINTER)
		return false;
	known->element = type_completed(type_inner(known->data.type));
	return true;
}
