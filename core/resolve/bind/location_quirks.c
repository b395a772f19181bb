// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Compilers write DWARF for debuggers, which stop after the prologue. A probe stops at the very
 * first instruction, where a location that is given for "the whole function" is not true yet.
 * Believing it would record whatever an earlier call left there. Each rule names the compiler that
 * it is for, and a case in tests/ that shows it.
 */
#include "resolve/bind/location_quirks.h"

/* Most rules judge a register by whether C's arguments arrive in it, which says nothing for Go. */
static bool uses_c_registers(const struct spot *spot)
{
	return language_of_copy(spot->copy)->convention != CONVENTION_OWN;
}

/* i386 has conventions besides the usual one, and they use the registers that its kernel does. */
static bool may_bring_argument(const struct spot *spot, int number)
{
	return register_is_among(&arch_in_kernel(spot->target->arch)->c.arguments, number);
}

/*
 * Every compiler, without optimisation: the parameter, or a piece of it, is in a stack slot below
 * the return address. dwarf/stack_frame.c has seen that already.
 * Fixture: drain() in loops.c.
 */
bool is_in_unfilled_slot(const struct location *said)
{
	return said->kind == LOCATION_UNSTORED ||
	       vec_find(piece, &said->pieces, piece->location.kind == LOCATION_UNSTORED);
}

/*
 * gcc with the ms_abi attribute: what C would pass in a register is said to be in the
 * caller's frame. Unoptimised code is about to save it there; otherwise it was passed there.
 * Fixture: windows() in quirks.c.
 */
bool is_in_callers_frame(const struct parameter_at_entry *parameter)
{
	return parameter->said->kind == LOCATION_MEMORY &&
	       location_register(parameter->said) == parameter->spot->target->arch->stack_pointer &&
	       register_holding(parameter->passed) != NO_REGISTER;
}

/*
 * gcc and clang, where a local needs more alignment than the stack has: the frame is reached
 * through a register, such as rbp or rbx, that only the prologue sets.
 * Fixture: realigned() in grows.c.
 */
static bool is_in_realigned_frame(const struct parameter_at_entry *parameter)
{
	const struct spot *spot = parameter->spot;
	const struct arch *arch = spot->target->arch;
	int root = location_root_register(parameter->said);

	if (parameter->said->kind != LOCATION_MEMORY || root == NO_REGISTER ||
	    root == arch->stack_pointer)
		return false;
	return copy_is_optimised(spot->copy) ? !may_bring_argument(spot, root)
					     : !register_is_among(&arch->c.arguments, root);
}

/*
 * clang 19: a parameter has one register for the whole function, although it is only moved there
 * after the entry. That shows because no argument arrives in that register.
 * Fixture: test_a_register_that_is_filled_only_after_the_entry in test_conventions.py.
 */
bool is_moved_there_later(const struct parameter_at_entry *parameter)
{
	const struct function_copy *copy = parameter->spot->copy;
	int number = register_holding(parameter->said);

	return number != NO_REGISTER && !copy->is_from_gcc && !copy->has_own_convention &&
	       !copy->parent && !may_bring_argument(parameter->spot, number);
}

/*
 * gcc without optimisation: a parameter that is declared "register" has the register that it is
 * about to be moved to.
 * Fixture: declared_register() in quirks.c.
 */
static bool is_register_variable(const struct parameter_at_entry *parameter)
{
	const struct spot *spot = parameter->spot;
	int number = register_holding(parameter->said);

	return number != NO_REGISTER &&
	       !register_is_among(&spot->target->arch->c.arguments, number) &&
	       !copy_is_optimised(spot->copy);
}

bool is_described_early(const struct parameter_at_entry *parameter)
{
	if (is_in_unfilled_slot(parameter->said))
		return true;
	return uses_c_registers(parameter->spot) &&
	       ((is_in_callers_frame(parameter) && !copy_is_optimised(parameter->spot->copy)) ||
		is_in_realigned_frame(parameter) || is_moved_there_later(parameter) ||
		is_register_variable(parameter));
}

/*
 * clang: a struct has no location until it has been taken apart into its members.
 * Fixture: paired() in loops.c.
 */
static bool is_struct_before_splitting(const struct parameter_at_entry *parameter)
{
	return parameter->type->kind == TYPE_STRUCT;
}

/*
 * gcc with -mfentry, as for the kernel: the locations begin after the call of __fentry__.
 * Fixture: spin() in misplaced.c.
 */
static bool is_before_fentry_call(const struct parameter_at_entry *parameter)
{
	return parameter->spot->copy->is_from_gcc && parameter->spot->symbol;
}

bool may_be_described_late(const struct parameter_at_entry *parameter)
{
	return !location_is_plain(parameter->said) && location_is_plain(parameter->passed) &&
	       (is_struct_before_splitting(parameter) || is_before_fentry_call(parameter));
}

/*
 * gcc where it does not track variables, as can happen under LTO: a parameter that lives in the
 * frame is said to be there throughout, but the store may be scheduled after the first statements.
 * Fixture: spilled() in quirks.c.
 */
bool is_spilled_later(struct arena *arena, struct spot *spot, const struct variable *parameter)
{
	const struct location *said = &parameter->location;
	int base = location_register(said);
	int64_t offset = location_sum(said).offset;
	struct cfa_rule frame;
	struct body body;

	if (parameter->kind != VARIABLE_PARAMETER || said->kind != LOCATION_MEMORY ||
	    base == NO_REGISTER || !spot->copy || spot->copy->parent || is_at_entry(spot))
		return false;

	SCRATCH(scratch, arena);

	return frames_cfa_at(spot->target->program->frames, spot->address, &frame) &&
	       frame.base == base && offset < frame.offset && copy_is_optimised(spot->copy) &&
	       spot_body(scratch, spot, &body) &&
	       body_fills_later(&body, spot->address, base, offset, parameter->type->size);
}
