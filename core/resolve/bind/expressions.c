// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Each term of a syntax tree becomes an object: a type and a location. A variable, a member or *p
 * keeps its place, so that it can be shown whole or have its address taken. The result of
 * arithmetic is an object whose location is a value. c_operators.c has the rules for types.
 */
#include "resolve/bind/expressions.h"

#include "base/errno_names.h"
#include "program/thread_locals.h"
#include "resolve/bind/call_ends.h"
#include "resolve/bind/conditions.h"
#include "resolve/bind/other_tools.h"
#include "resolve/bind/presenting.h"
#include "resolve/bind/sign_tests.h"
#include "resolve/bind/terms.h"
#include "resolve/bind/type_lookup.h"
#include "resolve/bind/value_names.h"

/* A variable hides an enumerator, and either hides these. */
static bool bind_builtin_name(const struct scope *scope, const char *name, struct walk *walk)
{
	struct arena *arena = scope->resolver->arena;
	bool is_null = is_one_of(name, (const char *const[]){ "NULL", "nullptr", "nil", NULL });
	const struct type *type;

	if (errno_named(name)) {
		*walk = walk_start(scope, type_for_number(arena, INT_NUMBER),
				   location_value(expr_constant(arena, errno_named(name))));
		return true;
	}
	if ((!is_null && !equal(name, "true") && !equal(name, "false")) ||
	    failed(find_type(
		    scope,
		    &(struct type_name){ .name = is_null ? "void" : "bool", .pointers = is_null },
		    &type)))
		return false;
	*walk = walk_start(scope, type, location_value(expr_constant(arena, equal(name, "true"))));
	return true;
}

/* In C an enumerator is an int, if one can hold it. */
static struct walk enumerator_object(const struct scope *scope, const struct named_type *found)
{
	struct arena *arena = scope->resolver->arena;
	bool fits_int = found->value == (int32_t)found->value &&
			(found->type->is_signed || found->value >= 0);

	return walk_start(scope, fits_int ? type_for_number(arena, INT_NUMBER) : found->type,
			  location_value(expr_constant(arena, found->value)));
}

static err_t bind_name(const struct scope *scope, const char *name, struct walk *walk)
{
	struct variable variable;
	struct named_type found;
	err_t error = scope_find_variable(scope, name, &variable), other;

	if (!error) {
		vec_push(scope->resolver->arena, scope->used, variable);
		*walk = walk_start(scope, variable.type, variable.location);
		return NULL;
	}
	other = find_enumerator(scope, name, &found);
	if (found.type || bind_builtin_name(scope, name, walk)) {
		sdtprobe_error_free(error);
		error = found.type ? other : NULL;
	}
	if (error != other)
		sdtprobe_error_free(other);
	if (!error && found.type)
		*walk = enumerator_object(scope, &found);
	return error && !found.type && !scope->fields
		       ? with_hint_for_builtin(scope->resolver, name, error)
		       : error;
}

static err_t bind_member(struct expression_binder *binder, const struct term *term,
			 struct walk *walk)
{
	const struct scope *scope = binder->scope;
	struct variable global;

	/* main.Counter may be a package's variable, and not a member. */
	if (term->kind == TERM_MEMBER && term->operand->kind == TERM_VARIABLE &&
	    spot_language(scope->spot)->has_packages &&
	    !failed(scope_find_variable(
		    scope,
		    text_format(scope->resolver->arena, "%s.%s", term->operand->name, term->name),
		    &global))) {
		*walk = walk_start(scope, global.type, global.location);
		return NULL;
	}
	TRY(bind_term(binder, term->operand, walk));
	return walk_member(walk, term->name, term->kind == TERM_ARROW);
}

/* Reads a term's value. If that fails, it is the term's fault and not its operator's. */
err_t bind_operand_here(struct expression_binder *binder, const struct term *term,
			struct operand *operand)
{
	struct walk walk;
	err_t error;

	TRY(bind_term(binder, term, &walk));
	error = read_operand(walk, operand);
	if (!error && is_result_of_unknown_width(binder->scope, term))
		*operand = number_operand(walk.arena,
					  signed_result(binder->scope, operand->number.expr));
	binder->has_named_column = error;
	term = is_step(term) ? term_root(term) : term;
	return error ? at_column(error, term->column, term->rest) : NULL;
}

err_t bind_operand(struct expression_binder *binder, const struct term *term,
		   struct operand *operand)
{
	return (binder->scope->start ? bind_operand_of_call : bind_operand_here)(binder, term,
										 operand);
}

static err_t bind_index(struct expression_binder *binder, const struct term *term,
			struct walk *walk)
{
	struct operand index;

	TRY(bind_term(binder, term->operand, walk));
	if (!term->second)
		return walk_index(walk, term->number);
	TRY(bind_operand(binder, term->second, &index));
	TRY(check_integer(&index, "an index"));
	return walk_computed_index(walk, index.number.expr);
}

