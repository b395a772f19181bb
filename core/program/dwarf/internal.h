/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside dwarf/. */
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "base/map.h"
#include "base/search.h"
#include "program/dwarf/debuginfo.h"
#include "program/dwarf/image.h"

/* No sound DWARF nests or chains deeper; damaged DWARF may loop. */
#define DEEPEST_DIE 256
#define LONGEST_CHAIN 16

/* A subprogram or inlined_subroutine. DIEs are known by the address of their bytes. */
struct function_die {
	const void *die;
	const void
		*origin; /* its abstract origin or specification; once linked, the last of them */
	const char *name, *linkage_name;
	const struct function_copy *copy;
	uint32_t parent; /* 1 + the index of the function around it, or 0 */
	bool is_inlined, has_code, is_declaration, is_nested;
	bool is_linked; /* the names have been taken from the origins */
};

struct function_dies VEC(struct function_die);

struct function_span {
	struct range range;
	struct function_die *function;
};

struct unit {
	struct dwarf_image *image;
	struct bytes bytes;
	uint64_t header_size, abbrev_offset;
	uint16_t version;
	uint8_t address_size, offset_size;
	bool is_indexed, needs_walk, has_spans, has_rows, tried_files, refers_outside;
	struct source_files *files;
	struct function_dies functions; /* in the order of their DIEs */
	struct VEC(struct function_span) spans;
	struct line_rows rows;
};

struct unit_span {
	struct range range;
	struct unit *unit;
};

struct function_ref {
	struct unit *unit;
	struct function_die *function;
};

struct function_refs VEC(struct function_ref);

struct debuginfo {
	struct arena *arena;
	const struct binary *binary;
	struct frames *frames;
	struct dwarf_image main, common; /* common is dwz's, and may be unused */
	struct VEC(struct unit) units;	 /* main's, then common's */
	size_t main_unit_count;
	struct VEC(struct unit_span) unit_spans;
	struct map by_identifier; /* of struct function_refs, once every unit is indexed */
	struct map sifted;	  /* the same for the names asked for until then */
	struct map paths, definitions, typed_units;
	struct map scopes; /* the Dwarf_Die around each function and type, by the DIE's address */
	unsigned int span_sources;
	bool has_table, is_plain, knows_references;
	bool has_sought_llvm, may_be_from_llvm;
	const char *split_origin; /* the path beside which libdw seeks split DWARF, once needed */
	const char *damage;
};

/* The units, in units.c */
void record_damage(struct debuginfo *debuginfo, const char *what);
/* For a skeleton, @die is that of the split unit and @skeleton its own. Either may be NULL. */
bool unit_dies(struct debuginfo *debuginfo, const struct unit *unit, Dwarf_Die *die,
	       Dwarf_Die *skeleton);
struct unit *unit_holding(struct debuginfo *debuginfo, const void *die);
struct unit *unit_at(struct debuginfo *debuginfo, vaddr_t address);
bool die_at(struct debuginfo *debuginfo, const void *address, Dwarf_Die *die);

/* Split DWARF, in split.c */
bool is_skeleton(Dwarf_Die *unit);
/* On failure it records why as damage. */
bool find_split_unit(struct debuginfo *debuginfo, Dwarf_Die *skeleton, Dwarf_Die *split);
/* The bytes that DW_AT_GNU_locviews counts from, for a DIE of a split unit. */
struct bytes split_location_views(Dwarf_Die *die);

/* Two ways to list a unit's functions. The skimmer gives up on whatever it does not know. */
void walk_unit(struct debuginfo *debuginfo, const struct unit *unit,
	       struct function_dies *functions);
/* Any thread may skim. */
bool skim_unit(struct arena *arena, const struct debuginfo *debuginfo, const struct unit *unit,
	       struct function_dies *functions);

/* What the unit's own DIE says. */
struct unit_heading {
	uint64_t line_offset;
	const char *folder; /* where it was built, or NULL */
};

bool skim_heading(struct arena *arena, const struct debuginfo *debuginfo, const struct unit *unit,
		  struct unit_heading *heading);

/* The sieve passes every unit that could matter, and few others. */
struct sieve {
	struct needles needles;
	bool is_selective; /* or else it passes everything */
};

struct sieve sieve_for_name(struct debuginfo *debuginfo, const char *identifier);
struct sieve sieve_for_file(struct debuginfo *debuginfo, const char *file_name);
bool sieve_passes(const struct sieve *sieve, struct bytes bytes);
/* Finer: only the units that may define or inline the function. */
bool sieve_passes_function(struct arena *arena, const struct sieve *sieve, const struct unit *unit);

/* NULL if the linker discarded its code. */
const struct function_copy *copy_of_die(struct debuginfo *debuginfo, struct unit *unit,
					struct function_die *function);
bool die_of_copy(const struct function_copy *copy, Dwarf_Die *die);
struct unit *unit_of_copy(const struct function_copy *copy);
/* Whether a variable's register is only where it spends most of its time. */
bool copy_is_untracked(const struct function_copy *function);
/* The absolute path of a file number in the unit that holds @attribute. */
const char *file_of_attribute(struct debuginfo *debuginfo, Dwarf_Attribute *attribute);

const struct type *type_of(struct debuginfo *debuginfo, Dwarf_Die *holder);
const char *spell_type(struct arena *arena, Dwarf_Die *type, unsigned int dimension);
/* A function's or a type's name with its scopes, as a demangler would write it. */
const char *die_source_name(struct arena *arena, struct debuginfo *debuginfo, Dwarf_Die *die);
/* The length of an array's dimension, or 0. False if it has no such dimension. */
bool array_dimension(Dwarf_Die *array, unsigned int dimension, uint64_t *length);

/* Why a piece without operations is missing. */
#define OPTIMISED_OUT "it is optimised out here"

struct location evaluate_location(struct arena *arena, const struct code_point *point,
				  Dwarf_Attribute *attribute, const Dwarf_Op *ops, size_t count);
struct location locate_variable(struct arena *arena, const struct code_point *point,
				Dwarf_Die *die);
/* What Go means by the location that it gives the variable. */
struct location correct_go_location(struct arena *arena, const struct code_point *point,
				    Dwarf_Die *die, const struct variable *variable);

/* Small helpers, in die.c. Attributes are looked up through origins. */
bool die_flag(Dwarf_Die *die, unsigned int name);
uint64_t die_number(Dwarf_Die *die, unsigned int name, uint64_t otherwise);
const char *die_string(Dwarf_Die *die, unsigned int name);
bool die_reference(Dwarf_Die *die, unsigned int name, Dwarf_Die *target);
const char *die_linkage_name(Dwarf_Die *die);
struct ranges die_ranges(struct arena *arena, Dwarf_Die *die);
/* A constant of @bits bits, whichever form holds it. */
int64_t constant_of(Dwarf_Attribute *attribute, bool is_signed, unsigned int bits);
/* Makes an expression that is written as a block, as Go's are, one that libdw will parse. */
Dwarf_Attribute *as_expression(Dwarf_Attribute *attribute);
bool next_sibling(Dwarf_Die *die);

/* Visits the named things in a unit, in its namespaces and in the units that it imports. */
typedef void visit_fn(Dwarf_Die *die, const char *scope, void *data);
void visit_unit(struct arena *arena, Dwarf_Die *unit, visit_fn *visit, void *data);

#define dwarf_each_child(child, parent) \
	for (bool more_ = !dwarf_child(parent, child); more_; more_ = next_sibling(child))
