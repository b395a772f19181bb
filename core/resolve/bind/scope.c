// SPDX-License-Identifier: LGPL-2.1-or-later
#include "resolve/bind/scope.h"

#include "base/match.h"
#include "program/arch/abi.h"
#include "program/elf/names.h"
#include "resolve/go.h"

/* A realigned frame is reached through a register that only the prologue sets. */
static bool is_in_unset_frame(const struct spot *spot, const struct location *location)
{
	const struct fetch *root =
		location->operand.base ? fetch_root(location->operand.base) : NULL;
	const struct arch *arch = spot->target->arch;

	if (location->kind != LOCATION_MEMORY || !root || root->kind != FETCH_REGISTER ||
	    spot->copy->language == LANGUAGE_GO || equal(root->name, arch->stack_pointer))
		return false;
	/* i386 has conventions of its own that use these. */
	return !is_one_of(root->name, copy_is_optimised(spot->copy)
					      ? arch_in_kernel(arch)->c.arguments
					      : arch->c.arguments);
}

/* Unoptimised code gives a "register" parameter the register that it is about to be moved to. */
static bool is_unstored(const struct spot *spot, const struct location *location,
			const struct location *passed)
{
	const struct fetch *base = location->operand.base;

	if (location->kind == LOCATION_PIECES)
		return vec_find(piece, &location->pieces,
				piece->location.kind == LOCATION_UNSTORED);
	/* With ms_abi it is saved in the caller's frame. */
	if (location->kind == LOCATION_MEMORY && passed->kind == LOCATION_VALUE && base &&
	    equal(base->name, spot->target->arch->stack_pointer) &&
	    spot->copy->language != LANGUAGE_GO)
		return !copy_is_optimised(spot->copy);
	return location->kind == LOCATION_UNSTORED || is_in_unset_frame(spot, location) ||
	       is_moved_there_later(spot, location) ||
	       (location->kind == LOCATION_VALUE && base && base->kind == FETCH_REGISTER &&
		!is_one_of(base->name, spot->target->arch->c.arguments) &&
		spot->copy->language != LANGUAGE_GO && !copy_is_optimised(spot->copy));
}

static void place_by_convention(struct resolver *resolver, struct spot *spot,
				struct prototype *prototype)
{
	struct code_point point = spot_point(spot);
	const struct location *places =
		abi_place_parameters(resolver->arena, spot->target->arch, prototype);

	for (size_t i = 0; i < prototype->parameters.count; i++) {
		struct location *location = &prototype->parameters.at[i].location;

		/* clang may describe a struct only once it has been taken apart, and gcc a
		 * parameter only after the call of __fentry__. */
		if (!spot->copy ||
		    (location->kind == LOCATION_MISSING && places[i].kind != LOCATION_MISSING &&
		     (prototype->parameters.at[i].type->kind == TYPE_STRUCT ||
		      (spot->copy->is_from_gcc && spot->symbol)) &&
		     debuginfo_availability(resolver->arena, &point, &prototype->parameters.at[i])
			     .count &&
		     uses_c_convention(spot)))
			*location = places[i];
		else if (is_unstored(spot, location, &places[i]))
			*location = uses_c_convention(spot) && (!spot->may_skip_prologue ||
								copy_is_optimised(spot->copy))
					    ? places[i]
					    : (struct location){ .kind = LOCATION_UNSTORED };
	}
}

err_t spot_prototype(struct resolver *resolver, struct spot *spot, struct prototype *prototype)
{
	struct code_point point = spot_point(spot);
	struct target *target = spot->target;

	if (point.copy)
		*prototype = debuginfo_prototype(resolver->arena, &point);
	else if (target->ops->prototype && spot->symbol)
		TRY(target->ops->prototype(target, spot->symbol, prototype));
	else
		return target_lacks_debuginfo(target);
	if (is_at_entry(spot) && point.copy && point.copy->language == LANGUAGE_GO)
		place_go_parameters(resolver, spot, prototype);
	if (is_at_entry(spot))
		place_by_convention(resolver, spot, prototype);
	return NULL;
}

/* A parameter that lives in the frame is said to be there throughout, but the scheduler may store
 * it late. */
static bool is_spilled_later(struct resolver *resolver, struct spot *spot,
			     const struct variable *parameter)
{
	const struct operand *place = &parameter->location.operand;
	SCRATCH(scratch, resolver->arena);
	struct cfa_rule frame;
	struct body body;

	if (parameter->kind != VARIABLE_PARAMETER || parameter->location.kind != LOCATION_MEMORY ||
	    !place->base || place->base->kind != FETCH_REGISTER || !spot->copy ||
	    spot->copy->parent || is_at_entry(spot))
		return false;
	return frames_cfa_at(spot->target->program->frames, spot->address, &frame) &&
	       frame.base == arch_register_number(spot->target->arch, place->base->name) &&
	       place->addend < frame.offset && copy_is_optimised(spot->copy) &&
	       spot_body(scratch, spot, &body) &&
	       body_fills_later(&body, spot->address, frame.base, place->addend,
				parameter->type->size);
}

