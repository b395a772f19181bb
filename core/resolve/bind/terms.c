// SPDX-License-Identifier: LGPL-2.1-or-later
#include "resolve/bind/terms.h"

#include "program/kernel.h"
#include "program/thread_locals.h"
#include "resolve/bind/arguments_and_result.h"
#include "resolve/bind/call_ends.h"
#include "resolve/bind/operand_symbols.h"
#include "resolve/bind/presenting.h"
#include "resolve/bind/select.h"

/*
 * The size of a number that has no type. An errno is mostly an int, whose upper half is undefined.
 */
static unsigned int size_for_display(enum display_kind display, unsigned int otherwise)
{
	return display == SHOW_ERRNO ? 4 : display == SHOW_BOOL ? 1 : otherwise;
}

static const struct type *type_to_walk(const struct scope *scope, const struct request *request,
				       const struct type *declared)
{
	const struct storage *storage = &request->suffix.storage;
	unsigned int word = scope->spot->target->machine.word_size;
	struct arena *arena = scope->resolver->arena;

	/* $argN:string and $retval:u8[4] take a word for an address, whatever it is declared as. */
	if (request->term->kind != TERM_VARIABLE && !is_step(request->term) &&
	    (is_string_storage(storage) || storage->count) &&
	    (!declared || (declared->size == word && !declared->go_kind)) &&
	    !(declared && declared->kind == TYPE_POINTER && declared->is_user))
		return type_plain(arena, TYPE_POINTER, word, false);
	return declared
		       ?: type_plain(arena, TYPE_INTEGER,
				     size_for_display(request->suffix.display, word), false);
}

static err_t walk_steps(struct walk *walk, const struct term *term)
{
	if (!is_step(term))
		return NULL;
	TRY(walk_steps(walk, term->operand));
	return term->kind == TERM_INDEX ? walk_index(walk, term->number)
					: walk_member(walk, term->name, term->kind == TERM_ARROW);
}

/*
 * A function that fails returns a small negative number, and nothing here says whether as an int
 * or as a long. An int leaves the upper half of its register zero. So this takes a word that is
 * just under 2^32 for such an int, which it is unless the function counts to over 4 billion.
 */
struct number signed_result(const struct scope *scope, const struct expr *word)
{
	struct arena *arena = scope->resolver->arena;
	const struct expr *high_bits =
		expr_binary(arena, OPERATOR_SHIFT_RIGHT, word, expr_constant(arena, 24));

	remark(scope->resolver, SDTPROBE_NOTE,
	       "nothing gives the type of the result in %s, so it is shown as a long, or as an int "
	       "if that is a little below 0; a cast such as (int)$retval settles it",
	       scope->spot->target->name);
	return (struct number){ expr_choice(arena,
					    expr_binary(arena, OPERATOR_EQUAL, high_bits,
							expr_constant(arena, 0xff)),
					    expr_sign_extend(arena, word, 32), word),
				LONG_NUMBER };
}

static void show_as_result(const struct scope *scope, const struct request *request,
			   const struct variable *result, struct value *value)
{
	struct display *display = &value->display;
	bool is_question = scope->resolver->policy.is_question;

	if (!result->type && is_question && value->expr && !request->presentation) {
		value->expr = signed_result(scope, value->expr).expr;
		value->storage = (struct storage){ .kind = STORE_SIGNED, .size = 8 };
		*display = (struct display){ .kind = SHOW_UNTYPED_RESULT, .bits = 64 };
	} else if (display->kind == SHOW_SIGNED && display->bits >= 32) {
		if (scope->spot->target->kind->encodes_errors)
			display->kind = SHOW_ERRNO;
		else if (is_question && spot_language(scope->spot)->convention == CONVENTION_C)
			display->kind = SHOW_RESULT;
	}
}

err_t bind_path(const struct scope *scope, const struct request *request,
		const struct variable *root, struct value *value)
{
	const struct type *type = type_to_walk(scope, request, root->type);
	struct walk walk = walk_start(scope, type, root->location);
	const struct term *root_term = term_root(request->term);
	struct type_suffix suffix = request->suffix;

	if (root->location.kind == LOCATION_MISSING && !root->location.pointee)
		return fail(SDTPROBE_EREFUSED, "%s", root->location.why);
	if (!root->type && is_step(request->term))
		return with_hint(fail(SDTPROBE_EREFUSED,
				      "its type is not known, so neither are its members"),
				 "write +OFFSET(%s), with the member's offset in bytes for OFFSET",
				 root_term->name);
	/* perf probe stores a marker's unsigned operands as u, but variables as x. */
	if (scope->spot->marker && root_term->kind != TERM_VARIABLE && !suffix.storage.kind &&
	    type->kind == TYPE_INTEGER && !type->is_signed)
		suffix.storage.kind = STORE_UNSIGNED;
	if (!root->type && !suffix.display)
		suffix.display = SHOW_HEX;
	TRY(walk_steps(&walk, request->term));
	TRY(present(&walk, request, suffix, value));
	if (request->term->kind == TERM_RETVAL && !request->suffix.display)
		show_as_result(scope, request, root, value);
	return NULL;
}

