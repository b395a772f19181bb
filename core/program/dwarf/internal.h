/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * What the files of program/dwarf/ share, and nothing else may use: the units, the index of their
 * functions, and helpers over libdw.
 */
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

/*
 * A subprogram or inlined_subroutine in the index. A DIE is identified by the address of its bytes
 * in memory, which die_at() turns back into a Dwarf_Die.
 */
struct function_die {
	const void *die;
	/* Its abstract origin or specification. Once it is linked, the end of that chain. */
	const void *origin;
	const char *name, *linkage_name;
	const struct function_copy *copy; /* made on first use, by copy_of_die() */
	uint32_t parent;		  /* 1 + the index of the function around it, or 0 */
	bool is_inlined, has_code, is_declaration, is_nested;
	bool is_linked; /* the names have been taken from the origins */
};

struct function_dies VEC(struct function_die);

/* One range of a function's code, for looking it up by address. */
struct function_span {
	struct range range;
	struct function_die *function;
};

/* A unit of .debug_info. All but its header is read on first use. */
struct unit {
	struct dwarf_image *image;
	struct bytes bytes; /* all of it, with the header */
	uint64_t header_size, abbrev_offset;
	uint16_t version;
	uint8_t address_size, offset_size;
	bool is_indexed; /* functions is filled in */
	bool is_linked;	 /* and all of them have their origins' names */
	bool needs_walk; /* the skimmer gave up on it, so libdw must list its functions */
	bool has_spans, has_rows, tried_files; /* spans, rows and files have been read */
	bool refers_outside;		       /* its DIEs may take their names from another unit */
	struct source_files *files;
	struct function_dies functions; /* in the order of their DIEs */
	struct VEC(struct function_span) spans;
	struct line_rows rows;
};

/* One range of a unit's code, for looking it up by address. */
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
	struct map by_identifier;  /* of struct function_refs, once every unit is indexed */
	struct map sifted;	   /* the same for the names asked for until then */
	struct map paths;	   /* of source files, by the address of libdw's name for each */
	struct map definitions;	   /* the searches for a type or an enumerator, by what was asked */
	struct go_types *go_types; /* once they have been listed */
	struct map typed_units;	   /* whether each unit has types, by the address of its DIE */
	struct map branches;	   /* by the address of each parent: see scopes.c */
	struct bytes stored_index; /* see stored_index.c; empty if there is none */
	unsigned int span_sources; /* how many of the ways to fill unit_spans have been tried */
	unsigned int unit_scans;   /* by copies_of_same_function() */
	bool has_table;		   /* by_identifier is complete */
	bool is_plain;		   /* see debuginfo_use_plain_walk() */
	bool knows_references;	   /* refers_outside has been set in every unit */
	bool has_sought_stored_index;
	bool has_sought_llvm, may_be_from_llvm;
	const char *split_origin; /* the path beside which libdw seeks split DWARF, once needed */
	const char *damage;	  /* see debuginfo_damage() */
};

/* The units, in units.c */
void record_damage(struct debuginfo *debuginfo, const char *what);
/* For a skeleton, @die is that of the split unit and @skeleton its own. Either may be NULL. */
bool unit_dies(struct debuginfo *debuginfo, const struct unit *unit, Dwarf_Die *die,
	       Dwarf_Die *skeleton);
/* The unit whose bytes hold @die. */
struct unit *unit_holding(struct debuginfo *debuginfo, const void *die);
/* The unit that describes the code at @address. */
struct unit *unit_at(struct debuginfo *debuginfo, vaddr_t address);
bool die_at(struct debuginfo *debuginfo, const void *address, Dwarf_Die *die);

/* Split DWARF, in split.c */
bool is_skeleton(Dwarf_Die *unit);
/* Finds the unit in a .dwo or .dwp file. A failure is recorded as damage. */
bool find_split_unit(struct debuginfo *debuginfo, Dwarf_Die *skeleton, Dwarf_Die *split);
/* The bytes that DW_AT_GNU_locviews counts from, for a DIE of a split unit. */
struct bytes split_location_views(Dwarf_Die *die);

/*
 * There are two ways to list a unit's functions. The walk goes through libdw. The skimmer reads the
 * bytes itself and is faster, but returns false at whatever it does not know.
 */
void walk_unit(struct debuginfo *debuginfo, const struct unit *unit,
	       struct function_dies *functions);
/* Unlike the walk, this may run in any thread. */
bool skim_unit(struct arena *arena, const struct debuginfo *debuginfo, const struct unit *unit,
	       struct function_dies *functions);

/* What the unit's own DIE says. */
struct unit_heading {
	uint64_t line_offset; /* of its line table, in .debug_line */
	const char *folder;   /* where it was built, or NULL */
};

