// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Finds all the code in one target that a call of a named function can enter.
 *
 * The problem. One function in the source can be many things in the file, and neither the symbol
 * table nor DWARF lists them all. For "parse" there may be:
 *
 *	parse			its symbol, perhaps in several versions		probed
 *	parse.constprop.0	a clone, which some callers call instead	probed
 *	(no symbol)		a copy that is inlined in a caller		probed
 *	parse.part.0		the later half, called by the first half	not probed
 *	parse.cold		its unlikely blocks, which are jumped to	not probed
 *
 * The last two are reached only by a call that has been counted already. The symbol may also be an
 * IFUNC, whose code only chooses an implementation when the program is loaded; then all the
 * implementations are probed. Or it may be an alias, whose inlined copies DWARF has under the
 * function's other name.
 *
 * The method.
 *
 * 1. A name with a compiler's suffix, such as parse.cold, means just that symbol if it exists.
 * 2. Otherwise the symbols give the out-of-line copies. In the kernel, sys_NAME also means the
 *    architecture's wrappers of that system call.
 * 3. DWARF adds the inlined copies, and out-of-line ones without a fitting symbol: first those of
 *    that name, and then those of any function that a matching symbol is an alias of.
 * 4. What may have been missed is reported: the inlined first half of a split function where DWARF
 *    is not used, and functions whose names cannot be demangled.
 * 5. If nothing was found, the name may be a label in assembly code.
 *
 * Last, the matches are narrowed to the source file that the point names, if it names one, and Go's
 * wrappers are dropped (go_wrappers.c).
 */
#include "resolve/place/matches.h"

#include "base/match.h"
#include "program/dwarf/naming.h"
#include "resolve/place/go_wrappers.h"

struct search {
	struct resolver *resolver;
	struct target *target;
	const struct point *point;
	struct name_query query;
	size_t prefix_length; /* of a prefix such as __x64_, left off the names of matches */
	const char *version;  /* the symbol version that was asked for, or NULL */
	struct matches *matches;
	size_t first;	    /* the index of this target's first match */
	struct map claimed; /* the entries and the inlined copies that have been dealt with */
	struct matches later_halves; /* the fitting .part symbols */
	struct map glob_verdicts;    /* by the address of a mangled name: whether it fits */
	struct symbol_refs undecided_symbols; /* they may fit, but do not demangle */
	struct strings undecided_names;	      /* those that DWARF cannot decide on either */
};

static void add_match(struct search *search, const char *function, enum fit fit, struct spot spot)
{
	spot.target = search->target;
	vec_push(search->resolver->arena, search->matches,
		 (struct match){
			 .function = function + search->prefix_length, .fit = fit, .spot = spot });
}

static void add_entry(struct search *search, const char *function, enum fit fit,
		      const struct symbol *symbol)
{
	vaddr_t entry = symbol_entry(symbol);

	set_add_number(search->resolver->arena, &search->claimed, symbol->address);
	add_match(search, function, fit,
		  (struct spot){
			  .kind = SPOT_ENTRY, .address = entry, .entry = entry, .symbol = symbol });
}

/* An IFUNC's own code runs only when the symbol is bound. Calls enter the implementations. */
static void add_ifunc(struct search *search, const char *function, enum fit fit,
		      const struct symbol *symbol)
{
	struct arena *arena = search->resolver->arena;
	struct addresses found;
	err_t error = ifunc_implementations(search->target->program, symbol->address, &found);

	set_add_number(arena, &search->claimed, symbol->address);
	if (error) {
		add_match(search, function, fit, (struct spot){ .symbol = symbol });
		vec_last(search->matches)->problem = error_text(arena, error);
		return;
	}
	vec_each(address, &found) {
		add_match(search, function, fit,
			  (struct spot){ .kind = SPOT_ENTRY,
					 .address = *address,
					 .entry = *address,
					 .symbol = symbols_function_at(
						 target_symbols(search->target), *address),
					 .is_implementation = true });
		vec_last(search->matches)->named_by = symbol;
	}
}

static bool has_wanted_version(const struct search *search, const struct symbol *symbol)
{
	return !search->version ||
	       (equal(symbol->version, search->version) &&
		(symbol->is_default_version || !search->point->is_default_version));
}