err_t find_operand(const struct scope *scope, uint64_t number, struct variable *variable)
{
	struct resolver *resolver = scope->resolver;
	struct marker_operands operands = marker_operands(resolver->arena, resolver->engine,
							  scope->spot->target, scope->spot->marker);
	const struct marker_operand *operand;

	if (number > operands.count)
		return fail(SDTPROBE_ENOTFOUND, "the marker has %zu argument%s", operands.count,
			    plural(operands.count));
	operand = &operands.at[number - 1];
	*variable = (struct variable){ .type = operand_type(resolver->arena, operand),
				       .location = operand->location };
	if (operand->may_be_hidden)
		remark(resolver, SDTPROBE_NOTE,
		       "taking %s for the exported variable: the file has lost its local symbols, "
		       "so a static of that name cannot be ruled out",
		       operand->symbol);
	if (variable->location.kind == LOCATION_MISSING)
		variable->location.why = text_format(resolver->arena, "%s (%s)",
						     variable->location.why, operand->text);
	return NULL;
}

/* These two have a type and a location, as a variable does. */
static bool is_argument_or_result(const struct term *term)
{
	return term->kind == TERM_ARGUMENT || term->kind == TERM_RETVAL;
}

static err_t find_argument_or_result(const struct scope *scope, const struct term *term,
				     enum result_part part, struct variable *variable)
{
	const struct scope *start = scope->start ? &scope->start->scope : NULL;

	if (start && (term->kind == TERM_ARGUMENT || is_at_return(start->spot))) {
		TRY(find_argument_or_result(start, term, part, variable));
		carry_variable(scope, variable);
		return NULL;
	}
	if (term->kind == TERM_RETVAL)
		return find_result(scope, part, variable);
	return (scope->spot->marker ? find_operand : find_argument)(scope, term->number, variable);
}

/* An added event has always had a field for the first register of Go's results, and keeps it. */
static void keep_first_register(const struct scope *scope, const struct request *request,
				struct value *value)
{
	struct value first = { .name = value->name };
	struct variable result;

	if (failed(find_result(scope, FIRST_REGISTER_IN_SILENCE, &result)) ||
	    failed(bind_path(scope, request, &result, &first)) || first.shape)
		return;
	first.shape = value->shape;
	*value = first;
}

static err_t bind_argument_or_result(const struct scope *scope, const struct request *request,
				     struct value *value)
{
	const struct storage *storage = &request->suffix.storage;
	bool is_bare = request->term->kind == TERM_RETVAL;
	bool is_word = is_bare && storage->kind && (!is_string_storage(storage) || storage->count);
	struct variable variable = {};

	TRY(find_argument_or_result(scope, term_root(request->term),
				    is_word ? FIRST_REGISTER : ALL_RESULTS, &variable));
	TRY(bind_path(scope, request, &variable, value));
	if (is_bare && value->shape && !request->presentation &&
	    scope->resolver->policy.keeps_events && spot_language(scope->spot)->place_all_results)
		keep_first_register(scope, request, value);
	return NULL;
}

static err_t find_symbol(const struct scope *scope, const char *name, const struct expr **address)
{
	struct arena *arena = scope->resolver->arena;
	struct target *target = scope->spot->target;
	const struct symbol *symbol = symbols_find(target_symbols(target), name);

	if (target->kind->looks_up_symbols && (!symbol || !target->program)) {
		*address = kernel_variable(arena, target, name);
		return NULL;
	}
	if (!symbol)
		return fail(SDTPROBE_ENOTFOUND, "%s has no symbol %s", target->name, name);
	*address = symbol->kind == SYMBOL_THREAD_LOCAL ? expr_thread_local(arena, symbol->address)
						       : expr_link_address(arena, symbol->address);
	return NULL;
}

