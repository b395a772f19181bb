// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Go's descriptor: its parameters and results, by the register convention in arch/go_abi.c.
 *
 * The convention needs every parameter, and DWARF leaves some out: always a generic function's
 * dictionary, and in Go 1.19 those named _ and a wrapper's receiver. The runtime's table says how
 * many bytes they all take, which shows whether the list is whole.
 */
#include "program/arch/go_abi.h"
#include "program/elf/names.h"
#include "program/language/language.h"

/* Minor versions of Go. */
#define GOROUTINE_IN_REGISTER_SINCE 17
#define DICTIONARY_FOLLOWS_RECEIVER_SINCE 20
#define LISTS_BLANK_PARAMETERS_BY 24

/* x86-64 changed to registers in 1.17, and all those with a link register had by 1.19. */
static bool uses_registers(const struct function_facts *function)
{
	return function->arch->go.arguments.count &&
	       function->go_version >= (arch_has_link_register(function->arch) ? 19 : 17);
}

static bool has_known_convention(const struct function_facts *function)
{
	const struct convention *go = &function->arch->go;

	return go->arguments.count ? uses_registers(function) : go->frame_offset != 0;
}

static err_t find_convention(const struct function_facts *function,
			     const struct convention **convention)
{
	*convention = &function->arch->go;
	return uses_registers(function)
		       ? NULL
		       : fail(SDTPROBE_EREFUSED,
			      "this version of Go may pass arguments on the stack: use $stackN");
}

/* How many parameters come before the dictionary, or SIZE_MAX if there is none. */
static size_t dictionary_index(const struct function_facts *function, const char *name)
{
	enum go_generic_kind kind = go_generic_kind(name);

	if (kind != GO_SHAPE_FUNCTION && kind != GO_SHAPE_METHOD)
		return SIZE_MAX;
	return kind == GO_SHAPE_METHOD && function->go_version >= DICTIONARY_FOLLOWS_RECEIVER_SINCE;
}

static const char *warn_of_dictionary(const struct function_facts *function)
{
	const struct symbol *symbol = function->symbol;
	size_t index = symbol ? dictionary_index(function, symbol->name) : SIZE_MAX;

	if (index == SIZE_MAX)
		return NULL;
	return text_format(function->arena,
			   "%s is generic, so %s is Go's dictionary of its types, and no parameter",
			   generic_name(function->arena, symbol->name),
			   index ? "the $argN after its receiver" : "$arg1");
}

/* frame->parameters has one place for each parameter of @prototype, and none for the dictionary. */
static bool place_around_dictionary(const struct function_facts *function,
				    const struct prototype *prototype, struct go_frame *frame)
{
	size_t index = dictionary_index(function, function->copy->name),
	       count = prototype->parameters.count;
	struct prototype whole = { .results = prototype->results };
	const struct arch *arch = function->arch;
	struct arena *arena = function->arena;

	for (size_t i = 0; i <= count; i++) {
		if (i == index)
			vec_push(arena, &whole.parameters,
				 (struct variable){ .type = type_plain(arena, TYPE_POINTER,
								       arch->word_size, false) });
		if (i < count)
			vec_push(arena, &whole.parameters, prototype->parameters.at[i]);
	}
	if (!has_known_convention(function) || !go_place(arena, arch, &whole, frame))
		return false;
	if (index < count)
		memmove(&frame->parameters[index], &frame->parameters[index + 1],
			(count - index) * sizeof(*frame->parameters));
	return true;
}

static const struct location *first_piece(const struct location *location)
{
	return location->kind == LOCATION_PIECES && location->pieces.count
		       ? &location->pieces.at[0].location
		       : location;
}

/*
 * Of a value on the stack, Go may give the place of any one part, so only registers are compared.
 */
static bool contradicts(const struct location *said, const struct location *placed)
{
	said = first_piece(said);
	placed = first_piece(placed);
	return location_sum(said).base && location_sum(placed).base &&
	       location_register(said) != location_register(placed);
}

/* False unless the runtime's table bears the whole frame out. */
static bool place_for_certain(const struct function_facts *function,
			      const struct prototype *prototype, struct go_frame *frame)
{
	struct go_function listed;

	/* Assembly, and the .abi0 wrappers that lead to it, take their arguments on the stack. */
	if (function->copy->parent ||
	    (function->symbol && ends_with(function->symbol->name, ".abi0")) ||
	    !go_function_at(function->go_table, function->entry, &listed) || listed.is_assembly ||
	    !place_around_dictionary(function, prototype, frame) ||
	    frame->size != listed.frame_size)
		return false;
	/* A small parameter that is not listed could hide in the padding. */
	return !frame->has_padding || function->go_version >= LISTS_BLANK_PARAMETERS_BY;
}

static void place_parameters(const struct function_facts *function, struct prototype *prototype)
{
	struct variables *parameters = &prototype->parameters;
	struct go_frame frame;

	if (!place_for_certain(function, prototype, &frame))
		return;
	for (size_t i = 0; i < parameters->count; i++)
		if (contradicts(&parameters->at[i].location, &frame.parameters[i]))
			return;
	for (size_t i = 0; i < parameters->count; i++)
		parameters->at[i].location = frame.parameters[i];
}

static int integer_register_of(const struct location *location)
{
	return location->kind == LOCATION_VALUE ? location_register(location) : NO_REGISTER;
}

