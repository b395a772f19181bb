// SPDX-License-Identifier: LGPL-2.1-or-later
#include "resolve/bind/conditions.h"

#include "base/errno_names.h"
#include "model/condition.h"
#include "resolve/bind/known.h"
#include "resolve/bind/presenting.h"
#include "resolve/bind/terms.h"
#include "resolve/bind/type_lookup.h"

#define refuse(...) fail(SDTPROBE_EREFUSED, __VA_ARGS__)

static const struct value *field_called(const struct expression_binder *binder,
					const struct term *term)
{
	return term->kind == TERM_VARIABLE
		       ? vec_find(each, binder->scope->fields, equal(each->name, term->name))
		       : NULL;
}

static bool is_string_field(const struct value *field)
{
	return field && field->display.kind == SHOW_STRING;
}

static err_t no_such_field(const struct expression_binder *binder, const struct term *term)
{
	struct arena *arena = binder->scope->resolver->arena;
	struct strings names = {};

	vec_each(field, binder->scope->fields)
		vec_push(arena, &names, field->name);
	return with_hint(fail(SDTPROBE_ENOTFOUND, "the event has no field '%.*s'",
			      (int)(1 + word_length(term->rest + 1)), term->rest),
			 "it has %s, besides $pid, $tid and $comm",
			 names.count ? strings_join(arena, &names, ", ", 12) : "none");
}

static bool find_field_enumerator(const struct expression_binder *binder, const struct term *term,
				  struct number *number)
{
	vec_each(field, binder->scope->fields) {
		const struct enumerator *found =
			vec_find(each, &field->display.enumerators, equal(each->name, term->name));

		if (found) {
			*number = (struct number){ expr_constant(binder->scope->resolver->arena,
								 found->value),
						   { .bits = 64, .is_signed = true } };
			return true;
		}
	}
	return false;
}

static struct number number_in_field(struct arena *arena, const struct value *field, size_t index)
{
	const struct display *display = &field->display;
	struct number_type type = { .bits = display->bits ?: 8 * field->storage.size,
				    .is_signed = shows_a_sign(display),
				    .is_float = display->kind == SHOW_FLOAT };
	struct number number =
		number_of_bits(arena, expr_node(arena, .kind = EXPR_VALUE, .index = index), type);

	number.type = type.bits < 32 ? INT_NUMBER : type;
	number.type.bits = type.bits > 32 ? 64 : 32;
	return number;
}

err_t bind_field(const struct expression_binder *binder, const struct term *term, struct walk *walk)
{
	static const char *const truths[] = { "false", "NULL", "true", NULL };
	struct arena *arena = binder->scope->resolver->arena;
	const struct value *field = field_called(binder, term);
	struct number number = { expr_constant(arena, equal(term->name, "true")), INT_NUMBER };
	struct operand operand;

	if (is_string_field(field) || term->kind == TERM_COMM)
		return refuse("it is a string, and can only be compared with one in quotes");
	if (field && (field->shape || field->storage.count || field->display.bits > 64))
		return refuse("it is neither a number nor a string");
	if (field)
		number = number_in_field(arena, field, field - binder->scope->fields->at);
	else if (term->kind == TERM_VARIABLE && errno_named(term->name))
		number.expr = expr_constant(arena, errno_named(term->name));
	else if (term->kind != TERM_VARIABLE ||
		 (!is_one_of(term->name, truths) && !find_field_enumerator(binder, term, &number)))
		return no_such_field(binder, term);
	operand = number_operand(arena, number);
	*walk = operand_object(binder->scope, &operand);
	return NULL;
}

/* A char * is not one here: as in C, two of those are compared by their addresses. */
static bool is_string(const struct expression_binder *binder, const struct term *term)
{
	struct expression_binder trial = { .scope = binder->scope };
	struct known_type known;
	struct walk walk;

	if (term->kind == TERM_TEXT || term->kind == TERM_COMM)
		return true;
	if (binder->scope->fields)
		return is_string_field(field_called(binder, term));
	if ((term->kind >= TERM_LITERAL && term->kind != TERM_INDIRECTION) ||
	    failed(bind_term(&trial, term, &walk)) || failed(walk_past_references(&walk)))
		return false;
	if (walk.object.type->kind == TYPE_ARRAY)
		return type_inner(walk.object.type)->kind == TYPE_CHAR;
	return walk.object.type->kind == TYPE_STRUCT &&
	       recognise(&walk, complete_type(binder->scope, walk.object.type), &known) &&
	       known.kind == KNOWN_TEXT;
}

bool may_compare_texts(struct expression_binder *binder, const struct term *term)
{
	if (term->kind != TERM_ARITHMETIC ||
	    (term->op != ARITHMETIC_EQUAL && term->op != ARITHMETIC_UNEQUAL))
		return term->kind == TERM_MATCH;
	return term->operand->kind == TERM_TEXT || term->second->kind == TERM_TEXT ||
	       (is_string(binder, term->second) && is_string(binder, term->operand));
}

/* As if the term had been asked for with :string. */
static err_t bind_string(struct expression_binder *binder, const struct term *term,
			 struct value *value)
{
	struct request request = { .term = term,
				   .suffix = { { .kind = STORE_STRING }, SHOW_STRING } };
	struct walk walk;

