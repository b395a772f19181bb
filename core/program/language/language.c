// SPDX-License-Identifier: LGPL-2.1-or-later
/* The descriptors of C and C++. go.c and rust.c have the others. */
#include "program/language/language.h"

#include "program/elf/names.h"

err_t find_c_convention(const struct function_facts *function, const struct convention **convention)
{
	*convention = &function->arch->c;
	return NULL;
}

const struct variable *parameter_by_position(const struct prototype *prototype, uint64_t number)
{
	return number <= prototype->parameters.count ? &prototype->parameters.at[number - 1] : NULL;
}

const struct variable *parameter_in_c_slot(const struct function_facts *function,
					   const struct prototype *prototype,
					   const struct location *slot)
{
	const struct location *places =
		abi_place_parameters(function->arena, function->arch, prototype);

	for (size_t i = 0; slot->expr && i < prototype->parameters.count; i++)
		if (places[i].kind == slot->kind && expr_equal(places[i].expr, slot->expr) &&
		    prototype->parameters.at[i].type->size <= function->arch->word_size)
			return &prototype->parameters.at[i];
	return NULL;
}

static const struct variable *c_parameter_for_argument(const struct function_facts *function,
						       const struct prototype *prototype,
						       uint64_t number)
{
	struct location slot = abi_integer_argument(function->arena, function->arch,
						    &function->arch->c, number - 1);

	return parameter_in_c_slot(function, prototype, &slot);
}

const char *place_c_result(const struct function_facts *function, const struct prototype *prototype,
			   struct variable *result)
{
	result->type = prototype->result;
	result->location = abi_place_result(function->arena, function->arch, prototype);
	return NULL;
}

const char *scope_with_colons(struct arena *arena, const struct function_copy *copy)
{
	const char *name = copy->linkage_name && is_mangled(copy->linkage_name)
				   ? source_name(arena, copy->linkage_name, false)
				   : qualified_name_of_copy(copy);
	const char *end = strrchr(name, ':');

	return end ? text_slice(arena, name, end + 1 - name) : "";
}

#define AS_IN_C                                                                             \
	.convention = CONVENTION_C, .find_convention = find_c_convention,                   \
	.parameter_for_argument = c_parameter_for_argument, .place_result = place_c_result, \
	.enclosing_scope = scope_with_colons, .recognise = recognise_cxx

static const struct language c_language = { AS_IN_C, .may_be_assembler = true,
					    .marks_every_statement = true };
static const struct language cxx_language = { AS_IN_C,
					      .return_hazard = "an exception may pass through it",
					      .has_coroutines = true };
static const struct language unknown_language = { AS_IN_C, .may_be_any = true };

const struct language *language_with_id(enum language_id id)
{
	static const struct language *const languages[] = {
		[LANGUAGE_UNKNOWN] = &unknown_language, [LANGUAGE_C] = &c_language,
		[LANGUAGE_CXX] = &cxx_language,		[LANGUAGE_RUST] = &rust_language,
		[LANGUAGE_GO] = &go_language,
	};

	return languages[id];
}