bool skim_heading(struct arena *arena, const struct debuginfo *debuginfo, const struct unit *unit,
		  struct unit_heading *heading);

/* A test of a unit's bytes that passes every unit which may mention a name: see sieve.c. */
struct sieve {
	struct needles needles;
	bool is_selective; /* or else it passes everything */
};

struct sieve sieve_for_name(struct debuginfo *debuginfo, const char *identifier);
struct sieve sieve_for_file(struct debuginfo *debuginfo, const char *file_name);
bool sieve_passes(const struct sieve *sieve, struct bytes bytes);
/* The same for a unit, as a step of a pass over them all. */
bool unit_passes(const struct sieve *sieve, const struct unit *unit);
/* Whether a DIE in one unit may take its name from another. */
bool has_references_between_units(struct debuginfo *debuginfo);
/* A finer test, which clears the flags of the units that cannot define or inline the function. */
void sieve_units(struct debuginfo *debuginfo, const char *identifier, bool *may_define);

/* Indexing, in unit_functions.c. A set of units is an array with a flag for each. */
bool *every_unit(struct arena *arena, const struct debuginfo *debuginfo);
/* The size of those that are not indexed yet. */
size_t bytes_to_skim(const struct debuginfo *debuginfo, const bool *is_wanted);
/* Afterwards they are indexed and linked. */
void index_units(struct debuginfo *debuginfo, const bool *is_wanted);
struct function_dies *functions_with_names(struct debuginfo *debuginfo, struct unit *unit);
/*
 * Gets as far as it can without libdw and without any other unit, and so may run in any thread, or
 * on a copy of the unit.
 */
void try_indexing_alone(struct arena *arena, struct debuginfo *debuginfo, struct unit *unit);
void report_reading(const struct debuginfo *debuginfo, size_t units_read);

/* A function that is sought by its name. */
struct function_query {
	const char *identifier; /* as for debuginfo_named(); for the stored index, NULL is any */
	const char *scope;	/* as for debuginfo_named_in(), or "" */
	bool wants_unused;	/* a definition counts even if it never had code */
};

/* Whether @identifier is @name without its template arguments. */
bool name_has_identifier(const char *name, const char *identifier);

/*
 * Two indexes of names, in stored_index.c and debug_names.c. @may_define has a flag for each unit,
 * and they clear those of the units that cannot define the function. The first returns whether it
 * could answer.
 */
bool ask_stored_index(struct debuginfo *debuginfo, const struct function_query *query,
		      bool *may_define);
void ask_debug_names(struct debuginfo *debuginfo, const struct function_query *query,
		     bool *may_define);
/* Makes the index if there is none yet. Without a disk cache it lasts for this session. */
void store_index(struct debuginfo *debuginfo);

/* The copy that @function describes. NULL if it has no code, or the linker discarded that. */
const struct function_copy *copy_of_die(struct debuginfo *debuginfo, struct unit *unit,
					struct function_die *function);
bool die_of_copy(const struct function_copy *copy, Dwarf_Die *die);
struct unit *unit_of_copy(const struct function_copy *copy);
/*
 * Whether gcc did not track the function's variables. The register that it gives for one is then
 * only where the variable spends most of its time.
 */
bool copy_is_untracked(const struct function_copy *function);
/* The first statement that starts at @address in the function. Zeroes if there is none. */
struct source_place statement_at(const struct function_copy *function, vaddr_t address);
/* The absolute path of a file number in the unit that holds @attribute. */
const char *file_of_attribute(struct debuginfo *debuginfo, Dwarf_Attribute *attribute);

struct dies VEC(Dwarf_Die);

/* The DIEs that enclose @die, outermost first and without the unit's own. */
struct dies dies_around(struct arena *arena, struct debuginfo *debuginfo, Dwarf_Die *die);

/* The type that the DW_AT_type of @holder refers to. */
const struct type *type_of(struct debuginfo *debuginfo, Dwarf_Die *holder);
const char *spell_type(struct arena *arena, Dwarf_Die *type, unsigned int dimension);
/* A function's or a type's name with its scopes, as a demangler would write it. */
const char *die_source_name(struct arena *arena, struct debuginfo *debuginfo, Dwarf_Die *die);
/* The length of an array's dimension, or 0. False if it has no such dimension. */
bool array_dimension(Dwarf_Die *array, unsigned int dimension, uint64_t *length);

/* The reason given for a missing value whose piece of a location has no operations. */
#define OPTIMISED_OUT "it is optimised out here"
#define MISCOMPUTED "the compiler describes it by a formula of a kind that it gets wrong"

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
