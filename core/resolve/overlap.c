// SPDX-License-Identifier: LGPL-2.1-or-later
/* Where one call would be counted twice, or calls of two functions as one. */
#include "code/calls.h"
#include "code/linkage.h"
#include "code/paths.h"
#include "resolve/matches.h"

static const char *linkage_of(const struct spot *spot)
{
	if (spot->kind == SPOT_INLINED)
		return spot->instance->linkage_name ?: "";
	return spot->symbol ? spot->symbol->name : "";
}

/* C++ has variants of a constructor or destructor, and each may call the next: D0, D1, D2. */
static bool is_earlier_variant(const char *a, const char *b)
{
	size_t same = 0;

	while (a[same] && a[same] == b[same])
		same++;
	return same && strchr("CD", a[same - 1]) && is_digit(a[same]) && is_digit(b[same]) &&
	       a[same] < b[same] && equal(a + same + 1, b + same + 1);
}

enum forwarding {
	NEVER,
	SOMETIMES,
	ALWAYS,
};

static enum forwarding calls_directly(struct resolver *resolver, struct spot *caller,
				      vaddr_t callee)
{
	SCRATCH(scratch, resolver->arena);
	struct addresses marks = {};
	struct body body;

	if (!spot_body(scratch, caller, &body))
		return NEVER;
	vec_each(each, &body.instructions)
		if (each->target && !ranges_contain(&body.ranges, each->target) &&
		    (caller->kind != SPOT_INLINED ||
		     ranges_contain(&caller->instance->ranges, each->address)) &&
		    callee_of(body.program, each).address == callee)
			vec_push(scratch, &marks, each->address);
	if (!marks.count)
		return NEVER;
	vec_each(each, &body.instructions)
		if (each->flow == FLOW_RETURN)
			vec_push(scratch, &marks, each->address);
	marks = first_reached(&body, &marks);
	return vec_find(mark, &marks,
			body_at(&body, *mark)->flow != FLOW_CALL &&
				body_at(&body, *mark)->flow != FLOW_JUMP)
		       ? SOMETIMES
		       : ALWAYS;
}

static bool is_old_version(const struct spot *spot)
{
	return spot->symbol && spot->symbol->version && !spot->symbol->is_default_version &&
	       !spot->is_implementation;
}

static bool old_version_forwards(struct resolver *resolver, struct spot *from,
				 const struct spot *to)
{
	enum forwarding forwarding =
		to->kind == SPOT_ENTRY ? calls_directly(resolver, from, to->address) : NEVER;

	if (forwarding == SOMETIMES)
		remark(resolver, SDTPROBE_WARNING,
		       "%s@%s may pass a call on to another version, and then it counts twice",
		       from->symbol->name, from->symbol->version);
	return forwarding == ALWAYS;
}

static bool forwards_to(struct resolver *resolver, struct spot *from, const struct spot *to,
			bool is_go)
{
	if (from == to || from->target != to->target)
		return false;
	if (is_old_version(from))
		return old_version_forwards(resolver, from, to);
	/* Go has wrappers between its two conventions, under the function's own name. */
	if (is_go ? from->kind == SPOT_INLINED || strchr(linkage_of(from), '[')
		  : !is_earlier_variant(linkage_of(from), linkage_of(to)))
		return false;
	if (to->kind == SPOT_INLINED)
		return to->instance->parent == spot_instance(from);
	return calls_directly(resolver, from, to->address);
}

static bool is_constructor_or_destructor(const char *name)
{
	const char *last = strrchr(name, ':');

	if (!last || last == name)
		return false;
	return last[1] == '~' || memmem(name, last - name, last + 1, strlen(last + 1));
}

#define MOST_COMPARED 2000

void drop_forwarders(struct resolver *resolver, struct subject *subject)
{
	struct spots *spots = &subject->spots, all = *spots;
	const struct program *program = all.count > 1 ? all.at[0].target->program : NULL;

	if (!program || all.count > MOST_COMPARED ||
	    (!program->go_version && !is_constructor_or_destructor(subject->name) &&
	     !vec_find(spot, &all, is_old_version(spot))))
		return;
	*spots = (struct spots){};
	vec_each(spot, &all)
		if (!vec_find(other, &all, forwards_to(resolver, spot, other, program->go_version)))
			vec_push(resolver->arena, spots, *spot);
	if (!spots->count)
		*spots = all;
}

