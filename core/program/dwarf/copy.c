// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Describes one copy of a function's code: where it is entered, and what its compiler has told us.
 *
 * The problem. DWARF spreads a function over several DIEs. One that is both inlined and compiled
 * out of line has at least three:
 *
 *	DW_TAG_subprogram "show"	the abstract origin: name and parameters, but no code
 *	DW_TAG_subprogram		an out-of-line copy: code, and a reference to the origin
 *	DW_TAG_subprogram "work"
 *	  DW_TAG_inlined_subroutine	an inlined copy: likewise, and where it is called
 *
 * Much of what a probe depends on has no attribute that all compilers write: which address is the
 * entry, whether the code is optimised, and whether "no parameters" is true or only means that they
 * were not described.
 *
 * The method. index.c lists the DIEs and links each to its origin. copy_of_die() turns one that
 * has code into a struct function_copy, on first use. What DWARF does not state is inferred
 * from the producer string and from each compiler's habits, which are described where they are
 * used. Questions that are slow or seldom asked have functions of their own, and their answers
 * are not kept.
 */
#include "program/dwarf/internal.h"

/* Every function_copy is the start of one of these, which keeps struct unit out of debuginfo.h. */
struct copy_in_unit {
	struct function_copy copy;
	struct unit *unit;
};

struct unit *unit_of_copy(const struct function_copy *copy)
{
	return ((const struct copy_in_unit *)copy)->unit;
}

bool die_of_copy(const struct function_copy *copy, Dwarf_Die *die)
{
	return die_at(copy->debuginfo, copy->source->die, die);
}

/*
 * Finds the DIE of the unit in whose source the function is written. Under LTO the code is in an
 * artificial unit, and only the origin's unit knows the language and the file. If dwz has moved the
 * origin to a partial unit, which knows neither, the code's unit is used.
 */
static bool source_unit_die(const struct function_copy *copy, Dwarf_Die *unit_die)
{
	Dwarf_Die die;

	if (die_at(copy->debuginfo, copy->function, &die) &&
	    dwarf_diecu(&die, unit_die, NULL, NULL) && dwarf_tag(unit_die) != DW_TAG_partial_unit)
		return true;
	return die_of_copy(copy, &die) && dwarf_diecu(&die, unit_die, NULL, NULL);
}

/* Ada and D count as C++, since their exceptions unwind the stack too. */
static enum language_id language_of(Dwarf_Die *unit_die)
{
	switch (dwarf_srclang(unit_die)) {
	case DW_LANG_C_plus_plus:
	case DW_LANG_C_plus_plus_03:
	case DW_LANG_C_plus_plus_11:
	case DW_LANG_C_plus_plus_14:
	case 0x2a: /* C++17 */
	case 0x2b: /* C++20 */
	case DW_LANG_ObjC_plus_plus:
	case DW_LANG_Ada83:
	case DW_LANG_Ada95:
	case DW_LANG_D:
		return LANGUAGE_CXX;
	case DW_LANG_Rust:
		return LANGUAGE_RUST;
	case DW_LANG_Go:
		return LANGUAGE_GO;
	case -1:
		return LANGUAGE_UNKNOWN;
	default:
		return LANGUAGE_C;
	}
}

/*
 * The address at which a copy is entered, or 0. DW_AT_entry_pc gives it as an address or as an
 * offset. Without that it is the start of the first range, since gcc lists the range with the entry
 * first. An inlined copy from another compiler is taken to start at its lowest address.
 */
static vaddr_t entry_of(const struct function_copy *copy, Dwarf_Die *die)
{
	vaddr_t entry = copy->ranges.count ? copy->ranges.at[0].start : 0;
	Dwarf_Attribute attribute;
	Dwarf_Word offset;

	if (dwarf_attr(die, DW_AT_entry_pc, &attribute)) {
		if (!dwarf_formaddr(&attribute, &offset))
			return offset;
		return entry && !dwarf_formudata(&attribute, &offset) ? entry + offset : 0;
	}
	vec_each(range, &copy->ranges)
		if (copy->parent && !copy->is_from_gcc)
			entry = MINIMUM(entry, range->start);
	return entry;
}

/*
 * gcc may split the later half off a function, as NAME.part.N, and then inline it back. That
 * looks like a recursive call, except that it is made from the very line and column at which the
 * function is declared.
 */
static bool is_rejoined_part(const struct function_copy *copy, Dwarf_Die *die)
{
	return copy->parent && copy->parent->function == copy->function &&
	       die_number(die, DW_AT_call_line, 0) == die_number(die, DW_AT_decl_line, 1) &&
	       die_number(die, DW_AT_call_column, 0) == die_number(die, DW_AT_decl_column, 0);
}

/*
 * gcc gives the function that resumes a coroutine the coroutine's own name. What sets it apart is
 * that it is artificial, and that its first parameter is frame_ptr.
 */
