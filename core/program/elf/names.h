/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Between the names that people write and those in symbol tables. */
#pragma once

#include "base/text.h"

enum part_kind {
	PART_WHOLE,
	PART_CLONE,  /* a whole function, with a calling convention of its own */
	PART_HELPER, /* no call enters it: a resumed coroutine, an OpenMP region, a resolver */
	PART_SPLIT,  /* .part: the half that the first half calls */
	PART_COLD,
};

/* How much of @symbol is the source's name, and what the compiler's suffixes say. */
size_t split_suffixes(const char *symbol, enum part_kind *kind);

enum mangling {
	MANGLING_NONE,
	MANGLING_CXX,
	MANGLING_RUST,
};

enum mangling mangling_of(const char *symbol);
/* As the language writes it, with the parameters if @with_signature. NULL if that fails. */
const char *demangled_name(struct arena *arena, const char *symbol, bool with_signature);
/*
 * For a function template that does not demangle: its scopes and name, without its own template
 * arguments. NULL if they cannot be told.
 */
const char *template_name(struct arena *arena, const char *symbol);
/* The best that the symbol alone gives: one of those two, or else itself. Keeps no suffixes. */
const char *source_name(struct arena *arena, const char *symbol, bool with_signature);
/* For a reader: demangled, with the suffixes that tell a part from its function. */
const char *shown_name(struct arena *arena, const char *symbol);
/* Without template arguments and ABI tags: the name that all copies share. */
const char *generic_name(struct arena *arena, const char *name);
/* The length of a function's unqualified name, as DWARF has it, without its template arguments. */
size_t identifier_length(const char *name);
/* Of the <, [ or ( at @open, or NULL. */
const char *closing_bracket(const char *open);
