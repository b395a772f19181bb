// SPDX-License-Identifier: LGPL-2.1-or-later
#include "resolve/spot.h"

#include "program/elf/names.h"

const struct function_copy *copy_at_spot(struct spot *spot)
{
	struct debuginfo *debuginfo;
	struct function_copies inlines;

	if (spot->copy || spot->has_sought_copy)
		return spot->copy;
	spot->has_sought_copy = true;
	debuginfo = target_debuginfo(spot->target);
	spot->copy = debuginfo ? debuginfo_function_at(debuginfo, spot->address) : NULL;
	if (!spot->copy || spot->kind != SPOT_MARKER)
		return spot->copy;
	/* A marker sees the variables of the innermost copy around it. */
	inlines = copies_inlined_in(spot->copy);
	vec_each(inner, &inlines)
		if (ranges_contain(&(*inner)->ranges, spot->address))
			spot->copy = *inner;
	return spot->copy;
}

struct code_point spot_point(struct spot *spot)
{

	struct code_point point = { .copy = copy_at_spot(spot),
				    .address = is_at_return(spot) ? spot->entry : spot->address,
				    .view = spot->view,
				    .line = spot->stand_in ? MINIMUM(spot->stand_in, spot->line)
							   : spot->line };

	/* POWER's local entry lies past two instructions that only set the TOC pointer. */
	if (point.copy && spot->kind == SPOT_ENTRY && spot->symbol && spot->symbol->entry_offset &&
	    spot->address == spot->entry)
		point.address = point.copy->entry;
	/* An instruction chosen by its address runs after every statement that begins there. */
	if (spot->kind == SPOT_CHOSEN || spot->kind == SPOT_MARKER)
		point.view = UINT16_MAX;
	return point;
}

const char *spot_describe(struct arena *arena, const struct spot *spot)
{
	const char *text;

	if (spot->symbol && spot->address == symbol_entry(spot->symbol) &&
	    !is_mangled(spot->symbol->name))
		return spot->symbol->name;
	text = target_describe(arena, spot->target, spot->address, true);
	return text ?: text_format(arena, "0x%jx%%addr", (uintmax_t)spot->address);
}

bool spot_body(struct arena *arena, struct spot *spot, struct body *body)
{
	struct program *program = spot->target->program;
	const struct function_copy *function = spot->copy ? outermost_copy(spot->copy) : NULL;

	return program && body_read(arena, program, function ? function->entry : spot->address,
				    function ? &function->ranges : NULL, body);
}

/* A Go program may hold C too, whose names have no package. */
static bool is_go_name(const struct spot *spot)
{
	enum part_kind kind;

	return spot->target->program->go_version &&
	       (!spot->symbol ||
		memchr(spot->symbol->name, '.', split_suffixes(spot->symbol->name, &kind)));
}

static enum language_id language_id_of(struct spot *spot)
{
	if (spot->target->kind->is_all_c)
		return LANGUAGE_C;
	if (is_go_name(spot))
		return LANGUAGE_GO;
	if (copy_at_spot(spot) && spot->copy->language)
		return spot->copy->language;
	switch (spot->symbol ? mangling_of(spot->symbol->name) : MANGLING_NONE) {
	case MANGLING_CXX:
		return LANGUAGE_CXX;
	case MANGLING_RUST:
		return LANGUAGE_RUST;
	default:
		return LANGUAGE_UNKNOWN;
	}
}

const struct language *spot_language(struct spot *spot)
{
	return language_with_id(language_id_of(spot));
}

struct function_facts spot_function(struct arena *arena, struct spot *spot)
{
	struct target *target = spot->target;

	return (struct function_facts){ .arena = arena,
					.arch = target->arch,
					.copy = spot->copy,
					.symbol = spot->symbol,
					.entry = spot->entry,
					.go_version =
						target->program ? target->program->go_version : 0,
					.go_table = target_go_table(target) };
}

static int by_place(const void *a, const void *b)
{
	const struct spot *left = a, *right = b;
	int order = strcmp(left->target->name, right->target->name);

	order = order ?: COMPARE(left->address, right->address);
	order = order ?: COMPARE(left->kind, right->kind);
	return order ?: COMPARE(left->view, right->view);
}

void sort_spots(struct spots *spots)
{
	vec_sort(spots, by_place);
}
