// SPDX-License-Identifier: LGPL-2.1-or-later
/* Types that no debug information describes: stand-ins, C's own, and pointers to any other. */
#include "model/type.h"

struct made_type {
	struct type type;
	const char *spelling;
	const struct type *inner; /* NULL for bytes */
	struct members members;
};

static const struct type_source made_source;

static const struct made_type byte = {
	.type = { .source = &made_source, .kind = TYPE_INTEGER, .size = 1 },
	.spelling = "a value without a known type",
};

static const struct type *made_inner(const struct type *type)
{
	return ((const struct made_type *)type)->inner ?: &byte.type;
}

static bool made_members(const struct type *type, struct members *members)
{
	*members = ((const struct made_type *)type)->members;
	return true;
}

static const char *made_spelling(const struct type *type)
{
	return ((const struct made_type *)type)->spelling;
}

static const char *made_name(UNUSED const struct type *type, UNUSED bool with_scopes)
{
	return NULL;
}

static const struct type_source made_source = {
	.inner = made_inner, .members = made_members, .spelling = made_spelling, .name = made_name
};

const struct type *type_basic(struct arena *arena, struct type type, const char *name)
{
	type.source = &made_source;
	return &arena_make(arena, struct made_type, .type = type, .spelling = name)->type;
}

const struct type *type_plain(struct arena *arena, enum type_kind kind, uint64_t size,
			      bool is_signed)
{
	return type_basic(arena,
			  (struct type){ .kind = kind, .size = size, .is_signed = is_signed },
			  byte.spelling);
}

const struct type *type_pointer_to(struct arena *arena, const struct type *inner,
				   unsigned int word_size, bool is_user)
{
	struct type pointer = {
		.source = &made_source, .kind = TYPE_POINTER, .size = word_size, .is_user = is_user
	};

	return &arena_make(arena, struct made_type, .type = pointer, .inner = inner,
			   .spelling = text_format(arena, "%s*", type_spelling(inner)))
			->type;
}

const struct type *type_of_results(struct arena *arena, const struct members *results)
{
	const struct member *last = vec_last(results);
	struct type tuple = { .source = &made_source,
			      .kind = TYPE_STRUCT,
			      .go_kind = GO_RESULTS,
			      .size = last->bit_offset / 8 + last->type->size };

	return &arena_make(arena, struct made_type, .type = tuple, .members = *results,
			   .spelling = "the list of results")
			->type;
}
