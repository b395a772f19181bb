// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * $argN is the Nth integer register or stack word of the convention, as in the kernel's own syntax,
 * and so not always the Nth parameter: arch/abi.c has an example. Where the function's prototype is
 * known, the parameter that travels there gives $argN its type. Where there is no convention, in an
 * inlined copy or a clone, $argN is that parameter wherever DWARF says that it is.
 */
#include "resolve/bind/arguments_and_result.h"

#include "resolve/bind/ask_engine.h"
#include "resolve/bind/convention_quirks.h"
#include "resolve/bind/syscall_arguments.h"
#include "resolve/place/go_wrappers.h"

static err_t argument_by_convention(const struct scope *scope, uint64_t number,
				    struct variable *value)
{
	struct resolver *resolver = scope->resolver;
	struct spot *spot = scope->spot;
	const struct language *language = spot_language(spot);
	struct function_facts function = spot_function(resolver->arena, spot);
	const struct arch *arch = spot->target->arch;
	const struct variable *parameter = NULL;
	const struct convention *convention;
	struct prototype prototype;
	const char *warning;
	struct location slot;
	bool has_prototype;

	TRY(language->find_convention(&function, &convention));
	has_prototype = uses_c_convention(spot) && !failed(scope_prototype(scope, &prototype));
	slot = abi_integer_argument(
		resolver->arena, arch, convention,
		number - 1 + (has_prototype ? abi_unused_registers(arch, &prototype) : 0));
	if (slot.kind == LOCATION_MISSING)
		return fail(SDTPROBE_EREFUSED, "%s", slot.why);
	warning = language->argument_warning ? language->argument_warning(&function) : NULL;
	if (warning && !is_go_wrapper(spot))
		remark(resolver, SDTPROBE_WARNING, "%s", warning);
	if (has_prototype)
		parameter = parameter_in_c_slot(&function, &prototype, &slot);
	/* LLVM lets a caller that can see this pass nothing at all. */
	if (parameter && parameter->location.kind == LOCATION_MISSING && spot->copy &&
	    !spot->copy->is_from_gcc)
		remark(resolver, SDTPROBE_WARNING,
		       "%s does not use $arg%ju, so callers in its own file may not pass it",
		       spot->copy->name, (uintmax_t)number);
	*value = (struct variable){ .type = parameter ? parameter->type : NULL, .location = slot };
	/* On a big-endian stack, a value of unknown width is at the end of its word. */
	if (!parameter && spot->target->machine.big_endian)
		value->location =
			location_value(location_word(resolver->arena, &slot, arch->word_size));
	return NULL;
}

static err_t argument_by_parameter(const struct scope *scope, uint64_t number,
				   struct variable *value)
{
	struct resolver *resolver = scope->resolver;
	struct spot *spot = scope->spot;
	bool is_inlined = spot->kind == SPOT_INLINED;
	const struct variable *parameter;
	struct function_facts function;
	struct prototype prototype;
	err_t error = scope_prototype(scope, &prototype);

	if (error)
		return with_context(error, "a clone follows no calling convention");
	function = spot_function(resolver->arena, spot);
	/* Beside a real entry, $argN must be the same parameter here as it is there. */
	parameter =
		scope->has_conventional_entry
			? spot_language(spot)->parameter_for_argument(&function, &prototype, number)
			: parameter_by_position(&prototype, number);
	if (!parameter)
		return with_hint(
			fail(SDTPROBE_EREFUSED,
			     "%s follows no calling convention, and no parameter is that argument",
			     is_inlined ? "an inlined copy" : "a clone"),
			"name the parameter%s%s", is_inlined ? ", or give " : "",
			is_inlined ? option_name(resolver->context, "sdtprobe_plan_opts.no_inlines")
				   : "");
	*value = *parameter;
	return NULL;
}

