// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A compiler that sees all the callers of a function may pass its arguments as it likes. Reading
 * $arg2 from the usual register would then record something else without a sign. So the convention
 * is trusted only if the function cannot have been changed, and if DWARF's own locations at the
 * entry agree with it. Each rule names the compiler that it is for, and a case in tests/ that shows
 * it.
 */
#include "resolve/bind/convention_quirks.h"

#include "program/elf/names.h"
#include "resolve/bind/location_quirks.h"

/*
 * gcc gives a new name to what it changes: f.isra.0, f.constprop.0, f.part.0.
 * Fixture: peek() and show() in shapes.c.
 */
static bool is_renamed_clone(const struct spot *spot)
{
	enum part_kind kind = PART_WHOLE;

	if (spot->symbol)
		split_suffixes(spot->symbol->name, &kind);
	return kind != PART_WHOLE;
}

/*
 * gcc for i386 passes a static function's arguments in registers, under the same name.
 * Fixture: only_called_here() in quirks.c.
 */
static bool may_have_gained_registers(const struct spot *spot)
{
	return spot->copy->is_from_gcc && !spot->copy->is_external &&
	       spot->target->arch->word_size != 8;
}

/*
 * clang and rustc drop the unused arguments and results of a local function, under the same name.
 * Fixture: result_popped() in quirks.c.
 */
static bool may_have_lost_arguments(const struct spot *spot)
{
	return !spot->copy->is_from_gcc && (!spot->symbol || spot->symbol->is_local);
}

bool may_have_been_changed(struct spot *spot)
{
	const struct function_copy *copy = copy_at_spot(spot);

	if (is_renamed_clone(spot))
		return true;
	if (!copy || language_of_copy(copy)->convention == CONVENTION_OWN)
		return false;
	return copy->has_own_convention ||
	       ((may_have_gained_registers(spot) || may_have_lost_arguments(spot)) &&
		!copy->lacks_types && copy_is_optimised(copy));
}

/*
 * rustc's functions are nearly all local, so they are taken at face value until DWARF shows a
 * parameter to be gone or constant. LLVM has then moved up the ones that follow it.
 * Fixture: take() in variants.rs.
 */
static bool is_dropped_by_rustc(const struct parameter_at_entry *parameter)
{
	const struct location *said = parameter->said;

	return parameter->type->size && parameter->type->kind != TYPE_FLOAT &&
	       (!location_is_plain(said) ||
		(said->kind == LOCATION_VALUE && !location_sum(said).base));
}

/*
 * gcc with the regparm attribute: it came in a register, and not on the
 * stack. Unoptimised gcc shows that by giving it a slot, since it leaves a word on the stack where
 * it is. Fixture: in_registers() in quirks.c.
 */
static bool came_in_a_register(const struct parameter_at_entry *parameter)
{
	const struct spot *spot = parameter->spot;
	const struct location *said = parameter->said;

	if (parameter->passed->kind != LOCATION_MEMORY)
		return false;
	if (copy_is_optimised(spot->copy))
		return register_holding(said) != NO_REGISTER;
	return said->kind == LOCATION_UNSTORED && spot->copy->is_from_gcc &&
	       spot->target->arch->elf_machine == EM_386 && parameter->type->size == 4 &&
	       parameter->type->kind == TYPE_INTEGER;
}

/*
 * gcc with the ms_abi attribute: it came in another register than the usual one.
 * Fixture: windows() in quirks.c.
 */
static bool came_in_another_register(const struct parameter_at_entry *parameter)
{
	int said = register_holding(parameter->said), usual = register_holding(parameter->passed);

	return said != NO_REGISTER && usual != NO_REGISTER && said != usual &&
	       copy_is_optimised(parameter->spot->copy);
}

static bool contradicts_convention(const struct parameter_at_entry *parameter)
{
	if (is_moved_there_later(parameter))
		return false;
	if (language_of_copy(parameter->spot->copy)->convention == CONVENTION_LIKE_C)
		return is_dropped_by_rustc(parameter);
	return came_in_a_register(parameter) || came_in_another_register(parameter) ||
	       is_in_callers_frame(parameter);
}

static bool parameters_contradict(struct spot *spot)
{
	SCRATCH(scratch, spot->target->context->arena);
	struct code_point point = { .copy = spot->copy, .address = spot->copy->entry };
	struct prototype prototype = debuginfo_prototype(scratch, &point);
	const struct location *places =
		abi_place_parameters(scratch, spot->target->arch, &prototype);

	for (size_t i = 0; i < prototype.parameters.count; i++) {
		const struct variable *each = &prototype.parameters.at[i];

		if (contradicts_convention(&(struct parameter_at_entry){
			    spot, each->type, &each->location, &places[i] }))
			return true;
	}
	return false;
}

bool spot_follows_convention(struct spot *spot)
{
	const struct function_copy *copy = copy_at_spot(spot);
	enum convention_kind kind = language_of_copy(copy)->convention;

	if (spot->kind == SPOT_INLINED ||
	    (kind != CONVENTION_LIKE_C && may_have_been_changed(spot)))
		return false;
	return !copy || kind == CONVENTION_OWN || !parameters_contradict(spot);
}

bool uses_c_convention(struct spot *spot)
{
	return spot_language(spot)->convention == CONVENTION_C && spot_follows_convention(spot);
}

/*
 * clang, and gcc for i386: a word that was pushed to align the stack is popped into the result
 * register, but only if the function returns nothing in it.
 * Fixture: result_popped() in quirks.c.
 */
static bool pops_over_result(const struct arch *arch, const struct body *body,
			     const struct instruction *exit)
{
	const struct instruction *pop = exit - 1;

	return exit->flow == FLOW_RETURN && exit - body->instructions.at > 1 && pop->length == 1 &&
	       pop->reference.destination == arch->c.result &&
	       pop->reference.base == arch->stack_pointer &&
	       !(pop[-1].flow == FLOW_NEXT && (pop[-1].may_write >> arch->stack_pointer & 1));
}

/* By itself, or by passing control to another function. */
static bool may_set_result(const struct arch *arch, const struct body *body,
			   const struct instruction *instruction)
{
	return (instruction->may_write >> arch->c.result & 1) || instruction->flow == FLOW_CALL ||
	       instruction->flow == FLOW_INDIRECT_JUMP ||
	       (jumps_directly(instruction) && !ranges_contain(&body->ranges, instruction->target));
}

bool never_sets_result(struct arena *arena, struct spot *spot)
{
	const struct arch *arch = spot->target->arch;
	SCRATCH(scratch, arena);
	struct body body;

	if (!spot_body(scratch, spot, &body) || body.undecoded)
		return false;
	return vec_find(each, &body.instructions, pops_over_result(arch, &body, each)) ||
	       !vec_find(each, &body.instructions, may_set_result(arch, &body, each));
}
