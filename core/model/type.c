// SPDX-License-Identifier: LGPL-2.1-or-later
/* Plain types, which stand in where no debug information gives a value a type. */
#include "model/type.h"

static const struct type_source plain_source;

/* A plain pointer points to bytes. */
static const struct type *plain_inner(UNUSED const struct type *type)
{
	static const struct type byte = { .source = &plain_source,
					  .kind = TYPE_INTEGER,
					  .size = 1 };

	return &byte;
}

static const char *plain_spelling(UNUSED const struct type *type)
{
	return "a value without a known type";
}

static const char *plain_name(UNUSED const struct type *type, UNUSED bool with_scopes)
{
	return NULL;
}

static const struct type_source plain_source = { .inner = plain_inner,
						 .spelling = plain_spelling,
						 .name = plain_name };

const struct type *type_plain(struct arena *arena, enum type_kind kind, uint64_t size,
			      bool is_signed)
{
	return arena_make(arena, struct type, .source = &plain_source, .kind = kind, .size = size,
			  .is_signed = is_signed);
}
