// SPDX-License-Identifier: LGPL-2.1-or-later
#include "resolve/scope.h"

#include "arch/abi.h"
#include "base/match.h"
#include "elf/names.h"

static bool is_at_entry(const struct spot *spot)
{
	return spot->address == spot->entry &&
	       (spot->kind == SPOT_ENTRY || spot->kind == SPOT_LINE);
}

static bool is_at_return(const struct spot *spot)
{
	return spot->kind == SPOT_RETURN || spot->kind == SPOT_RETURN_INSTRUCTION;
}

static bool uses_c_convention(struct spot *spot)
{
	enum language language = spot_language(spot);

	return language != LANGUAGE_GO && language != LANGUAGE_RUST &&
	       spot_follows_convention(spot);
}

/* Unoptimised code gives a "register" parameter the register that it is about to be moved to. */
static bool is_unstored(const struct spot *spot, const struct location *location)
{
	const struct fetch *base = location->operand.base;

	if (location->kind == LOCATION_PIECES)
		return vec_find(piece, &location->pieces,
				piece->location.kind == LOCATION_UNSTORED);
	return location->kind == LOCATION_UNSTORED ||
	       (location->kind == LOCATION_VALUE && base && base->kind == FETCH_REGISTER &&
		!is_one_of(base->name, spot->target->arch->c.arguments) &&
		spot->instance->language != LANGUAGE_GO && !instance_is_optimised(spot->instance));
}

static void place_by_convention(struct resolver *resolver, struct spot *spot,
				struct prototype *prototype)
{
	const struct location *places =
		abi_place_parameters(resolver->arena, spot->target->arch, prototype);

	for (size_t i = 0; i < prototype->parameters.count; i++) {
		struct location *location = &prototype->parameters.at[i].location;

		if (!spot->instance)
			*location = places[i];
		else if (is_unstored(spot, location))
			*location = uses_c_convention(spot) && !spot->may_skip_prologue
					    ? places[i]
					    : (struct location){ .kind = LOCATION_UNSTORED };
	}
}

err_t spot_prototype(struct resolver *resolver, struct spot *spot, struct prototype *prototype)
{
	struct code_point point = spot_point(spot);
	struct target *target = spot->target;

	if (point.instance)
		*prototype = debuginfo_prototype(resolver->arena, &point);
	else if (target->ops->prototype && spot->symbol)
		TRY(target->ops->prototype(target, spot->symbol, prototype));
	else
		return target_lacks_debuginfo(target);
	if (is_at_entry(spot))
		place_by_convention(resolver, spot, prototype);
	return NULL;
}

err_t spot_variables(struct resolver *resolver, struct spot *spot, struct variables *variables)
{
	struct code_point point = spot_point(spot);
	struct prototype prototype;

	TRY(spot_prototype(resolver, spot, &prototype));
	*variables = point.instance ? debuginfo_variables(resolver->arena, &point)
				    : prototype.parameters;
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
		else if (!point.instance && !is_at_entry(spot))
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

	if (point.instance)
		globals = debuginfo_globals(resolver->arena, &point, name);
	vec_each(global, &globals)
		if (global->symbol)
			locate_by_symbol(spot, global);
	return globals;
}

err_t spot_find_variable(struct resolver *resolver, struct spot *spot, const char *name,
			 struct variable *variable)
{
	struct suggestions near = suggestions_for(resolver->arena, name);
	struct variables variables, globals;
	const struct variable *found;
	struct strings names = {};
	err_t error;

	TRY(spot_variables(resolver, spot, &variables));
	found = vec_find(each, &variables, equal(each->name, name));
	if (!found) {
		globals = spot_globals(resolver, spot, name);
		found = vec_find(each, &globals, equal(each->name, name))
				?: globals.count == 1 ? globals.at
						      : NULL;
	}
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
		     spot->instance ? "no variable of that name is in scope"
				    : "no parameter has that name, and BTF describes nothing else");
	if (names.count)
		error = with_hint(error, "in scope: %s",
				  strings_join(resolver->arena, &names, ", ", 12));
	return with_suggestions(error, &near);
}

static bool is_same_place(const struct fetch *a, const struct fetch *b)
{
	return a && b ? a->kind == b->kind && a->number == b->number && equal(a->name, b->name) &&
				is_same_place(a->base, b->base)
		      : a == b;
}

/* The parameter that the convention passes whole as the given integer argument, or NULL. */
static const struct variable *parameter_in(struct resolver *resolver, const struct spot *spot,
					   const struct prototype *prototype,
					   const struct fetch *slot)
{
	const struct location *places =
		abi_place_parameters(resolver->arena, spot->target->arch, prototype);

	for (size_t i = 0; slot && i < prototype->parameters.count; i++) {
		const struct operand *operand = &places[i].operand;
		const struct fetch *place =
			places[i].kind == LOCATION_MEMORY
				? fetch_memory(resolver->arena, operand->base, operand->addend)
				: operand->base;

		if (is_same_place(place, slot) &&
		    prototype->parameters.at[i].type->size <= spot->target->arch->word_size)
			return &prototype->parameters.at[i];
	}
	return NULL;
}

static err_t argument_by_convention(struct resolver *resolver, struct spot *spot, uint64_t number,
				    struct variable *value)
{
	const struct arch *arch = spot->target->arch;
	bool is_go = spot_language(spot) == LANGUAGE_GO;
	const struct variable *parameter = NULL;
	struct prototype prototype;
	const struct fetch *slot;

