// SPDX-License-Identifier: LGPL-2.1-or-later
#include "resolve/bind/scope.h"

#include "base/match.h"
#include "program/thread_locals.h"
#include "resolve/bind/ask_engine.h"
#include "resolve/bind/availability.h"
#include "resolve/bind/call_ends.h"
#include "resolve/bind/convention_quirks.h"
#include "resolve/bind/location_quirks.h"
#include "resolve/bind/object.h"
#include "resolve/bind/syscall_arguments.h"

static void limit_all(const struct scope *scope, struct variables *variables)
{
	vec_each(variable, variables)
		limit_to_engine(scope->resolver->arena, scope->resolver->engine,
				&variable->location);
}

/* Where a parameter really is at the entry, given where C's convention has @passed it. */
static struct location entry_location(const struct scope *scope, const struct variable *parameter,
				      const struct location *passed)
{
	struct spot *spot = scope->spot;
	struct parameter_at_entry accounts = { spot, parameter->type, &parameter->location,
					       passed };

	/* BTF has no locations of its own. */
	if (!spot->copy)
		return *passed;
	/* One that has no location anywhere is unused, and callers need not have passed it. */
	if (may_be_described_late(&accounts) && available_ranges(scope, parameter).count &&
	    uses_c_convention(spot))
		return *passed;
	if (!is_described_early(&accounts))
		return parameter->location;
	if (uses_c_convention(spot) && (!scope->may_skip_prologue || copy_is_optimised(spot->copy)))
		return *passed;
	return (struct location){ .kind = LOCATION_UNSTORED };
}

static void place_at_entry(const struct scope *scope, struct prototype *prototype)
{
	struct spot *spot = scope->spot;
	struct function_facts function = spot_function(scope->resolver->arena, spot);
	const struct language *language = language_of_copy(spot->copy);
	const struct location *passed =
		abi_place_parameters(function.arena, function.arch, prototype);

	if (language->place_parameters)
		language->place_parameters(&function, prototype);
	vec_each(parameter, &prototype->parameters)
		parameter->location = entry_location(scope, parameter, passed++);
}

err_t scope_prototype(const struct scope *scope, struct prototype *prototype)
{
	struct spot *spot = scope->spot;
	struct code_point point = spot_point(spot);
	struct target *target = spot->target;

	if (point.copy)
		*prototype = debuginfo_prototype(scope->resolver->arena, &point);
	else if (target->kind->prototype && spot->symbol)
		TRY(target->kind->prototype(target, spot->symbol, prototype));
	else
		return target_lacks_debuginfo(target);
	if (is_at_entry(spot))
		place_at_entry(scope, prototype);
	limit_all(scope, &prototype->parameters);
	return NULL;
}

/* Why a variable has no value at the spot, whatever its location says; or NULL. */
static const char *why_not_live(const struct scope *scope, const struct variable *variable)
{
	const struct location *location = &variable->location;
	bool is_static =
		location->kind == LOCATION_MEMORY && (location->expr->kind == EXPR_LINK_ADDRESS ||
						      location->expr->kind == EXPR_THREAD_LOCAL);
	bool is_constant =
		location->kind == LOCATION_VALUE && location->expr->kind == EXPR_CONSTANT;
	struct spot *spot = scope->spot;

	if (is_at_return(spot) && !is_static)
		return "a return probe fires when the function's variables are gone";
	if (is_spilled_later(scope->resolver->arena, spot, variable))
		return "it is still being stored in the stack frame here";
	if (!spot->copy && !is_at_entry(spot))
		return "BTF says where a parameter is only at the function's entry";
	if (variable->kind == VARIABLE_LOCAL && spot->kind == SPOT_ENTRY && !is_static &&
	    !is_constant && location->kind != LOCATION_MISSING)
		return "it has no value yet at the function's entry";
	return NULL;
}

