// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * DWARF gives an inlined copy one entry, but unrolling and tail duplication can give it several.
 * gcc marks each with a row for the function's own declaration. clang marks none, and there the
 * entries are the parts of the copy that control can reach before any other.
 */
#include "code/paths.h"
#include "resolve/source.h"

static void add_entry(struct resolver *resolver, const struct spot *model, vaddr_t address,
		      unsigned int view, struct map *known, struct spots *extra)
{
	struct spot spot = *model;

	spot.address = address;
	spot.view = view;
	if (set_add_number(resolver->arena, known, address))
		vec_push(resolver->arena, extra, spot);
}

static bool is_copy_of(const struct line_row *row, const struct line_row *mark)
{
	return row->line == mark->line && row->column == mark->column && row->path == mark->path;
}

static void add_marked_entries(struct resolver *resolver, const struct spot *spot,
			       struct map *known, struct spots *extra)
{
	const struct instance *function = instance_outermost(spot->instance);
	struct line_rows rows = instance_rows(function);
	const struct line_row *mark =
		vec_find(row, &rows, row->address == spot->address && row->view == spot->view);
	struct owner_cache owners = {};
	struct instances inlines;

	if (!mark ||
	    !vec_find(row, &rows, is_copy_of(row, mark) && !map_get_number(known, row->address)) ||
	    mark->line != instance_declaration(spot->instance).line)
		return;
	/* These have such a row too, and are counted already or not calls at all. */
	inlines = instance_inlines(function);
	vec_each(inner, &inlines)
		if ((*inner)->function == spot->instance->function)
			set_add_number(resolver->arena, known, (*inner)->entry);
	vec_each(row, &rows) {
		struct spot copy = *spot;

		if (!is_copy_of(row, mark) || map_get_number(known, row->address) ||
		    (function->function == spot->instance->function &&
		     vec_find(range, &function->ranges, range->start == row->address)))
			continue;
		copy.instance = row_owner(spot->target, row, &owners);
		if (copy.instance && copy.instance->function == spot->instance->function &&
		    copy.instance->parent && !copy.instance->is_rejoined_part)
			add_entry(resolver, &copy, row->address, row->view, known, extra);
	}
}

/* The copy's first statement starts another of its parts too, with the same kind of instruction. */
bool copy_seems_repeated(const struct instance *copy, vaddr_t address, const struct body *body,
			 const struct addresses *entries)
{
	struct line_rows rows = instance_rows(instance_outermost(copy));
	const struct line_row *first = vec_find(row, &rows, row->address == address);

	return first && body_at(body, first->address) &&
	       vec_find(row, &rows,
			is_copy_of(row, first) &&
				!vec_find(entry, entries, *entry == row->address) &&
				ranges_contain(&copy->ranges, row->address) &&
				body_at(body, row->address) &&
				body_at(body, row->address)->operation ==
					body_at(body, first->address)->operation);
}

static void add_reached_entries(struct resolver *resolver, struct spot *spot, struct map *known,
				struct spots *extra)
{
	SCRATCH(scratch, resolver->arena);
	struct addresses starts = {}, reached;
	struct body body;

	if (spot->instance->ranges.count < 2 || !spot_body(scratch, spot, &body) || body.undecoded)
		return;
	vec_each(each, &body.instructions)
		if (ranges_contain(&spot->instance->ranges, each->address))
			vec_push(scratch, &starts, each->address);
	reached = first_reached(&body, &starts);
	if (reached.count && !vec_find(address, &reached, *address == spot->address))
		set_add_number(resolver->arena, known, spot->address = reached.at[0]);
	vec_each(address, &reached)
		add_entry(resolver, spot, *address, 0, known, extra);
	if (vec_find(range, &spot->instance->ranges, body_loops_over(&body, range->start)) ||
	    copy_seems_repeated(spot->instance, spot->address, &body, &reached))
		remark_on_site(
			resolver, SDTPROBE_WARNING, "unrolled copy",
			"%s seems to be inlined in a loop in %s; if the compiler unrolled that, "
			"several calls make one hit",
			spot->instance->name, instance_outermost(spot->instance)->name);
}

void add_duplicated_entries(struct resolver *resolver, struct subject *subject)
{
	struct map known = {}, searched = {};
	struct instances copies = {};
	struct spots extra = {};

	vec_each(spot, &subject->spots) {
		set_add_number(resolver->arena, &known, spot->address);
		if (spot->kind == SPOT_INLINED && spot->instance->is_from_gcc)
			vec_push(resolver->arena, &copies, spot->instance);
	}
	instances_prepare_rows(&copies);
	vec_each(spot, &subject->spots) {
		if (spot->kind != SPOT_INLINED)
			continue;
		if (!spot->instance->is_from_gcc)
			add_reached_entries(resolver, spot, &known, &extra);
		else if (set_add_number(resolver->arena, &searched,
					(uintptr_t)instance_outermost(spot->instance)))
			add_marked_entries(resolver, spot, &known, &extra);
	}
	vec_each(spot, &extra)
		vec_push(resolver->arena, &subject->spots, *spot);
}
