// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Asks .debug_names which units define a function. libdw 0.188 does not read that section.
 *
 * It is a series of name indexes, often one for each unit. An index lists the units that it covers,
 * and for each name some entries, each with a DIE's tag and its unit. Only LLVM's are believed. It
 * enters every copy that has code, the inlined ones too. gdb's, here or in .gdb_index, leave out
 * the functions of a local class. And lld's .gdb_index covers units whose names it has not entered.
 *
 * The hash table is of no use, since "show" must also find "show<int>". So all the names are
 * compared, which is still far less work than skimming their units.
 */
#include "program/dwarf/abbreviations.h"

#define LLVM_AUGMENTATION "LLVM0700"

struct entry_attribute {
	uint64_t index; /* DW_IDX_* */
	struct attribute_spec spec;
};

struct entry_abbreviation {
	uint64_t code, tag;
	struct VEC(struct entry_attribute) attributes;
};

struct name_index {
	struct VEC(struct unit *) units;
	size_t name_count;
	struct reader string_offsets, entry_offsets, abbreviations, entries;
};

/* <dwarf.h> of libdw 0.188 lacks it. */
#define INDEX_OF_COMPILE_UNIT 1

static bool read_header(struct arena *arena, struct debuginfo *debuginfo, struct reader *reader,
			struct name_index *index)
{
	struct bytes info = debuginfo->main.info;
	uint64_t version = read_number(reader, 2), unit_count, type_units_size, buckets;
	struct reader augmentation, units;
	uint64_t abbreviations_size;

	read_skip(reader, 2);
	unit_count = read_number(reader, 4);
	type_units_size = 4 * read_number(reader, 4);
	type_units_size += 8 * read_number(reader, 4);
	buckets = read_number(reader, 4);
	*index = (struct name_index){ .name_count = read_number(reader, 4) };
	abbreviations_size = read_number(reader, 4);
	augmentation = read_part(reader, read_number(reader, 4));
	units = read_part(reader, 4 * unit_count);
	read_skip(reader, type_units_size + (buckets ? 4 * (buckets + index->name_count) : 0));
	index->string_offsets = read_part(reader, 4 * (uint64_t)index->name_count);
	index->entry_offsets = read_part(reader, 4 * (uint64_t)index->name_count);
	index->abbreviations = read_part(reader, abbreviations_size);
	index->entries = *reader;
	while (units.left) {
		uint64_t offset = read_number(&units, 4);
		struct unit *unit =
			offset < info.size ? unit_holding(debuginfo, info.at + offset) : NULL;

		if (!unit || unit->bytes.at != info.at + offset)
			return false;
		vec_push(arena, &index->units, unit);
	}
	return version == 5 && !reader->overrun && index->units.count &&
	       augmentation.left == strlen(LLVM_AUGMENTATION) &&
	       !memcmp(augmentation.at, LLVM_AUGMENTATION, augmentation.left);
}

/* False if there is none with that code, or it has a form that we do not know. */
static bool find_abbreviation(struct arena *arena, const struct name_index *index, uint64_t code,
			      struct entry_abbreviation *found)
{
	struct reader table = index->abbreviations;

	while ((found->code = read_uleb128(&table))) {
		found->tag = read_uleb128(&table);
		found->attributes.count = 0;
		for (;;) {
			uint64_t name = read_uleb128(&table), form = read_uleb128(&table);
			int size = size_of_form(index->units.at[0], form);

			if (!name && !form)
				break;
			if (size == UNKNOWN_FORM || size > 8 ||
			    (size == VARIABLE_SIZE && form != DW_FORM_udata))
				return false;
			vec_push(arena, &found->attributes,
				 (struct entry_attribute){ name, { .form = form, .size = size } });
		}
		if (found->code == code)
			return !table.overrun;
	}
	return false;
}

/* Sets the flag of each of the index's units that the entries name. False if they are damaged. */
static bool read_entries(struct arena *arena, const struct name_index *index, uint64_t offset,
			 bool *has_name)
{
	struct entry_abbreviation abbreviation = {};
	struct reader entries = index->entries;

	read_skip(&entries, offset);
	for (uint64_t code; (code = read_uleb128(&entries));) {
		/* An index of one unit need not say which it means. */
		uint64_t unit = index->units.count == 1 ? 0 : UINT64_MAX;

		if (abbreviation.code != code &&
		    !find_abbreviation(arena, index, code, &abbreviation))
			return false;
		vec_each(attribute, &abbreviation.attributes) {
			uint64_t value = read_value(&entries, &attribute->spec);

			unit = attribute->index == INDEX_OF_COMPILE_UNIT ? value : unit;
		}
		if (abbreviation.tag != DW_TAG_subprogram &&
		    abbreviation.tag != DW_TAG_inlined_subroutine)
			continue;
		if (unit >= index->units.count)
			return false;
		has_name[unit] = true;
	}
	return !entries.overrun;
}

static void ask_index(struct debuginfo *debuginfo, struct reader reader, const char *identifier,
		      bool *may_define)
{
	SCRATCH(scratch, debuginfo->arena);
	struct name_index index;
	bool *has_name;

	if (!read_header(scratch, debuginfo, &reader, &index))
		return;
	has_name = arena_alloc(scratch, index.units.count, sizeof(*has_name));
	for (size_t i = 0; i < index.name_count; i++) {
		const char *name =
			string_at(debuginfo->main.str, read_number(&index.string_offsets, 4));
		uint64_t entries = read_number(&index.entry_offsets, 4);

		if (!name || ((name_has_identifier(name, identifier) || equal(name, identifier)) &&
			      !read_entries(scratch, &index, entries, has_name)))
			return;
	}
	for (size_t i = 0; i < index.units.count; i++)
		may_define[index.units.at[i] - debuginfo->units.at] &= has_name[i];
}

/* A 64-bit index has a length that overruns, and so ends the search. */
void ask_debug_names(struct debuginfo *debuginfo, const struct function_query *query,
		     bool *may_define)
{
	struct reader indexes = binary_reader(debuginfo->binary, debuginfo->main.names);

	while (indexes.left && !query->wants_unused && !debuginfo->common.dwarf)
		ask_index(debuginfo, read_part(&indexes, read_number(&indexes, 4)),
			  query->identifier, may_define);
}