/* Nothing is passed for such a value, and a reference to one is seldom kept. */
static void place_what_takes_no_room(const struct scope *scope, struct variable *variable)
{
	struct arena *arena = scope->resolver->arena;
	const struct type *type = variable->type;
	struct location *location = &variable->location;

	if (type_takes_no_room(type))
		*location = location_value(expr_constant(arena, 0));
	else if (location->kind == LOCATION_MISSING && type->kind == TYPE_POINTER &&
		 after_prefix(type_name(type) ?: "", "&") && type_takes_no_room(type_inner(type)))
		location->pointee = arena_make(arena, struct pointee,
					       .location = location_value(expr_constant(arena, 0)));
}

err_t scope_variables(const struct scope *scope, struct variables *variables)
{
	struct resolver *resolver = scope->resolver;
	struct code_point point = spot_point(scope->spot);
	struct prototype prototype = {};

	TRY(scope_prototype(scope, &prototype));
	*variables =
		point.copy ? debuginfo_variables(resolver->arena, &point) : prototype.parameters;
	vec_keep(variable, variables, variable->name);
	vec_each(variable, variables) {
		const struct variable *placed =
			vec_find(each, &prototype.parameters,
				 each->origin && each->origin == variable->origin);
		const char *why;

		if (placed)
			*variable = *placed;
		else
			limit_to_engine(resolver->arena, resolver->engine, &variable->location);
		why = type_takes_no_room(variable->type) ? NULL : why_not_live(scope, variable);
		if (why)
			variable->location = location_missing(why);
		else
			place_what_takes_no_room(scope, variable);
	}
	add_system_call_arguments(scope, variables);
	return NULL;
}

/*
 * For a global that DWARF only declares. It may be in the symbol table, or imported through the
 * GOT.
 */
static void locate_by_symbol(const struct scope *scope, struct variable *variable)
{
	struct arena *arena = scope->resolver->arena;
	const struct spot *spot = scope->spot;
	struct symbols *symbols = target_symbols(spot->target);
	struct symbol_refs all = symbols_with_stem(symbols, variable->symbol);
	const struct symbol *symbol = symbols_find(symbols, variable->symbol);
	const struct expr *address = NULL;
	const struct slot *slot = NULL;
	size_t namesakes = 0;

	vec_each(each, &all)
		namesakes += !symbol || (*each)->address != symbol->address;
	/* LTO renames a static. And a local symbol with namesakes could be any unit's. */
	if (!symbol && all.count == 1 && strstr(all.at[0]->name, ".lto_priv"))
		symbol = all.at[0];
	else if (symbol && symbol->is_local && namesakes)
		symbol = NULL;
	if (!all.count)
		slot = target_got_slot(spot->target, variable->symbol);
	if (symbol && symbol->kind == SYMBOL_THREAD_LOCAL)
		address = expr_thread_local(arena, symbol->address);
	else if (symbol)
		address = expr_link_address(arena, symbol->address);
	else if (slot)
		address = expr_load(arena, expr_link_address(arena, slot->address),
				    spot->target->machine.word_size);
	else if (!all.count && spot->target->program)
		address = imported_thread_local(arena, spot->target->program, variable->symbol);
	variable->location =
		address ? location_memory(address)
			: location_missing("it is optimised out, or defined in another file");
	limit_to_engine(arena, scope->resolver->engine, &variable->location);
}

struct variables scope_globals(const struct scope *scope, const char *name)
{
	struct code_point point = spot_point(scope->spot);
	struct variables globals = {};

	if (point.copy)
		globals = debuginfo_globals(scope->resolver->arena, &point, name);
	limit_all(scope, &globals);
	vec_each(global, &globals)
		if (global->symbol)
			locate_by_symbol(scope, global);
	return globals;
}

static const struct variable *find_global(const struct scope *scope, const char *name)
{
	const struct function_copy *copy = scope->spot->copy;
	struct arena *arena = scope->resolver->arena;
	const char *prefix = copy ? language_of_copy(copy)->enclosing_scope(arena, copy) : "";
	bool needs_package = ends_with(prefix, ".") && !strchr(name, '.');
	struct variables globals = scope_globals(
		scope, needs_package ? text_format(arena, "%s%s", prefix, name) : name);

	/* From the innermost scope outwards, as the compiler looks. */
	for (size_t length = strlen(prefix) + 1; length--;) {
		const struct variable *found =
			length && prefix[length - 1] != ':'
				? NULL
				: vec_find(each, &globals,
					   !strncmp(each->name, prefix, length) &&
						   equal(each->name + length, name));

		if (found)
			return found;
	}
	return globals.count == 1 ? globals.at : NULL;
}

