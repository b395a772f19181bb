// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * $argN, $retval and $caller: what the calling convention promises, and when it
 * cannot be trusted.
 */
#include "program/arch/abi.h"
#include "program/elf/names.h"
#include "resolve/bind/scope.h"
#include "resolve/go.h"

static bool is_same_place(const struct fetch *a, const struct fetch *b)
{
	return a && b ? a->kind == b->kind && a->number == b->number && equal(a->name, b->name) &&
				is_same_place(a->base, b->base)
		      : a == b;
}

/* Unoptimised gcc leaves a word that came on the stack where it is. */
static bool came_in_a_register(const struct spot *spot, const struct variable *parameter)
{
	const struct location *said = &parameter->location;

	if (copy_is_optimised(spot->copy))
		return said->kind == LOCATION_VALUE && said->operand.base &&
		       said->operand.base->kind == FETCH_REGISTER;
	return said->kind == LOCATION_UNSTORED && spot->copy->is_from_gcc &&
	       spot->target->arch->elf_machine == EM_386 && parameter->type->size == 4 &&
	       parameter->type->kind == TYPE_INTEGER;
}

bool is_moved_there_later(const struct spot *spot, const struct location *location)
{
	const struct function_copy *copy = spot->copy;
	const struct fetch *base = location->operand.base;

	return location->kind == LOCATION_VALUE && base && base->kind == FETCH_REGISTER &&
	       !copy->is_from_gcc && copy->language != LANGUAGE_GO && !copy->has_own_convention &&
	       !copy->parent &&
	       !is_one_of(base->name, arch_in_kernel(spot->target->arch)->c.arguments);
}

/* A function with another convention, such as ms_abi, shows by where its parameters are. */
static bool parameters_contradict(struct spot *spot)
{
	SCRATCH(scratch, spot->target->context->arena);
	struct code_point point = { .copy = spot->copy, .address = spot->copy->entry };
	struct prototype prototype = debuginfo_prototype(scratch, &point);
	const struct location *places =
		abi_place_parameters(scratch, spot->target->arch, &prototype);
	bool is_rust = spot->copy->language == LANGUAGE_RUST;

	for (size_t i = 0; i < prototype.parameters.count; i++) {
		const struct variable *parameter = &prototype.parameters.at[i];
		const struct location *said = &parameter->location;
		const struct fetch *base = said->operand.base;

		if (is_moved_there_later(spot, said))
			continue;
		/* Rust has no fixed convention, but a parameter that is gone has moved the rest. */
		if (is_rust && parameter->type->size && parameter->type->kind != TYPE_FLOAT &&
		    (said->kind == LOCATION_MISSING || (said->kind == LOCATION_VALUE && !base)))
			return true;
		if (!is_rust && places[i].kind == LOCATION_MEMORY &&
		    came_in_a_register(spot, parameter))
			return true;
		if (is_rust || places[i].kind != LOCATION_VALUE || !base ||
		    base->kind != FETCH_REGISTER)
			continue;
		if (said->kind == LOCATION_VALUE
			    ? copy_is_optimised(spot->copy) &&
				      !is_same_place(base, places[i].operand.base)
			    : equal(base->name, spot->target->arch->stack_pointer) &&
				      said->kind == LOCATION_MEMORY)
			return true;
	}
	return false;
}

/*
 * gcc renames what it changes, except to use i386's registers. LLVM changes
 * what is local silently.
 */
static bool may_have_been_changed(struct spot *spot)
{
	const struct function_copy *copy = copy_at_spot(spot);
	enum part_kind kind = PART_WHOLE;

	if (spot->symbol)
		split_suffixes(spot->symbol->name, &kind);
	if (kind != PART_WHOLE || !copy || copy->language == LANGUAGE_GO)
		return kind != PART_WHOLE;
	if (copy->has_own_convention)
		return true;
	if (copy->is_from_gcc ? copy->is_external || spot->target->arch->word_size == 8
			      : spot->symbol && !spot->symbol->is_local)
		return false;
	return !copy->lacks_types && copy_is_optimised(copy);
}

