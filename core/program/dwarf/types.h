/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside dwarf/: what the files on types share to present DIEs as a struct type. */
#pragma once

#include "program/dwarf/internal.h"

/* Whether a part of a type that is read on first use has been read yet, and how that went. */
enum load_state {
	NOT_LOADED,
	LOADED,
	LOAD_FAILED,
};

struct dwarf_type {
	struct type type;
	struct debuginfo *debuginfo;
	Dwarf_Die declared; /* with its typedefs and qualifiers; zeroed for plain void */
	/* Without them. Reading the members replaces a struct's declaration by its definition. */
	Dwarf_Die die;
	/* One DIE describes all of int[2][3]. This is 0 for the whole, and 1 for the int[3]. */
	unsigned int dimension;

	/* The rest is filled in on first use. */
	bool has_members;
	struct members members;
	const char *qualified_name;
	enum load_state arguments_state, variants_state;
	struct template_arguments arguments;
	struct variant_part variant_part;
};

/* @type must have come from DWARF. The result is not const, so that answers can be kept in it. */
static inline struct dwarf_type *as_dwarf_type(const struct type *type)
{
	return (struct dwarf_type *)type;
}

/* Moves @die past typedefs and qualifiers, and into a type unit. False if that leads to void. */
bool peel_type(Dwarf_Die *die);
/*
 * Replaces @die, a struct's declaration, by a definition from any unit. False if there is none, or
 * if the units disagree on it.
 */
bool find_type_definition(struct debuginfo *debuginfo, Dwarf_Die *die);
const struct type *type_of_die(struct debuginfo *debuginfo, Dwarf_Die *die);
/* @die is a DW_TAG_member or a DW_TAG_inheritance. */
struct member member_of_die(struct debuginfo *debuginfo, Dwarf_Die *die);

/* The operations of struct type_source that are in type_details.c. */
const char *name_of_dwarf_type(const struct type *type, bool with_scopes);
bool template_arguments_of_dwarf_type(const struct type *type,
				      struct template_arguments *arguments);
bool variant_part_of_dwarf_type(const struct type *type, struct variant_part *part);
