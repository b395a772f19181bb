/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Short ways to write the shapes of a formula, and to see the values that come of them. */
#pragma once

#include "model/shape.h"
#include "report/value.h"
#include "unit.h"

static inline const struct expr *number(int64_t value)
{
	return expr_constant(arena, value);
}

static inline const struct expr *recorded(int64_t field)
{
	return expr_node(arena, .kind = EXPR_RECORDED, .number = field);
}

static inline const struct expr *element(void)
{
	return expr_node(arena, .kind = EXPR_ELEMENT);
}

/* A load through a pointer that the language does not vouch for. */
static inline const struct expr *wild_load(const struct expr *base, int64_t offset,
					   unsigned int size)
{
	return expr_node(arena, .kind = EXPR_LOAD, .width = 8 * size, .is_unchecked = true,
			 .operands = { expr_offset(arena, base, offset) });
}

static inline struct shape scalar(const char *name, const struct expr *expr)
{
	return (struct shape){ .kind = SHAPE_SCALAR,
			       .name = name,
			       .display = { .kind = SHOW_UNSIGNED, .bits = 64 },
			       .expr = expr };
}

/* @length may be NULL for a C string. */
static inline struct shape in_memory(enum shape_kind kind, const struct expr *address,
				     const struct expr *length, uint32_t most)
{
	return (struct shape){
		.kind = kind, .expr = wild_load(address, 0, 1), .length = length, .most = most
	};
}

static inline struct shape with_part(struct shape whole, struct shape part)
{
	vec_push(arena, &whole.parts, part);
	return whole;
}

static inline const char *datum_text(const struct datum *datum, bool is_json)
{
	TEXT(text, arena);

	format_value(&text, datum, &(struct value_style){ .is_json = is_json });
	return text_string(&text);
}