/* A pointer that the compiler did away with stays so under a cast, and can still be followed. */
static err_t bind_cast(struct expression_binder *binder, const struct term *term, struct walk *walk)
{
	const struct type *type;
	struct operand operand;

	TRY(find_type(binder->scope, &term->type, &type));
	TRY(bind_term(binder, term->operand, walk));
	if (type->kind == TYPE_POINTER && walk->object.type->kind == TYPE_POINTER) {
		walk->object.type = type_pointer_to(walk->arena, type_inner(type), type->size,
						    type->is_user || walk->object.type->is_user);
		walk->trusts_pointers = false;
		return NULL;
	}
	TRY(read_operand(*walk, &operand));
	TRY(check_not_interface(&operand));
	TRY(apply_cast(binder->scope, type, &operand));
	*walk = operand_object(binder->scope, &operand);
	walk->trusts_pointers = false;
	return NULL;
}

static err_t bind_sizeof(struct expression_binder *binder, const struct term *term,
			 struct operand *result)
{
	const struct scope *scope = binder->scope;
	struct number_type size_type = { .bits = 8 * scope->spot->target->machine.word_size };
	const struct type *type;
	struct walk walk;

	TRY(term->operand ? bind_term(binder, term->operand, &walk)
			  : find_type(scope, &term->type, &type));
	type = term->operand ? walk.object.type : type;
	type = complete_type(scope, type->kind == TYPE_REFERENCE ? type_inner(type) : type);
	if (!type->size && (type->kind != TYPE_STRUCT || type->is_declaration))
		return fail(SDTPROBE_EREFUSED, "the size of %s is not known", type_spelling(type));
	*result = number_operand(
		scope->resolver->arena,
		(struct number){ expr_constant(scope->resolver->arena, (int64_t)type->size),
				 size_type });
	return NULL;
}

static bool is_nil(const struct operand *operand)
{
	return operand->number.expr->kind == EXPR_CONSTANT && !operand->number.expr->number;
}

static err_t check_interfaces(const struct term *term, const struct operand *first,
			      const struct operand *second)
{
	bool is_equality = term->kind == TERM_ARITHMETIC &&
			   (equal(term->name, "==") || equal(term->name, "!="));

	if (term->kind == TERM_AND || term->kind == TERM_OR ||
	    (is_equality && (is_nil(first) || is_nil(second))))
		return NULL;
	return (term->third ? NULL : check_not_interface(first)) ?: check_not_interface(second);
}

static err_t bind_computed(struct expression_binder *binder, const struct term *term,
			   struct operand *result)
{
	const struct scope *scope = binder->scope;
	struct operand second, third;
	struct walk walk;

	switch (term->kind) {
	case TERM_LITERAL:
		*result = literal_operand(scope, term);
		return NULL;
	case TERM_SIZEOF:
		return bind_sizeof(binder, term, result);
	case TERM_ADDRESS_OF:
		TRY(bind_term(binder, term->operand, &walk));
		return take_address(walk, result);
	default:
		TRY(bind_operand(binder, term->operand, result));
	}
	if (!term->second)
		return apply_unary(scope, term->kind, result);
	TRY(bind_operand(binder, term->second, &second));
	TRY(check_interfaces(term, result, &second));
	if (binder->texts)
		TRY(check_signs(scope, term, result, &second));
	if (!term->third)
		return apply_binary(scope, term, result, second);
	TRY(bind_operand(binder, term->third, &third));
	TRY(check_not_interface(&third));
	return apply_conditional(scope, result, second, third);
}

static err_t bind_thread_word(const struct scope *scope, const struct term *term, struct walk *walk)
{
	struct resolver *resolver = scope->resolver;
	const struct type *type = type_for_number(resolver->arena, INT_NUMBER);
	const struct expr *address;

	if (term->kind != TERM_ERRNO) {
		*walk = walk_start(scope, type,
				   location_value(expr_node(
					   resolver->arena,
					   .kind = term->kind == TERM_PID ? EXPR_PID : EXPR_TID)));
		return NULL;
	}
	TRY(find_errno(resolver->arena, resolver->targets, scope->spot->target, &address));
	*walk = walk_start(scope, type, location_memory(address));
	return NULL;
}

static err_t bind_duration(const struct scope *scope, struct walk *walk)
{
	struct arena *arena = scope->resolver->arena;

	*walk = walk_start(scope, type_for_number(arena, LONG_NUMBER),
			   location_value(expr_node(arena, .kind = EXPR_DURATION)));
	return scope->start || scope->reads_late ? NULL : lacks_pairs(scope, "$duration");
}

static err_t bind_unplaced(struct expression_binder *binder, const struct term *term,
			   struct walk *walk)
{
	struct operand result;

