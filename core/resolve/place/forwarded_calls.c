// SPDX-License-Identifier: LGPL-2.1-or-later
/* Where a call passes from one of a function's bodies to another, and must still count once. */
#include "program/code/calls.h"
#include "program/code/paths.h"
#include "resolve/place/matches.h"

static const char *linkage_of(const struct spot *spot)
{
	if (spot->kind == SPOT_INLINED)
		return spot->copy->linkage_name ?: "";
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
		     ranges_contain(&caller->copy->ranges, each->address)) &&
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

static bool forwards_to(struct resolver *resolver, struct spot *from, const struct spot *to)
{
	if (from == to || from->target != to->target)
		return false;
	if (is_old_version(from))
		return old_version_forwards(resolver, from, to);
	if (!is_earlier_variant(linkage_of(from), linkage_of(to)))
		return false;
	if (to->kind == SPOT_INLINED)
		return to->copy->parent == copy_at_spot(from);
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
