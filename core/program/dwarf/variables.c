// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Lists the variables in scope at one place: parameters, locals and globals.
 *
 * A copy of a function lists only the variables that the optimiser kept, in any order. Its abstract
 * origin has the full list in the order of the source, and the statics, but no locations for the
 * rest. So each scope is read from the origin, and the copy's DIE is used wherever there is one. A
 * variable that was optimised out is thus still known, and a parameter keeps its position.
 */
#include "program/dwarf/internal.h"
#include "program/elf/names.h"

struct collector {
	struct arena *arena;
	const struct code_point *point;
	struct variables parameters, locals; /* locals: outermost first */
	struct variables results;	     /* in Go */
	struct map packed;		     /* the set of DIEs in C++ parameter packs */
	bool wants_locals, is_variadic;
};

/* Moves @die to the end of its chain of abstract origins. False if it has none. */
static bool follow_origins(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	int steps = 0;

	while (steps < LONGEST_CHAIN &&
	       dwarf_formref_die(dwarf_attr(die, DW_AT_abstract_origin, &attribute), die))
		steps++;
	return steps;
}

/* What the DIEs of one variable have in common in all copies: the address of their origin. */
static const void *origin_address(Dwarf_Die die)
{
	follow_origins(&die);
	return die.addr;
}

/* Appends the variables directly in @scope to @dies. @depth is 1 within a parameter pack. */
static void list_variables(struct collector *collector, Dwarf_Die *scope, struct dies *dies,
			   unsigned int depth)
{
	Dwarf_Die child;

	dwarf_each_child(&child, scope) {
		int tag = dwarf_tag(&child);

		collector->is_variadic |= tag == DW_TAG_unspecified_parameters;
		if (depth)
			set_add_number(collector->arena, &collector->packed, (uintptr_t)child.addr);
		if (tag == DW_TAG_formal_parameter ||
		    (tag == DW_TAG_variable && collector->wants_locals))
			vec_push(collector->arena, dies, child);
		else if (tag == DW_TAG_GNU_formal_parameter_pack && !depth)
			list_variables(collector, &child, dies, 1);
	}
}

static struct variable variable_of(struct arena *arena, const struct code_point *point,
				   Dwarf_Die *die, enum variable_kind kind)
{
	struct variable variable = { .name = dwarf_diename(die),
				     .kind = kind,
				     .type = type_of(point->copy->debuginfo, die),
				     .location = locate_variable(arena, point, die),
				     .origin = die->addr };

	if (point->copy->language == LANGUAGE_GO)
		variable.location = correct_go_location(arena, point, die, &variable);
	/* One that is only declared here may still be found by its symbol. */
	if (!dwarf_hasattr_integrate(die, DW_AT_location) &&
	    variable.location.kind == LOCATION_MISSING &&
	    (kind == VARIABLE_GLOBAL || die_flag(die, DW_AT_external)))
		variable.symbol = die_linkage_name(die) ?: variable.name;
	return variable;
}

/*
 * Go names a variable that has moved to the heap "&name", and describes the pointer to it. This
 * turns that into the variable itself.
 */
static void follow_to_heap(struct arena *arena, unsigned int word_size, struct variable *variable)
{
	struct location *location = &variable->location;

	variable->name++;
	variable->type = type_inner(variable->type);
	if (location->expr)
		*location = location_memory(location_word(arena, location, word_size));
}

static void add_variable(struct collector *collector, Dwarf_Die *die)
{
	const struct code_point *point = collector->point;
	/* Go lists a function's results as parameters, with this flag. */
	bool is_parameter = dwarf_tag(die) == DW_TAG_formal_parameter &&
			    !die_flag(die, DW_AT_variable_parameter);
	struct variable variable = variable_of(collector->arena, point, die,
					       is_parameter ? VARIABLE_PARAMETER : VARIABLE_LOCAL);

	if (variable.name && *variable.name == '&' && variable.type->kind == TYPE_POINTER) {
		/* A parameter moves there only after the entry. */
		if (point->address == point->copy->entry)
			return;
		follow_to_heap(collector->arena, point->copy->debuginfo->binary->machine.word_size,
			       &variable);
	}
	if (!variable.name && map_get_number(&collector->packed, (uintptr_t)origin_address(*die)))
		variable.name = "pack#";
	if (is_parameter) {
		vec_push(collector->arena, &collector->parameters, variable);
		return;
	}
	if (dwarf_tag(die) == DW_TAG_formal_parameter)
		vec_push(collector->arena, &collector->results, variable);
	if (variable.name && (!point->line || die_number(die, DW_AT_decl_line, 0) <= point->line))
		vec_push(collector->arena, &collector->locals, variable);
}

/*
 * gcc's variants of a constructor share one origin, which lists the hidden parameters of them all.
 * One that a copy does not list was not optimised out: that variant never had it.
 */