err_t spot_variables(struct resolver *resolver, struct spot *spot, struct variables *variables)
{
	struct code_point point = spot_point(spot);
	struct prototype prototype = {};

	TRY(spot_prototype(resolver, spot, &prototype));
	*variables =
		point.copy ? debuginfo_variables(resolver->arena, &point) : prototype.parameters;
	vec_keep(variable, variables, variable->name);
	vec_each(variable, variables) {
		const struct variable *placed =
			vec_find(each, &prototype.parameters,
				 each->origin && each->origin == variable->origin);
		const struct location *location = &variable->location;
		bool is_static = location->kind == LOCATION_MEMORY &&
				 location->operand.base == &fetch_link_base;

		if (placed)
			*variable = *placed;
		if (is_at_return(spot) && !is_static)
			variable->location = location_missing(
				"a return probe fires when the function's variables are gone");
		else if (is_spilled_later(resolver, spot, variable))
			variable->location = location_missing(
				"it is still being stored in the stack frame here");
		else if (!point.copy && !is_at_entry(spot))
			variable->location = location_missing(
				"BTF says where a parameter is only at the function's entry");
		else if (variable->kind == VARIABLE_LOCAL && spot->kind == SPOT_ENTRY &&
			 !is_static && location->kind != LOCATION_MISSING &&
			 (location->kind != LOCATION_VALUE || location->operand.base))
			variable->location =
				location_missing("it has no value yet at the function's entry");
	}
	return NULL;
}

static void locate_by_symbol(struct spot *spot, struct variable *variable)
{
	struct symbols *symbols = target_symbols(spot->target);
	struct symbol_refs all = symbols_with_stem(symbols, variable->symbol);
	const struct symbol *symbol = symbols_find(symbols, variable->symbol);
	struct program *program = spot->target->program;
	const struct slot *slot = NULL;
	size_t namesakes = 0;

	vec_each(each, &all)
		namesakes += !symbol || (*each)->address != symbol->address;
	if (!symbol && all.count == 1 && strstr(all.at[0]->name, ".lto_priv"))
		symbol = all.at[0];
	else if (symbol && symbol->is_local && namesakes)
		symbol = NULL;
	if (!all.count && !spot->target->is_kernel) {
		const struct slots *slots = program_slots(program);

		slot = vec_find(each, slots, each->is_got && equal(each->symbol, variable->symbol));
	}
	if (symbol && symbol->kind == SYMBOL_THREAD_LOCAL)
		variable->location = location_missing(
			"it is thread-local, and probes cannot read the thread pointer");
	else if (symbol)
		variable->location =
			location_of(LOCATION_MEMORY, &fetch_link_base, (int64_t)symbol->address);
	else if (slot)
		variable->location = location_of(
			LOCATION_MEMORY,
			fetch_memory(program->arena, &fetch_link_base, (int64_t)slot->address), 0);
	else
		variable->location =
			location_missing("it is optimised out, or defined in another file");
}

struct variables spot_globals(struct resolver *resolver, struct spot *spot, const char *name)
{
	struct code_point point = spot_point(spot);
	struct variables globals = {};

	if (point.copy)
		globals = debuginfo_globals(resolver->arena, &point, name);
	vec_each(global, &globals)
		if (global->symbol)
			locate_by_symbol(spot, global);
	return globals;
}

/* What the language puts before the function's own name: "a::b::", or Go's "main.". */
static const char *enclosing_scope(struct arena *arena, const struct function_copy *copy)
{
	const char *name = copy->name, *end;

	if (copy->language == LANGUAGE_GO) {
		end = strchr(base_name(name), '.');
	} else {
		name = copy->linkage_name && mangling_of(copy->linkage_name)
			       ? source_name(arena, copy->linkage_name, false)
			       : qualified_name_of_copy(copy);
		end = strrchr(name, ':');
	}
	return end ? text_slice(arena, name, end + 1 - name) : "";
}

static const struct variable *find_global(struct resolver *resolver, struct spot *spot,
					  const char *name)
{
	const char *scope = spot->copy ? enclosing_scope(resolver->arena, spot->copy) : "";
	bool needs_package = ends_with(scope, ".") && !strchr(name, '.');
	struct variables globals = spot_globals(
		resolver, spot,
		needs_package ? text_format(resolver->arena, "%s%s", scope, name) : name);

	/* From the innermost scope outwards, as the compiler looks. */
	for (size_t length = strlen(scope) + 1; length--;) {
		const struct variable *found =
			length && scope[length - 1] != ':'
				? NULL
				: vec_find(each, &globals,
					   !strncmp(each->name, scope, length) &&
						   equal(each->name + length, name));

		if (found)
			return found;
	}
	return globals.count == 1 ? globals.at : NULL;
}