static err_t find_register(const struct scope *scope, const char *name, struct register_part *part)
{
	const struct arch *arch = scope->spot->target->arch;
	char *lower = text_copy(scope->resolver->arena, name);

	/* Processor manuals write %RDI. */
	for (char *c = lower; *c; c++)
		*c += *c >= 'A' && *c <= 'Z' ? 'a' - 'A' : 0;
	if ((arch_find_register(arch, name, part) || arch_find_register(arch, lower, part)) &&
	    !part->shift)
		return NULL;
	return fail(SDTPROBE_EREFUSED, "%%%s is not a register that probes can read on %s", name,
		    arch->name);
}

static const struct expr *bind_stack_term(const struct scope *scope, const struct term *term)
{
	const struct target *target = scope->spot->target;
	struct arena *arena = scope->resolver->arena;
	const struct arch *arch = target->arch;

	/* The node counts in the kernel's words, which may be wider than a 32-bit process's. */
	if (term->kind == TERM_STACK_WORD && !target->is_kernel && arch->word_size == 4)
		return expr_load(arena, stack_address(arena, arch, 4 * term->number), 4);
	return expr_node(arena, .kind = term->kind == TERM_STACK ? EXPR_STACK : EXPR_STACK_WORD,
			 .number = term->number, .reg = arch_register(arch, arch->stack_pointer));
}

static err_t bind_word(const struct scope *scope, const struct term *term, const struct expr **expr,
		       unsigned int *size);

/* For the terms that read memory: the address that their offset is added to. */
static err_t bind_base(const struct scope *scope, const struct term *term, const struct expr **base,
		       bool *is_user)
{
	struct arena *arena = scope->resolver->arena;
	struct request first_byte = { .term = term->operand,
				      .suffix.storage = {
					      .kind = STORE_HEX, .size = 1, .count = 1 } };
	struct value value = {};

	switch (term->kind) {
	case TERM_AT_ADDRESS:
		*base = expr_constant(arena, 0);
		return NULL;
	case TERM_AT_FILE_OFFSET:
		*base = expr_node(arena, .kind = EXPR_FILE_START);
		return scope->spot->target->kind->has_file_offsets
			       ? NULL
			       : fail(SDTPROBE_EREFUSED, "@+OFFSET is for uprobes only");
	case TERM_AT_SYMBOL:
		return find_symbol(scope, term->name, base);
	default:
		if (!is_argument_or_result(term->operand))
			return bind_word(scope, term->operand, base, &(unsigned int){ 0 });
	}
	/* As for $arg1:x8[1], so that a pointer marked __user is read from user memory. */
	TRY(bind_argument_or_result(scope, &first_byte, &value));
	/* A tree that has grown too large is no load but opaque, which every engine refuses. */
	// NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it thinks that fail() may give NULL
	*base = value.expr->kind == EXPR_LOAD ? value.expr->operands[0] : value.expr;
	*is_user |= value.expr->is_user;
	return NULL;
}

/* A term of the kernel's fetch syntax, which has no type. *size is how many bytes it has. */
static err_t bind_word(const struct scope *scope, const struct term *term, const struct expr **expr,
		       unsigned int *size)
{
	const struct arch *arch = scope->spot->target->arch;
	struct arena *arena = scope->resolver->arena;
	bool is_user = term->is_user;
	const struct expr *base = NULL;
	struct register_part part;

	*size = arch->word_size;
	if (scope->start && (term->kind == TERM_REGISTER || term->kind == TERM_CALLER ||
			     term->kind == TERM_STACK || term->kind == TERM_STACK_WORD)) {
		TRY(bind_word(&scope->start->scope, term, expr, size));
		*expr = carry(scope, *expr);
		return NULL;
	}
	switch (term->kind) {
	case TERM_REGISTER:
		TRY(find_register(scope, term->name, &part));
		*expr = register_expr(arena, arch, part.number);
		*size = part.size;
		return NULL;
	case TERM_NUMBER:
		*expr = expr_constant(arena, term->number);
		return NULL;
	case TERM_STRING:
		*expr = expr_node(arena, .kind = EXPR_STRING, .text = term->name);
		return NULL;
	case TERM_COMM:
		*expr = expr_node(arena, .kind = EXPR_COMM);
		return NULL;
	case TERM_CALLER:
		return find_return_address(scope, expr);
	case TERM_STACK:
	case TERM_STACK_WORD:
		*expr = bind_stack_term(scope, term);
		return NULL;
	default:
		TRY(bind_base(scope, term, &base, &is_user));
		*expr = load_at(arena, base, term->number, *size, is_user);
		return NULL;
	}
}

