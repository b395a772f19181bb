// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A name means all the code that a call of it can enter. Symbols give the out-of-line copies, of
 * every version and clone. DWARF adds the inlined ones: those of that name, and those of whatever
 * function a matching symbol is an alias of.
 */
#include "resolve/place/matches.h"

#include "base/match.h"
#include "program/code/linkage.h"
#include "program/dwarf/naming.h"
#include "resolve/go.h"

struct search {
	struct resolver *resolver;
	struct target *target;
	const struct point *point;
	struct name_query query;
	size_t prefix_length; /* of a system call's wrapper */
	const char *version;
	struct matches *matches;
	size_t first;	    /* in matches, of this target */
	struct map claimed; /* addresses that have been dealt with */
	struct matches halves;
	struct map verdicts;
	struct symbol_refs undecided; /* that may fit, but do not demangle */
	struct strings unjudged;      /* functions that may fit, for all that is known of them */
};

static void add(struct search *search, const char *function, enum fit fit, struct spot spot)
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
	add(search, function, fit,
	    (struct spot){
		    .kind = SPOT_ENTRY, .address = entry, .entry = entry, .symbol = symbol });
}

static void add_ifunc(struct search *search, const char *function, enum fit fit,
		      const struct symbol *symbol)
{
	struct arena *arena = search->resolver->arena;
	struct addresses found;
	err_t error = ifunc_implementations(search->target->program, symbol->address, &found);

	set_add_number(arena, &search->claimed, symbol->address);
	if (error) {
		add(search, function, fit, (struct spot){ .symbol = symbol });
		vec_last(search->matches)->problem = error_text(arena, error);
		return;
	}
	vec_each(address, &found) {
		add(search, function, fit,
		    (struct spot){
			    .kind = SPOT_ENTRY,
			    .address = *address,
			    .entry = *address,
			    .symbol = symbols_function_at(target_symbols(search->target), *address),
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
			vec_push(search->resolver->arena, &search->undecided, symbol);
	} else if (kind == PART_SPLIT)
		vec_push(search->resolver->arena, &search->halves,
			 (struct match){ .function = function,
					 .fit = fit,
					 .spot = { .target = search->target, .symbol = symbol } });
	else if (symbol->kind == SYMBOL_IFUNC)
		add_ifunc(search, function, fit, symbol);
	else if (kind <= PART_CLONE)
		add_entry(search, function, fit, symbol);
}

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
	candidates = mangling_of(search->query.name) ? (struct symbol_refs){}
						     : *target_mangled(search->target);
	vec_each(symbol, &candidates)
		consider_symbol(search, *symbol);
}

/* f.cold, f.isra.0 and labels in assembly are taken when they are named in full. */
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
		if (kind == PART_COLD || (labels && symbol->is_local))
			vec_last(search->matches)->spot.kind = SPOT_CHOSEN;
	}
	return search->matches->count > search->first;
}

