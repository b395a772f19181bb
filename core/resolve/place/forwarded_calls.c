// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Keeps one call at one hit where it passes through several bodies of the same function:
 *
 * - A C++ constructor or destructor has several variants, and one may call another.
 * - An old version of a symbol may adapt its arguments and call the current one.
 * - One of an IFUNC's implementations may jump to another.
 * - A thunk of a virtual method may have a copy of the body, and never reach the method.
 *
 * In the first two cases the spot that only forwards the call is dropped. The third gets a warning,
 * and in the last the thunk gets a spot of its own.
 */
#include "program/code/calls.h"
#include "program/code/paths.h"
#include "resolve/place/matches.h"

static const char *linkage_name_of(const struct spot *spot)
{
	if (spot->kind == SPOT_INLINED)
		return spot->copy->linkage_name ?: "";
	return spot->symbol ? spot->symbol->name : "";
}

/*
 * Whether two mangled names differ only in the variant of a constructor or destructor, with @a's
 * the lower. Calls go that way: the deleting destructor D0 calls D1, which may call D2.
 */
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

/*
 * Whether the code of @caller calls or jumps to @callee, and whether it does so on every path. It
 * is only SOMETIMES if a path comes first to a return, or to a conditional jump to @callee.
 */
static enum forwarding forwarding_to(struct resolver *resolver, struct spot *caller, vaddr_t callee)
{
	SCRATCH(scratch, resolver->arena);
	struct addresses exits = {};
	struct body body;

	if (!spot_body(scratch, caller, &body))
		return NEVER;
	vec_each(each, &body.instructions)
		if (each->target && !ranges_contain(&body.ranges, each->target) &&
		    (caller->kind != SPOT_INLINED ||
		     ranges_contain(&caller->copy->ranges, each->address)) &&
		    callee_of(body.program, each).address == callee)
			vec_push(scratch, &exits, each->address);
	if (!exits.count)
		return NEVER;
	vec_each(each, &body.instructions)
		if (each->flow == FLOW_RETURN)
			vec_push(scratch, &exits, each->address);
	exits = first_reached(&body, &exits);
	return vec_find(way_out, &exits,
			body_at(&body, *way_out)->flow != FLOW_CALL &&
				body_at(&body, *way_out)->flow != FLOW_JUMP)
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
		to->kind == SPOT_ENTRY ? forwarding_to(resolver, from, to->address) : NEVER;

	if (forwarding == SOMETIMES)
		remark(resolver, SDTPROBE_WARNING,
		       "%s@%s may pass a call on to another version, and then it counts twice",
		       from->symbol->name, from->symbol->version);
	return forwarding == ALWAYS;
}

static bool forwards_to(struct resolver *resolver, struct spot *from, const struct spot *to)
{
	if (from == to || from->target != to->target)
		return false;
	if (is_old_version(from))
		return old_version_forwards(resolver, from, to);
	if (!is_earlier_variant(linkage_name_of(from), linkage_name_of(to)))
		return false;
	if (to->kind == SPOT_INLINED)
		return to->copy->parent == copy_at_spot(from);
	return forwarding_to(resolver, from, to->address);
}

/* A cheap test that may say yes too often: the last component is ~NAME, or occurs in a scope. */
static bool is_constructor_or_destructor(const char *name)
{
	const char *last = strrchr(name, ':');

	if (!last || last == name)
		return false;
	return last[1] == '~' || memmem(name, last - name, last + 1, strlen(last + 1));
}

/* Every pair of spots is compared, which would take too long with more than this many. */
#define MOST_COMPARED 2000

void drop_forwarders(struct resolver *resolver, struct subject *subject)
{
	struct spots *spots = &subject->spots, all = *spots;
	const struct program *program = all.count > 1 ? all.at[0].target->program : NULL;

	if (!program || all.count > MOST_COMPARED ||
	    (!is_constructor_or_destructor(subject->name) &&
	     !vec_find(spot, &all, is_old_version(spot))))
		return;
	*spots = (struct spots){};
	vec_each(spot, &all)
		if (!vec_find(other, &all, forwards_to(resolver, spot, other)))
			vec_push(resolver->arena, spots, *spot);
	if (!spots->count)
		*spots = all;
}

/* _ZThn16_N1C1wEi and _ZTv0_n24_N1C1wEi are thunks for _ZN1C1wEi: all end in N1C1wEi. */
static const char *method_of_thunk(const char *name)
{
	const char *rest = after_prefix(name, "_ZTh") ?: after_prefix(name, "_ZTv");

	return rest ? rest + strspn(rest, "n0123456789_") : NULL;
}

/*
 * A thunk needs no spot if it calls a probed entry, or has an inlined copy that is probed. DWARF
 * does not describe its arguments, so if values are wanted it can only be warned of.
 */
static void add_thunk(struct resolver *resolver, struct subject *subject, struct spot thunk)
{
	struct range extent = { thunk.address, thunk.address + thunk.symbol->size };

	if (vec_find(spot, &subject->spots,
		     (spot->address >= extent.start && spot->address < extent.end) ||
			     (spot->kind == SPOT_ENTRY &&
			      forwarding_to(resolver, &thunk, spot->address))))
		return;
	if (resolver->spec->requests.count || resolver->spec->condition)
		remark(resolver, SDTPROBE_WARNING,
		       "calls of %s through the thunk %s are missed: its arguments are not "
		       "described",
		       subject->name, thunk.symbol->name);
	else
		vec_push(resolver->arena, &subject->spots, thunk);
}

void add_thunks_with_bodies(struct resolver *resolver, struct target *target,
			    struct subjects *subjects)
{
	SCRATCH(scratch, resolver->arena);
	const struct symbol_refs *mangled;
	struct map methods = {};

	vec_each(subject, subjects)
		vec_each(spot, &subject->spots)
			if (spot->target == target && spot->symbol &&
			    after_prefix(spot->symbol->name, "_ZN"))
				*map_place(scratch, &methods, spot->symbol->name + strlen("_Z")) =
					subject;
	if (!methods.count)
		return;
	mangled = target_mangled(target);
	vec_each(each, mangled) {
		const char *method = method_of_thunk((*each)->name);
		struct subject *subject = method ? map_get(&methods, method) : NULL;

		if (subject)
			add_thunk(resolver, subject,
				  (struct spot){ .kind = SPOT_ENTRY,
						 .target = target,
						 .address = symbol_entry(*each),
						 .entry = symbol_entry(*each),
						 .symbol = *each });
	}
}

void mention_handovers(struct resolver *resolver, struct subject *subject)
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