/* Without a type, a word is stored and shown in hex, and text as a string. */
static void choose_raw_types(const struct request *request, unsigned int size, struct value *value)
{
	enum display_kind display = request->suffix.display;
	enum term_kind kind = request->term->kind;
	struct storage *storage = &value->storage;

	*storage = request->suffix.storage;
	if (!storage->kind && (kind == TERM_COMM || kind == TERM_STRING)) {
		storage->kind = STORE_STRING;
		display = SHOW_STRING;
	}
	storage->kind = storage->kind ?: STORE_HEX;
	if (request->is_user && storage->kind == STORE_STRING)
		storage->kind = STORE_USER_STRING;
	if (!storage->size && !is_string_storage(storage))
		storage->size = size_for_display(display, size);
	if (kind == TERM_CALLER && (!display || display == SHOW_SYMBOL))
		display = SHOW_CALLER;
	value->display = (struct display){ .kind = display ?: SHOW_HEX,
					   .bits = storage->bit_width ?: 8 * storage->size };
}

err_t bind_raw_term(const struct scope *scope, const struct request *request, struct value *value)
{
	unsigned int size;

	if (is_step(request->term) || is_argument_or_result(request->term))
		return bind_argument_or_result(scope, request, value);
	TRY(bind_word(scope, request->term, &value->expr, &size));
	choose_raw_types(request, size, value);
	/* The last load reads as much as the type asks for. */
	if (value->expr->kind == EXPR_LOAD)
		value->expr =
			load_at(scope->resolver->arena, value->expr->operands[0], 0,
				value->storage.size ?: 1, value->expr->is_user || request->is_user);
	return NULL;
}

err_t bind_untyped_object(const struct scope *scope, const struct term *term, struct walk *walk)
{
	unsigned int size = scope->spot->target->machine.word_size;
	struct arena *arena = scope->resolver->arena;
	struct variable variable = {};
	const struct expr *word = NULL;

	if (term->kind == TERM_COMM || term->kind == TERM_STRING)
		return fail(SDTPROBE_EREFUSED, "a string cannot be an operand");
	if (is_argument_or_result(term))
		TRY(find_argument_or_result(scope, term, ALL_RESULTS, &variable));
	else
		TRY(bind_word(scope, term, &word, &size));
	if (word)
		variable.location = word->kind == EXPR_LOAD && term->kind != TERM_CALLER
					    ? location_memory(word->operands[0])
					    : location_value(word);
	*walk = walk_start(scope, variable.type ?: type_plain(arena, TYPE_INTEGER, size, false),
			   variable.location);
	walk->object.is_user = word && word->is_user;
	walk->object.is_unchecked = term->kind == TERM_DEREFERENCE;
	return NULL;
}

bool is_untyped_word(const struct scope *scope, const struct term *term)
{
	struct variable variable = {};

	if (!is_argument_or_result(term))
		return term->kind == TERM_REGISTER;
	return !failed(find_argument_or_result(scope, term, ALL_RESULTS, &variable)) &&
	       !variable.type;
}

bool is_result_of_unknown_width(const struct scope *scope, const struct term *term)
{
	return term->kind == TERM_RETVAL && scope->resolver->policy.is_question &&
	       is_untyped_word(scope, term);
}

struct target_binding {
	const struct scope *scope;
	err_t error;
};

static const struct expr *bind_node(const struct expr *node, void *data)
{
	struct target_binding *binding = data;
	struct arena *arena = binding->scope->resolver->arena;
	const struct spot *spot = binding->scope->spot;
	struct target *target = spot->target;
	const struct expr *address = node;

	if (node->kind == EXPR_RESULT && spot->kind == SPOT_RETURN_INSTRUCTION)
		return register_expr(arena, target->arch, target->arch->c.result);
	if (node->kind == EXPR_ENTRY_VALUE && spot->why_no_entry_values && !binding->error)
		binding->error = fail(SDTPROBE_EREFUSED, WHY_ONLY_AT_ENTRY ", and %s",
				      spot->why_no_entry_values);
	if (node->kind == EXPR_THREAD_LOCAL && target->program && !binding->error) {
		binding->error = find_thread_local(arena, target->program, node->number, &address);
		return address;
	}
	if (node->kind == EXPR_LINK_ADDRESS && !binding->error) {
		binding->error = target->kind->find_data(arena, target, node->number, &address);
		return address;
	}
	/* In a program there is only one address space. */
	return node->is_user && !target->is_kernel
		       ? object_load(arena,
				     &(struct object){ .may_be_null = node->may_be_null,
						       .is_unchecked = node->is_unchecked },
				     node->operands[0], 0, node->width / 8)
		       : node;
}

err_t bind_to_target(const struct scope *scope, struct value *value)
{
	struct target_binding binding = { .scope = scope };

	value_rewrite(scope->resolver->arena, value, bind_node, &binding);
	return binding.error;
}
