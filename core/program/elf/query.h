/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Whether a symbol is one that a typed name means. */
#pragma once

#include "program/elf/names.h"

/* A function's name as it was asked for. */
struct name_query {
	struct arena *arena;
	const char *text;
	const char *name;	  /* without the signature */
	const char *signature;	  /* or NULL */
	const char *identifier;	  /* the last component, without template arguments */
	const char *hint;	  /* what any fitting mangled name contains */
	const char *std_function; /* as asked, if name and signature have std typedefs spelt out */
	bool is_glob;
	bool has_template_arguments;
};

struct name_query name_query(struct arena *arena, const char *text, bool as_glob);

enum fit {
	FIT_UNKNOWN = -1, /* the symbol does not demangle far enough to tell */
	FIT_NONE,
	FIT_VERSIONED, /* but for an inline namespace, and perhaps leading scopes */
	FIT_TAIL,      /* but for leading scopes */
	FIT_LOOSE,     /* but for const in the signature */
	FIT_EXACT,
};

/* @symbol may be mangled and carry suffixes. On a fit, *function is the generic name. */
enum fit name_fit(const struct name_query *query, const char *symbol, const char **function);
/* The same for a name from elsewhere. @with_signature is NULL if the parameters are not known. */
enum fit spelt_name_fit(const struct name_query *query, const char *name,
			const char *with_signature, const char **function);