static bool is_member_of_this(const struct scope *scope, const struct variables *variables,
			      const char *name)
{
	const struct variable *self = vec_find(each, variables, equal(each->name, "this"));
	struct walk walk;

	if (!self)
		return false;
	walk = walk_start(scope, self->type,
			  location_value(expr_constant(scope->resolver->arena, 0)));
	return !failed(walk_member(&walk, name, true));
}

struct variables scope_inlined_variables(const struct scope *scope)
{
	struct spot spot = *scope->spot;
	struct scope inner = *scope;
	struct function_copies inlines;
	struct variables variables;

	if (spot.kind != SPOT_CHOSEN || !spot.copy)
		return (struct variables){};
	inlines = copies_inlined_in(spot.copy);
	vec_each(copy, &inlines)
		if (ranges_contain(&(*copy)->ranges, spot.address))
			spot.copy = *copy;
	inner.spot = &spot;
	if (spot.copy == scope->spot->copy || failed(scope_variables(&inner, &variables)))
		return (struct variables){};
	return variables;
}

err_t scope_find_variable(const struct scope *scope, const char *name, struct variable *variable)
{
	struct resolver *resolver = scope->resolver;
	const struct spot *spot = scope->spot;
	struct suggestions near = suggestions_for(resolver->arena, name);
	struct variables variables, inlined;
	const struct variable *found;
	struct strings names = {};
	err_t error;

	if (scope->start) {
		TRY(scope_find_variable(&scope->start->scope, name, variable));
		carry_variable(scope, variable);
		return NULL;
	}
	TRY(scope_variables(scope, &variables));
	found = vec_find(each, &variables, equal(each->name, name));
	inlined = found ? (struct variables){} : scope_inlined_variables(scope);
	if (vec_find(each, &inlined, equal(each->name, name)))
		found = find_global(scope, name)
				?: vec_find(each, &inlined, equal(each->name, name));
	if (!found && is_member_of_this(scope, &variables, name))
		return with_hint(fail(SDTPROBE_ENOTFOUND, "it is a member, not a variable"),
				 "write this->%s", name);
	found = found ?: find_global(scope, name);
	if (found) {
		*variable = *found;
		if (variable->symbol && variable->kind != VARIABLE_GLOBAL)
			locate_by_symbol(scope, variable);
		return NULL;
	}
	vec_each(each, &variables) {
		suggestions_offer(&near, each->name);
		vec_push(resolver->arena, &names, each->name);
	}
	error = fail(SDTPROBE_ENOTFOUND,
		     spot->copy ? "no variable of that name is in scope"
				: "no parameter has that name, and BTF describes nothing else");
	if (names.count)
		error = with_hint(error, "in scope: %s",
				  strings_join(resolver->arena, &names, ", ", 12));
	else if (spot->copy && spot->kind == SPOT_ENTRY)
		error = with_hint(error,
				  "none is described there, as in assembly; a parameter can be had "
				  "by its number, as in %s=$arg1",
				  name);
	return with_suggestions(error, &near);
}

err_t lacks_pairs(const struct scope *scope, const char *what)
{
	return with_hint(fail(SDTPROBE_EREFUSED,
			      "%s exists only where a call is paired with its return", what),
			 "%s does that",
			 option_name(scope->resolver->context, "SDTPROBE_FOR_CALLS"));
}

bool scope_skip_prologue(struct scope *scope)
{
	SCRATCH(scratch, scope->resolver->arena);
	struct spot *spot = scope->spot;
	struct body body;
	vaddr_t end;

	scope->may_skip_prologue = false;
	if (!is_at_entry(spot) || !copy_at_spot(spot) || copy_is_optimised(spot->copy))
		return false;
	end = prologue_end_of_copy(spot->copy);
	/* If the body begins with a loop, every turn would be a hit. */
	if (!end || !spot_body(scratch, spot, &body) || body.undecoded || body_jumps_to(&body, end))
		return false;
	spot->address = end;
	return true;
}
