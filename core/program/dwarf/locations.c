// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Picks the entry of a location list that holds at one place.
 *
 * Several statements can share an address, and a variable may change between them. gcc numbers
 * them as "views", and lists a pair of views for each entry. Without those, a parameter that is
 * changed by the first statement would be read as already changed.
 */
#include "program/dwarf/internal.h"

#define MOST_ENTRIES 100000

struct entry {
	struct range range;
	uint64_t start_view, end_view;
	Dwarf_Op *ops;
	size_t count;
};

struct entries VEC(struct entry);

static struct reader views_of(const struct debuginfo *debuginfo, Dwarf_Die *die)
{
	Dwarf *holder = dwarf_cu_getdwarf(die->cu);
	Dwarf_Attribute attribute;
	Dwarf_Half version;
	struct reader value;
	uint8_t offset_size;
	struct bytes lists;

	if (!dwarf_attr(die, DW_AT_GNU_locviews, &attribute) ||
	    dwarf_whatform(&attribute) != DW_FORM_sec_offset ||
	    dwarf_cu_info(die->cu, &version, NULL, NULL, NULL, NULL, NULL, &offset_size))
		return (struct reader){ .overrun = true };
	if (holder == debuginfo->main.dwarf)
		lists = version >= 5 ? debuginfo->main.loclists : debuginfo->main.loc;
	else
		lists = split_location_views(die);
	/* dwarf_formudata() does not know this attribute. The DIE's size has been checked. */
	value = binary_reader(debuginfo->binary, (struct bytes){ attribute.valp, offset_size });
	return reader_at(lists, read_number(&value, offset_size), false);
}

/* False if the list ends in something that libdw cannot read. */
static bool read_entries(struct arena *arena, struct debuginfo *debuginfo, Dwarf_Die *die,
			 Dwarf_Attribute *attribute, struct entries *entries)
{
	struct reader views = views_of(debuginfo, die);
	struct entry entry = {};
	Dwarf_Block block;
	Dwarf_Addr base;
	ptrdiff_t at = 0;

	if (dwarf_formblock(as_expression(attribute), &block)) {
		err_t error = image_need(&debuginfo->main, IMAGE_LOCATIONS);

		if (error)
			record_damage(debuginfo, error_text(debuginfo->arena, error));
	}
	while (entries->count < MOST_ENTRIES &&
	       (at = dwarf_getlocations(attribute, at, &base, &entry.range.start, &entry.range.end,
					&entry.ops, &entry.count)) > 0) {
		entry.start_view = read_uleb128(&views);
		entry.end_view = read_uleb128(&views);
		vec_push(arena, entries, entry);
	}
	return !at;
}

static bool holds_in_view(const struct entry *entry, const struct code_point *point)
{
	const struct range *range = &entry->range;

	return (point->address > range->start ||
		(point->address == range->start && point->view >= entry->start_view)) &&
	       (point->address < range->end ||
		(point->address == range->end && point->view < entry->end_view));
}

static bool has_statement_between(const struct code_point *point, uint64_t view)
{
	struct line_rows rows;

	if (view <= (uint64_t)point->view + 1)
		return false;
	rows = statement_rows(outermost_copy(point->copy));
	return vec_find(row, &rows,
			row->address == point->address && row->view > point->view &&
				row->view < view);
}

static bool is_at_call_start(const struct code_point *point)
{
	return point->address == point->copy->entry || (point->copy->parent && !point->line);
}

static const struct entry *choose(const struct entries *entries, const struct code_point *point,
				  bool is_parameter)
{
	const struct entry *found = vec_find(entry, entries, holds_in_view(entry, point));

	if (found || !is_parameter || !is_at_call_start(point))
		return found;
	/* gcc lists a parameter's first place a view late. Past a statement, it is a later value's.
	 */
	found = vec_find(entry, entries,
			 entry->range.start == point->address && entry->start_view > point->view);
	return found && !has_statement_between(point, found->start_view) ? found : NULL;
}

static struct location constant_location(struct debuginfo *debuginfo, Dwarf_Die *die,
					 Dwarf_Attribute *attribute)
{
	const struct type *type = type_of(debuginfo, die);
	const char *string = dwarf_formstring(attribute);
	Dwarf_Block block;

	if (string)
		return (struct location){ .kind = LOCATION_BYTES,
					  .bytes = { (const uint8_t *)string,
						     strlen(string) + 1 } };
	if (!dwarf_formblock(attribute, &block))
		return (struct location){ .kind = LOCATION_BYTES,
					  .bytes = { block.data, block.length } };
	if (dwarf_whatform(attribute) == DW_FORM_addr)
		return location_missing("it is a constant address, which probes cannot record");
	return location_of(LOCATION_VALUE, NULL,
			   constant_of(attribute, type->is_signed, 8 * MINIMUM(type->size, 8)));
}