bool spot_follows_convention(struct spot *spot)
{
	const struct function_copy *copy = copy_at_spot(spot);
	bool is_rust = copy && copy->language == LANGUAGE_RUST;

	if (spot->kind == SPOT_INLINED || (!is_rust && may_have_been_changed(spot)))
		return false;
	return !copy || copy->language == LANGUAGE_GO || !parameters_contradict(spot);
}

bool uses_c_convention(struct spot *spot)
{
	enum language language = spot_language(spot);

	return language != LANGUAGE_GO && language != LANGUAGE_RUST &&
	       spot_follows_convention(spot);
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

static bool wraps_system_call(const struct spot *spot)
{
	return spot->target->is_kernel && spot->symbol &&
	       arch_syscall_prefix(spot->target->arch, spot->symbol->name);
}

static err_t argument_by_convention(struct resolver *resolver, struct spot *spot, uint64_t number,
				    struct variable *value)
{
	const struct arch *arch = spot->target->arch;
	bool is_go = spot_language(spot) == LANGUAGE_GO;
	const struct variable *parameter = NULL;
	struct prototype prototype;
	const struct fetch *slot;
	bool has_prototype;

	if (is_go && !go_uses_registers(spot->target))
		return fail(SDTPROBE_EREFUSED,
			    "this version of Go may pass arguments on the stack: use $stackN");
	has_prototype =
		uses_c_convention(spot) && !failed(spot_prototype(resolver, spot, &prototype));
	slot = abi_integer_argument(
		resolver->arena, arch, is_go ? &arch->go : &arch->c,
		number - 1 + (has_prototype ? abi_unused_registers(arch, &prototype) : 0));
	if (!slot)
		return fail(SDTPROBE_EREFUSED,
			    "the calling convention does not pass it in a register");
	if (is_go)
		mention_go_dictionary(resolver, spot);
	if (has_prototype)
		parameter = parameter_in(resolver, spot, &prototype, slot);
	if (parameter && parameter->location.kind == LOCATION_MISSING && spot->copy &&
	    !spot->copy->is_from_gcc)
		remark(resolver, SDTPROBE_WARNING,
		       "%s does not use $arg%ju, so callers in its own file may not pass it",
		       spot->copy->name, (uintmax_t)number);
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

	if (number > 1 && wraps_system_call(spot))
		return with_hint(
			fail(SDTPROBE_EREFUSED,
			     "a system call's wrapper has one argument, the caller's registers"),
			"name one of those, as in regs->REGISTER, or use the events "
			"syscalls:sys_enter_*");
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
	if (is_at_return(spot) && spot->target->is_kernel &&
	    !resolver->targets->abilities->arguments_at_return)
		return with_hint(fail(SDTPROBE_EREFUSED,
				      "$argN is known only at a function's entry, unless "
				      "the kernel saves it for the return"),
				 "%s shows that as return-arguments; it is not counted on with %s",
				 option_name(resolver->context, "sdtprobe_features()"),
				 option_name(resolver->context, "sdtprobe_opts.offline"));
	if (spot->kind != SPOT_INLINED && !is_at_entry(spot))
		return fail(SDTPROBE_EREFUSED,
			    "$argN is known only at a function's entry or at a marker");
	if (spot_follows_convention(spot))
		return argument_by_convention(resolver, spot, number, value);
	error = spot_prototype(resolver, spot, &prototype);
	if (error)
		return with_context(error, "a clone follows no calling convention");
	/* Beside a real entry, $argN must be the same parameter here as it is there. */
	if (spot->has_conventional_sibling && spot->kind == SPOT_INLINED &&
	    spot->copy->language == LANGUAGE_GO)
		parameter = go_parameter_in(resolver, spot, &prototype, number);
	else if (spot->has_conventional_sibling && spot_language(spot) != LANGUAGE_GO &&
		 spot_language(spot) != LANGUAGE_RUST)
		parameter = parameter_in(
			resolver, spot, &prototype,
			abi_integer_argument(resolver->arena, arch, &arch->c, number - 1));
	else
		parameter = number <= prototype.parameters.count
				    ? &prototype.parameters.at[number - 1]
				    : NULL;
	if (!parameter)
		return with_hint(
			fail(SDTPROBE_EREFUSED,
			     "%s follows no calling convention, and no parameter is that argument",
			     spot->kind == SPOT_INLINED ? "an inlined copy" : "a clone"),
			"name the parameter%s%s", spot->kind == SPOT_INLINED ? ", or give " : "",
			spot->kind == SPOT_INLINED
				? option_name(resolver->context, "sdtprobe_plan_opts.no_inlines")
				: "");
	*value = *parameter;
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

/* LLVM realigns the stack by popping into the result register only if nothing is returned in it. */
static bool pops_over_result(const struct body *body, const struct instruction *exit, int result,
			     int stack)
{
	const struct instruction *pop = exit - 1;

	return exit->flow == FLOW_RETURN && exit - body->instructions.at > 1 && pop->length == 1 &&
	       pop->reference.destination == result && pop->reference.base == stack &&
	       !(pop[-1].flow == FLOW_NEXT && (pop[-1].may_write >> stack & 1));
}

static bool never_sets_result(struct resolver *resolver, struct spot *spot)
{
	const struct arch *arch = spot->target->arch;
	int number = arch_register_number(arch, arch->c.result),
	    stack = arch_register_number(arch, arch->stack_pointer);
	uint64_t result = UINT64_C(1) << number;
	SCRATCH(scratch, resolver->arena);
	struct body body;

	if (!spot_body(scratch, spot, &body) || body.undecoded)
		return false;
	return vec_find(each, &body.instructions, pops_over_result(&body, each, number, stack)) ||
	       !vec_find(each, &body.instructions,
			 (each->may_write & result) || each->flow == FLOW_CALL ||
				 each->flow == FLOW_INDIRECT_JUMP ||
				 (jumps_directly(each) &&
				  !ranges_contain(&body.ranges, each->target)));
}

err_t spot_result(struct resolver *resolver, struct spot *spot, struct variable *value)
{
	static const struct fetch retval = { .kind = FETCH_RETVAL };
	enum language language = spot_language(spot);
	struct prototype prototype;

	if (!is_at_return(spot))
		return with_hint(fail(SDTPROBE_EREFUSED, "$retval exists only in a return probe"),
				 "write FUNCTION%%return");
	*value = (struct variable){ .location = location_of(LOCATION_VALUE, &retval, 0) };
	if (language == LANGUAGE_GO &&
	    (!go_uses_registers(spot->target) || may_have_been_changed(spot)))
		return fail(SDTPROBE_EREFUSED,
			    "this Go function may return its results on the stack");
	if (!failed(spot_prototype(resolver, spot, &prototype)) &&
	    !(spot->copy && spot->copy->lacks_types)) {
		value->type = prototype.result;
		if (language == LANGUAGE_GO && spot->copy)
			describe_go_result(resolver, spot, &prototype, value);
		else if (language == LANGUAGE_RUST && prototype.result->kind == TYPE_STRUCT)
			value->location =
				location_missing("Rust does not say how it returns a struct");
		else
			value->location =
				abi_place_result(resolver->arena, spot->target->arch, &prototype);
	}
	if (value->location.kind == LOCATION_MISSING || !may_have_been_changed(spot))
		return NULL;
	if (never_sets_result(resolver, spot))
		value->location =
			location_missing("the compiler has removed this function's result");
	else
		remark_on_site(
			resolver, SDTPROBE_NOTE, "removed result",
			"%s is local or a clone: if its result is unused or constant, the compiler "
			"may have removed it",
			spot_describe(resolver->arena, &(struct spot){ .target = spot->target,
								       .address = spot->entry }));
	return NULL;
}