static void consider_symbol(struct search *search, const struct symbol *symbol)
{
	enum part_kind kind;
	const char *function;
	enum fit fit;

	if (!symbol_is_code(symbol) || !has_wanted_version(search, symbol))
		return;
	fit = name_fit(&search->query, symbol->name, &function);
	if (!fit)
		return;
	split_suffixes(symbol->name, &kind);
	if (fit == FIT_UNKNOWN) {
		if (kind <= PART_CLONE)
			vec_push(search->resolver->arena, &search->undecided_symbols, symbol);
	} else if (kind == PART_SPLIT)
		vec_push(search->resolver->arena, &search->later_halves,
			 (struct match){ .function = function,
					 .fit = fit,
					 .spot = { .target = search->target, .symbol = symbol } });
	else if (symbol->kind == SYMBOL_IFUNC)
		add_ifunc(search, function, fit, symbol);
	else if (kind <= PART_CLONE)
		add_entry(search, function, fit, symbol);
}

/* A plain name can be looked up by its stem, but any mangled symbol may demangle to it too. */
static void search_symbols(struct search *search)
{
	struct symbols *symbols = target_symbols(search->target);
	struct symbol_refs candidates;

	if (search->query.is_glob) {
		vec_each(symbol, &symbols->all)
			consider_symbol(search, symbol);
		return;
	}
	candidates = symbols_with_stem(symbols, search->query.name);
	vec_each(symbol, &candidates)
		consider_symbol(search, *symbol);
	candidates = is_mangled(search->query.name) ? (struct symbol_refs){}
						    : *target_mangled(search->target);
	vec_each(symbol, &candidates)
		consider_symbol(search, *symbol);
}

/*
 * Takes the symbols that are spelt exactly as asked: functions such as f.cold and f.isra.0, or with
 * @labels the labels in assembly code. Returns whether the target has any match.
 */
static bool search_exact_symbols(struct search *search, bool labels)
{
	struct symbol_refs found =
		symbols_with_stem(target_symbols(search->target), search->point->name);
	const struct program *program = search->target->program;

	vec_each(each, &found) {
		const struct symbol *symbol = *each;
		enum part_kind kind;

		if (!equal(symbol->name, search->point->name) ||
		    (labels ? symbol->kind != SYMBOL_LABEL ||
				      (program && !binary_is_code(program->binary, symbol->address))
			    : !symbol_is_code(symbol)))
			continue;
		add_entry(search, source_name(search->resolver->arena, symbol->name, false),
			  FIT_EXACT, symbol);
		split_suffixes(symbol->name, &kind);
		/* These are jumped to and not called, so what holds at an entry does not hold. */
		if (kind == PART_COLD || (labels && symbol->is_local))
			vec_last(search->matches)->spot.kind = SPOT_CHOSEN;
	}
	return search->matches->count > search->first;
}

/* For NAME@plt. The stubs have no symbols, so one is made up for each. */
static void search_plt_stubs(struct search *search)
{
	struct plt_stubs stubs = target_plt_stubs(search->target);

	vec_each(stub, &stubs) {
		struct arena *arena = search->resolver->arena;
		const char *function;
		enum fit fit = name_fit(&search->query, stub->slot->symbol, &function);

		if (fit > FIT_NONE)
			add_entry(
				search, function, fit,
				arena_make(arena, struct symbol,
					   .name = text_format(arena, "%s@plt", stub->slot->symbol),
					   .address = stub->address));
	}
}

/* For a function whose linkage name does not demangle: its name is put together from DWARF. */
static enum fit fit_by_dwarf_name(struct search *search, const struct function_copy *copy,
				  const char **function)
{
	struct arena *arena = search->resolver->arena;
	const char *name = source_name_of_copy(arena, copy, false);
	enum fit fit = spelt_name_fit(
		&search->query, name,
		search->query.signature ? source_name_of_copy(arena, copy, true) : NULL, function);

	if (fit == FIT_UNKNOWN)
		vec_push(arena, &search->undecided_names, name);
	return MAXIMUM(fit, FIT_NONE);
}

static enum fit fit_of_copy(struct search *search, const struct function_copy *copy,
			    const char **function)
{
	const char *linkage = copy->linkage_name;
	enum fit fit;

	if (linkage && is_mangled(linkage)) {
		fit = name_fit(&search->query, linkage, function);
		return fit == FIT_UNKNOWN ? fit_by_dwarf_name(search, copy, function) : fit;
	}
	/* extern "C" has no scope in its symbol, whatever namespace declares it. */
	fit = copy->is_external && !linkage ? name_fit(&search->query, copy->name, function)
					    : FIT_NONE;
	fit = fit ?: name_fit(&search->query, qualified_name_of_copy(copy), function);
	if (!fit && linkage)
		fit = name_fit(&search->query, linkage, function);
	return MAXIMUM(fit, FIT_NONE);
}

