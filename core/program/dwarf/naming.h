/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The names of functions from DWARF alone, for when there is no symbol or it does not demangle. */
#pragma once

#include "program/dwarf/debuginfo.h"

/*
 * The function's name with its scopes, as demangled_name() would give it. @with_signature adds the
 * parameters' types, and then the result is NULL if one is unknown or cannot be spelt that way.
 */
const char *source_name_of_copy(struct arena *arena, const struct function_copy *copy,
				bool with_signature);
/*
 * The qualified names of the definitions of @identifier that have no copy in the file. @scope is as
 * for debuginfo_named_in().
 */
struct strings debuginfo_without_code(struct debuginfo *debuginfo, const char *identifier,
				      const char *scope);
