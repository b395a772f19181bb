// SPDX-License-Identifier: LGPL-2.1-or-later
#include "resolve/bind/object.h"

#include "base/match.h"
#include "resolve/bind/known.h"
#include "resolve/bind/select.h"
#include "resolve/bind/type_lookup.h"

/* Damaged types may nest without end. */
#define MOST_MEMBER_VISITS 100000

struct walk walk_start(const struct scope *scope, const struct type *type, struct location location)
{
	return (struct walk){
		.scope = scope,
		.arena = scope->resolver->arena,
		.machine = scope->spot->target->machine,
		.object = { .type = type, .location = location, .whole_size = type->size },
		.trusts_pointers = spot_language(scope->spot)->has_safe_pointers
	};
}

struct walk walk_into(struct walk walk, const struct member *member)
{
	struct object *object = &walk.object;

	object->type = member->type;
	object->bit_offset = wrapping_add(object->bit_offset, (int64_t)member->bit_offset);
	object->bit_size = member->bit_size;
	return walk;
}

struct walk walk_at(struct walk walk, const struct type *type, const struct expr *address)
{
	walk.object = (struct object){ .type = type,
				       .location = location_memory(address),
				       .is_user = walk.object.is_user };
	return walk;
}

err_t walk_dereference(struct walk *walk)
{
	const struct type *type = walk->object.type;
	const struct pointee *pointee = select_pointee(walk);
	const struct expr *pointer;

	if (pointee) {
		walk->object =
			(struct object){ .type = type_inner(type),
					 .location = pointee->location,
					 .bit_offset = (int64_t)(8 * (uint64_t)pointee->offset),
					 .whole_size = pointee->size };
		return NULL;
	}
	TRY(select_pointer(walk, &pointer));
	*walk = walk_at(*walk, type_inner(type), pointer);
	walk->object.is_user |= type->is_user;
	walk->object.may_be_null = type->kind == TYPE_POINTER;
	walk->object.is_unchecked = walk->object.may_be_null && !walk->trusts_pointers;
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

static err_t walk_own_member(struct walk *walk, const char *name, bool is_arrow)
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

	if (is_arrow && holder->kind == TYPE_STRUCT)
		return fail(SDTPROBE_EREFUSED, "%s is not a pointer: write .%s",
			    type_spelling(holder), name);
	if (type_is_indirect(holder) || (is_arrow && holder->kind == TYPE_ARRAY))
		holder = type_inner(holder);
	if (holder->kind != TYPE_STRUCT)
		return fail(SDTPROBE_EREFUSED, "%s has no members", type_spelling(holder));
	holder = complete_type(walk->scope, holder);
	if (!holder->source->members(holder, &members))
		return lacks_definition(holder);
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
	*walk = walk_into(*walk, &search.found);
	return NULL;
}

/* Whether a member that the object lacks is to be sought in what it leads to. */
static bool leads_on(const struct walk *walk, const struct type *type)
{
	struct known_type known;

	if (type->go_kind == GO_RESULTS)
		return true;
	if (!type_is_indirect(type))
		return recognise(walk, type, &known) && known.kind == KNOWN_POINTER;
	if (type->kind == TYPE_POINTER && !spot_language(walk->scope->spot)->has_safe_pointers)
		return false;
	type = type_inner(type);
	return type->kind == TYPE_POINTER || (type->kind == TYPE_STRUCT && leads_on(walk, type));
}

/* A smart pointer's own members come first, as they did before it could be followed. */
err_t walk_member(struct walk *walk, const char *name, bool is_arrow)
{
	for (int depth = 0;; depth++) {
		err_t error = walk_own_member(walk, name, is_arrow);

		if (!error || depth == DEEPEST_TYPE || !leads_on(walk, walk->object.type))
			return error;
		sdtprobe_error_free(error);
		is_arrow &= type_is_indirect(walk->object.type) &&
			    type_inner(walk->object.type)->kind == TYPE_POINTER;
		if (walk->object.type->go_kind == GO_RESULTS)
			TRY(walk_index(walk, 0));
		else if (type_is_indirect(walk->object.type))
			TRY(walk_dereference(walk));
		else
			TRY(walk_indirection(walk));
	}
}

err_t walk_past_references(struct walk *walk)
{
	struct known_type known;

	for (int depth = 0; depth < DEEPEST_TYPE; depth++) {
		const struct type *type = walk->object.type;
		bool is_reference = type->kind == TYPE_REFERENCE ||
				    (type->kind == TYPE_POINTER && recognise(walk, type, &known));

		if (!is_reference)
			break;
		TRY(walk_dereference(walk));
	}
	return NULL;
}

