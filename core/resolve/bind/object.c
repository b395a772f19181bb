// SPDX-License-Identifier: LGPL-2.1-or-later
#include "resolve/bind/object.h"

#include "base/match.h"
#include "resolve/bind/select.h"

/* Damaged types may nest without end. */
#define MOST_MEMBER_VISITS 100000

struct walk walk_start(struct arena *arena, struct machine machine, const struct type *type,
		       struct location location)
{
	return (struct walk){ arena,
			      machine,
			      { .type = type, .location = location, .whole_size = type->size } };
}

err_t walk_dereference(struct walk *walk)
{
	struct object *object = &walk->object;
	const struct type *inner = type_inner(object->type);
	unsigned int width = 8 * walk->machine.word_size;
	const struct expr *pointer;

	TRY(select_bits(walk, width, &pointer));
	/* An address is a word, so there is no need to say that the bits above one do not count. */
	if (pointer->kind == EXPR_BITS && !pointer->shift && pointer->width == width)
		pointer = pointer->operands[0];
	*object = (struct object){
		.type = inner,
		.location = location_memory(pointer),
		.is_user = object->is_user || object->type->is_user,
	};
	return NULL;
}

struct member_search {
	const char *name;
	struct suggestions near;
	struct member found;
	size_t visits;
};

/* A type's own members hide those of its anonymous members and base classes. */
static bool find_member(const struct type *type, struct member_search *search, unsigned int depth)
{
	struct members members = {};

	if (type->kind != TYPE_STRUCT || depth > DEEPEST_TYPE ||
	    ++search->visits > MOST_MEMBER_VISITS || !type->source->members(type, &members))
		return false;
	vec_each(member, &members) {
		if (equal(member->name, search->name)) {
			search->found = *member;
			return true;
		}
		if (member->name)
			suggestions_offer(&search->near, member->name);
	}
	vec_each(member, &members) {
		if (member->name || !find_member(member->type, search, depth + 1))
			continue;
		search->found.bit_offset += member->bit_offset;
		search->found.is_virtual_base |= member->is_virtual_base;
		return true;
	}
	return false;
}

err_t walk_member(struct walk *walk, const char *name, bool is_arrow)
{
	/* Rust calls a tuple's members __0, __1... */
	struct member_search search = { .name = is_digit(*name)
							? text_format(walk->arena, "__%s", name)
							: name,
					.near = suggestions_for(walk->arena, name),
					.visits = 0 };
	struct object *object = &walk->object;
	const struct type *holder = object->type;
	struct members members = {};

	if (holder->kind == TYPE_REFERENCE && type_inner(holder)->kind == TYPE_POINTER) {
		TRY(walk_dereference(walk));
		holder = object->type;
	}
	if (is_arrow && holder->kind == TYPE_STRUCT)
		return fail(SDTPROBE_EREFUSED, "%s is not a pointer: write .%s",
			    type_spelling(holder), name);
	if (type_is_indirect(holder) || (is_arrow && holder->kind == TYPE_ARRAY))
		holder = type_inner(holder);
	if (holder->kind != TYPE_STRUCT)
		return fail(SDTPROBE_EREFUSED, "%s has no members", type_spelling(holder));
	if (!holder->source->members(holder, &members))
		return fail(SDTPROBE_ENOTFOUND, "the debug information has no definition of %s",
			    type_spelling(holder));
	if (!find_member(holder, &search, 0))
		return with_suggestions(fail(SDTPROBE_ENOTFOUND, "%s has no member '%s'",
					     type_spelling(holder), name),
					&search.near);
	if (search.found.is_virtual_base)
		return fail(SDTPROBE_EREFUSED,
			    "'%s' is in a virtual base class, whose place is computed at run time",
			    name);
	if (type_is_indirect(object->type))
		TRY(walk_dereference(walk));
	object->type = search.found.type;
	object->bit_offset = wrapping_add(object->bit_offset, (int64_t)search.found.bit_offset);
	object->bit_size = search.found.bit_size;
	return NULL;
}

err_t walk_index(struct walk *walk, int64_t index)
{
	struct object *object = &walk->object;
	const struct type *element;
	int64_t bits;

	if (object->type->kind == TYPE_REFERENCE)
		TRY(walk_dereference(walk));
	if (object->type->kind != TYPE_ARRAY && object->type->kind != TYPE_POINTER)
		return fail(SDTPROBE_EREFUSED, "%s is neither an array nor a pointer",
			    type_spelling(object->type));
	/* Old code declares a flexible array as [1]. */
	if (object->type->length > 1 && (uint64_t)index >= object->type->length)
		return fail(SDTPROBE_EREFUSED, "index %jd is outside %s", (intmax_t)index,
			    type_spelling(object->type));
	element = type_inner(object->type);
	if (!element->size && (index || element->kind == TYPE_VOID))
		return fail(SDTPROBE_EREFUSED, "the size of %s is not known",
			    type_spelling(element));
	if (__builtin_mul_overflow(index, element->size, &bits) ||
	    __builtin_mul_overflow(bits, 8, &bits))
		return fail(SDTPROBE_EREFUSED, "index %jd is too large", (intmax_t)index);
	if (object->type->kind == TYPE_POINTER)
		TRY(walk_dereference(walk));
	object->type = element;
	object->bit_offset = wrapping_add(object->bit_offset, bits);
	return NULL;
}