static bool resumes_coroutine(Dwarf_Die *die)
{
	Dwarf_Die first;

	return die_flag(die, DW_AT_artificial) && !dwarf_child(die, &first) &&
	       equal(dwarf_diename(&first), "frame_ptr");
}

static bool says_anything_of_types(Dwarf_Die *function)
{
	Dwarf_Die child, origin = *function;

	die_reference(function, DW_AT_abstract_origin, &origin);
	dwarf_each_child(&child, &origin)
		if (dwarf_tag(&child) == DW_TAG_formal_parameter ||
		    dwarf_tag(&child) == DW_TAG_variable)
			return true;
	return dwarf_hasattr_integrate(function, DW_AT_type) ||
	       die_flag(function, DW_AT_prototyped);
}

/* Whether the unit has a base or pointer type at its top level. The answer is remembered. */
static bool unit_has_types(struct debuginfo *debuginfo, Dwarf_Die *unit_die)
{
	static char yes, no;
	void **known = map_place_number(debuginfo->arena, &debuginfo->typed_units,
					(uintptr_t)unit_die->addr);
	Dwarf_Die child;

	if (*known)
		return *known == &yes;
	*known = &no;
	dwarf_each_child(&child, unit_die)
		if (dwarf_tag(&child) == DW_TAG_base_type ||
		    dwarf_tag(&child) == DW_TAG_pointer_type) {
			*known = &yes;
			break;
		}
	return *known == &yes;
}

/*
 * Whether the debug information has the function's parameters and types, which -g1 leaves out. A
 * function that takes and returns nothing looks the same either way, so other evidence is needed.
 * gcc lists its options in the producer string. clang's -g1 leaves out DW_AT_external too. And with
 * rustc's level 1 there is no type anywhere in the unit.
 */
static bool is_fully_described(const struct function_copy *copy, Dwarf_Die *die,
			       Dwarf_Die *unit_die)
{
	const char *producer = die_string(unit_die, DW_AT_producer) ?: "";

	/* Assemblers give this language for every architecture. */
	if (dwarf_srclang(unit_die) == DW_LANG_Mips_Assembler)
		return false;
	if (copy->language == LANGUAGE_GO || says_anything_of_types(die))
		return true;
	if (copy->is_from_gcc ? strstr(producer, " -g") && !strstr(producer, " -g1") &&
					!strstr(producer, " -ggdb1")
			      : copy->language == LANGUAGE_CXX && die_flag(die, DW_AT_external))
		return true;
	return unit_has_types(copy->debuginfo, unit_die);
}

#define RUSTC "rustc version 1."

static void read_attributes(struct function_copy *copy, Dwarf_Die *die)
{
	Dwarf_Die unit_die;

	if (source_unit_die(copy, &unit_die)) {
		const char *producer = die_string(&unit_die, DW_AT_producer) ?: "";

		copy->language = language_of(&unit_die);
		copy->is_from_gcc = after_prefix(producer, "GNU ");
		if (strstr(producer, RUSTC))
			copy->rustc_version =
				strtoul(strstr(producer, RUSTC) + strlen(RUSTC), NULL, 10);
		copy->lacks_types = !is_fully_described(copy, die, &unit_die);
		copy->forgoes_tracking = strstr(producer, " -fno-var-tracking ") ||
					 ends_with(producer, " -fno-var-tracking");
	}
	copy->ranges = die_ranges(copy->debuginfo->arena, die);
	copy->entry = entry_of(copy, die);
	copy->view = die_number(die, DW_AT_GNU_entry_view, 0);
	copy->has_marked_entry = dwarf_hasattr(die, DW_AT_entry_pc);
	copy->is_external = die_flag(die, DW_AT_external);
	copy->is_wrapper = copy->parent && copy->language == LANGUAGE_C && copy->is_external &&
			   die_flag(die, DW_AT_artificial);
	copy->is_rejoined_part =
		is_rejoined_part(copy, die) || (copy->parent && resumes_coroutine(die));
	copy->is_trampoline = die_flag(die, DW_AT_trampoline);
	copy->has_own_convention =
		die_number(die, DW_AT_calling_convention, DW_CC_normal) != DW_CC_normal;
}

const struct function_copy *copy_of_die(struct debuginfo *debuginfo, struct unit *unit,
					struct function_die *function)
{
	struct copy_in_unit made = { { .debuginfo = debuginfo,
				       .name = function->name ?: "",
				       .linkage_name = function->linkage_name,
				       .function = function->origin,
				       .is_nested = function->is_nested,
				       .source = function },
				     unit };
	struct function_copy *copy = &made.copy;
	Dwarf_Die die;

