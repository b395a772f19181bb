// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * By the time that a function returns, its variables are gone. So the end of a call is bound in the
 * scope of its start, and whatever it needs of that is worked out there and "carried". For
 *
 *	receive buffer:bytes($retval) if request->id == 7 && $duration > request->limit
 *
 *	at the start	condition	load4(%si) == 7
 *			carried		0: %di    1: load8(%si + 8)
 *	at the end	value		text at carried(0), of length $retval
 *			condition	carried(1) < $duration
 *
 * A value that has $retval, $duration, $errno or @return is read at the end: only its variables
 * are carried, and their pointers are followed there. In a condition that goes for a comparison
 * with $retval, and for an operand with @return. Any other operand is read at the start, whole,
 * since what it points to may have been freed by the end.
 */
#include "resolve/bind/call_ends.h"

/* A larger variable stays where it is, and its address is carried. */
#define LARGEST_CARRIED_VARIABLE 64

bool is_read_at_end(const struct spot *start, const struct term *term)
{
	if (!term || term->moment)
		return term && term->moment == AT_END;
	/* A span may start at a return, and then these are that return's. */
	if (term->kind == TERM_RETVAL || term->kind == TERM_ERRNO)
		return !is_at_return(start);
	return term->kind == TERM_DURATION || is_read_at_end(start, term->operand) ||
	       is_read_at_end(start, term->second) || is_read_at_end(start, term->third);
}

static const struct term *both(struct arena *arena, const struct term *model,
			       const struct term *first, const struct term *second)
{
	struct term joined = *model;

	joined.operand = first;
	joined.second = second;
	return first && second ? arena_copy(arena, &joined, sizeof(joined)) : first ?: second;
}

void split_condition(struct arena *arena, const struct spot *start, const struct term *condition,
		     const struct term **at_start, const struct term **at_end)
{
	const struct term *second_at_start, *second_at_end;

	*at_start = *at_end = NULL;
	if (condition->kind != TERM_AND || condition->moment) {
		*(is_read_at_end(start, condition) ? at_end : at_start) = condition;
		return;
	}
	split_condition(arena, start, condition->operand, at_start, at_end);
	split_condition(arena, start, condition->second, &second_at_start, &second_at_end);
	*at_start = both(arena, condition, *at_start, second_at_start);
	*at_end = both(arena, condition, *at_end, second_at_end);
}

const struct expr *carry(const struct scope *scope, const struct expr *expr)
{
	struct arena *arena = scope->resolver->arena;
	struct exprs *wanted = &scope->start->wanted;
	const struct expr **known = vec_find(each, wanted, expr_equal(*each, expr));
	size_t index = known ? (size_t)(known - wanted->at) : wanted->count;

	if (!known)
		vec_push(arena, wanted, expr);
	return expr_node(arena, .kind = EXPR_CARRIED, .number = (int64_t)index);
}

/* A stack slot is copied, in pieces that read no byte past its end. */
static struct location carry_contents(const struct scope *scope, const struct expr *address,
				      uint64_t size)
{
	struct arena *arena = scope->resolver->arena;
	struct location copy = { .kind = LOCATION_PIECES };

	for (uint64_t done = 0, width = 8; done < size; done += width) {
		const struct expr *load;

		while (width > size - done)
			width /= 2;
		load = expr_load(arena, expr_offset(arena, address, (int64_t)done), width);
		vec_push(arena, &copy.pieces,
			 (struct piece){ location_value(carry(scope, load)), 8 * width });
	}
	return copy.pieces.count == 1 ? copy.pieces.at[0].location : copy;
}

static bool is_fixed(const struct scope *scope, const struct expr *address)
{
	struct expr_inputs inputs = {};

	expr_add_inputs(address, &inputs);
	return !inputs.registers && !inputs.has_other_register &&
	       scope->spot->target == scope->start->scope.spot->target;
}