	if (is_go && spot->target->program->go_version < (arch->link_register ? 19 : 17))
		return fail(SDTPROBE_EREFUSED,
			    "this version of Go may pass arguments on the stack: use $stackN");
	slot = abi_integer_argument(resolver->arena, arch, is_go ? &arch->go : &arch->c,
				    number - 1);
	if (!slot)
		return fail(SDTPROBE_EREFUSED,
			    "the calling convention does not pass it in a register");
	if (uses_c_convention(spot) && !failed(spot_prototype(resolver, spot, &prototype)))
		parameter = parameter_in(resolver, spot, &prototype, slot);
	*value = (struct variable){ .type = parameter ? parameter->type : NULL,
				    .location = location_of(LOCATION_VALUE, slot, 0) };
	if (slot->kind == FETCH_MEMORY && (parameter || !spot->target->machine.big_endian))
		value->location = location_of(LOCATION_MEMORY, slot->base, slot->number);
	return NULL;
}

err_t spot_argument(struct resolver *resolver, struct spot *spot, uint64_t number,
		    struct variable *value)
{
	const struct arch *arch = spot->target->arch;
	const struct variable *parameter;
	struct prototype prototype;
	err_t error;

	if (is_at_return(spot) && spot->target->is_kernel &&
	    resolver->targets->abilities->arguments_at_return && spot_follows_convention(spot)) {
		struct fetch saved = { .kind = FETCH_VERBATIM,
				       .name = text_format(resolver->arena, "$arg%ju",
							   (uintmax_t)number) };

		*value = (struct variable){
			.location =
				location_of(LOCATION_VALUE,
					    arena_copy(resolver->arena, &saved, sizeof(saved)), 0)
		};
		return NULL;
	}
	if (spot->kind != SPOT_INLINED && !is_at_entry(spot))
		return fail(SDTPROBE_EREFUSED,
			    "$argN is known only at a function's entry or at a marker");
	if (spot_follows_convention(spot))
		return argument_by_convention(resolver, spot, number, value);
	error = spot_prototype(resolver, spot, &prototype);
	if (error)
		return with_context(error, "a clone follows no calling convention");
	/* Beside a real entry, $argN must be the same parameter here as it is there. */
	if (spot->has_conventional_sibling && spot_language(spot) != LANGUAGE_GO &&
	    spot_language(spot) != LANGUAGE_RUST)
		parameter = parameter_in(
			resolver, spot, &prototype,
			abi_integer_argument(resolver->arena, arch, &arch->c, number - 1));
	else
		parameter = number <= prototype.parameters.count
				    ? &prototype.parameters.at[number - 1]
				    : NULL;
	if (!parameter)
		return with_hint(fail(SDTPROBE_EREFUSED,
				      "an inlined copy or clone follows no calling "
				      "convention, and no parameter is that argument"),
				 "name the parameter, or give --no-inlines");
	*value = *parameter;
	return NULL;
}

err_t spot_result(struct resolver *resolver, struct spot *spot, struct variable *value)
{
	static const struct fetch retval = { .kind = FETCH_RETVAL };
	enum language language = spot_language(spot);
	const struct arch *arch = spot->target->arch;
	struct prototype prototype;

	if (!is_at_return(spot))
		return with_hint(fail(SDTPROBE_EREFUSED, "$retval exists only in a return probe"),
				 "write FUNCTION%%return");
	*value = (struct variable){ .location = location_of(LOCATION_VALUE, &retval, 0) };
	if (language == LANGUAGE_GO &&
	    (!arch->go.result ||
	     spot->target->program->go_version < (arch->link_register ? 19 : 17)))
		return fail(SDTPROBE_EREFUSED,
			    "this Go program may return its results on the stack");
	if (spot->symbol && strstr(spot->symbol->name, ".isra"))
		remark(resolver, SDTPROBE_WARNING,
		       "%s is a clone, which returns nothing if no caller uses the result",
		       spot->symbol->name);
	/* An assembler describes every function as returning nothing. */
	if (language == LANGUAGE_GO || failed(spot_prototype(resolver, spot, &prototype)) ||
	    (spot->instance && spot->instance->is_assembly))
		return NULL;
	value->type = prototype.result;
	value->location = abi_place_result(resolver->arena, arch, prototype.result);
	if (language == LANGUAGE_RUST && prototype.result->kind == TYPE_STRUCT)
		value->location = location_missing("Rust does not say how it returns a struct");
	return NULL;
}

err_t spot_caller(struct resolver *resolver, struct spot *spot, const struct fetch **fetch)
{
	const struct arch *arch = spot->target->arch;
	struct arena *arena = resolver->arena;

	if (spot->kind == SPOT_RETURN && arch->program_counter)
		*fetch = fetch_register(arena, arch->program_counter);
	else if (!is_at_entry(spot) && spot->kind != SPOT_RETURN_INSTRUCTION)
		return fail(SDTPROBE_EREFUSED,
			    "the return address is known only at a function's entry and return");
	else if (arch->link_register)
		*fetch = fetch_register(arena, arch->link_register);
	else
		*fetch = fetch_memory(arena, fetch_register(arena, arch->stack_pointer), 0);
	return NULL;
}

bool spot_skip_prologue(struct resolver *resolver, struct spot *spot)
{
	SCRATCH(scratch, resolver->arena);
	struct body body;
	vaddr_t end;

	if (!is_at_entry(spot) || !spot_instance(spot) || instance_is_optimised(spot->instance))
		return false;
	end = instance_prologue_end(spot->instance);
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

	if (!point.instance || variable->kind == VARIABLE_GLOBAL || is_at_return(spot))
		return NULL;
	ranges = debuginfo_availability(resolver->arena, &point, variable);
	place = instance_declaration(point.instance);
	rows = instance_rows(instance_outermost(point.instance));
	vec_each(row, &rows) {
		struct code_point there = { .instance = point.instance,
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
