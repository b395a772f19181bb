// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Opens debug information, lists its units, and finds the unit that holds a DIE or an address.
 *
 * Only the units' headers are read on opening. If dwz has moved what several files share into a
 * common file, that is opened too, and its units follow the main file's in the same list. A DIE is
 * identified by the address of its bytes in memory, which is unique across the files and means the
 * same to libdw and to skim.c.
 */
#include "program/dwarf/expansion.h"
#include "program/dwarf/internal.h"
#include "program/elf/debugfile.h"

void record_damage(struct debuginfo *debuginfo, const char *what)
{
	if (!debuginfo->damage)
		debuginfo->damage = what;
}

const char *debuginfo_damage(const struct debuginfo *debuginfo)
{
	return debuginfo->damage;
}

void debuginfo_use_plain_walk(struct debuginfo *debuginfo)
{
	debuginfo->is_plain = true;
}

bool debuginfo_may_be_from_llvm(struct debuginfo *debuginfo)
{
	/* This finds rustc too, whose DW_AT_producer is "clang LLVM (rustc ...)". */
	static const struct bytes producer = { (const uint8_t *)"clang ", sizeof("clang ") - 1 };

	if (debuginfo->has_sought_llvm)
		return debuginfo->may_be_from_llvm;
	debuginfo->has_sought_llvm = true;
	debuginfo->may_be_from_llvm = debuginfo->main.has_indexed_forms ||
				      find_bytes(debuginfo->main.str, producer) ||
				      find_bytes(debuginfo->common.str, producer);
	release_passed_pages(&debuginfo->main, debuginfo->main.str);
	return debuginfo->may_be_from_llvm;
}

/* Only for speed, so it need not be right for 64-bit DWARF. */
static size_t count_units(const struct dwarf_image *image)
{
	struct reader units = binary_reader(image->file, image->info);
	size_t count = 0;

	for (uint64_t size; (size = read_number(&units, 4)) && read_skip(&units, size);)
		count++;
	return count;
}

static void list_units(struct debuginfo *debuginfo, struct dwarf_image *image)
{
	size_t count = count_units(image);

	vec_reserve(debuginfo->arena, &debuginfo->units, debuginfo->units.count + count);
	prefault(debuginfo->units.at + debuginfo->units.count, count * sizeof(struct unit));
	for (Dwarf_Off offset = 0, next; offset < image->info.size; offset = next) {
		struct unit unit = { .image = image };
		size_t header_size;

		if (dwarf_next_unit(image->dwarf, offset, &next, &header_size, &unit.version,
				    &unit.abbrev_offset, &unit.address_size, &unit.offset_size,
				    NULL, NULL) ||
		    next <= offset || next > image->info.size) {
			record_damage(debuginfo,
				      text_format(debuginfo->arena, "the DWARF of %s is damaged",
						  image->file->path));
			return;
		}
		unit.header_size = header_size;
		unit.bytes = (struct bytes){ image->info.at + offset, next - offset };
		vec_push(debuginfo->arena, &debuginfo->units, unit);
	}
}

/* Opens the file that dwz made, if @debug refers to one. */
static err_t open_common(struct debuginfo *debuginfo, const struct binary *debug)
{
	struct binary *common;

	TRY(debug_search_common(debug, &common));
	if (!common)
		return NULL;
	TRY(image_open(common, &debuginfo->common));
	dwarf_setalt(debuginfo->main.dwarf, debuginfo->common.dwarf);
	list_units(debuginfo, &debuginfo->common);
	return NULL;
}

err_t debuginfo_open(const struct binary *binary, const struct binary *debug, struct frames *frames,
		     struct debuginfo **result)
{
	struct arena *arena = binary->context->arena;
	struct debuginfo *debuginfo = arena_make(arena, struct debuginfo, .arena = arena,
						 .binary = binary, .frames = frames);

	TRY(image_open(debug, &debuginfo->main));
	list_units(debuginfo, &debuginfo->main);
	debuginfo->main_unit_count = debuginfo->units.count;
	if (!debuginfo->units.count)
		return fail(SDTPROBE_EFILE, "the DWARF of %s is damaged", debug->path);
	TRY(open_common(debuginfo, debug));
	frames_add_dwarf(frames, debuginfo->main.dwarf);
	*result = debuginfo;
	return NULL;
}

bool unit_dies(struct debuginfo *debuginfo, const struct unit *unit, Dwarf_Die *die,
	       Dwarf_Die *skeleton)
{
	Dwarf_Die root;

	if (!dwarf_offdie(unit->image->dwarf,
			  unit->bytes.at - unit->image->info.at + unit->header_size, &root))
		return false;
	if (skeleton)
		*skeleton = root;
	if (!die)
		return true;
	*die = root;
	return !is_skeleton(&root) || find_split_unit(debuginfo, &root, die);
}