err_t walk_indirection(struct walk *walk)
{
	struct known_type known;
	const struct type *type;

	if (walk->object.type->kind == TYPE_REFERENCE)
		TRY(walk_dereference(walk));
	type = walk->object.type;
	if (type->kind == TYPE_ARRAY)
		return walk_index(walk, 0);
	if (type->kind == TYPE_POINTER)
		TRY(walk_dereference(walk));
	else if (recognise(walk, type, &known) && known.kind == KNOWN_POINTER)
		TRY(walk_to_pointee(walk, &known));
	else
		return fail(SDTPROBE_EREFUSED, "%s is not a pointer", type_spelling(type));
	walk->object.type = complete_type(walk->scope, walk->object.type);
	return NULL;
}

/* A reference to a slice or a vector is indexed as that, and a plain pointer to one as in C. */
static err_t walk_to_indexed(struct walk *walk, struct known_type *known, bool *is_known)
{
	const struct type *type = walk->object.type;

	if (type->kind == TYPE_REFERENCE ||
	    (type->kind == TYPE_POINTER && recognise(walk, type, known) &&
	     recognise(walk, type_inner(type), known) && known->kind <= KNOWN_SEQUENCE))
		TRY(walk_dereference(walk));
	*is_known =
		walk->object.type->kind == TYPE_STRUCT && recognise(walk, walk->object.type, known);
	if (*is_known && known->kind == KNOWN_WRAPPER) {
		*walk = walk_into(*walk, &known->data);
		*is_known = false;
	}
	if (*is_known && known->kind != KNOWN_OPTIONAL && known->kind != KNOWN_INTERFACE)
		return NULL;
	type = walk->object.type;
	if (type->kind != TYPE_ARRAY && type->kind != TYPE_POINTER)
		return fail(SDTPROBE_EREFUSED, "%s is neither an array nor a pointer",
			    type_spelling(type));
	return NULL;
}

static err_t find_element(const struct walk *walk, bool needs_size, const struct type **element)
{
	*element = type_inner(walk->object.type);
	if (needs_size)
		*element = complete_type(walk->scope, *element);
	if (!(*element)->size && (needs_size || (*element)->kind == TYPE_VOID))
		return fail(SDTPROBE_EREFUSED, "the size of %s is not known",
			    type_spelling(*element));
	return NULL;
}

err_t walk_index(struct walk *walk, int64_t index)
{
	struct object *object = &walk->object;
	const struct type *element;
	struct known_type known;
	bool is_known = false;
	int64_t bits;

	TRY(walk_to_indexed(walk, &known, &is_known));
	if (is_known)
		return walk_to_element(walk, &known, expr_constant(walk->arena, index));
	/* Old code declares a flexible array as [1]. */
	if (object->type->length > 1 && (uint64_t)index >= object->type->length)
		return fail(SDTPROBE_EREFUSED, "index %jd is outside %s", (intmax_t)index,
			    type_spelling(object->type));
	TRY(find_element(walk, index, &element));
	if (__builtin_mul_overflow(index, element->size, &bits) ||
	    __builtin_mul_overflow(bits, 8, &bits))
		return fail(SDTPROBE_EREFUSED, "index %jd is too large", (intmax_t)index);
	if (object->type->kind == TYPE_POINTER)
		TRY(walk_dereference(walk));
	object->type = element;
	object->bit_offset = wrapping_add(object->bit_offset, bits);
	return NULL;
}

err_t walk_computed_index(struct walk *walk, const struct expr *index)
{
	const struct type *element;
	struct known_type known;
	const struct expr *first;
	bool is_known = false;

	if (index->kind == EXPR_CONSTANT)
		return walk_index(walk, index->number);
	TRY(walk_to_indexed(walk, &known, &is_known));
	if (is_known)
		return walk_to_element(walk, &known, index);
	TRY(find_element(walk, true, &element));
	if (walk->object.type->kind == TYPE_POINTER)
		TRY(walk_dereference(walk));
	TRY(select_address(walk, &first));
	*walk = walk_at(*walk, element, element_address(walk->arena, first, index, element->size));
	walk->object.is_unchecked = !walk->trusts_pointers;
	return NULL;
}

const struct expr *element_address(struct arena *arena, const struct expr *first,
				   const struct expr *index, uint64_t size)
{
	return expr_binary(
		arena, OPERATOR_ADD, first,
		expr_binary(arena, OPERATOR_MULTIPLY, index, expr_constant(arena, (int64_t)size)));
}
