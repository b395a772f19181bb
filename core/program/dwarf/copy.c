// SPDX-License-Identifier: LGPL-2.1-or-later
/* What one copy of a function is, and where it is entered. */
#include "program/dwarf/internal.h"

struct unit_instance {
	struct instance instance;
	struct unit *unit;
};

struct unit *instance_unit(const struct instance *instance)
{
	return ((const struct unit_instance *)instance)->unit;
}

bool instance_die(const struct instance *instance, Dwarf_Die *die)
{
	return die_at(instance->debuginfo, instance->source->die, die);
}

/* Under LTO only the unit of the origin knows the language and the file. */
static bool source_unit_die(const struct instance *instance, Dwarf_Die *unit_die)
{
	Dwarf_Die die;

	if (die_at(instance->debuginfo, instance->function, &die) &&
	    dwarf_diecu(&die, unit_die, NULL, NULL) && dwarf_tag(unit_die) != DW_TAG_partial_unit)
		return true;
	return instance_die(instance, &die) && dwarf_diecu(&die, unit_die, NULL, NULL);
}

static enum language language_of(Dwarf_Die *unit_die)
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
static vaddr_t entry_of(const struct instance *instance, Dwarf_Die *die)
{
	vaddr_t entry = instance->ranges.count ? instance->ranges.at[0].start : 0;
	Dwarf_Attribute attribute;
	Dwarf_Word offset;

	if (dwarf_attr(die, DW_AT_entry_pc, &attribute)) {
		if (!dwarf_formaddr(&attribute, &offset))
			return offset;
		return entry && !dwarf_formudata(&attribute, &offset) ? entry + offset : 0;
	}
	vec_each(range, &instance->ranges)
		if (instance->parent && !instance->is_from_gcc)
			entry = MINIMUM(entry, range->start);
	return entry;
}

