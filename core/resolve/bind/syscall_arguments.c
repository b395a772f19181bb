// SPDX-License-Identifier: LGPL-2.1-or-later
#include "resolve/bind/syscall_arguments.h"

#include "program/syscall_formats.h"
#include "resolve/bind/select.h"
#include "resolve/bind/type_lookup.h"
#include "syntax/type_name.h"

bool wraps_system_call(const struct spot *spot)
{
	return spot->target->kind->has_system_calls && spot->symbol &&
	       arch_syscall_prefix(spot->target->arch, spot->symbol->name);
}

/* A path is const, and has no size after it. Any other char * is a buffer, and need have no NUL. */
static bool is_buffer(const struct system_call_argument *argument,
		      const struct system_call_argument *next)
{
	return !after_prefix(argument->type, "const ") || (next && equal(next->type, "size_t"));
}

/* Every pointer is the caller's. Where a type cannot be found, it is a word, or points to void. */
static const struct type *type_of_argument(const struct scope *scope,
					   const struct system_call_argument *argument,
					   const struct system_call_argument *next)
{
	unsigned int word = scope->spot->target->machine.word_size;
	struct arena *arena = scope->resolver->arena;
	const struct type *type = NULL;
	struct type_name name;

	if (!parse_type_name(arena, argument->type, &name))
		name = (struct type_name){ .name = "unsigned long" };
	if (name.pointers == 1 && equal(name.name, "char") && is_buffer(argument, next))
		name.name = "unsigned char";
	name.is_user = true;
	/* Each search takes milliseconds, and a wildcard would meet hundreds of structs. */
	if ((name.keyword && name.pointers && scope->resolver->policy.is_hurried) ||
	    failed(find_type(scope, &name, &type))) {
		name.keyword = NULL;
		name.name = name.pointers ? "void" : "unsigned long";
		sdtprobe_error_free(find_type(scope, &name, &type));
	}
	if (argument->is_narrow && type->kind == TYPE_INTEGER && type->size == word)
		return type_basic(arena,
				  (struct type){ .kind = TYPE_INTEGER,
						 .size = 4,
						 .is_signed = type->is_signed },
				  type_spelling(type));
	return type;
}

static err_t find_saved_register(const struct scope *scope, const struct variable *registers,
				 const struct system_call_argument *argument,
				 const struct expr **word)
{
	struct walk walk = walk_start(scope, registers->type, registers->location);

	TRY(walk_member(&walk, argument->member, true));
	if (argument->index >= 0)
		TRY(walk_index(&walk, argument->index));
	walk.object.may_be_null = walk.object.is_unchecked = false;
	return select_bits(&walk, 8 * walk.machine.word_size, word);
}

void add_system_call_arguments(const struct scope *scope, struct variables *variables)
{
	struct arena *arena = scope->resolver->arena;
	const struct spot *spot = scope->spot;
	struct system_call_arguments arguments;

	if (!wraps_system_call(spot) || !is_at_entry(spot) || !variables->count)
		return;
	arguments = system_call_arguments(arena, spot->target, spot->symbol->name);
	vec_each(argument, &arguments) {
		const struct expr *word = NULL;
		err_t error = find_saved_register(scope, variables->at, argument, &word);

		vec_keep(each, variables,
			 each == variables->at || !equal(each->name, argument->name));
		vec_push(arena, variables,
			 (struct variable){
				 .name = argument->name,
				 .kind = VARIABLE_PARAMETER,
				 .type = type_of_argument(
					 scope, argument,
					 argument < vec_last(&arguments) ? argument + 1 : NULL),
				 .location = error ? location_missing(error_text(arena, error))
						   : location_value(word) });
	}
}
