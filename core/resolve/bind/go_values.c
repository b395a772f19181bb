// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Go's parameters and results, by its register convention.
 *
 * The convention needs every parameter, and DWARF leaves some out: always a generic function's
 * dictionary, and in Go 1.19 those named _ and a wrapper's receiver. The runtime's table says how
 * many bytes they all take, which shows whether the list is whole.
 */
#include "program/arch/abi.h"
#include "program/arch/go_abi.h"
#include "program/elf/golang.h"
#include "program/elf/names.h"
#include "resolve/go.h"

#define DICTIONARY_FOLLOWS_RECEIVER_SINCE 20
#define LISTS_BLANK_PARAMETERS_BY 24

bool go_uses_registers(const struct target *target)
{
	return target->arch->go.result &&
	       target->program->go_version >= (target->arch->link_register ? 19 : 17);
}

static bool has_known_convention(const struct target *target)
{
	return target->arch->go.arguments ? go_uses_registers(target)
					  : target->arch->go.frame_offset != 0;
}

/* How many parameters come before the dictionary, or SIZE_MAX if there is none. */
static size_t dictionary_index(const struct target *target, const char *name)
{
	enum go_generic_kind kind = go_generic_kind(name);

	if (kind != GO_SHAPE_FUNCTION && kind != GO_SHAPE_METHOD)
		return SIZE_MAX;
	return kind == GO_SHAPE_METHOD &&
	       target->program->go_version >= DICTIONARY_FOLLOWS_RECEIVER_SINCE;
}

/* frame->parameters has one place for each parameter of @prototype, and none for the dictionary. */
static bool place_around_dictionary(struct arena *arena, const struct spot *spot,
				    const struct prototype *prototype, struct go_frame *frame)
{
	const struct arch *arch = spot->target->arch;
	size_t index = dictionary_index(spot->target, spot->copy->name),
	       count = prototype->parameters.count;
	struct prototype whole = { .results = prototype->results };

	for (size_t i = 0; i <= count; i++) {
		if (i == index)
			vec_push(arena, &whole.parameters,
				 (struct variable){ .type = type_plain(arena, TYPE_POINTER,
								       arch->word_size, false) });
		if (i < count)
			vec_push(arena, &whole.parameters, prototype->parameters.at[i]);
	}
	if (!has_known_convention(spot->target) || !go_place(arena, arch, &whole, frame))
		return false;
	if (index < count)
		memmove(&frame->parameters[index], &frame->parameters[index + 1],
			(count - index) * sizeof(*frame->parameters));
	return true;
}

static const struct location *start_of(const struct location *location)
{
	return location->kind == LOCATION_PIECES && location->pieces.count
		       ? &location->pieces.at[0].location
		       : location;
}

/* Of a value on the stack, Go may give the place of any one part. So only registers are compared.
 */
static bool contradicts(const struct location *said, const struct location *placed)
{
	const struct operand *a = &start_of(said)->operand, *b = &start_of(placed)->operand;

	return a->base && b->base && (!equal(a->base->name, b->base->name)) &&
	       start_of(said)->kind != LOCATION_UNSTORED;
}

void place_go_parameters(struct resolver *resolver, struct spot *spot, struct prototype *prototype)
{
	struct variables *parameters = &prototype->parameters;
	struct go_function facts;
	struct go_frame frame;

	if (spot->copy->parent || (spot->symbol && ends_with(spot->symbol->name, ".abi0")) ||
	    !go_function_at(target_go_table(spot->target), spot->entry, &facts) ||
	    facts.is_assembly ||
	    !place_around_dictionary(resolver->arena, spot, prototype, &frame) ||
	    frame.size != facts.frame_size)
		return;
	/* A small parameter that is not listed could hide in the padding. */
	if (frame.has_padding && spot->target->program->go_version < LISTS_BLANK_PARAMETERS_BY)
		return;
	for (size_t i = 0; i < parameters->count; i++)
		if (contradicts(&parameters->at[i].location, &frame.parameters[i]))
			return;
	for (size_t i = 0; i < parameters->count; i++)
		parameters->at[i].location = frame.parameters[i];
}

const struct variable *go_parameter_in(struct resolver *resolver, struct spot *spot,
				       const struct prototype *prototype, uint64_t number)
{
	const struct arch *arch = spot->target->arch;
	const struct fetch *slot =
		abi_integer_argument(resolver->arena, arch, &arch->go, number - 1);
	struct go_frame frame;

	if (!slot || !place_around_dictionary(resolver->arena, spot, prototype, &frame))
		return NULL;
	for (size_t i = 0; i < prototype->parameters.count; i++)
		if (frame.parameters[i].kind == LOCATION_VALUE &&
		    equal(frame.parameters[i].operand.base->name, slot->name))
			return &prototype->parameters.at[i];
	return NULL;
}

void mention_go_dictionary(struct resolver *resolver, const struct spot *spot)
{
	size_t index = spot->symbol ? dictionary_index(spot->target, spot->symbol->name) : SIZE_MAX;

	if (index != SIZE_MAX && !is_go_wrapper(spot))
		remark(resolver, SDTPROBE_WARNING,
		       "%s is generic, so %s is Go's dictionary of its types, and no parameter",
		       generic_name(resolver->arena, spot->symbol->name),
		       index ? "the $argN after its receiver" : "$arg1");
}

void describe_go_result(struct resolver *resolver, struct spot *spot,
			const struct prototype *prototype, struct variable *value)
{
	const struct type *type = prototype->result;
	const char *name = generic_name(resolver->arena, spot->copy->name);
	const char *spelling = after_prefix(type_spelling(type), "struct ") ?: type_spelling(type);
	struct go_frame frame;

	value->type = type->kind == TYPE_STRUCT ? NULL : type;
	if (type->kind == TYPE_VOID)
		value->location = location_missing("the function returns nothing");
	else if (!go_place(resolver->arena, spot->target->arch,
			   &(struct prototype){ .results = prototype->results }, &frame) ||
		 start_of(frame.results)->kind != LOCATION_VALUE || type->kind == TYPE_ARRAY)
		value->location = location_missing("the result is not in an integer register");
	else if (prototype->results.count > 1)
		remark_on_site(resolver, SDTPROBE_WARNING, "part of the results",
			       "%s has %zu results, and $retval is only %sthe first", name,
			       prototype->results.count,
			       frame.results->kind == LOCATION_PIECES ? "the first register of "
								      : "");
	else if (frame.results->kind == LOCATION_PIECES)
		remark_on_site(resolver, SDTPROBE_WARNING, "part of the results",
			       "%s returns %s, and $retval is only its first register", name,
			       spelling);
}
