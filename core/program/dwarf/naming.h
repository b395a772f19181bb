/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The names of functions from DWARF alone, for where a symbol does not demangle or is gone. */
#pragma once

#include "program/dwarf/debuginfo.h"

/* As demangled_name() would give it. NULL if the type of a parameter cannot be spelt that way. */
const char *source_name_of_copy(struct arena *arena, const struct function_copy *copy,
				bool with_signature);
/* The qualified names of the definitions of @identifier that have no copy in the file. */
struct strings debuginfo_without_code(struct debuginfo *debuginfo, const char *identifier);