static void add_match_for_copy(struct search *search, const char *function, enum fit fit,
			       const struct function_copy *copy)
{
	const struct symbol *symbol;
	enum part_kind kind = PART_WHOLE;

	if (copy->linkage_name)
		split_suffixes(copy->linkage_name, &kind);
	if (kind == PART_HELPER)
		return;
	if (copy->parent) {
		/*
		 * A wrapper, as for _FORTIFY_SOURCE, goes on to call the real function, and a
		 * rejoined part continues a call. Bit 62 keeps the key apart from addresses.
		 */
		if (!search->resolver->opts.no_inlines && !copy->is_wrapper &&
		    !copy->is_rejoined_part &&
		    set_add_number(search->resolver->arena, &search->claimed,
				   (uintptr_t)copy | UINT64_C(1) << 62))
			add_match(search, function, fit,
				  (struct spot){ .kind = SPOT_INLINED,
						 .address = copy->entry,
						 .copy = copy,
						 .view = copy->view });
		return;
	}
	/* A function in several parts need not list the one with its symbol first. */
	if (vec_find(range, &copy->ranges, map_get_number(&search->claimed, range->start)) ||
	    !set_add_number(search->resolver->arena, &search->claimed, copy->entry))
		return;
	symbol = symbols_function_at(target_symbols(search->target), copy->entry);
	if (symbol)
		split_suffixes(symbol->name, &kind);
	if (kind <= PART_CLONE && !(symbol && symbol->kind == SYMBOL_IFUNC)) {
		vaddr_t entry = copy->entry + (symbol ? symbol->entry_offset : 0);

		add_match(search, function, fit,
			  (struct spot){ .kind = SPOT_ENTRY,
					 .address = entry,
					 .entry = entry,
					 .symbol = symbol,
					 .copy = copy });
	}
}

/* Whether a glob that has scopes fits a function whose only name with scopes is DWARF's. */
static bool fits_with_scopes(const struct search *search, const struct function_names *names)
{
	SCRATCH(scratch, search->resolver->arena);
	struct name_query query = search->query;
	const char *function, *name;

	if (!strstr(query.text, "::") || !glob_matches(strrchr(query.text, ':') + 1, names->name))
		return false;
	name = scoped_name(scratch, search->target->debuginfo, names->origin, names->name);
	query.arena = scratch;
	return (strstr(name, query.scope_hint) && name_fit(&query, name, &function)) ||
	       (names->linkage_name && name_fit(&query, names->linkage_name, &function));
}

/*
 * A first filter, before fit_of_copy(). It is asked about every inlined copy in the file and
 * demangling is slow, so the answer for each mangled name is kept.
 */
static bool glob_accepts(const struct function_names *names, void *data)
{
	static char yes, no;
	struct search *search = data;
	const char *linkage = names->linkage_name, *function;
	void **verdict;

	if (!linkage || !is_mangled(linkage))
		return glob_matches(search->query.text, names->name) ||
		       fits_with_scopes(search, names);
	verdict = map_place_number(search->resolver->arena, &search->glob_verdicts,
				   (uintptr_t)linkage);
	if (!*verdict)
		*verdict = name_fit(&search->query, linkage, &function) ? &yes : &no;
	return *verdict == &yes;
}

/*
 * Adds the copies that DWARF has under the name. The matches before @symbol_end came from symbols,
 * and are given their DWARF copy on the way.
 */
