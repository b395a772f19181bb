// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Lists a target's functions (-F), under the names that a probe would take.
 *
 * Demangling is the slow part, so the symbols are named and filtered in parallel, each into its own
 * slot of an array. They are then sorted by name, and those that share one are told apart by
 * signature or by version.
 */
#include "base/parallel.h"
#include "resolve/browse/browse.h"

#include "program/elf/names.h"
#include "syntax/filter.h"

/* threads_for() measures work in bytes to inflate. Demangling one name costs about this many. */
#define DEMANGLING_IN_BYTES 256

struct listed {
	const char *name;
	const struct symbol *symbol;
	bool needs_debuginfo; /* for its name, since the symbol does not demangle */
};

struct lister {
	struct arena *arena;
	const struct sdtprobe_list_opts *opts;
	const struct filter *filter;	 /* or NULL, which hides reserved names */
	struct VEC(struct listed) found; /* a slot for each symbol; no name if it is not listed */
	struct strings names;		 /* the result */
	struct target *target;
	const struct symbols *symbols;
};

static int by_name(const void *a, const void *b)
{
	return strcmp(((const struct listed *)a)->name, ((const struct listed *)b)->name);
}

/* Whether the name starts with '_' in the source. Every mangled name does, which does not count. */
static bool is_reserved(struct arena *arena, const char *name, bool is_raw, enum part_kind kind)
{
	if (is_raw)
		return *source_name(arena, name, false) == '_';
	return *name == '_' && !(kind == PART_SPLIT && is_mangled(name));
}

static bool is_wanted(struct arena *arena, const struct lister *lister, const char *name,
		      bool is_raw, enum part_kind kind)
{
	return lister->filter ? filter_passes(lister->filter, name)
			      : !is_reserved(arena, name, is_raw && lister->opts->raw_names, kind);
}

/* Fills in the symbol's slot in lister->found, if it is to be listed. It runs in any thread. */
static void name_symbol(struct arena *thread_arena, size_t index, void *data)
{
	const struct lister *lister = data;
	const struct symbol *symbol = &lister->symbols->all.at[index];
	/*
	 * Thunks and guards (_ZT, _ZG) stay mangled: a probe would not take
	 * "virtual thunk to f".
	 */
	bool is_raw = is_mangled(symbol->name) &&
		      (lister->opts->raw_names || strchr("TG", symbol->name[2]));
	enum part_kind kind;
	size_t length = split_suffixes(symbol->name, &kind);
	const char *name = symbol->name;

	if (!symbol_is_code(symbol) || kind == PART_COLD || kind == PART_HELPER || symbol->is_thumb)
		return;
	if (is_raw)
		name = text_slice(thread_arena, name, length);
	else if (kind != PART_SPLIT)
		name = (is_mangled(name) ? demangled_name : source_name)(thread_arena, name, false);
	if (!name || is_wanted(thread_arena, lister, name, is_raw, kind))
		lister->found.at[index] = (struct listed){ name, symbol, !name };
}

/* Names a symbol that does not demangle. libdw is not thread-safe, so this is done afterwards. */
static void name_from_debuginfo(struct lister *lister, struct listed *listed)
{
	const char *name =
		target_function_name(lister->arena, lister->target, listed->symbol, false);

	/* A name that stays mangled is listed as it is, and not hidden as a reserved one. */
	if ((is_mangled(name) && !lister->filter) ||
	    is_wanted(lister->arena, lister, name, false, PART_WHOLE))
		listed->name = name;
}

/*
 * Lists the symbols from @first to before @end, which share a name. A signature or a version is
 * added only where the name has several.
 */
static void add_namesakes(struct lister *lister, const struct listed *first,
			  const struct listed *end)
{
	struct strings *names = &lister->names;
	const struct symbol *versioned = NULL;
	bool has_versions = false, has_overloads = false;

	for (const struct listed *each = first; each < end; each++) {
		has_overloads |= !equal(each->symbol->name, first->symbol->name) &&
				 !lister->opts->raw_names &&
				 mangling_of(each->symbol->name) == MANGLING_CXX;
		has_versions |= versioned && each->symbol->version &&
				equal(each->symbol->name, versioned->name) &&
				!equal(each->symbol->version, versioned->version);
		versioned = each->symbol->version ? each->symbol : versioned;
	}
	if (has_overloads) {
		struct strings signatures = {};

		for (const struct listed *each = first; each < end; each++)
			vec_push(lister->arena, &signatures,
				 target_function_name(lister->arena, lister->target, each->symbol,
						      true));
		strings_sort_unique(&signatures);
		vec_each(signature, &signatures)
			vec_push(lister->arena, names,
				 signatures.count > 1 ? *signature : first->name);
		return;
	}
	if (!has_versions)
		vec_push(lister->arena, names, first->name);
	for (const struct listed *each = first; has_versions && each < end; each++)
		if (each->symbol->version)
			vec_push(lister->arena, names,
				 text_format(lister->arena, "%s@%s%s", each->name,
					     each->symbol->is_default_version ? "@" : "",
					     each->symbol->version));
}

static void list_target(struct lister *lister, struct target *target)
{
	struct symbols *symbols = target_symbols(target);
	struct plt_stubs stubs = {};

	lister->target = target;
	lister->symbols = symbols;
	lister->found.at = arena_alloc(lister->arena, symbols->all.count, sizeof(struct listed));
	lister->found.count = symbols->all.count;
	run_pieces(lister->arena, threads_for(target_mangled(target)->count * DEMANGLING_IN_BYTES),
		   symbols->all.count, name_symbol, lister);
	vec_each(each, &lister->found)
		if (each->needs_debuginfo)
			name_from_debuginfo(lister, each);
	vec_keep(each, &lister->found, each->name);
	vec_sort(&lister->found, by_name);
	for (size_t start = 0, end; start < lister->found.count; start = end) {
		for (end = start + 1;
		     end < lister->found.count &&
		     equal(lister->found.at[end].name, lister->found.at[start].name);)
			end++;
		add_namesakes(lister, lister->found.at + start, lister->found.at + end);
	}
	/* PLT stubs have no symbols, and are listed only if the filter mentions them. */
	if (lister->opts->filter && strstr(lister->opts->filter, "plt"))
		stubs = target_plt_stubs(target);
	vec_each(stub, &stubs) {
		const char *name = text_format(lister->arena, "%s@plt", stub->slot->symbol);

		if (filter_passes(lister->filter, name))
			vec_push(lister->arena, &lister->names, name);
	}
	strings_sort_unique(&lister->names);
}

err_t browse_functions(struct resolver *resolver, const struct sdtprobe_list_opts *opts,
		       sdtprobe_function_fn *each, void *data)
{
	const struct filter *filter = NULL;

	if (opts->filter)
		TRY(parse_filter(resolver->arena, opts->filter, &filter));
	vec_each(target, &resolver->targets->all) {
		SCRATCH(scratch, resolver->arena);
		struct lister lister = { .arena = scratch, .opts = opts, .filter = filter };

		list_target(&lister, *target);
		if (!target_symbols(*target)->all.count && resolver->targets->all.count == 1)
			say(resolver->context, SDTPROBE_NOTE,
			    "%s has no symbols: it is stripped, and no debug file was found",
			    (*target)->name);
		vec_each(name, &lister.names)
			each(&(struct sdtprobe_function){ *name, (*target)->file.path }, data);
	}
	return NULL;
}
