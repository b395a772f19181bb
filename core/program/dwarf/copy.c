// SPDX-License-Identifier: LGPL-2.1-or-later
/* What one copy of a function is, and where it is entered. */
#include "program/dwarf/internal.h"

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

/* Under LTO only the unit of the origin knows the language and the file. */
static bool source_unit_die(const struct function_copy *copy, Dwarf_Die *unit_die)
{
	Dwarf_Die die;

	if (die_at(copy->debuginfo, copy->function, &die) &&
	    dwarf_diecu(&die, unit_die, NULL, NULL) && dwarf_tag(unit_die) != DW_TAG_partial_unit)
		return true;
	return die_of_copy(copy, &die) && dwarf_diecu(&die, unit_die, NULL, NULL);
}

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

/* gcc lists the range with the entry first; an inlined copy from clang starts at its lowest. */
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

/* gcc records the call of a .part as made from the very spot where the function is declared. */
static bool is_rejoined_part(const struct function_copy *copy, Dwarf_Die *die)
{
	return copy->parent && copy->parent->function == copy->function &&
	       die_number(die, DW_AT_call_line, 0) == die_number(die, DW_AT_decl_line, 1) &&
	       die_number(die, DW_AT_call_column, 0) == die_number(die, DW_AT_decl_column, 0);
}

/* gcc gives the function that resumes a coroutine the coroutine's own name. */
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
 * A function that takes and returns nothing looks like one whose types were left out. But gcc names
 * its options, clang's -g1 leaves out linkage too, and rustc's level 1 has no type in any place.
 */
static bool is_fully_described(const struct function_copy *copy, Dwarf_Die *die,
			       Dwarf_Die *unit_die)
{
	const char *producer = die_string(unit_die, DW_AT_producer) ?: "";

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

static void describe(struct function_copy *copy, Dwarf_Die *die)
{
	Dwarf_Die unit_die;

	if (source_unit_die(copy, &unit_die)) {
		const char *producer = die_string(&unit_die, DW_AT_producer) ?: "";

		copy->language = language_of(&unit_die);
		copy->is_from_gcc = after_prefix(producer, "GNU ");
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
	function->has_code = false; /* until it proves to be there */
	if (function->is_inlined) {
		if (function->parent)
			copy->parent = copy_of_die(debuginfo, unit,
						   &unit->functions.at[function->parent - 1]);
		if (!copy->parent)
			return NULL;
	}
	if (!die_at(debuginfo, function->die, &die))
		return NULL;
	describe(copy, &die);
	/* The linker leaves discarded code at 0 or -1. */
	if (copy->entry <= 1 || !binary_is_code(debuginfo->binary, copy->entry))
		return NULL;
	function->has_code = true;
	function->copy = arena_copy(debuginfo->arena, &made, sizeof(made));
	return function->copy;
}

const char *qualified_name_of_copy(const struct function_copy *copy)
{
	TEXT(name, copy->debuginfo->arena);
	Dwarf_Die die, *scopes = NULL;
	int count = 0;

	if (copy->language == LANGUAGE_C || copy->language == LANGUAGE_GO)
		return copy->name;
	if (die_at(copy->debuginfo, copy->function, &die))
		count = dwarf_getscopes_die(&die, &scopes);
	if (count > 0)
		arena_defer(name.arena, free, scopes);
	for (int i = count - 2; i > 0; i--) {
		const char *scope = dwarf_diename(&scopes[i]);

		if (!scope && dwarf_tag(&scopes[i]) == DW_TAG_namespace)
			scope = "(anonymous namespace)";
		if (scope)
			text_addf(&name, "%s::", scope);
	}
	text_add(&name, copy->name);
	return text_string(&name);
}

/* Even unoptimised, LLVM gives a list to a struct that is passed by hidden reference. */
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

/* gcc also gives up on single functions. Then a parameter is said never to move, from a register
 * that no argument arrives in. */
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
	struct line_rows rows;

	if (place.path && place.line)
		return place;
	/* Go and assemblers leave it to the line table. */
	rows = statement_rows(outermost_copy(copy));
	vec_each(row, &rows)
		if (row->address == copy->entry)
			return (struct source_place){ row->path, row->line };
	return (struct source_place){};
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