err_t find_argument(const struct scope *scope, uint64_t number, struct variable *value)
{
	const struct engine *engine = scope->resolver->engine;
	struct spot *spot = scope->spot;

	if (number > 1 && wraps_system_call(spot))
		return with_hint(
			fail(SDTPROBE_EREFUSED,
			     "a system call's wrapper has one argument, the caller's registers"),
			"write the call's own arguments by name, or a register as regs->REGISTER");
	if (is_at_return(spot) && spot->target->is_kernel) {
		struct value saved = { .expr = expr_node(scope->resolver->arena,
							 .kind = EXPR_SAVED_ARGUMENT,
							 .number = (int64_t)number) };

		TRY(engine->check_capture(engine, &(struct capture){ .value = &saved }));
		*value = (struct variable){ .location = location_value(saved.expr) };
		if (spot_follows_convention(spot))
			return NULL;
	}
	if (spot->kind != SPOT_INLINED && !is_at_entry(spot))
		return fail(SDTPROBE_EREFUSED,
			    "$argN is known only at a function's entry or at a marker");
	return spot_follows_convention(spot) ? argument_by_convention(scope, number, value)
					     : argument_by_parameter(scope, number, value);
}

err_t find_return_address(const struct scope *scope, const struct expr **address)
{
	struct arena *arena = scope->resolver->arena;
	const struct spot *spot = scope->spot;
	const struct arch *arch = spot->target->arch;

	/* When the kernel's return probe fires, the thread is back in its caller. */
	if (spot->kind == SPOT_RETURN && arch->program_counter != NO_REGISTER)
		*address = register_expr(arena, arch, arch->program_counter);
	else if (!is_at_entry(spot) && spot->kind != SPOT_RETURN_INSTRUCTION)
		return fail(SDTPROBE_EREFUSED,
			    "the return address is known only at a function's entry and return");
	else if (arch_has_link_register(arch))
		*address = register_expr(arena, arch, arch->link_register);
	else
		*address = expr_load(arena, stack_address(arena, arch, 0), arch->word_size);
	return NULL;
}

static bool is_in_vector_register(const struct location *location)
{
	const struct expr *expr = location->expr;

	if (location->kind == LOCATION_PIECES)
		return !vec_find(piece, &location->pieces,
				 !is_in_vector_register(&piece->location));
	return location->kind == LOCATION_VALUE && expr->kind == EXPR_REGISTER &&
	       expr->reg.kind == REGISTER_VECTOR;
}

static void doubt_result(const struct scope *scope, struct variable *value)
{
	struct resolver *resolver = scope->resolver;
	struct spot entry = { .target = scope->spot->target, .address = scope->spot->entry };

	/* The decoder follows writes to the general registers only. */
	if (!is_in_vector_register(&value->location) &&
	    never_sets_result(resolver->arena, scope->spot))
		value->location =
			location_missing("the compiler has removed this function's result");
	else
		remark_on_site(
			resolver, SDTPROBE_NOTE, "removed result",
			"%s is local or a clone: if its result is unused or constant, the compiler "
			"may have removed it",
			spot_describe(resolver->arena, &entry));
}

err_t find_result(const struct scope *scope, enum result_part part, struct variable *value)
{
	struct resolver *resolver = scope->resolver;
	struct spot *spot = scope->spot;
	const struct language *language = spot_language(spot);
	struct function_facts function;
	struct prototype prototype;
	const char *warning = NULL;
	bool may_be_changed;

	if (!is_at_return(spot))
		return with_hint(fail(SDTPROBE_EREFUSED, "$retval exists only in a return probe"),
				 "write FUNCTION%%return");
	may_be_changed = may_have_been_changed(spot);
	function = spot_function(resolver->arena, spot);
	if (language->check_result)
		TRY(language->check_result(&function, may_be_changed));
	*value = (struct variable){ .location = location_value(
					    expr_node(resolver->arena, .kind = EXPR_RESULT)) };
	function.has_returned = spot->kind == SPOT_RETURN;
	if (!failed(scope_prototype(scope, &prototype)) &&
	    !(spot->copy && spot->copy->lacks_types) &&
	    (part != ALL_RESULTS || !language->place_all_results ||
	     !language->place_all_results(&function, &prototype, value)))
		warning = language->place_result(&function, &prototype, value);
	if (warning && part != FIRST_REGISTER_IN_SILENCE)
		remark_on_site(resolver, SDTPROBE_WARNING, "part of the results", "%s", warning);
	limit_to_engine(resolver->arena, resolver->engine, &value->location);
	if (may_be_changed && value->location.kind != LOCATION_MISSING)
		doubt_result(scope, value);
	return NULL;
}