/* A @size of 0 leaves what is in memory there. */
static struct location carry_location(const struct scope *scope, struct location location,
				      uint64_t size)
{
	struct location carried = location;

	carried.pointee = NULL;
	carried.pieces = (typeof(carried.pieces)){};
	vec_each(piece, &location.pieces)
		vec_push(scope->resolver->arena, &carried.pieces,
			 (struct piece){ carry_location(scope, piece->location,
							piece->bit_size <= 64 &&
									is_storable_size(
										piece->bit_size / 8)
								? piece->bit_size / 8
								: 0),
					 piece->bit_size });
	if (location.kind == LOCATION_MEMORY && size)
		return carry_contents(scope, location.expr, size);
	if (location.kind == LOCATION_VALUE ||
	    (location.kind == LOCATION_MEMORY && !is_fixed(scope, location.expr)))
		carried.expr = carry(scope, location.expr);
	return carried;
}

void carry_variable(const struct scope *scope, struct variable *variable)
{
	const struct location *location = &variable->location;
	const struct type *type = variable->type;
	uint64_t size = type ? type->size : scope->start->scope.spot->target->machine.word_size;
	bool stays = variable->kind == VARIABLE_GLOBAL || size > LARGEST_CARRIED_VARIABLE ||
		     (type && type->kind == TYPE_ARRAY) ||
		     (location->kind == LOCATION_MEMORY && is_fixed(scope, location->expr));

	variable->location = carry_location(scope, *location, stays ? 0 : size);
}

static err_t bind_at_start(struct expression_binder *binder, const struct term *term,
			   struct operand *operand)
{
	const struct scope *scope = binder->scope;
	struct expression_binder start = { .scope = &scope->start->scope,
					   .texts = binder->texts ? &scope->start->texts : NULL };
	size_t used = scope->used->count;
	err_t error = bind_operand(&start, term, operand);

	binder->has_named_column = start.has_named_column;
	TRY(error);
	/* What is a constant at this site may be another at the next, and all share their end. */
	if (operand->number.expr->kind != EXPR_CONSTANT || scope->used->count > used ||
	    term_mentions(term, TERM_ARGUMENT))
		operand->number.expr = carry(scope, operand->number.expr);
	return NULL;
}

static bool is_logical(const struct term *term)
{
	return term->kind == TERM_AND || term->kind == TERM_OR || term->kind == TERM_NOT ||
	       term->kind == TERM_CONDITIONAL;
}

err_t bind_operand_of_call(struct expression_binder *binder, const struct term *term,
			   struct operand *operand)
{
	const struct scope *scope = binder->scope;
	struct scope inner = *scope;
	err_t error;

	if (term->moment == AT_START ||
	    (!scope->reads_late && !is_read_at_end(scope->start->scope.spot, term)))
		return bind_at_start(binder, term, operand);
	inner.reads_late |=
		term->moment == AT_END || (!is_logical(term) && term_mentions(term, TERM_RETVAL));
	binder->scope = &inner;
	error = bind_operand_here(binder, term, operand);
	binder->scope = scope;
	return error;
}

struct renumbering {
	struct arena *arena;
	const struct exprs *wanted;
	struct exprs *carried;
};

static const struct expr *renumber(const struct expr *node, void *data)
{
	struct renumbering *state = data;
	const struct expr *expr, **known;
	size_t index;

	if (node->kind != EXPR_CARRIED)
		return node;
	expr = state->wanted->at[node->number];
	known = vec_find(each, state->carried, *each == expr);
	index = known ? (size_t)(known - state->carried->at) : state->carried->count;
	if (!known)
		vec_push(state->arena, state->carried, expr);
	return expr_node(state->arena, .kind = EXPR_CARRIED, .number = (int64_t)index);
}

err_t settle_carried(struct arena *arena, const struct call_start *start, struct values *values,
		     struct exprs *carried)
{
	struct renumbering state = { arena, &start->wanted, carried };

	*carried = (struct exprs){};
	vec_each(value, values)
		value_rewrite(arena, value, renumber, &state);
	if (carried->count <= MOST_CARRIED)
		return NULL;
	return fail(SDTPROBE_EREFUSED,
		    "what is read at the end needs %zu numbers from the start, and %d can be kept",
		    carried->count, MOST_CARRIED);
}