	if (names_something(term) && term->kind != TERM_VARIABLE && term->kind < TERM_LITERAL)
		return bind_raw_term(binder->scope, &request, value);
	TRY(bind_term(binder, term, &walk));
	/*
	 * A char array that is full has no NUL, and without a type it ends where it is declared to.
	 */
	if (walk.object.type->kind == TYPE_ARRAY && type_inner(walk.object.type)->kind == TYPE_CHAR)
		request.suffix = (struct type_suffix){};
	return present(&walk, &request, request.suffix, value);
}

static err_t index_of_string(struct expression_binder *binder, const struct term *term,
			     size_t *index)
{
	struct value value = { .role = ROLE_OPERAND };

	if (term->kind == TERM_TEXT)
		return refuse("both sides are constants");
	if (binder->scope->fields) {
		const struct value *field = field_called(binder, term);

		*index = field ? (size_t)(field - binder->scope->fields->at) : VALUE_COMM;
		if (term->kind == TERM_COMM || is_string_field(field))
			return NULL;
		return field || !names_something(term)
			       ? refuse("it compares a string with something else")
			       : no_such_field(binder, term);
	}
	TRY(bind_string(binder, term, &value));
	value.role = ROLE_OPERAND;
	*index = binder->texts->count;
	vec_push(binder->scope->resolver->arena, binder->texts, value);
	return NULL;
}

static const char *pattern_of(struct arena *arena, const struct term *text, bool is_glob)
{
	TEXT(pattern, arena);

	if (!is_glob)
		return glob_quote(arena,
				  (struct bytes){ (const uint8_t *)text->name, text->number });
	for (int64_t i = 0; i < text->number; i++)
		text_add_bytes(&pattern, text->name[i] ? text->name + i : "\\0",
			       text->name[i] ? 1 : 2);
	return text_string(&pattern);
}

err_t bind_text_comparison(struct expression_binder *binder, const struct term *term,
			   struct walk *walk)
{
	struct arena *arena = binder->scope->resolver->arena;
	bool is_glob = term->kind == TERM_MATCH;
	bool is_reversed = !is_glob && term->operand->kind == TERM_TEXT;
	const struct term *other = is_reversed ? term->operand : term->second;
	struct expr test = { .kind = other->kind == TERM_TEXT ? EXPR_MATCH : EXPR_SAME_TEXT };
	struct operand truth;
	size_t index = 0;

	if (is_glob && other->kind != TERM_TEXT)
		return fail(SDTPROBE_ESYNTAX, "'~' takes a glob in quotes on its right");
	TRY(index_of_string(binder, is_reversed ? term->second : term->operand, &index));
	test.index = index;
	if (test.kind == EXPR_MATCH) {
		test.text = pattern_of(arena, other, is_glob);
	} else {
		TRY(index_of_string(binder, other, &index));
		test.number = (int64_t)index;
	}
	truth = number_operand(arena, (struct number){ expr_copy(arena, &test), INT_NUMBER });
	if (!is_glob && term->op == ARITHMETIC_UNEQUAL)
		TRY(apply_unary(binder->scope, TERM_NOT, &truth));
	*walk = operand_object(binder->scope, &truth);
	return NULL;
}

static err_t bind_truth(struct expression_binder *binder, const struct term *term,
			const struct expr **truth)
{
	struct arena *arena = binder->scope->resolver->arena;
	struct operand operand;

	TRY(bind_operand(binder, term, &operand));
	*truth = operand.number.type.is_float
			 ? number_truth(arena, operand.number)
			 : number_of_bits(arena, operand.number.expr, operand.number.type).expr;
	return NULL;
}

err_t split_off_operands(struct arena *arena, const struct expr **expr, struct values *values)
{
	struct expr node = **expr;

	if (node.kind == EXPR_CONSTANT || node.kind == EXPR_MATCH || node.kind == EXPR_SAME_TEXT)
		return NULL;
	if (!expr_contains(*expr, EXPR_MATCH) && !expr_contains(*expr, EXPR_SAME_TEXT)) {
		vec_push(arena, values,
			 (struct value){ .role = ROLE_OPERAND,
					 .shape = arena_make(
						 arena, struct shape, .kind = SHAPE_SCALAR,
						 .expr = *expr,
						 .display = { .kind = SHOW_HEX, .bits = 64 }) });
		*expr = expr_node(arena, .kind = EXPR_VALUE, .index = values->count - 1);
		return NULL;
	}
	if (node.kind == EXPR_LOAD)
		return refuse("an address cannot depend on a comparison of strings");
	for (size_t i = 0; i < MOST_OPERANDS && node.operands[i]; i++)
		TRY(split_off_operands(arena, &node.operands[i], values));
	*expr = expr_copy(arena, &node);
	return NULL;
}

err_t bind_condition(const struct scope *scope, const struct term *term, struct values *values,
		     const struct expr **condition)
{
	TRY(bind_truth(&(struct expression_binder){ .scope = scope, .texts = values }, term,
		       condition));
	return scope->fields ? NULL : split_off_operands(scope->resolver->arena, condition, values);
}