static bool is_of_another_variant(Dwarf_Die *parameter)
{
	return die_flag(parameter, DW_AT_artificial) &&
	       is_one_of(dwarf_diename(parameter),
			 (const char *const[]){ "__in_chrg", "__vtt_parm", NULL });
}

/* clang lifts the statics of all blocks into the function, and only a line tells them apart. */
static void doubt_namesakes(struct collector *collector, size_t first)
{
	struct variables *locals = &collector->locals;

	for (size_t i = first; !collector->point->line && i < locals->count; i++)
		for (size_t j = first; j < i; j++)
			if (equal(locals->at[i].name, locals->at[j].name))
				locals->at[i].location =
					location_missing("several variables have that name, and "
							 "only a line tells which");
}

/* Adds the variables of one scope: first those that its origin declares, then any others. */
static void collect_scope(struct collector *collector, Dwarf_Die *scope)
{
	struct dies kept = {}, declared = {};
	Dwarf_Die origin = *scope;
	struct map concrete_by_origin = {};
	size_t first_local = collector->locals.count;

	list_variables(collector, scope, &kept, 0);
	if (follow_origins(&origin))
		list_variables(collector, &origin, &declared, 0);
	vec_each(die, &kept)
		*map_place_number(collector->arena, &concrete_by_origin,
				  (uintptr_t)origin_address(*die)) = die;
	vec_each(die, &declared) {
		Dwarf_Die *concrete = map_get_number(&concrete_by_origin, (uintptr_t)die->addr);

		if (concrete || !is_of_another_variant(die))
			add_variable(collector, concrete ?: die);
		/* Keep the loop below from adding it again. */
		if (concrete)
			concrete->addr = NULL;
	}
	vec_each(die, &kept) {
		Dwarf_Die *last = die->addr ? map_get_number(&concrete_by_origin,
							     (uintptr_t)origin_address(*die))
					    : NULL;

		/* gcc lists a parameter again, as a constant, once it has propagated one. */
		if (die->addr && (last == die || dwarf_tag(die) != DW_TAG_formal_parameter))
			add_variable(collector, die);
	}
	doubt_namesakes(collector, first_local);
}

/*
 * Adds the variables of the nested blocks that hold the address, outermost first. A block without
 * addresses adds none of its own, but the blocks within it are searched.
 */
static void collect_blocks(struct collector *collector, Dwarf_Die *scope, unsigned int depth)
{
	Dwarf_Die block;

	dwarf_each_child(&block, scope) {
		if (dwarf_tag(&block) != DW_TAG_lexical_block || depth > DEEPEST_DIE)
			continue;
		if (dwarf_haspc(&block, collector->point->address) == 1)
			collect_scope(collector, &block);
		else if (dwarf_hasattr(&block, DW_AT_low_pc) || dwarf_hasattr(&block, DW_AT_ranges))
			continue;
		collect_blocks(collector, &block, depth + 1);
	}
}

/*
 * Names the elements of a C++ parameter pack NAME_0, NAME_1 and so on. clang gives them
 * all the pack's name, and gcc gives them NAME#N or no name. add_variable() has called
 * the nameless "pack#".
 */
static void name_pack_elements(struct collector *collector)
{
	struct variables *all = &collector->parameters;
	const char *previous = NULL;
	unsigned int index = 0;

	vec_each(each, all) {
		const char *pack = NULL;

		if (each->name && (strchr(each->name, '#') || equal(each->name, previous) ||
				   (each < vec_last(all) && equal(each->name, each[1].name))))
			pack = text_slice(collector->arena, each->name, strcspn(each->name, "#"));
		index = equal(pack, previous) ? index + 1 : 0;
		previous = pack;
		if (pack)
			each->name = text_format(collector->arena, "%s_%u", pack, index);
	}
}

static void collect_function(struct collector *collector, Dwarf_Die *die)
{
	die_of_copy(collector->point->copy, die);
	collect_scope(collector, die);
	if (collector->point->copy->language == LANGUAGE_CXX)
		name_pack_elements(collector);
}

struct prototype debuginfo_prototype(struct arena *arena, const struct code_point *point)
{
	struct collector collector = { .arena = arena, .point = point };
	Dwarf_Die die;

	collect_function(&collector, &die);
	return (struct prototype){ .parameters = collector.parameters,
				   .result = collector.results.count
						     ? collector.results.at[0].type
						     : type_of(point->copy->debuginfo, &die),
				   .results = collector.results,
				   .is_variadic = collector.is_variadic };
}

struct variables debuginfo_variables(struct arena *arena, const struct code_point *point)
{
	struct collector collector = { .arena = arena, .point = point, .wants_locals = true };
	struct variables *all = &collector.parameters;
	struct map innermost = {};
	size_t own_count;
	Dwarf_Die die;