	if (binder->scope->fields && term->kind < TERM_PID && names_something(term))
		return bind_field(binder, term, walk);
	if (binder->texts && may_compare_texts(binder, term))
		return bind_text_comparison(binder, term, walk);
	switch (term->kind) {
	case TERM_TEXT:
		return fail(SDTPROBE_ESYNTAX, "a string can only be compared, with ==, != or ~");
	case TERM_ERRNO:
	case TERM_PID:
	case TERM_TID:
		return bind_thread_word(binder->scope, term, walk);
	case TERM_DURATION:
		return bind_duration(binder->scope, walk);
	case TERM_VARIABLE:
		return bind_name(binder->scope, term->name, walk);
	case TERM_MEMBER:
	case TERM_ARROW:
		return bind_member(binder, term, walk);
	case TERM_INDEX:
		return bind_index(binder, term, walk);
	case TERM_INDIRECTION:
		TRY(bind_term(binder, term->operand, walk));
		return walk_indirection(walk);
	case TERM_CAST:
		return bind_cast(binder, term, walk);
	default:
		if (term->kind < TERM_LITERAL)
			return bind_untyped_object(binder->scope, term, walk);
	}
	TRY(bind_computed(binder, term, &result));
	if (result.number.expr->kind == EXPR_OPAQUE && !result.number.expr->operands[0])
		return fail(SDTPROBE_EREFUSED, "it takes more than %d steps to work out",
			    MOST_EXPR_NODES);
	*walk = operand_object(binder->scope, &result);
	return NULL;
}

err_t bind_term(struct expression_binder *binder, const struct term *term, struct walk *walk)
{
	err_t error = bind_unplaced(binder, term, walk);

	if (!error || binder->has_named_column)
		return error;
	binder->has_named_column = true;
	return at_column(error, term->column, term->rest);
}

err_t bind_length(const struct scope *scope, const struct term *term, const struct expr **length)
{
	struct operand operand;
	err_t error = bind_operand(&(struct expression_binder){ .scope = scope }, term, &operand);

	error = error ?: check_integer(&operand, "a length");
	if (error)
		return with_context(error, "in its length");
	*length = operand.number.expr;
	return NULL;
}

err_t bind_quantity(const struct scope *scope, struct request request, struct value *value)
{
	struct display display = { .bits = 64 };
	struct operand operand;

	TRY(expand_request(scope, &request));
	TRY(bind_operand(&(struct expression_binder){ .scope = scope }, request.term, &operand));
	TRY(check_not_interface(&operand));
	if (operand.number.type.is_float)
		return with_hint(
			fail(SDTPROBE_EREFUSED, "it is a float, and only integers are counted"),
			"scale it, as in (long)(VALUE * 1000)");
	display.kind = request.term->kind == TERM_DURATION ? SHOW_DURATION
		       : operand.number.type.is_signed	   ? SHOW_SIGNED
							   : SHOW_UNSIGNED;
	value->shape = arena_make(scope->resolver->arena, struct shape, .kind = SHAPE_SCALAR,
				  .expr = operand.number.expr, .display = display);
	return NULL;
}

/* The first name in @term that was parsed as a type, but is a variable or an enumerator. */
static const char *misread_name(const struct scope *scope, const struct term *term)
{
	const char *name = term ? term->type.name : NULL;

	if (!term)
		return NULL;
	if (term->may_be_variable &&
	    (!failed(scope_find_variable(
		     scope, text_slice(scope->resolver->arena, name, strcspn(name, "./<")),
		     &(struct variable){})) ||
	     !failed(scope_find_variable(scope, name, &(struct variable){})) ||
	     !failed(find_enumerator(scope, name, &(struct named_type){}))))
		return name;
	return misread_name(scope, term->operand) ?: misread_name(scope, term->second)
		       ?: misread_name(scope, term->third);
}

err_t settle_casts(const struct scope *scope, struct request *request)
{
	struct arena *arena = scope->resolver->arena;
	struct strings variables = {};
	const char *name;

	while (!scope->fields && (name = misread_name(scope, request->term)
						 ?: misread_name(scope, request->length))) {
		vec_push(arena, &variables, name);
		TRY(reparse_request(arena, &variables, request));
	}
	return NULL;
}

err_t bind_object(const struct scope *scope, struct request request, struct walk *walk)
{
	TRY(settle_casts(scope, &request));
	return bind_term(&(struct expression_binder){ .scope = scope }, request.term, walk);
}

err_t bind_expression(const struct scope *scope, struct request request, struct value *value)
{
	struct walk walk;

	TRY(settle_casts(scope, &request));
	TRY(bind_object(scope, request, &walk));
	TRY(present(&walk, &request, request.suffix, value));
	if (request.term->kind == TERM_ERRNO && !request.presentation &&
	    (!request.suffix.display || request.suffix.display == SHOW_ERRNO))
		value->display.kind = SHOW_ERRNO_VARIABLE;
	if (request.term->kind == TERM_DURATION && !request.suffix_text)
		value->display.kind = SHOW_DURATION;
	return NULL;
}