/* _ZThn16_N1C1wEi and _ZTv0_n24_N1C1wEi are thunks for _ZN1C1wEi. */
static bool is_thunk_for(const char *thunk, const char *method)
{
	const char *rest = after_prefix(thunk, "_ZTh") ?: after_prefix(thunk, "_ZTv");

	return rest && after_prefix(method, "_ZN") &&
	       equal(rest + strspn(rest, "n0123456789_"), method + strlen("_Z"));
}

static void add_thunk(struct resolver *resolver, struct subject *subject, struct spot thunk)
{
	struct range extent = { thunk.address, thunk.address + thunk.symbol->size };

	if (vec_find(spot, &subject->spots,
		     (spot->address >= extent.start && spot->address < extent.end) ||
			     (spot->kind == SPOT_ENTRY &&
			      calls_directly(resolver, &thunk, spot->address))))
		return;
	if (resolver->spec->requests.count)
		remark(resolver, SDTPROBE_WARNING,
		       "calls of %s through the thunk %s are missed: its arguments are not "
		       "described",
		       subject->name, thunk.symbol->name);
	else
		vec_push(resolver->arena, &subject->spots, thunk);
}

void add_thunks_with_bodies(struct resolver *resolver, struct subject *subject)
{
	for (size_t i = 0, count = subject->spots.count; i < count; i++) {
		struct spot method = subject->spots.at[i];
		const struct symbol_refs *mangled;

		if (!method.symbol || !after_prefix(method.symbol->name, "_ZN"))
			continue;
		mangled = target_mangled(method.target);
		vec_each(each, mangled)
			if ((*each)->name[2] == 'T' &&
			    is_thunk_for((*each)->name, method.symbol->name))
				add_thunk(resolver, subject,
					  (struct spot){ .kind = SPOT_ENTRY,
							 .target = method.target,
							 .address = symbol_entry(*each),
							 .entry = symbol_entry(*each),
							 .symbol = *each });
	}
}

static void mention_handovers(struct resolver *resolver, struct subject *subject)
{
	vec_each(from, &subject->spots) {
		SCRATCH(scratch, resolver->arena);
		struct body body;

		if (!from->is_implementation || !spot_body(scratch, from, &body))
			continue;
		vec_each(to, &subject->spots)
			if (to != from && !ranges_contain(&body.ranges, to->address) &&
			    vec_find(each, &body.instructions, each->target == to->address))
				remark(resolver, SDTPROBE_WARNING,
				       "%s may pass a call on to %s, and then it counts twice",
				       spot_describe(scratch, from), spot_describe(scratch, to));
	}
}

static bool is_other_function(struct arena *arena, struct spot *spot, const struct symbol *alias)
{
	const char *own = spot->symbol->name;

	if (mangling_of(own) && mangling_of(alias->name))
		return !equal(generic_name(arena, source_name(arena, own, false)),
			      generic_name(arena, source_name(arena, alias->name, false)));
	/* An alias has no definition of its own. */
	return spot->instance && !spot->instance->lacks_types && equal(spot->instance->name, own) &&
	       !alias->is_weak && !alias->version && !equal(alias->name, own) &&
	       instance_unit_defines(spot->instance, alias->name);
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

void mention_shared_implementations(struct resolver *resolver, struct subject *subject)
{
	const struct spot *first = vec_find(spot, &subject->spots, spot->is_implementation);
	struct strings others = {};
	struct symbols *symbols;
	struct map seen = {};

	if (!first)
		return;
	symbols = target_symbols(first->target);
	vec_each(symbol, &symbols->all)
		if (symbol->kind == SYMBOL_IFUNC && equal(symbol->name, subject->name))
			set_add_number(resolver->arena, &seen, symbol->address);
	vec_each(symbol, &symbols->all) {
		struct addresses found;

		if (symbol->kind != SYMBOL_IFUNC || mangling_of(symbol->name) ||
		    !set_add_number(resolver->arena, &seen, symbol->address) ||
		    failed(ifunc_implementations(first->target->program, symbol->address, &found)))
			continue;
		if (vec_find(address, &found,
			     vec_find(spot, &subject->spots, spot->address == *address)))
			vec_push(resolver->arena, &others,
				 symbols_function_at(symbols, symbol->address)
					 ? symbols_function_at(symbols, symbol->address)->name
					 : symbol->name);
	}
	remark(resolver, SDTPROBE_NOTE,
	       "%s is an IFUNC: probing the %zu implementation%s that it can choose", subject->name,
	       subject->spots.count, plural(subject->spots.count));
	mention_handovers(resolver, subject);
	if (others.count)
		remark(resolver, SDTPROBE_WARNING,
		       "%s shares implementations with %s, whose calls are counted too",
		       subject->name, strings_join(resolver->arena, &others, ", ", 4));
}