	collect_function(&collector, &die);
	own_count = all->count;
	/* At the entry no block has begun, whatever shares its address, but by its last view. */
	if (point->address != point->copy->entry || point->line || point->view == UINT16_MAX)
		collect_blocks(&collector, &die, 0);
	all->count = own_count;
	vec_each(local, &collector.locals)
		vec_push(arena, all, *local);
	vec_keep(variable, all, variable->name);
	/* Inner variables come later, so the last of each name is the one that hides the others. */
	vec_each(variable, all)
		*map_place(arena, &innermost, variable->name) = (void *)variable->origin;
	vec_keep(variable, all, map_get(&innermost, variable->name) == variable->origin);
	return *all;
}

struct global_search {
	struct arena *arena;
	const struct code_point *point;
	const char *name; /* or NULL for all */
	struct variables found;
	struct map index_by_name; /* the index in found, by name */
};

/*
 * Adds @die to the result if it is a variable with the wanted name. A definition replaces a mere
 * declaration that was found before it.
 */
static void consider_global(Dwarf_Die *die, const char *scope, void *data)
{
	struct global_search *search = data;
	const char *name = dwarf_tag(die) == DW_TAG_variable ? dwarf_diename(die) : NULL;
	struct variable variable, *known;
	const char *full;
	const size_t *index;

	if (!name ||
	    (search->name && !ends_with(search->name, name) && !ends_with(name, search->name)))
		return;
	full = *scope ? text_format(search->arena, "%s%s", scope, name) : name;
	/* A class's static member is defined outside it, and only its symbol has the scope. */
	if (search->name && strchr(search->name, ':') && die_linkage_name(die) &&
	    !equal(search->name, full))
		full = source_name(search->arena, die_linkage_name(die), false);
	if (search->name && !equal(search->name, name) && !equal(search->name, full) &&
	    !ends_with(full, text_format(search->arena, "::%s", search->name)))
		return;
	variable = variable_of(search->arena, search->point, die, VARIABLE_GLOBAL);
	/*
	 * A definition outside its namespace points back to the declaration, which has been listed
	 * with its scope already.
	 */
	if (dwarf_hasattr(die, DW_AT_specification) && !*scope && !search->name &&
	    die_linkage_name(die))
		return;
	variable.name = full;
	index = map_get(&search->index_by_name, variable.symbol ?: die_linkage_name(die) ?: full);
	known = index ? &search->found.at[*index] : NULL;
	if (known && known->symbol) {
		variable.name = known->name;
		*known = variable;
	} else if (!known) {
		vec_push(search->arena, &search->found, variable);

		*map_place(search->arena, &search->index_by_name, die_linkage_name(die) ?: full) =
			arena_make(search->arena, size_t, search->found.count - 1);
	}
}

/* If @die gives the location of a variable that was found without one, takes it from there. */
static void take_location_from(Dwarf_Die *die, UNUSED const char *scope, void *data)
{
	struct global_search *search = data;

	if (dwarf_tag(die) != DW_TAG_variable || !dwarf_hasattr(die, DW_AT_location))
		return;
	vec_each(variable, &search->found) {
		if (variable->symbol && variable->origin == origin_address(*die)) {
			variable->location = locate_variable(search->arena, search->point, die);
			variable->symbol = NULL;
		}
	}
}

static void search_unit_of(struct global_search *search, const void *address, visit_fn *visit)
{
	Dwarf_Die die, unit_die;

	if (die_at(search->point->copy->debuginfo, address, &die) &&
	    dwarf_diecu(&die, &unit_die, NULL, NULL))
		visit_unit(search->arena, &unit_die, visit, search);
}

struct variables debuginfo_globals(struct arena *arena, const struct code_point *point,
				   const char *name)
{
	struct debuginfo *debuginfo = point->copy->debuginfo;
	struct global_search search = { .arena = arena, .point = point, .name = name };
	struct sieve sieve;

	/* Under LTO the source's unit says which variable is meant, and the code's where it is. */
	if (unit_holding(debuginfo, point->copy->function) != unit_of_copy(point->copy))
		search_unit_of(&search, point->copy->function, consider_global);
	search_unit_of(&search, point->copy->source->die,
		       search.found.count ? take_location_from : consider_global);
	if (!name || search.found.count)
		return search.found;
	sieve = sieve_for_name(debuginfo, strrchr(name, ':') ? strrchr(name, ':') + 1 : name);
	vec_each(unit, &debuginfo->units) {
		Dwarf_Die unit_die;

		if (unit_passes(&sieve, unit) && unit_dies(debuginfo, unit, &unit_die, NULL))
			visit_unit(arena, &unit_die, consider_global, &search);
		/* Another unit's static is not in scope here. */
		vec_keep(variable, &search.found,
			 die_at(debuginfo, variable->origin, &unit_die) &&
				 die_flag(&unit_die, DW_AT_external));
		if (search.found.count)
			break;
		search.index_by_name = (struct map){};
	}
	return search.found;
}
