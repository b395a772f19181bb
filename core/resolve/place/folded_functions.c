// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Warns where two functions have one body, so that a probe on either counts the calls of both.
 * Identical code folding does that, in gcc (-fipa-icf) or in the linker (--icf). So do IFUNCs that
 * choose among the same implementations, as glibc's memcpy and memmove do.
 */
#include "program/code/linkage.h"
#include "resolve/place/matches.h"

struct ifunc {
	const struct symbol *symbol;
	struct addresses implementations;
};

struct ifuncs VEC(struct ifunc);

/*
 * Whether @alias, a symbol at the spot's address, is a different function in the source and not
 * just a second name. Mangled names are compared without their template arguments and parameters.
 */
static bool is_other_function(struct arena *arena, struct spot *spot, const struct symbol *alias)
{
	const char *own = spot->symbol->name;

	if (is_mangled(own) && is_mangled(alias->name))
		return !equal(generic_name(arena, source_name(arena, own, false)),
			      generic_name(arena, source_name(arena, alias->name, false)));
	/* A folded function has a definition of its own in DWARF, and a mere alias has none. */
	return spot->copy && !spot->copy->lacks_types && equal(spot->copy->name, own) &&
	       !alias->is_weak && !alias->version && !equal(alias->name, own) &&
	       unit_of_copy_defines(spot->copy, alias->name);
}

void mention_folded_functions(struct resolver *resolver, struct subject *subject)
{
	vec_each(spot, &subject->spots) {
		struct symbol_refs aliases = {};
		const struct symbol **other;

		if (spot->kind == SPOT_ENTRY && spot->symbol && !spot->is_implementation)
			aliases = symbols_starting_before(target_symbols(spot->target),
							  spot->symbol->address, true);
		other = vec_find(alias, &aliases,
				 (*alias)->address == spot->symbol->address &&
					 is_other_function(resolver->arena, spot, *alias));
		if (other)
			remark(resolver, SDTPROBE_WARNING,
			       "%s shares its code with %s, whose calls are counted too",
			       subject->name, source_name(resolver->arena, (*other)->name, false));
	}
}

/* The target's IFUNCs with their implementations. One that has several names is listed once. */
static struct ifuncs all_ifuncs(struct arena *arena, struct target *target)
{
	struct symbols *symbols = target_symbols(target);
	struct ifuncs ifuncs = {};
	struct map seen = {};

	vec_each(symbol, &symbols->all) {
		struct ifunc ifunc;

		if (symbol->kind != SYMBOL_IFUNC || is_mangled(symbol->name) ||
		    !set_add_number(arena, &seen, symbol->address) ||
		    failed(ifunc_implementations(target->program, symbol->address,
						 &ifunc.implementations)))
			continue;
		ifunc.symbol = symbols_function_at(symbols, symbol->address) ?: symbol;
		vec_push(arena, &ifuncs, ifunc);
	}
	return ifuncs;
}

static void mention_other_ifuncs(struct resolver *resolver, struct target *target,
				 const struct subject *subject, const struct ifuncs *ifuncs)
{
	struct symbol_refs own = symbols_with_stem(target_symbols(target), subject->name);
	struct strings others = {};

	vec_each(ifunc, ifuncs)
		if (!vec_find(each, &own, (*each)->address == ifunc->symbol->address) &&
		    vec_find(address, &ifunc->implementations,
			     vec_find(spot, &subject->spots,
				      spot->target == target && spot->address == *address)))
			vec_push(resolver->arena, &others, ifunc->symbol->name);
	if (others.count)
		remark(resolver, SDTPROBE_WARNING,
		       "%s shares implementations with %s, whose calls are counted too",
		       subject->name, strings_join(resolver->arena, &others, ", ", 4));
}

void mention_shared_implementations(struct resolver *resolver, struct target *target,
				    struct subjects *subjects)
{
	struct ifuncs ifuncs = {};

	vec_each(subject, subjects) {
		if (!vec_find(spot, &subject->spots,
			      spot->target == target && spot->is_implementation))
			continue;
		if (!ifuncs.count)
			ifuncs = all_ifuncs(resolver->arena, target);
		remark(resolver, SDTPROBE_DETAIL,
		       "%s is an IFUNC: probing the %zu implementation%s that it can choose",
		       subject->name, subject->spots.count, plural(subject->spots.count));
		mention_other_ifuncs(resolver, target, subject, &ifuncs);
	}
}