/* Whether @other shows that the variable is assigned to, in a way that needs no instruction. */
static bool is_other_value(const struct location *chosen, const struct location *other)
{
	const struct operand *own = &chosen->operand, *theirs = &other->operand;

	if (chosen->kind != LOCATION_VALUE || other->kind == LOCATION_MISSING)
		return false;
	if (!own->base)
		return other->kind != LOCATION_VALUE || theirs->base ||
		       theirs->addend != own->addend;
	return own->addend && other->kind == LOCATION_VALUE && theirs->base &&
	       equal(theirs->base->name, own->base->name) && theirs->addend != own->addend;
}

/*
 * LLVM has no views. Where the first statements of an inlined call need no instruction, the list
 * has only the value that they leave: 7, for a parameter of 8 and "while (bits--)".
 */
static bool has_several_values(struct arena *arena, struct code_point point,
			       Dwarf_Attribute *attribute, const struct entries *entries,
			       const struct location *chosen)
{
	if (!point.copy->parent || point.copy->has_marked_entry || !is_at_call_start(&point))
		return false;
	vec_each(entry, entries) {
		struct location other;

		point.address = entry->range.start;
		other = evaluate_location(arena, &point, attribute, entry->ops, entry->count);
		if (is_other_value(chosen, &other))
			return true;
	}
	return false;
}

struct location locate_variable(struct arena *arena, const struct code_point *point, Dwarf_Die *die)
{
	struct debuginfo *debuginfo = point->copy->debuginfo;
	struct entries entries = {};
	const struct entry *entry;
	Dwarf_Attribute attribute;
	bool is_parameter = dwarf_tag(die) == DW_TAG_formal_parameter, is_readable;
	struct location location;

	if (!dwarf_attr(die, DW_AT_location, &attribute) &&
	    dwarf_attr_integrate(die, DW_AT_const_value, &attribute))
		return constant_location(debuginfo, die, &attribute);
	if (!dwarf_attr_integrate(die, DW_AT_location, &attribute))
		return location_missing("it is optimised out");
	is_readable = read_entries(arena, debuginfo, die, &attribute, &entries);
	entry = choose(&entries, point, is_parameter);
	if (!entry)
		return location_missing(
			is_readable ? "it is optimised out here"
				    : "its location uses an operation that libdw cannot read");
	location = evaluate_location(arena, point, &attribute, entry->ops, entry->count);
	location.may_be_changed =
		is_parameter && entries.count > 1 &&
		has_several_values(arena, *point, &attribute, &entries, &location);
	return location;
}

static void add_if_fetchable(struct arena *arena, struct code_point point,
			     const struct variable *variable, Dwarf_Attribute *attribute,
			     const struct entry *entry, struct range scope, struct ranges *ranges)
{
	struct range range = { MAXIMUM(entry->range.start, scope.start),
			       MINIMUM(entry->range.end, scope.end) };
	struct location location;

	if (range.start >= range.end)
		return;
	/* Judged at its last byte, since an entry value holds at the first one only. */
	point.address = range.end - 1;
	location = evaluate_location(arena, &point, attribute, entry->ops, entry->count);
	if (why_unfetchable(&location, variable->type))
		return;
	if (ranges->count && vec_last(ranges)->end == range.start)
		vec_last(ranges)->end = range.end;
	else
		vec_push(arena, ranges, range);
}

struct ranges debuginfo_availability(struct arena *arena, const struct code_point *point,
				     const struct variable *variable)
{
	const struct function_copy *function = outermost_copy(point->copy);
	struct entries entries = {};
	Dwarf_Attribute attribute;
	struct ranges ranges = {};
	Dwarf_Die die;

	if (!variable->origin || !die_at(function->debuginfo, variable->origin, &die))
		return ranges;
	if (!dwarf_attr_integrate(&die, DW_AT_location, &attribute))
		return dwarf_hasattr_integrate(&die, DW_AT_const_value) ? point->copy->ranges
									: ranges;
	read_entries(arena, function->debuginfo, &die, &attribute, &entries);
	vec_each(entry, &entries)
		vec_each(scope, &point->copy->ranges)
			add_if_fetchable(arena, *point, variable, &attribute, entry, *scope,
					 &ranges);
	return ranges;
}