static void search_by_name(struct search *search, struct debuginfo *debuginfo, size_t symbol_end)
{
	const struct name_query *query = &search->query;
	size_t enough = search->resolver->hopeless_copy_count;
	struct function_copies found =
		query->is_glob
			? debuginfo_matching(debuginfo,
					     &(struct name_test){ glob_accepts, search,
								  query->scope_hint, enough })
			: debuginfo_named_in(debuginfo, query->identifier, query->scope_hint);
	struct map out_of_line = {};

	if (query->is_glob && enough && found.count >= enough)
		search->resolver->is_hopeless = true;
	if (search->resolver->is_hopeless)
		return;
	vec_each(each, &found) {
		const char *function;
		enum fit fit = fit_of_copy(search, *each, &function);

		if (!fit)
			continue;
		add_match_for_copy(search, function, fit, *each);
		if (!(*each)->parent)
			*map_place_number(search->resolver->arena, &out_of_line, (*each)->entry) =
				(void *)*each;
	}
	for (size_t i = search->first; i < symbol_end; i++) {
		struct spot *spot = &search->matches->at[i].spot;

		if (spot->symbol && !spot->is_implementation)
			spot->copy = map_get_number(&out_of_line, spot->symbol->address);
	}
}

/*
 * For a symbol that DWARF knows under another name: adds the other copies of the function at its
 * address. That is right for an alias, but not where two identical functions were folded into one
 * body. A folded function has a definition of its own in DWARF, and an alias has none.
 */
static void search_by_alias(struct search *search, struct debuginfo *debuginfo, size_t index)
{
	struct match match = search->matches->at[index];
	const struct function_copy *copy;
	struct function_copies copies;

	if (match.problem || match.spot.copy || match.spot.is_implementation)
		return;
	copy = copy_at_spot(&search->matches->at[index].spot);
	if (!copy || copy->entry != match.spot.symbol->address || search->resolver->opts.no_inlines)
		return;
	if (!search->version && !is_mangled(match.spot.symbol->name) && !search->query.is_glob &&
	    debuginfo_defines(debuginfo, search->query.identifier)) {
		/*
		 * A weak or versioned symbol, or one for assembly code, is likely to be an alias
		 * even so. The definition is then of an inline function or of another version.
		 */
		if (!copy->lacks_types && !match.spot.symbol->version &&
		    !match.spot.symbol->is_weak)
			remark(search->resolver, SDTPROBE_WARNING,
			       "%s shares its code with %s, whose calls are counted too",
			       match.function, copy->name);
		return;
	}
	copies = copies_of_same_function(copy);
	search->prefix_length = 0;
	vec_each(other, &copies)
		add_match_for_copy(search, match.function, match.fit, *other);
}

static bool only_imports(struct search *search)
{
	return search->matches->count == search->first && !search->query.is_glob &&
	       strings_contain(&target_symbols(search->target)->imports, search->query.name);
}

static void search_dwarf(struct search *search)
{
	size_t symbol_end = search->matches->count;
	struct debuginfo *debuginfo;

	/* What is inlined under an imported name is a wrapper from a header. */
	if (only_imports(search) ||
	    (search->resolver->opts.no_inlines && symbol_end > search->first &&
	     !search->undecided_symbols.count))
		return;
	debuginfo = target_debuginfo(search->target);
	if (!debuginfo)
		return;
	if (!search->version)
		search_by_name(search, debuginfo, symbol_end);
	for (size_t i = search->first; i < symbol_end && !search->resolver->is_hopeless; i++)
		search_by_alias(search, debuginfo, i);
	if (debuginfo_damage(debuginfo))
		remark(search->resolver, SDTPROBE_WARNING, "%s, so inlined copies may be missed",
		       debuginfo_damage(debuginfo));
}

/*
 * gcc splits a function in order to inline its first half, and only DWARF shows where that went. If
 * inlined copies are not searched, the later half becomes a match with a problem that says so.
 */
static void account_for_later_halves(struct search *search)
{
	struct arena *arena = search->resolver->arena;

	vec_each(half, &search->later_halves) {
		if (search->resolver->opts.no_inlines || !target_debuginfo(search->target))
			half->problem =
				text_format(arena,
					    "its first half was inlined into its callers; %s is "
					    "the rest, and can be probed by that name",
					    half->spot.symbol->name);
		if (half->problem)
			vec_push(arena, search->matches, *half);
	}
}

/*
 * Warns of the functions that may fit for all that is known. A symbol that does not demangle is not
 * among them if DWARF describes it, since search_by_name() has then decided.
 */
static void account_for_undecided(struct search *search)
{
	struct arena *arena = search->resolver->arena;

	vec_each(symbol, &search->undecided_symbols) {
		struct debuginfo *debuginfo = target_debuginfo(search->target);

		if (!map_get_number(&search->claimed, (*symbol)->address) &&
		    !(debuginfo && debuginfo_function_at(debuginfo, (*symbol)->address)))
			vec_push(arena, &search->undecided_names, (*symbol)->name);
	}
	strings_sort_unique(&search->undecided_names);
	if (search->undecided_names.count)
		remark(search->resolver, SDTPROBE_WARNING,
		       "calls of %s may be missed: it may also mean %s, whose full name cannot be "
		       "demangled",
		       search->query.text, strings_join(arena, &search->undecided_names, ", ", 1));
}

