/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Between the names that people write and those in symbol tables. */
#pragma once

#include "base/text.h"

enum part_kind {
	PART_WHOLE,
	PART_CLONE,   /* a whole function, with a calling convention of its own */
	PART_RESUMED, /* of a coroutine: entered when it goes on or ends, not when it is called */
	PART_SPLIT,   /* .part: the half that the first half calls */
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
/* As the language writes it, with the parameters if @with_signature. Keeps no suffixes. */
const char *source_name(struct arena *arena, const char *symbol, bool with_signature);
/* Without template arguments and ABI tags: the name that all instances share. */
const char *generic_name(struct arena *arena, const char *name);

/* A function's name as it was asked for. */
struct name_query {
	struct arena *arena;
	const char *text;
	const char *name;	/* without the signature */
	const char *signature;	/* or NULL */
	const char *identifier; /* the last component, without template arguments */
	const char *hint;	/* what any fitting mangled name contains */
	bool is_glob;
	bool has_template_arguments;
};

struct name_query name_query(struct arena *arena, const char *text, bool as_glob);

enum fit {
	FIT_NONE,
	FIT_TAIL,  /* but for leading scopes */
	FIT_LOOSE, /* but for const in the signature */
	FIT_EXACT,
};

/* @symbol may be mangled and carry suffixes. On a fit, *function is the generic name. */
enum fit name_fit(const struct name_query *query, const char *symbol, const char **function);