/* gcc records the call of a .part as made from the very spot where the function is declared. */
static bool is_rejoined_part(const struct instance *instance, Dwarf_Die *die)
{
	return instance->parent && instance->parent->function == instance->function &&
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
static bool is_fully_described(const struct instance *instance, Dwarf_Die *die, Dwarf_Die *unit_die)
{
	const char *producer = die_string(unit_die, DW_AT_producer) ?: "";

	if (dwarf_srclang(unit_die) == DW_LANG_Mips_Assembler)
		return false;
	if (instance->language == LANGUAGE_GO || says_anything_of_types(die))
		return true;
	if (instance->is_from_gcc
		    ? strstr(producer, " -g") && !strstr(producer, " -g1") &&
			      !strstr(producer, " -ggdb1")
		    : instance->language == LANGUAGE_CXX && die_flag(die, DW_AT_external))
		return true;
	return unit_has_types(instance->debuginfo, unit_die);
}

static void describe(struct instance *instance, Dwarf_Die *die)
{
	Dwarf_Die unit_die;

	if (source_unit_die(instance, &unit_die)) {
		const char *producer = die_string(&unit_die, DW_AT_producer) ?: "";

		instance->language = language_of(&unit_die);
		instance->is_from_gcc = after_prefix(producer, "GNU ");
		instance->lacks_types = !is_fully_described(instance, die, &unit_die);
		instance->forgoes_tracking = strstr(producer, " -fno-var-tracking ") ||
					     ends_with(producer, " -fno-var-tracking");
	}
	instance->ranges = die_ranges(instance->debuginfo->arena, die);
	instance->entry = entry_of(instance, die);
	instance->view = die_number(die, DW_AT_GNU_entry_view, 0);
	instance->has_marked_entry = dwarf_hasattr(die, DW_AT_entry_pc);
	instance->is_external = die_flag(die, DW_AT_external);
	instance->is_wrapper = instance->parent && instance->language == LANGUAGE_C &&
			       instance->is_external && die_flag(die, DW_AT_artificial);
	instance->is_rejoined_part =
		is_rejoined_part(instance, die) || (instance->parent && resumes_coroutine(die));
	instance->is_trampoline = die_flag(die, DW_AT_trampoline);
	instance->has_own_convention =
		die_number(die, DW_AT_calling_convention, DW_CC_normal) != DW_CC_normal;
}

const struct instance *instance_of(struct debuginfo *debuginfo, struct unit *unit,
				   struct function_die *function)
{
	struct unit_instance made = { { .debuginfo = debuginfo,
					.name = function->name ?: "",
					.linkage_name = function->linkage_name,
					.function = function->origin,
					.is_nested = function->is_nested,
					.source = function },
				      unit };
	struct instance *instance = &made.instance;
	Dwarf_Die die;

	if (function->instance || !function->has_code)
		return function->instance;
	function->has_code = false; /* until it proves to be there */
	if (function->is_inlined) {
		if (function->parent)
			instance->parent = instance_of(debuginfo, unit,
						       &unit->functions.at[function->parent - 1]);
		if (!instance->parent)
			return NULL;
	}
	if (!die_at(debuginfo, function->die, &die))
		return NULL;
	describe(instance, &die);
	/* The linker leaves discarded code at 0 or -1. */
	if (instance->entry <= 1 || !binary_is_code(debuginfo->binary, instance->entry))
		return NULL;
	function->has_code = true;
	function->instance = arena_copy(debuginfo->arena, &made, sizeof(made));
	return function->instance;
}

const char *instance_qualified_name(const struct instance *instance)
{
	TEXT(name, instance->debuginfo->arena);
	Dwarf_Die die, *scopes = NULL;
	int count = 0;

	if (instance->language == LANGUAGE_C || instance->language == LANGUAGE_GO)
		return instance->name;
	if (die_at(instance->debuginfo, instance->function, &die))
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
	text_add(&name, instance->name);
	return text_string(&name);
}

/* Even unoptimised, LLVM gives a list to a struct that is passed by hidden reference. */
static bool has_location_lists(const struct instance *instance, Dwarf_Die *function)
{
	Dwarf_Attribute attribute;
	Dwarf_Block block;
	Dwarf_Die child;

	dwarf_each_child(&child, function)
		if (dwarf_attr(&child, DW_AT_location, &attribute) &&
		    dwarf_formblock(&attribute, &block) &&
		    (instance->is_from_gcc || instance->language == LANGUAGE_GO ||
		     type_of(instance->debuginfo, &child)->kind != TYPE_STRUCT))
			return true;
	return false;
}

bool instance_is_optimised(const struct instance *instance)
{
	const char *producer, *level = NULL;
	Dwarf_Die die, unit_die;

	instance = instance_outermost(instance);
	if (!instance_die(instance, &die) || !dwarf_diecu(&die, &unit_die, NULL, NULL) ||
	    has_location_lists(instance, &die))
		return true;
	producer = die_string(&unit_die, DW_AT_producer) ?: "";
	for (const char *flag = producer; (flag = strstr(flag, " -O")); flag++)
		level = flag + strlen(" -O");
	if (level)
		return *level != '0';
	/* clang describes its calls only when it optimises. */
	return !instance->is_from_gcc && (dwarf_hasattr(&die, DW_AT_call_all_calls) ||
					  dwarf_hasattr(&die, DW_AT_GNU_all_call_sites));
}

static bool lives_in_a_saved_register(const struct arch *arch, Dwarf_Die *parameter)
{
	Dwarf_Attribute attribute;
	const char *name;
	Dwarf_Block block;

	if (!dwarf_attr(parameter, DW_AT_location, &attribute) ||
	    dwarf_formblock(&attribute, &block) || block.length != 1 || *block.data < DW_OP_reg0 ||
	    *block.data > DW_OP_reg31)
		return false;
	name = arch_dwarf_register(arch, *block.data - DW_OP_reg0);
	return name && !is_one_of(name, arch_in_kernel(arch)->c.arguments);
}

/* gcc also gives up on single functions. Then a parameter is said never to move, from a register
 * that no argument arrives in. */
bool instance_is_untracked(const struct instance *function)
{
	Dwarf_Die die, child;

	if (function->forgoes_tracking || !function->is_from_gcc || !instance_die(function, &die))
		return function->forgoes_tracking;
	dwarf_each_child(&child, &die) {
		if (dwarf_tag(&child) != DW_TAG_formal_parameter)
			break;
		if (lives_in_a_saved_register(function->debuginfo->binary->arch, &child))
			return true;
	}
	return false;
}

static struct source_place declared_place(const struct instance *instance)
{
	Dwarf_Attribute attribute;
	Dwarf_Die die;

	if (!instance_die(instance, &die) ||
	    !dwarf_attr_integrate(&die, DW_AT_decl_file, &attribute))
		return (struct source_place){};
	return (struct source_place){ file_of_attribute(instance->debuginfo, &attribute),
				      die_number(&die, DW_AT_decl_line, 0) };
}

struct source_place instance_declaration(const struct instance *instance)
{
	struct source_place place = declared_place(instance);
	struct line_rows rows;

	if (place.path && place.line)
		return place;
	/* Go and assemblers leave it to the line table. */
	rows = instance_rows(instance_outermost(instance));
	vec_each(row, &rows)
		if (row->address == instance->entry)
			return (struct source_place){ row->path, row->line };
	return (struct source_place){};
}

struct source_place instance_call(const struct instance *copy)
{
	Dwarf_Attribute file;
	Dwarf_Die die;

	if (!instance_die(copy, &die) || !dwarf_attr(&die, DW_AT_call_file, &file))
		return (struct source_place){};
	return (struct source_place){ file_of_attribute(copy->debuginfo, &file),
				      die_number(&die, DW_AT_call_line, 0) };
}

const char *instance_unit_name(const struct instance *instance)
{
	Dwarf_Die unit_die;

	return source_unit_die(instance, &unit_die) ? dwarf_diename(&unit_die) : NULL;
}