static void search_stubs(struct search *search)
{
	struct plt_stubs stubs = {};

	if (!search->target->is_kernel)
		stubs = plt_stubs(search->target->program);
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

/* For a function whose linkage name does not demangle. */
static enum fit described_fit(struct search *search, const struct function_copy *copy,
			      const char **function)
{
	struct arena *arena = search->resolver->arena;
	const char *name = source_name_of_copy(arena, copy, false);
	enum fit fit = spelt_name_fit(
		&search->query, name,
		search->query.signature ? source_name_of_copy(arena, copy, true) : NULL, function);

	if (fit == FIT_UNKNOWN)
		vec_push(arena, &search->unjudged, name);
	return MAXIMUM(fit, FIT_NONE);
}

static enum fit fit_of_copy(struct search *search, const struct function_copy *copy,
			    const char **function)
{
	const char *linkage = copy->linkage_name;
	enum fit fit;

	if (linkage && mangling_of(linkage)) {
		fit = name_fit(&search->query, linkage, function);
		return fit == FIT_UNKNOWN ? described_fit(search, copy, function) : fit;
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
		if (!search->resolver->opts.no_inlines && !copy->is_wrapper &&
		    !copy->is_rejoined_part &&
		    set_add_number(search->resolver->arena, &search->claimed,
				   (uintptr_t)copy | UINT64_C(1) << 62))
			add(search, function, fit,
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

		add(search, function, fit,
		    (struct spot){ .kind = SPOT_ENTRY,
				   .address = entry,
				   .entry = entry,
				   .symbol = symbol,
				   .copy = copy });
	}
}

/* Asked for every inlined copy in the file, so the answer for each name is kept. */
static bool glob_accepts(const char *name, const char *linkage_name, void *data)
{
	static char yes, no;
	struct search *search = data;
	const char *asked = linkage_name ?: name, *function;
	void **verdict;

	if (!linkage_name || !mangling_of(linkage_name))
		return glob_matches(search->query.text, name) ||
		       (strstr(search->query.text, "::") &&
			glob_matches(strrchr(search->query.text, ':') + 1, name));
	verdict = map_place_number(search->resolver->arena, &search->verdicts, (uintptr_t)asked);
	if (!*verdict)
		*verdict = name_fit(&search->query, asked, &function) ? &yes : &no;
	return *verdict == &yes;
}

static void search_by_name(struct search *search, struct debuginfo *debuginfo, size_t symbol_end)
{
	struct function_copies found =
		search->query.is_glob ? debuginfo_matching(debuginfo, glob_accepts, search)
				      : debuginfo_named(debuginfo, search->query.identifier);
	struct map out_of_line = {};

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
 * Where identical functions were folded, a symbol's address is another function's. Then the DWARF
 * has a definition under the symbol's own name, and that tells it from an alias.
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
	if (!search->version && !mangling_of(match.spot.symbol->name) && !search->query.is_glob &&
	    debuginfo_defines(debuginfo, search->query.identifier)) {
		/* Otherwise it is an alias, and its namesake is an inline function or another
		 * version. */
		if (!copy->lacks_types && !match.spot.symbol->version &&
		    !match.spot.symbol->is_weak)
			remark(search->resolver, SDTPROBE_WARNING,
			       "%s shares its code with %s, whose calls are counted too",
			       match.function, copy->name);
		return;
	}
	copies = debuginfo_named(debuginfo, generic_name(search->resolver->arena, copy->name));
	search->prefix_length = 0;
	vec_each(other, &copies)
		if ((*other)->function == copy->function)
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
	if (only_imports(search) || (search->resolver->opts.no_inlines &&
				     symbol_end > search->first && !search->undecided.count))
		return;
	debuginfo = target_debuginfo(search->target);
	if (!debuginfo)
		return;
	if (!search->version)
		search_by_name(search, debuginfo, symbol_end);
	for (size_t i = search->first; i < symbol_end; i++)
		search_by_alias(search, debuginfo, i);
	if (debuginfo_damage(debuginfo))
		remark(search->resolver, SDTPROBE_WARNING, "%s, so inlined copies may be missed",
		       debuginfo_damage(debuginfo));
}

/* Only DWARF shows where the first half of a split function was inlined. */
static void account_for_halves(struct search *search)
{
	struct arena *arena = search->resolver->arena;

	vec_each(half, &search->halves) {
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

/* The search by name has judged those that the debug information describes. */
static void account_for_undecided(struct search *search)
{
	struct arena *arena = search->resolver->arena;

	vec_each(symbol, &search->undecided) {
		struct debuginfo *debuginfo = target_debuginfo(search->target);

		if (!map_get_number(&search->claimed, (*symbol)->address) &&
		    !(debuginfo && debuginfo_function_at(debuginfo, (*symbol)->address)))
			vec_push(arena, &search->unjudged, (*symbol)->name);
	}
	strings_sort_unique(&search->unjudged);
	if (search->unjudged.count)
		remark(search->resolver, SDTPROBE_WARNING,
		       "calls of %s may be missed: it may also mean %s, whose full name cannot be "
		       "demangled",
		       search->query.text, strings_join(arena, &search->unjudged, ", ", 1));
}

/* A look at the symbols alone only decides whether the file is worth a full search. */
static void assume_undecided_fit(struct search *search)
{
	vec_each(symbol, &search->undecided)
		if (*search->query.hint)
			add_entry(search, (*symbol)->name, FIT_EXACT, *symbol);
}

static bool is_in_file(struct spot *spot, const char *file)
{
	const struct function_copy *copy = copy_at_spot(spot);
	const char *declared, *compiled;

	if (!copy)
		return !spot->target->is_kernel && spot->symbol && spot->symbol->file &&
		       equal(base_name(spot->symbol->file), base_name(file));
	declared = declaration_of_copy(copy).path;
	compiled = unit_name_of_copy(outermost_copy(copy));
	return (declared && path_ends_with(declared, file)) ||
	       (compiled && path_ends_with(compiled, file));
}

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
		return search_stubs(&search);
	search.version = names_a_version(target, point) ? point->qualifier : NULL;
	if (as_glob || !point->name[split_suffixes(point->name, &kind)] ||
	    !search_exact_symbols(&search, false)) {
		search_symbols(&search);
		if (target->is_kernel && after_prefix(point->name, "sys_"))
			search_system_calls(&search);
		if (resolver->symbols_only) {
			assume_undecided_fit(&search);
		} else {
			search_dwarf(&search);
			account_for_halves(&search);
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
		defined = debuginfo_without_code(debuginfo, query.identifier);
	vec_each(each, &defined)
		if (spelt_name_fit(&query, *each, NULL, &function) > FIT_NONE)
			return function;
	return NULL;
}