static bool is_member_of_this(struct resolver *resolver, const struct spot *spot,
			      const struct variables *variables, const char *name)
{
	const struct variable *self = vec_find(each, variables, equal(each->name, "this"));
	struct walk walk;

	if (!self)
		return false;
	walk = walk_start(resolver->arena, spot->target->machine, self->type,
			  location_of(LOCATION_VALUE, NULL, 0));
	return !failed(walk_member(&walk, name, true));
}

err_t spot_find_variable(struct resolver *resolver, struct spot *spot, const char *name,
			 struct variable *variable)
{
	struct suggestions near = suggestions_for(resolver->arena, name);
	struct variables variables;
	const struct variable *found;
	struct strings names = {};
	err_t error;

	TRY(spot_variables(resolver, spot, &variables));
	found = vec_find(each, &variables, equal(each->name, name));
	if (!found && is_member_of_this(resolver, spot, &variables, name))
		return with_hint(fail(SDTPROBE_ENOTFOUND, "it is a member, not a variable"),
				 "write this->%s", name);
	found = found ?: find_global(resolver, spot, name);
	if (found) {
		*variable = *found;
		if (variable->symbol && variable->kind != VARIABLE_GLOBAL)
			locate_by_symbol(spot, variable);
		return NULL;
	}
	vec_each(each, &variables) {
		suggestions_offer(&near, each->name);
		vec_push(resolver->arena, &names, each->name);
	}
	error = fail(SDTPROBE_ENOTFOUND,
		     spot->copy ? "no variable of that name is in scope"
				: "no parameter has that name, and BTF describes nothing else");
	if (names.count)
		error = with_hint(error, "in scope: %s",
				  strings_join(resolver->arena, &names, ", ", 12));
	return with_suggestions(error, &near);
}

bool spot_skip_prologue(struct resolver *resolver, struct spot *spot)
{
	SCRATCH(scratch, resolver->arena);
	struct body body;
	vaddr_t end;

	if (!is_at_entry(spot) || !copy_at_spot(spot) || copy_is_optimised(spot->copy))
		return false;
	end = prologue_end_of_copy(spot->copy);
	/* If the body begins with a loop, every turn would be a hit. */
	if (!end || !spot_body(scratch, spot, &body) || body.undecoded || body_jumps_to(&body, end))
		return false;
	spot->address = end;
	return true;
}

static int by_number(const void *a, const void *b)
{
	return COMPARE(*(const unsigned int *)a, *(const unsigned int *)b);
}

const char *spot_available_lines(struct resolver *resolver, struct spot *spot,
				 const struct variable *variable)
{
	struct code_point point = spot_point(spot);
	struct VEC(unsigned int) lines = {};
	struct strings spans = {};
	struct source_place place;
	struct line_rows rows;
	struct ranges ranges;

	if (!point.copy || variable->kind == VARIABLE_GLOBAL || is_at_return(spot))
		return NULL;
	ranges = debuginfo_availability(resolver->arena, &point, variable);
	place = declaration_of_copy(point.copy);
	rows = statement_rows(outermost_copy(point.copy));
	vec_each(row, &rows) {
		struct code_point there = { .copy = point.copy,
					    .address = row->address,
					    .view = row->view,
					    .line = row->line };
		struct variables visible;

		if (!ranges_contain(&ranges, row->address) || !equal(row->path, place.path) ||
		    row->line < place.line || lines.count > 256)
			continue;
		visible = debuginfo_variables(resolver->arena, &there);
		if (vec_find(each, &visible,
			     each->origin == variable->origin &&
				     !why_unfetchable(&each->location, each->type)))
			vec_push(resolver->arena, &lines, row->line);
	}
	vec_sort(&lines, by_number);
	for (size_t start = 0, end; start < lines.count; start = end) {
		for (end = start + 1; end < lines.count && lines.at[end] <= lines.at[end - 1] + 1;)
			end++;
		vec_push(resolver->arena, &spans,
			 text_format(resolver->arena,
				     lines.at[start] == lines.at[end - 1] ? "%u" : "%u-%u",
				     lines.at[start], lines.at[end - 1]));
	}
	if (!spans.count)
		return NULL;
	return text_format(resolver->arena, "line%s %s of %s",
			   plural(lines.at[0] == *vec_last(&lines) ? 1 : 2),
			   strings_join(resolver->arena, &spans, ", ", 8), base_name(place.path));
}
