// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Return probes: the kernel's where that is safe, and otherwise probes on the function's return
 * instructions.
 */
#include "resolve/place/returns.h"

#include "program/code/exits.h"
#include "resolve/place/return_hazards.h"

static const char *describe_exit(struct resolver *resolver, struct spot *spot,
				 const struct instruction *exit)
{
	struct arena *arena = resolver->arena;
	const char *at = spot_describe(
		arena, &(struct spot){ .target = spot->target, .address = exit->address });
	const char *to =
		exit->target ? target_describe(arena, spot->target, exit->target, true) : NULL;

	if (exit->flow == FLOW_CONDITIONAL_RETURN)
		return text_format(arena, "the conditional return at %s", at);
	return text_format(arena, "the tail call%s%s at %s", to ? " to " : "", to ?: "", at);
}

static err_t unsafe_return(const struct resolver *resolver, const char *name, const char *hazard,
			   const char *why)
{
	return with_unsafe_hint(
		resolver,
		fail(SDTPROBE_EUNSAFE,
		     "cannot probe the returns of %s: the kernel's return probe is unsafe "
		     "(%s), and %s",
		     name, hazard, why),
		"uses the kernel's return probe all the same");
}

static err_t add_return_instructions(struct resolver *resolver, const struct subject *subject,
				     struct spot *entry, const char *hazard, struct spots *spots,
				     struct strings *missed)
{
	SCRATCH(scratch, resolver->arena);
	struct exits exits;
	struct body body;

	if (!spot_body(scratch, entry, &body))
		return unsafe_return(resolver, subject->name, hazard,
				     "nothing says where the function ends");
	if (body.undecoded)
		return unsafe_return(resolver, subject->name, hazard,
				     text_format(scratch,
						 "the instruction at 0x%jx cannot be decoded",
						 (uintmax_t)body.undecoded));
	exits = body_exits(&body);
	vec_each(exit, &exits.unseen)
		vec_push(resolver->arena, missed, describe_exit(resolver, entry, *exit));
	/*
	 * Elsewhere the warning below can offer the kernel's probe, but here that is certain to
	 * kill.
	 */
	if (exits.unseen.count && language_moves_stacks(spot_language(entry)))
		return unsafe_return(resolver, subject->name, hazard,
				     text_format(scratch, "its return instructions miss %s",
						 strings_join(scratch, missed, ", ", 1)));
	vec_each(address, &exits.returns) {
		struct spot spot = *entry;

		spot.kind = SPOT_RETURN_INSTRUCTION;
		spot.address = *address;
		if (!vec_find(other, spots,
			      other->address == *address && other->target == spot.target))
			vec_push(resolver->arena, spots, spot);
	}
	return NULL;
}

static err_t use_return_instructions(struct resolver *resolver, struct subject *subject,
				     const char *hazard)
{
	struct strings missed = {};
	struct spots spots = {};
	const char *paths;

	vec_each(entry, &subject->spots)
		TRY(add_return_instructions(resolver, subject, entry, hazard, &spots, &missed));
	paths = strings_join(resolver->arena, &missed, ", ", 3);
	if (!spots.count)
		return unsafe_return(
			resolver, subject->name, hazard,
			missed.count ? text_format(resolver->arena, "it leaves only by %s", paths)
				     : "it has no return instruction");
	remark(resolver, SDTPROBE_DETAIL, "probing the return instructions of %s, since %s",
	       subject->name, hazard);
	if (missed.count)
		remark(resolver, SDTPROBE_WARNING,
		       "returns of %s through %s are missed; %s uses the kernel's return "
		       "probe, which sees them",
		       subject->name, paths, unsafe_option(resolver));
	subject->spots = spots;
	return NULL;
}

/* The kernel takes the word at the stack pointer for the return address, wherever it is put. */
static err_t check_entry(struct resolver *resolver, struct spot *spot)
{
	const struct program *program = spot->target->program;
	const char *why = NULL;

	if (spot->kind != SPOT_ENTRY)
		why = "it is not a function's entry, but a cold part or a place within one";
	else if (!spot->target->is_kernel && spot->address == program->binary->header.e_entry)
		why = "it is where the program starts, and no call enters it";
	if (!why || resolver->policy.is_forced)
		return NULL;
	return fail(SDTPROBE_EUNSAFE, "a return probe at %s would overwrite the stack: %s",
		    spot_describe(resolver->arena, spot), why);
}

/* On i386 a function may pop its arguments too, by "ret $N". */
unsigned int popped_by_return(struct resolver *resolver, struct spot *spot)
{
	const struct arch *arch = spot->target->arch;
	const struct instruction *exit = NULL;
	SCRATCH(scratch, resolver->arena);
	struct reader operand;
	struct body body;

	if (arch->elf_machine == EM_386 && !spot->target->is_kernel &&
	    spot_body(scratch, spot, &body))
		exit = vec_find(each, &body.instructions,
				each->flow == FLOW_RETURN && each->length == 3);
	if (!exit)
		return arch_has_link_register(arch) ? 0 : arch->word_size;
	operand = reader_at(binary_bytes_at(body.program->binary, exit->address), 1, false);
	return arch->word_size + read_number(&operand, 2);
}

err_t move_to_returns(struct resolver *resolver, struct subject *subject)
{
	size_t count = subject->spots.count;
	const char *hazard = NULL;

	vec_keep(spot, &subject->spots, spot->kind != SPOT_INLINED);
	count -= subject->spots.count;
	if (!subject->spots.count)
		return fail(SDTPROBE_EREFUSED,
			    "%s exists only as inlined copies, which have no return to probe",
			    subject->name);
	if (count)
		remark(resolver, SDTPROBE_WARNING,
		       "%s is also inlined in %zu place%s, where its returns cannot be seen",
		       subject->name, count, plural(count));
	vec_each(spot, &subject->spots) {
		TRY(check_entry(resolver, spot));
		if (!hazard && !spot->target->kind->vets_probes && !resolver->policy.is_forced)
			hazard = return_probe_hazard(resolver, spot);
	}
	if (resolver->spec->point.maxactive && !subject->spots.at[0].target->is_kernel)
		return fail(SDTPROBE_EREFUSED, "maxactive is for kernel probes only");
	if (hazard)
		return use_return_instructions(resolver, subject, hazard);
	vec_each(spot, &subject->spots)
		spot->kind = SPOT_RETURN;
	return NULL;
}
