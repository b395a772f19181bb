// SPDX-License-Identifier: LGPL-2.1-or-later
/* Expression trees as text, for whoever debugs or tests the library. No engine reads this. */
#include <inttypes.h>

#include "model/expression.h"

static const char *print_leaf(struct arena *arena, const struct expr *expr)
{
	switch (expr->kind) {
	case EXPR_CONSTANT:
		return text_format(arena, "%" PRId64, expr->number);
	case EXPR_UNAVAILABLE:
		return text_format(arena, "unavailable(%s)", expr->text);
	case EXPR_REGISTER:
		if (expr->reg.kind == REGISTER_GENERAL)
			return text_format(arena, "%%%s", expr->reg.name);
		return expr->reg.name ?: "register";
	case EXPR_THREAD_POINTER:
		return "thread_pointer";
	case EXPR_THREAD_LOCAL:
		return text_format(arena, "tls(%" PRId64 ")", expr->number);
	case EXPR_PER_CPU_OFFSET:
		return "per_cpu_offset";
	case EXPR_PID:
		return "$pid";
	case EXPR_TID:
		return "$tid";
	case EXPR_DURATION:
		return "$duration";
	case EXPR_CARRIED:
		return text_format(arena, "carried(%" PRId64 ")", expr->number);
	case EXPR_VALUE:
		return text_format(arena, "value(%u)", expr->index);
	case EXPR_MATCH:
		return text_format(arena, "match(%u, \"%s\")", expr->index, expr->text);
	case EXPR_SAME_TEXT:
		return text_format(arena, "same(%u, %" PRId64 ")", expr->index, expr->number);
	case EXPR_STACK:
		return "$stack";
	case EXPR_STACK_WORD:
		return text_format(arena, "$stack%" PRId64, expr->number);
	case EXPR_RESULT:
		return "$retval";
	case EXPR_SAVED_ARGUMENT:
		return text_format(arena, "$arg%" PRId64, expr->number);
	case EXPR_COMM:
		return "$comm";
	case EXPR_STRING:
		return text_format(arena, "\"%s\"", expr->text);
	case EXPR_LINK_ADDRESS:
		return text_format(arena, "link(0x%" PRIx64 ")", (uint64_t)expr->number);
	case EXPR_SYMBOL:
		return text_format(arena, "&%s", expr->text);
	case EXPR_FILE_START:
		return "file_start";
	case EXPR_ELEMENT:
		return "element";
	case EXPR_RECORDED:
		return text_format(arena, "recorded(%" PRId64 ")", expr->number);
	case EXPR_SITE_ADDRESS:
		return "site_address";
	default:
		return NULL;
	}
}

/* A binary operation within another gets parentheses, so no precedence needs to be known. */
static const char *print_side(struct arena *arena, const struct expr *side)
{
	const char *text = expr_print(arena, side);

	return side->kind == EXPR_BINARY ? text_format(arena, "(%s)", text) : text;
}

const char *expr_print(struct arena *arena, const struct expr *expr)
{
	const char *leaf = print_leaf(arena, expr), *list;
	struct strings operands = {};

	if (leaf)
		return leaf;
	if (expr->kind == EXPR_BINARY)
		return text_format(arena, "%s %s %s", print_side(arena, expr->operands[0]),
				   operator_sign(expr->op), print_side(arena, expr->operands[1]));
	expr_each_operand(operand, expr)
		vec_push(arena, &operands, expr_print(arena, *operand));
	list = strings_join(arena, &operands, ", ", SIZE_MAX);
	switch (expr->kind) {
	case EXPR_LOAD:
		return text_format(arena, "%sload%u(%s)", expr->is_user ? "user_" : "",
				   expr->width / 8, list);
	case EXPR_BITS:
		return text_format(arena, "bits(%s, %u, %u)", list, expr->shift, expr->width);
	case EXPR_BYTE_SWAP:
		return text_format(arena, "swap%u(%s)", expr->width / 8, list);
	case EXPR_CONCAT:
		return text_format(arena, "concat(%s, %u)", list, expr->width);
	case EXPR_ENTRY_VALUE:
		return text_format(arena, "entry(%%%s, %s)", expr->reg.name, list);
	case EXPR_CHOICE:
		return text_format(arena, "choice(%s)", list);
	default:
		return text_format(arena, "opaque(%s)", list);
	}
}
