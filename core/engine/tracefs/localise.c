// SPDX-License-Identifier: LGPL-2.1-or-later
#include "engine/tracefs/localise.h"

#include "engine/tracefs/fetch.h"

/* The made-up addresses of the probed file, and of each kernel symbol, are this far apart. */
#define STATIC_SPACING_BITS 44

void localiser_add_word(struct localiser *localiser, const struct expr *leaf, size_t field)
{
	vec_push(localiser->arena, &localiser->words, (struct recorded_word){ leaf, field });
}

static const struct expr *made_up_address(struct localiser *localiser, const struct expr *leaf)
{
	const char *owner = leaf->kind == EXPR_SYMBOL	    ? leaf->text
			    : leaf->kind == EXPR_FILE_START ? "@+"
							    : "@";
	const char **known = vec_find(each, &localiser->symbols, equal(*each, owner));
	uint64_t index = known ? (size_t)(known - localiser->symbols.at) : localiser->symbols.count;
	uint64_t offset = leaf->kind == EXPR_LINK_ADDRESS
				  ? low_bits(leaf->number, STATIC_SPACING_BITS - 1)
				  : 0;

	if (!known)
		vec_push(localiser->arena, &localiser->symbols, owner);
	return expr_constant(
		localiser->arena,
		(int64_t)(STATIC_ADDRESSES + ((index + 1) << STATIC_SPACING_BITS) + offset));
}

/* The hit's own address shows where the file was loaded. */
static const struct expr *true_address(const struct localiser *localiser, vaddr_t address)
{
	const struct site *site = localiser->site;

	if (site->is_at_fixed_address)
		return expr_constant(localiser->arena, (int64_t)address);
	return expr_offset(localiser->arena, expr_node(localiser->arena, .kind = EXPR_SITE_ADDRESS),
			   (int64_t)(address - site->address));
}

static const struct expr *localise(struct localiser *localiser, const struct expr *expr,
				   bool is_address)
{
	struct arena *arena = localiser->arena;
	const struct recorded_word *word;
	struct expr copy = *expr;

	if (is_address && is_static_base(expr))
		return made_up_address(localiser, expr);
	if (expr->kind == EXPR_LINK_ADDRESS)
		return true_address(localiser, expr->number);
	/* The reason was for the user, and would keep equal formulas apart. */
	if (expr->kind == EXPR_UNAVAILABLE)
		return expr_unavailable(arena, "");
	if (is_recorded_word(expr)) {
		word = vec_find(each, &localiser->words, expr_equal(each->leaf, expr));
		return expr_node(arena, .kind = EXPR_RECORDED,
				 .number = word ? (int64_t)word->field : -1);
	}
	for (size_t i = 0; i < MOST_OPERANDS && expr->operands[i]; i++)
		copy.operands[i] =
			localise(localiser, expr->operands[i],
				 expr->kind == EXPR_LOAD ||
					 (is_address && (expr->kind == EXPR_CHOICE ? i > 0 : !i)));
	copy.is_user = copy.may_be_null = false;
	return expr_fold(arena, &copy);
}

const struct expr *localise_address(struct localiser *localiser, const struct expr *address)
{
	return localise(localiser, address, true);
}

void localise_shape(struct localiser *localiser, struct shape *shape)
{
	const struct expr **exprs[] = { &shape->expr, &shape->high, &shape->length };

	for (size_t i = 0; i < ARRAY_SIZE(exprs); i++)
		if (*exprs[i])
			*exprs[i] = localise(localiser, *exprs[i], false);
	vec_each(part, &shape->parts)
		localise_shape(localiser, part);
}