static const struct variable *parameter_for_argument(const struct function_facts *function,
						     const struct prototype *prototype,
						     uint64_t number)
{
	const struct register_list *registers = &function->arch->go.arguments;
	const struct function_copy *copy = function->copy;
	struct go_frame frame;

	/* Anything else here is C that came in through cgo. */
	if (!copy || !copy->parent || copy->language != LANGUAGE_GO)
		return parameter_by_position(prototype, number);
	if (number > registers->count || !place_around_dictionary(function, prototype, &frame))
		return NULL;
	for (size_t i = 0; i < prototype->parameters.count; i++)
		if (integer_register_of(&frame.parameters[i]) == registers->at[number - 1])
			return &prototype->parameters.at[i];
	return NULL;
}

static err_t check_result(const struct function_facts *function, bool may_have_been_changed)
{
	if (uses_registers(function) && !may_have_been_changed)
		return NULL;
	return fail(SDTPROBE_EREFUSED, "this Go function may return its results on the stack");
}

/* $retval is the first result register, which may hold only a part of what is returned. */
static const char *place_result(const struct function_facts *function,
				const struct prototype *prototype, struct variable *result)
{
	struct arena *arena = function->arena;
	const struct type *type = prototype->result;
	const char *name = generic_name(arena, function->copy->name);
	const char *spelling = after_prefix(type_spelling(type), "struct ") ?: type_spelling(type);
	struct go_frame frame;

	result->type = type->kind == TYPE_STRUCT ? NULL : type;
	if (type->kind == TYPE_VOID)
		result->location = location_missing("the function returns nothing");
	else if (!go_place(arena, function->arch,
			   &(struct prototype){ .results = prototype->results }, &frame) ||
		 integer_register_of(first_piece(frame.results)) == NO_REGISTER ||
		 type->kind == TYPE_ARRAY)
		result->location = location_missing("the result is not in an integer register");
	else if (prototype->results.count > 1)
		return text_format(arena, "%s has %zu results, and $retval is only %sthe first",
				   name, prototype->results.count,
				   frame.results->kind == LOCATION_PIECES ? "the first register of "
									  : "");
	else if (frame.results->kind == LOCATION_PIECES)
		return text_format(arena, "%s returns %s, and $retval is only its first register",
				   name, spelling);
	return NULL;
}

/* Appends the pieces of one result, and pads them to its size. */
static void add_pieces(struct arena *arena, struct location *all, const struct location *place,
		       uint64_t bits)
{
	if (place->kind != LOCATION_PIECES) {
		vec_push(arena, &all->pieces, (struct piece){ *place, bits });
		return;
	}
	vec_each(piece, &place->pieces) {
		vec_push(arena, &all->pieces, *piece);
		bits -= piece->bit_size;
	}
	vec_push(arena, &all->pieces, (struct piece){ location_missing("it is padding"), bits });
}

/* Results start again from the first register, but on the stack they come after the parameters. */
static bool place_all_results(const struct function_facts *function,
			      const struct prototype *prototype, struct variable *results)
{
	struct location all = { .kind = LOCATION_PIECES };
	struct arena *arena = function->arena;
	struct members members = {};
	struct go_frame frame;
	bool is_certain = place_for_certain(function, prototype, &frame);
	uint64_t bits = 0;

	if (!prototype->results.count ||
	    (!is_certain &&
	     !go_place(arena, function->arch, &(struct prototype){ .results = prototype->results },
		       &frame)))
		return false;
	for (size_t i = 0; i < prototype->results.count; i++) {
		const struct type *type = prototype->results.at[i].type;

		if (frame.results[i].kind == LOCATION_MEMORY &&
		    (!is_certain || function->has_returned))
			frame.results[i] = location_missing(
				"it is on the stack, at a place that is not certain");
		vec_push(arena, &members, (struct member){ .type = type, .bit_offset = bits });
		add_pieces(arena, &all, &frame.results[i], 8 * type->size);
		bits += 8 * type->size;
	}
	results->type = members.count > 1 ? type_of_results(arena, &members) : members.at[0].type;
	results->location = members.count > 1 ? all : frame.results[0];
	return true;
}

static int goroutine_register(const struct function_facts *function)
{
	return function->go_version >= GOROUTINE_IN_REGISTER_SINCE
		       ? function->arch->goroutine_register
		       : NO_REGISTER;
}

/* A package's path may hold dots before its last slash: "example.com/shop/cart.Add". */
static const char *package_of(struct arena *arena, const struct function_copy *copy)
{
	const char *end = strchr(base_name(copy->name), '.');

	return end ? text_slice(arena, copy->name, end + 1 - copy->name) : "";
}

/*
 * Go names a closure after the function around it, as in main.work.func1. Since Go 1.22 those that
 * it makes for defer, go and a range over a function have suffixes of their own.
 */
static bool is_closure_name(const char *name)
{
	static const char *const suffixes[] = { ".func", ".deferwrap", ".gowrap", "-range" };

	/* A number follows the suffix, which tells it from the same letters in a package's path. */
	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++)
		for (const char *at = name; (at = strstr(at, suffixes[i])); at++)
			if (is_digit(at[strlen(suffixes[i])]))
				return true;
	return false;
}

const struct language go_language = {
	.convention = CONVENTION_OWN,
	.find_convention = find_convention,
	.argument_warning = warn_of_dictionary,
	.parameter_for_argument = parameter_for_argument,
	.place_parameters = place_parameters,
	.check_result = check_result,
	.place_result = place_result,
	.place_all_results = place_all_results,
	.recognise = recognise_go,
	.has_safe_pointers = true,
	.return_hazard = "Go moves its stacks",
	.flow_register = goroutine_register,
	.keeps_inlined_calls = true,
	.never_unrolls = true,
	.is_closure_name = is_closure_name,
	.has_packages = true,
	.enclosing_scope = package_of,
};
