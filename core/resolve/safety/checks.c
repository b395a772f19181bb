// SPDX-License-Identifier: LGPL-2.1-or-later
#include "resolve/safety/checks.h"

#include "program/code/system_calls.h"
#include "program/live_code.h"
#include "resolve/place/return_hazards.h"

/* A breakpoint within an instruction would change that instruction. */
static err_t check_boundary(struct resolver *resolver, struct spot *spot)
{
	SCRATCH(scratch, resolver->arena);
	const struct instruction *covering;
	struct body body;

	if (!body_read(scratch, spot->target->program, spot->address, NULL, &body))
		return refuse_as_unsafe(
			resolver, spot,
			"no function is known there, so it may be inside an instruction");
	covering = body_at(&body, spot->address);
	if (!covering)
		return refuse_as_unsafe(resolver, spot,
					"an instruction before it cannot be decoded");
	if (covering->address == spot->address)
		return NULL;
	return with_hint(
		fail(SDTPROBE_EUNSAFE,
		     "cannot probe %s: it is inside an instruction, which the probe would corrupt",
		     spot_describe(resolver->arena, spot)),
		"instructions start at %s and %s",
		spot_describe(resolver->arena, &(struct spot){ .target = spot->target,
							       .address = covering->address }),
		spot_describe(resolver->arena,
			      &(struct spot){ .target = spot->target,
					      .address = instruction_end(covering) }));
}

/* This matters even if the one process to be traced is past that, since others may map the file. */
static void warn_of_moving_code(struct resolver *resolver, struct target *target)
{
	vaddr_t mover;

	if (target->is_checked_for_moving)
		return;
	target->is_checked_for_moving = true;
	mover = find_code_mover(target->program);
	if (mover)
		say(resolver->context, SDTPROBE_WARNING,
		    "%s can move its code to anonymous memory (at %s), as is done for huge pages; "
		    "a process that does so dies of a probe set before, and misses one set after",
		    target->name,
		    spot_describe(resolver->arena,
				  &(struct spot){ .target = target, .address = mover }));
}

err_t check_cached_site(struct resolver *resolver, struct target *target, const struct event *event,
			const struct event_site *site)
{
	struct spot spot = { .target = target, .address = site->address };
	struct instruction instruction;

	if (target->kind->vets_probes || resolver->opts.unsafe ||
	    !program_decode(target->program, site->address, &instruction))
		return NULL;
	warn_of_moving_code(resolver, target);
	if (event->is_return && process_wide_hazard(resolver, target))
		return refuse_as_unsafe(
			resolver, &spot,
			text_format(resolver->arena,
				    "the cache has the kernel's return probe, and %s",
				    process_wide_hazard(resolver, target)));
	if (target->process)
		TRY(check_live_code(target->process, target->program, site->address));
	return check_cached_instruction(resolver, &spot, &instruction);
}

/* A wildcard has too many functions to look for the cold parts of each. */
static bool may_be_reentered(const struct resolver *resolver, const struct spot *spot)
{
	const struct function_copy *function = spot->copy ? outermost_copy(spot->copy) : NULL;
	struct program *program = spot->target->program;
	struct range extent;

	if (!resolver->policy.is_hurried)
		return (function && function->entry != spot->address) ||
		       body_may_jump_to(program, spot->address,
					function ? &function->ranges : NULL);
	if (spot->symbol && spot->symbol->size)
		extent = (struct range){ spot->symbol->address,
					 spot->symbol->address + spot->symbol->size };
	else if (!program_extent(program, spot->address, &extent))
		return false;
	return program_may_jump_to(program, extent, spot->address);
}

/*
 * A probe on an entry that the function jumps back to counts each jump as a call. Go does that
 * whenever it grows the stack, so there the probe moves past the stack check. Others get a warning.
 */
static void check_reentry(struct resolver *resolver, struct spot *spot)
{
	bool is_go = spot->target->program->go_version;
	SCRATCH(scratch, resolver->arena);
	struct body body;

	if (!may_be_reentered(resolver, spot) || !spot_body(scratch, spot, &body) ||
	    !body_jumps_to(&body, spot->address))
		return;
	if (is_go && body_after_stack_check(&body, spot->address) != spot->address)
		spot->address = body_after_stack_check(&body, spot->address);
	else
		remark_on_site(
			resolver, SDTPROBE_WARNING, "looping entry",
			"%s jumps back to its first instruction, so each turn of that loop counts "
			"as a call",
			spot_describe(resolver->arena, spot));
}

err_t make_safe(struct resolver *resolver, struct spot *spot, const struct needs *needs)
{
	struct program *program = spot->target->program;
	const struct symbol *function = spot->symbol;
	struct instruction instruction;

	if (spot->target->kind->vets_probes)
		return NULL;
	if (binary_is_debug_only(program->binary))
		return with_hint(fail(SDTPROBE_EUNSAFE,
				      "%s holds only debug information, and no code that runs",
				      spot->target->name),
				 "give the program itself with %s; its debug file is found by "
				 "build id or %s",
				 option_name(resolver->context, "sdtprobe_target_opts.file"),
				 option_name(resolver->context, "sdtprobe_opts.debug_dirs"));
	if (program->binary->header.e_machine == EM_ARM && !function)
		function = symbols_function_at(program_symbols(program), spot->address);
	if (program->binary->header.e_machine == EM_ARM && (!function || function->is_thumb))
		return fail(SDTPROBE_EREFUSED,
			    "cannot probe %s: it %s Thumb code, which uprobes do not support",
			    spot_describe(resolver->arena, spot), function ? "is" : "may be");
	warn_of_moving_code(resolver, spot->target);
	if (is_at_entry(spot))
		check_reentry(resolver, spot);
	if (resolver->policy.is_forced)
		return NULL;
	if (!binary_is_code(program->binary, spot->address))
		return refuse_as_unsafe(resolver, spot, "it is outside executable code");
	if (spot->kind == SPOT_CHOSEN && !(function && function->address == spot->address))
		TRY(check_boundary(resolver, spot));
	if (!binary_bytes_at(program->binary, spot->address).size)
		return fail(SDTPROBE_EFILE, "%s is truncated: its code is missing",
			    spot->target->name);
	if (program_is_surely_harmless(program, spot->address) &&
	    (spot->kind != SPOT_MARKER ||
	     *binary_bytes_at(program->binary, spot->address).at == X86_NOP))
		return NULL;
	if (!program_decode(program, spot->address, &instruction))
		return refuse_as_unsafe(resolver, spot, "the instruction there cannot be decoded");
	if (spot->kind == SPOT_MARKER && !instruction.is_padding &&
	    spot->target->arch->syntax == SYNTAX_ATT) {
		TRY(check_boundary(resolver, spot));
		remark_on_site(resolver, SDTPROBE_NOTE, "no nop",
			       "the instruction of %s:%s at %s is not the usual nop; probing it "
			       "all the same",
			       spot->marker->provider, spot->marker->name,
			       spot_describe(resolver->arena, spot));
	}
	return step_past_hazard(resolver, spot, needs, &instruction);
}