/* @units must be those of one file, so that they are in the order of their addresses. */
static struct unit *search_units(struct unit *units, size_t count, const uint8_t *die)
{
	struct VEC(struct unit) some = { units, count, count };
	size_t after = vec_partition(unit, &some, (uintptr_t)unit->bytes.at <= (uintptr_t)die);
	struct unit *unit = after ? &units[after - 1] : NULL;

	return unit && (uintptr_t)die - (uintptr_t)unit->bytes.at < unit->bytes.size ? unit : NULL;
}

struct unit *unit_holding(struct debuginfo *debuginfo, const void *die)
{
	size_t main_count = debuginfo->main_unit_count;

	return search_units(debuginfo->units.at, main_count, die)
		       ?: search_units(debuginfo->units.at + main_count,
				       debuginfo->units.count - main_count, die);
}

bool die_at(struct debuginfo *debuginfo, const void *address, Dwarf_Die *die)
{
	const struct unit *unit = unit_holding(debuginfo, address);

	if (unit)
		return dwarf_offdie(unit->image->dwarf,
				    (const uint8_t *)address - unit->image->info.at, die);
	/* The DIE is outside .debug_info as we listed it: in a split unit, or in .debug_types. */
	return dwarf_die_addr_die(debuginfo->main.dwarf, (void *)address, die);
}

static int by_start(const void *a, const void *b)
{
	return COMPARE(((const struct unit_span *)a)->range.start,
		       ((const struct unit_span *)b)->range.start);
}

/* Skips the ranges of discarded code, which linkers leave at address 0 or 1. */
static void add_span(struct debuginfo *debuginfo, struct range range, struct unit *unit)
{
	if (unit && range.start > 1 && range.end > range.start)
		vec_push(debuginfo->arena, &debuginfo->unit_spans,
			 (struct unit_span){ range, unit });
}

/*
 * Parses .debug_aranges by hand. dwarf_getaranges() would make libdw set up every unit, which is
 * the very cost that using this section is meant to save.
 */
static void add_spans_from_aranges(struct debuginfo *debuginfo)
{
	struct reader sets = binary_reader(debuginfo->binary, debuginfo->main.aranges);
	const struct bytes *info = &debuginfo->main.info;

	while (sets.left && !debuginfo->is_plain) {
		struct reader set = read_part(&sets, read_number(&sets, 4));
		uint64_t version, offset, size;
		struct unit *unit;

		version = read_number(&set, 2);
		offset = read_number(&set, 4);
		size = read_number(&set, 1);
		read_skip(&set, 5); /* the size of a segment's number, and padding */
		unit = offset < info->size ? unit_holding(debuginfo, info->at + offset) : NULL;
		while (set.left && version == 2 && (size == 4 || size == 8) && unit) {
			struct range range = { .start = read_number(&set, size) };

			range.end = range.start + read_number(&set, size);
			add_span(debuginfo, range, unit);
		}
	}
}

static void add_spans_from_units(struct debuginfo *debuginfo)
{
	for (size_t i = 0; i < debuginfo->main_unit_count; i++) {
		SCRATCH(scratch, debuginfo->arena);
		struct unit *unit = &debuginfo->units.at[i];
		struct ranges ranges = {};
		Dwarf_Die die;

		if (unit_dies(debuginfo, unit, NULL, &die))
			ranges = die_ranges(scratch, &die);
		vec_each(range, &ranges)
			add_span(debuginfo, *range, unit);
	}
}

/*
 * .debug_aranges is cheap to read, but is often incomplete, and clang leaves it out. So it is tried
 * first, and at the first address that it lacks it is replaced by the ranges in the units' DIEs.
 */
struct unit *unit_at(struct debuginfo *debuginfo, vaddr_t address)
{
	static void (*const sources[])(struct debuginfo *) = { add_spans_from_aranges,
							       add_spans_from_units };

	for (;;) {
		size_t after =
			vec_partition(span, &debuginfo->unit_spans, span->range.start <= address);

		if (after && address < debuginfo->unit_spans.at[after - 1].range.end)
			return debuginfo->unit_spans.at[after - 1].unit;
		if (debuginfo->span_sources == ARRAY_SIZE(sources))
			return NULL;
		debuginfo->unit_spans.count = 0;
		sources[debuginfo->span_sources++](debuginfo);
		vec_sort(&debuginfo->unit_spans, by_start);
	}
}
