// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Rust's descriptor.
 *
 * Its convention is not specified, and LLVM rearranges the arguments of local functions. So DWARF
 *is the authority. But at the entry it often has no place for a parameter that is there: one that
 *will live in the frame, or one that a loop assigns to. Whatever LLVM does, the arguments that it
 *keeps stay in order, so such a parameter is in the register next to its neighbour's:
 *
 *	fn write(&self, out: &mut Writer, indent: usize)
 *	            ?        %si              %dx             self is in %di
 *
 * That takes a parameter whose passing is beyond doubt, a number, a pointer or a slice, and which
 *is surely still passed. The fixture is spilled() in whole.rs.
 */
#include "program/arch/psabi.h"
#include "program/language/language.h"

#define UNKNOWN (-1)
/* Since then LLVM marks a function whose arguments it has removed. */
#define MARKS_CHANGED_FUNCTIONS_SINCE 65

static const struct variable *parameter_for_argument(UNUSED const struct function_facts *function,
						     const struct prototype *prototype,
						     uint64_t number)
{
	return parameter_by_position(prototype, number);
}

static const char *place_result(const struct function_facts *function,
				const struct prototype *prototype, struct variable *result)
{
	place_c_result(function, prototype, result);
	if (prototype->result->kind == TYPE_STRUCT)
		result->location = location_missing("Rust does not say how it returns a struct");
	return NULL;
}

/* How many integer registers a value of @type takes, or UNKNOWN. */
static int registers_for(const struct arch *arch, const struct type *type)
{
	if (type_takes_no_room(type) || (type->kind == TYPE_FLOAT && type->size <= 8))
		return 0;
	if (type_is_scalar(type))
		return type->size <= arch->word_size ? 1 : UNKNOWN;
	return after_prefix(type_name(type) ?: "", "&") &&
			       type->size == 2 * (uint64_t)arch->word_size
		       ? 2
		       : UNKNOWN;
}

/* Which of the argument registers holds the value itself, or UNKNOWN. */
static int index_of(const struct arch *arch, const struct location *location)
{
	for (size_t i = 0; location->kind == LOCATION_VALUE && i < arch->c.arguments.count; i++)
		if (location_register(location) == arch->c.arguments.at[i] &&
		    !location_sum(location).offset)
			return (int)i;
	return UNKNOWN;
}

struct registers {
	int first, count; /* either may be UNKNOWN */
};

/* A large value is passed by its address, and DWARF then has it in memory at that register. */
static struct registers said_registers(const struct arch *arch, const struct variable *parameter)
{
	const struct location *said = &parameter->location;
	struct registers registers = { UNKNOWN, registers_for(arch, parameter->type) };
	struct registers found = { index_of(arch, said), 1 };

	if (said->kind == LOCATION_MEMORY && parameter->type->size > 2 * (uint64_t)arch->word_size)
		found.first = index_of(
			arch, &(struct location){ .kind = LOCATION_VALUE, .expr = said->expr });
	else if (said->pieces.count == 2 &&
		 index_of(arch, &said->pieces.at[1].location) ==
			 index_of(arch, &said->pieces.at[0].location) + 1)
		found = (struct registers){ index_of(arch, &said->pieces.at[0].location), 2 };
	if (found.first != UNKNOWN &&
	    (registers.count == UNKNOWN || registers.count == found.count))
		return found;
	return registers;
}

static bool is_kept(const struct location *location)
{
	return location->kind == LOCATION_UNSTORED || location_register(location) != NO_REGISTER;
}

static bool is_kept_whole(const struct variable *variable, UNUSED const void *data)
{
	const struct location *location = &variable->location;
	uint64_t bits = 0;

	vec_each(piece, &location->pieces)
		bits += is_kept(&piece->location) ? piece->bit_size : 0;
	return is_kept(location) || bits == 8 * variable->type->size;
}

/* An argument that nothing uses is dropped, or holds anything. A used one has a place somewhere. */
static bool lacks_only_its_place(const struct function_facts *function,
				 const struct variable *parameter)
{
	const struct location *said = &parameter->location;
	struct code_point entry = { .copy = function->copy, .address = function->entry };

	if (registers_for(function->arch, parameter->type) <= 0 || said->expr ||
	    vec_find(piece, &said->pieces,
		     piece->location.expr && index_of(function->arch, &piece->location) == UNKNOWN))
		return false;
	return debuginfo_availability(function->arena, &entry, parameter, is_kept_whole, NULL)
		.count;
}

static struct location in_registers(const struct function_facts *function, int first, int count)
{
	const struct arch *arch = function->arch;
	struct location pieces = { .kind = LOCATION_PIECES };

	for (int i = first; i < first + count; i++)
		vec_push(function->arena, &pieces.pieces,
			 (struct piece){ location_value(register_expr(function->arena, arch,
								      arch->c.arguments.at[i])),
					 8 * (uint64_t)arch->word_size });
	return count == 1 ? pieces.pieces.at[0].location : pieces;
}

/* A run of parameters that are all surely passed, and where they start. */
struct run {
	size_t first, end;
	int start; /* the index of its first register, or UNKNOWN */
	int length;
	bool is_contradicted;
};

static void place_run(const struct function_facts *function, struct variables *parameters,
		      const struct run *run)
{
	int next = run->start;

	if (run->is_contradicted || run->start < 0)
		return;
	for (struct variable *each = parameters->at + run->first; each < parameters->at + run->end;
	     each++) {
		struct registers said = said_registers(function->arch, each);

		if (said.count && said.first == UNKNOWN &&
		    (size_t)next + said.count <= function->arch->c.arguments.count)
			each->location = in_registers(function, next, said.count);
		next += said.count;
	}
}

/* The address of a large result comes first. One of two words may or may not be returned so. */
static int first_register(const struct arch *arch, const struct type *result)
{
	if (result->size <= arch->word_size)
		return 0;
	if (result->size <= 2 * (uint64_t)arch->word_size)
		return UNKNOWN;
	return arch->c.rules->result_address_apart ? 0 : 1;
}

static void place_parameters(const struct function_facts *function, struct prototype *prototype)
{
	const struct function_copy *copy = function->copy;
	struct variables *parameters = &prototype->parameters;
	struct run run = { .start = first_register(function->arch, prototype->result) };

	if (copy->parent || copy->has_own_convention ||
	    copy->rustc_version < MARKS_CHANGED_FUNCTIONS_SINCE || !copy_is_optimised(copy))
		return;
	vec_each(each, parameters) {
		struct registers said = said_registers(function->arch, each);

		if (said.count && said.first == UNKNOWN && !lacks_only_its_place(function, each)) {
			place_run(function, parameters, &run);
			run = (struct run){ .first = run.end + 1,
					    .end = run.end + 1,
					    .start = UNKNOWN };
			continue;
		}
		if (said.first != UNKNOWN) {
			run.is_contradicted |=
				said.first < run.length ||
				(run.start != UNKNOWN && said.first != run.start + run.length);
			run.start = said.first - run.length;
		}
		run.length += said.count;
		run.end++;
	}
	place_run(function, parameters, &run);
}

const struct language rust_language = {
	.convention = CONVENTION_LIKE_C,
	.find_convention = find_c_convention,
	.parameter_for_argument = parameter_for_argument,
	.place_parameters = place_parameters,
	.place_result = place_result,
	.recognise = recognise_rust,
	.has_safe_pointers = true,
	.return_hazard = "a panic may pass through it",
	.enclosing_scope = scope_with_colons,
};
