// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Location lists and views: where a variable is at one instruction.
 *
 * In optimised code a variable moves, so DWARF gives it a list of address ranges, each with its own
 * expression. That is not enough where several statements share an address, because the first of
 * them needed no instruction:
 *
 *	int f(int n)		0x1130 view 0	n is in %di
 *	{
 *		n++;		0x1130 view 1	n is in %di
 *		return g(n);	0x1130 view 2	n is %di + 1
 *
 * gcc numbers the statements at one address as "views", and lists the first and last view of each
 * entry beside the list (DW_AT_GNU_locviews, which libdw does not read). So a place is an address
 * and a view, and the entry that holds is the one that covers both. By the address alone, a probe
 * on f would record n as one more than the caller passed.
 *
 * LLVM has no views. Where its list may have lost a parameter's first value in that way, the
 * location is flagged, and the user is warned.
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

/* A reader of the pairs of views, which come in the order of the entries. */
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

static const struct entry *entry_holding_at(const struct entries *entries,
					    const struct code_point *point, bool is_parameter)
{
	const struct entry *found = vec_find(entry, entries, holds_in_view(entry, point));

	if (found || !is_parameter || !is_at_call_start(point))
		return found;
	/*
	 * gcc starts a parameter's first entry one view late, so the next entry at this address
	 * will do. But if a statement comes between, that entry is for what the statement has
	 * assigned.
	 */
	found = vec_find(entry, entries,
			 entry->range.start == point->address && entry->start_view > point->view);
	return found && !has_statement_between(point, found->start_view) ? found : NULL;
}

static struct location constant_location(struct arena *arena, struct debuginfo *debuginfo,
					 Dwarf_Die *die, Dwarf_Attribute *attribute)
{
	const struct type *type = type_of(debuginfo, die);
	const char *string = dwarf_formstring(attribute);
	Dwarf_Addr address;
	Dwarf_Block block;

	if (string)
		return (struct location){ .kind = LOCATION_BYTES,
					  .bytes = { (const uint8_t *)string,
						     strlen(string) + 1 } };
	if (!dwarf_formblock(attribute, &block))
		return (struct location){ .kind = LOCATION_BYTES,
					  .bytes = { block.data, block.length } };
	if (!dwarf_formaddr(attribute, &address))
		return address && binary_segment_at(debuginfo->binary, address)
			       ? location_value(expr_link_address(arena, address))
			       : location_missing("it is an address that the linker dropped");
	return location_value(expr_constant(
		arena, constant_of(attribute, type->is_signed, 8 * MINIMUM(type->size, 8))));
}

/* Whether @other shows that the variable is assigned to, in a way that needs no instruction. */
static bool is_other_value(const struct location *chosen, const struct location *other)
{
	struct sum own = location_sum(chosen), theirs = location_sum(other);

	if (chosen->kind != LOCATION_VALUE || !location_is_plain(chosen) ||
	    !location_is_plain(other))
		return false;
	/* A constant that gives way to anything else, or one register with different offsets. */
	if (!own.base)
		return other->kind != LOCATION_VALUE || theirs.base || theirs.offset != own.offset;
	return own.offset && other->kind == LOCATION_VALUE && theirs.base &&
	       location_register(other) == location_register(chosen) && theirs.offset != own.offset;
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
		return constant_location(arena, debuginfo, die, &attribute);
	if (!dwarf_attr_integrate(die, DW_AT_location, &attribute))
		return location_missing("it is optimised out");
	is_readable = read_entries(arena, debuginfo, die, &attribute, &entries);
	entry = entry_holding_at(&entries, point, is_parameter);
	if (!entry)
		return location_missing(
			is_readable ? "it is optimised out here"
				    : "its location uses an operation that libdw cannot read");
	location = evaluate_location(arena, point, &attribute, entry->ops, entry->count);
	if (location.must_be_pointer && !type_is_indirect(type_of(debuginfo, die)))
		return location_missing(MISCOMPUTED);
	location.may_be_changed =
		is_parameter && entries.count > 1 &&
		has_several_values(arena, *point, &attribute, &entries, &location);
	return location;
}

static void add_joining(struct arena *arena, struct ranges *ranges, struct range range)
{
	if (ranges->count && vec_last(ranges)->end == range.start)
		vec_last(ranges)->end = range.end;
	else
		vec_push(arena, ranges, range);
}

struct ranges debuginfo_availability(struct arena *arena, const struct code_point *point,
				     const struct variable *variable, variable_test_fn *is_usable,
				     const void *data)
{
	const struct function_copy *function = outermost_copy(point->copy);
	struct variable moved = *variable;
	struct code_point there = *point;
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
	vec_each(entry, &entries) {
		vec_each(scope, &point->copy->ranges) {
			struct range range = { MAXIMUM(entry->range.start, scope->start),
					       MINIMUM(entry->range.end, scope->end) };

			if (range.start >= range.end)
				continue;
			/* Judged at its last byte, since an entry value holds only at the first. */
			there.address = range.end - 1;
			moved.location = evaluate_location(arena, &there, &attribute, entry->ops,
							   entry->count);
			if (is_usable(&moved, data))
				add_joining(arena, &ranges, range);
		}
	}
	return ranges;
}
