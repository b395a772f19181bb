/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Turns the names in symbol tables into those that people write: demangling, compilers' suffixes
 * and template arguments. names.c has a worked example.
 */
#pragma once

#include "base/text.h"

/*
 * How a symbol's code relates to the function in the source. If a symbol has several suffixes, the
 * one that is latest in this list decides.
 */
enum part_kind {
	PART_WHOLE,  /* the function, with its usual calling convention */
	PART_CLONE,  /* a whole function, with a calling convention of its own */
	PART_HELPER, /* no call enters it: a resumed coroutine, an OpenMP region, a resolver */
	PART_SPLIT,  /* .part: the rest of a function, called by its first lines */
	PART_COLD,   /* .cold: unlikely paths, moved away and reached by a jump */
};

/* The length of @symbol without the compiler's suffixes, and in *kind what they mean. */
size_t split_suffixes(const char *symbol, enum part_kind *kind);

enum mangling {
	MANGLING_NONE,
	MANGLING_CXX,
	MANGLING_RUST,
};

/* Whether mangling_of() would give any, which is much quicker to tell than which. */
bool is_mangled(const char *symbol);
enum mangling mangling_of(const char *symbol);
/* As the language writes it, with the parameters if @with_signature. NULL if that fails. */
const char *demangled_name(struct arena *arena, const char *symbol, bool with_signature);
/*
 * For a function template that does not demangle: its scopes and name, without its own template
 * arguments. NULL if they cannot be told.
 */
const char *template_name(struct arena *arena, const char *symbol);
/*
 * The best name that the symbol alone gives: demangled_name(), else template_name(), else the
 * symbol itself. The compiler's suffixes are dropped.
 */
const char *source_name(struct arena *arena, const char *symbol, bool with_signature);
/* For messages and lists: demangled, but keeping a suffix that marks only a part of a function. */
const char *shown_name(struct arena *arena, const char *symbol);
/* Without template arguments and ABI tags: the name that all copies share. */
const char *generic_name(struct arena *arena, const char *name);
/* The length of a function's unqualified name, as DWARF has it, without its template arguments. */
size_t identifier_length(const char *name);
/* The bracket that closes the <, [ or ( at @open, or NULL. */
const char *closing_bracket(const char *open);
