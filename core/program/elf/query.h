/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Decides whether a symbol is one that a typed function name means, and how closely it fits. */
#pragma once

#include "program/elf/names.h"

/* A function's name as the user gave it, taken apart once for comparison with many symbols. */
struct name_query {
	struct arena *arena;
	const char *text;	/* as typed: "shop::Cart::add<int>(int)" */
	const char *name;	/* without the signature: "shop::Cart::add<int>" */
	const char *signature;	/* "(int)", or NULL */
	const char *identifier; /* the last component, without template arguments */
	const char *hint;	/* what any fitting mangled name contains; may be "" */
	const char *scope_hint; /* likewise from its scope, for the names that start with _Z */
	/*
	 * Set if the text mentions std::, in which case name and signature have typedefs such as
	 * std::string spelt out. It is the generic name with those as they were typed.
	 */
	const char *std_function;
	bool is_glob;
	bool has_template_arguments;
};

struct name_query name_query(struct arena *arena, const char *text, bool as_glob);

/* From worst to best, so that fits can be compared. */
enum fit {
	FIT_UNKNOWN = -1, /* the symbol does not demangle far enough to tell */
	FIT_NONE,
	FIT_VERSIONED, /* the query omits an inline namespace, and perhaps leading scopes */
	FIT_TAIL,      /* the query omits leading scopes */
	FIT_LOOSE,     /* the signatures differ only in const */
	FIT_EXACT,
};

/* @symbol may be mangled and carry suffixes. On a fit, *function is the generic name. */
enum fit name_fit(const struct name_query *query, const char *symbol, const char **function);
/*
 * The same for a name that is not mangled, such as one from DWARF. @with_signature is that name
 * with its parameters, or NULL if they are not known.
 */
enum fit spelt_name_fit(const struct name_query *query, const char *name,
			const char *with_signature, const char **function);