	if (function->copy || !function->has_code)
		return function->copy;
	/* Each failure below leaves this false, so that the DIE is not tried again. */
	function->has_code = false;
	if (function->is_inlined) {
		if (function->parent)
			copy->parent = copy_of_die(debuginfo, unit,
						   &unit->functions.at[function->parent - 1]);
		if (!copy->parent)
			return NULL;
	}
	if (!die_at(debuginfo, function->die, &die))
		return NULL;
	read_attributes(copy, &die);
	/* The linker gives code that it has discarded an address such as 0, 1 or -1. */
	if (copy->entry <= 1 || !binary_is_code(debuginfo->binary, copy->entry))
		return NULL;
	function->has_code = true;
	function->copy = arena_copy(debuginfo->arena, &made, sizeof(made));
	return function->copy;
}

/*
 * Whether a variable of the function has a location list, which is a sign of optimisation.
 * Structs from LLVM do not count: even without optimising, it gives a list to one that is passed
 * by hidden reference.
 */
static bool has_location_lists(const struct function_copy *copy, Dwarf_Die *function)
{
	Dwarf_Attribute attribute;
	Dwarf_Block block;
	Dwarf_Die child;

	dwarf_each_child(&child, function)
		if (dwarf_attr(&child, DW_AT_location, &attribute) &&
		    dwarf_formblock(&attribute, &block) &&
		    (copy->is_from_gcc || copy->language == LANGUAGE_GO ||
		     type_of(copy->debuginfo, &child)->kind != TYPE_STRUCT))
			return true;
	return false;
}

bool copy_is_optimised(const struct function_copy *copy)
{
	const char *producer, *level = NULL;
	Dwarf_Die die, unit_die;

	copy = outermost_copy(copy);
	if (!die_of_copy(copy, &die) || !dwarf_diecu(&die, &unit_die, NULL, NULL) ||
	    has_location_lists(copy, &die))
		return true;
	producer = die_string(&unit_die, DW_AT_producer) ?: "";
	for (const char *flag = producer; (flag = strstr(flag, " -O")); flag++)
		level = flag + strlen(" -O");
	if (level)
		return *level != '0';
	/* clang describes its calls only when it optimises. */
	return !copy->is_from_gcc && (dwarf_hasattr(&die, DW_AT_call_all_calls) ||
				      dwarf_hasattr(&die, DW_AT_GNU_all_call_sites));
}

/* Whether the parameter's only location is a general register that no argument arrives in. */
static bool lives_in_a_saved_register(const struct arch *arch, Dwarf_Die *parameter)
{
	Dwarf_Attribute attribute;
	Dwarf_Block block;
	int number;

	if (!dwarf_attr(parameter, DW_AT_location, &attribute) ||
	    dwarf_formblock(&attribute, &block) || block.length != 1 || *block.data < DW_OP_reg0 ||
	    *block.data > DW_OP_reg31)
		return false;
	number = *block.data - DW_OP_reg0;
	return arch_has_general_register(arch, number) &&
	       !register_is_among(&arch_in_kernel(arch)->c.arguments, number);
}

/*
 * Besides obeying -fno-var-tracking, gcc gives up tracking variables in single functions. The sign
 * of that is a parameter that is said to stay in one register throughout, although no argument
 * arrives in that register.
 */
bool copy_is_untracked(const struct function_copy *function)
{
	Dwarf_Die die, child;

	if (function->forgoes_tracking || !function->is_from_gcc || !die_of_copy(function, &die))
		return function->forgoes_tracking;
	dwarf_each_child(&child, &die) {
		if (dwarf_tag(&child) != DW_TAG_formal_parameter)
			break;
		if (lives_in_a_saved_register(function->debuginfo->binary->arch, &child))
			return true;
	}
	return false;
}

static struct source_place declared_place(const struct function_copy *copy)
{
	Dwarf_Attribute attribute;
	Dwarf_Die die;

	if (!die_of_copy(copy, &die) || !dwarf_attr_integrate(&die, DW_AT_decl_file, &attribute))
		return (struct source_place){};
	return (struct source_place){ file_of_attribute(copy->debuginfo, &attribute),
				      die_number(&die, DW_AT_decl_line, 0) };
}

struct source_place declaration_of_copy(const struct function_copy *copy)
{
	struct source_place place = declared_place(copy);

	/* Go and assemblers give no place in the DIE, so take that of the entry's row. */
	return place.path && place.line ? place : statement_at(outermost_copy(copy), copy->entry);
}

struct source_place call_site_of_copy(const struct function_copy *copy)
{
	Dwarf_Attribute file;
	Dwarf_Die die;

	if (!die_of_copy(copy, &die) || !dwarf_attr(&die, DW_AT_call_file, &file))
		return (struct source_place){};
	return (struct source_place){ file_of_attribute(copy->debuginfo, &file),
				      die_number(&die, DW_AT_call_line, 0) };
}

const char *unit_name_of_copy(const struct function_copy *copy)
{
	Dwarf_Die unit_die;

	return source_unit_die(copy, &unit_die) ? dwarf_diename(&unit_die) : NULL;
}