/*
 * A search of the symbols alone only decides whether the file is worth a full search. So a symbol
 * that may fit is taken to fit.
 */
static void assume_undecided_fit(struct search *search)
{
	vec_each(symbol, &search->undecided_symbols)
		if (*search->query.hint)
			add_entry(search, (*symbol)->name, FIT_EXACT, *symbol);
}

/* Whether the function is declared in @file, or compiled as part of it. */
static bool is_in_file(struct spot *spot, const char *file)
{
	const struct function_copy *copy = copy_at_spot(spot);
	const char *listed = target_source_of_symbol(spot->target, spot->symbol);
	const char *declared, *compiled;

	if (!copy)
		return listed && equal(base_name(listed), base_name(file));
	declared = declaration_of_copy(copy).path;
	compiled = unit_name_of_copy(outermost_copy(copy));
	return (declared && path_ends_with(declared, file)) ||
	       (compiled && path_ends_with(compiled, file));
}

/* The kernel enters sys_NAME through wrappers with a prefix, such as __x64_sys_NAME. */
static void search_system_calls(struct search *search)
{
	struct name_query plain = search->query;

	for (const char *const *prefix = search->target->arch->syscall_prefixes; *prefix;
	     prefix++) {
		search->query = name_query(plain.arena,
					   text_format(plain.arena, "%s%s", *prefix, plain.text),
					   plain.is_glob);
		search->prefix_length = strlen(*prefix);
		search_symbols(search);
	}
	search->query = plain;
	search->prefix_length = 0;
}

/* What follows the @ of NAME@TEXT is a source file, unless it is known to be a symbol version. */
static bool names_a_version(struct target *target, const struct point *point)
{
	struct symbols *symbols = target_symbols(target);

	return point->qualifier &&
	       (point->is_version ||
		vec_find(symbol, &symbols->all, equal(symbol->version, point->qualifier)));
}

void match_in_target(struct resolver *resolver, struct target *target, const struct point *point,
		     bool as_glob, struct matches *matches)
{
	struct search search = { .resolver = resolver,
				 .target = target,
				 .point = point,
				 .query = name_query(resolver->arena, point->name, as_glob),
				 .matches = matches,
				 .first = matches->count };
	enum part_kind kind;

	if (equal(point->qualifier, "plt"))
		return search_plt_stubs(&search);
	search.version = names_a_version(target, point) ? point->qualifier : NULL;
	if (as_glob || !point->name[split_suffixes(point->name, &kind)] ||
	    !search_exact_symbols(&search, false)) {
		search_symbols(&search);
		if (target->kind->has_system_calls && after_prefix(point->name, "sys_"))
			search_system_calls(&search);
		if (resolver->symbols_only) {
			assume_undecided_fit(&search);
		} else {
			search_dwarf(&search);
			account_for_later_halves(&search);
			account_for_undecided(&search);
		}
	}
	if (matches->count == search.first && !as_glob && !search.version)
		search_exact_symbols(&search, true);
	if (point->qualifier && !search.version)
		vec_keep(match, matches,
			 match < matches->at + search.first ||
				 (!match->problem && is_in_file(&match->spot, point->qualifier)));
	if (matches->count > search.first && !resolver->symbols_only && target_go_table(target))
		drop_go_wrappers(resolver, point, as_glob, matches, search.first);
}

const char *optimised_away(struct resolver *resolver, struct target *target, const char *name)
{
	struct name_query query = name_query(resolver->arena, name, false);
	struct debuginfo *debuginfo = target_debuginfo(target);
	struct strings defined = {};
	const char *function = NULL;

	/* Another unit may have copies of the function, which only a full search rules out. */
	if (debuginfo && !resolver->opts.no_inlines && !debuginfo_damage(debuginfo))
		defined = debuginfo_without_code(debuginfo, query.identifier, query.scope_hint);
	vec_each(each, &defined)
		if (spelt_name_fit(&query, *each, NULL, &function) > FIT_NONE)
			return function;
	return NULL;
}
