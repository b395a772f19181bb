// SPDX-License-Identifier: LGPL-2.1-or-later
/* The kernel checks next to nothing about a uprobe's place, so it is checked here. */
#include "code/paths.h"
#include "code/system_calls.h"
#include "resolve/return_hazards.h"
#include "target/live_code.h"

#define FARTHEST_MOVE 32
#define X86_PAGE_SIZE 4096

/* What must not change between the place asked for and the place used. */
struct needs {
	uint64_t registers;
	bool memory;
	bool is_exact; /* the flags or the program counter: no other place will do */
};

static void need_register(struct needs *needs, const struct arch *arch, const char *name)
{
	int number = arch_register_number(arch, name);

	if (number < 0 || equal(name, arch->program_counter))
		needs->is_exact = true;
	else
		needs->registers |= UINT64_C(1) << number;
}

static struct needs needs_of(const struct spot *spot)
{
	const struct arch *arch = spot->target->arch;
	struct needs needs = {};

	if (spot->kind == SPOT_RETURN) {
		need_register(&needs, arch, arch->stack_pointer);
		return needs;
	}
	vec_each(argument, &spot->arguments) {
		const struct fetch *root = fetch_root(argument->fetch);

		needs.memory |= root != argument->fetch;
		if (root->kind == FETCH_REGISTER)
			need_register(&needs, arch, root->name);
		if (root->kind == FETCH_VERBATIM && after_prefix(root->name, "$stack")) {
			need_register(&needs, arch, arch->stack_pointer);
			needs.memory = true;
		}
	}
	return needs;
}

static err_t unsafe(struct resolver *resolver, const struct spot *spot, const char *why)
{
	return with_unsafe_hint(resolver,
				fail(SDTPROBE_EUNSAFE, "cannot probe %s: %s",
				     spot_describe(resolver->arena, spot), why),
				"places it all the same");
}

static err_t check_boundary(struct resolver *resolver, struct spot *spot)
{
	SCRATCH(scratch, resolver->arena);
	const struct instruction *covering;
	struct body body;

	if (!body_read(scratch, spot->target->program, spot->address, NULL, &body))
		return unsafe(resolver, spot,
			      "no function is known there, so it may be inside an instruction");
	covering = body_at(&body, spot->address);
	if (!covering)
		return unsafe(resolver, spot, "an instruction before it cannot be decoded");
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

static bool is_wide_nop(const struct instruction *instruction)
{
	return instruction->hazard == HAZARD_NOP5 || instruction->hazard == HAZARD_NOP10;
}

/* A definition made offline keeps off 10-byte nops, which most kernels would not enable. */
static bool suits_running_kernel(struct resolver *resolver, const struct instruction *instruction)
{
	if (!is_wide_nop(instruction))
		return !instruction->hazard;
	if (!resolver->rewritten_nop)
		resolver->rewritten_nop = running_kernel_rewrites(resolver->arena);
	if (instruction->hazard == HAZARD_NOP5)
		return resolver->rewritten_nop != REWRITES_NOP5;
	return resolver->rewritten_nop == REWRITES_NOP10 && !resolver->context->opts.offline &&
	       instruction->address % X86_PAGE_SIZE + instruction->length <= X86_PAGE_SIZE;
}

/*
 * A definition made offline may be taken to any kernel. And a rewritten 10-byte nop has the program
 * make a system call, which it may not be allowed.
 */
static bool is_better_avoided(struct resolver *resolver, const struct instruction *instruction)
{
	if (instruction->hazard == HAZARD_NOP5 && !resolver->context->opts.offline)
		return !suits_running_kernel(resolver, instruction);
	return instruction->hazard;
}

/* Completes "the instruction there is one that". */
static const char *verdict_on(enum hazard hazard)
{
	static const char *const verdicts[] = {
		[HAZARD_REFUSED] = "the kernel refuses to probe",
		[HAZARD_SKIPPED] = "the kernel would skip",
		[HAZARD_RELOCATED] = "the kernel would fail to relocate",
		[HAZARD_NOP5] = "some kernels turn into a call that overwrites the red zone",
		[HAZARD_NOP10] = "most kernels refuse to probe",
	};

	return verdicts[hazard];
}

static bool others_jump_past(const struct body *body, const struct instruction *passed)
{
	if (!jumps_to_next(passed))
		return body_jumps_to(body, instruction_end(passed));
	return vec_find(other, &body->instructions,
			other != passed && jumps_directly(other) &&
				other->target == passed->target);
}

static const char *obstacle(const struct body *body, const struct instruction *passed,
			    struct needs needs)
{
	if ((passed->flow != FLOW_NEXT && !jumps_to_next(passed)) ||
	    !body_at(body, instruction_end(passed)))
		return "its basic block ends there";
	if (others_jump_past(body, passed))
		return "jumps lead to the next one";
	/*
	 * Padding aligns the target of a jump, and one through a table does not show where it
	 * leads.
	 */
	if (is_wide_nop(passed) && passed->address != body->ranges.at[0].start &&
	    vec_find(other, &body->instructions, other->flow == FLOW_INDIRECT_JUMP))
		return "an indirect jump may lead to the next one";
	if (needs.is_exact || (passed->may_write & needs.registers) ||
	    (passed->may_write_memory && needs.memory))
		return "the arguments may have changed by the next one";
	return NULL;
}

static void mention_other_kernels(struct resolver *resolver, const struct spot *spot,
				  const struct instruction *instruction)
{
	if (instruction->hazard && resolver->context->opts.offline)
		remark_on_site(resolver, SDTPROBE_NOTE, "other kernels",
			       "the probe at %s suits the running kernel, but is on an instruction "
			       "that %s",
			       spot_describe(resolver->arena, spot),
			       verdict_on(instruction->hazard));
}

static err_t step_past_hazard(struct resolver *resolver, struct spot *spot,
			      const struct instruction *first)
{
	const char *asked = spot_describe(resolver->arena, spot),
		   *why = "its function's extent is not known";
	/* Where the way is blocked, a nop that this machine's kernel takes is the last resort. */
	const struct instruction *each = NULL,
				 *resort = suits_running_kernel(resolver, first) ? first : NULL;
	SCRATCH(scratch, resolver->arena);
	struct body body;

	if (spot_body(scratch, spot, &body))
		each = body_at(&body, spot->address);
	for (int steps = 0; each && is_better_avoided(resolver, each); steps++) {
		if (!resort && suits_running_kernel(resolver, each))
			resort = each;
		why = steps < FARTHEST_MOVE ? obstacle(&body, each, needs_of(spot))
					    : "many more follow";
		each = why ? NULL : body_at(&body, instruction_end(each));
	}
	if (!each && !resort)
		return unsafe(resolver, spot,
			      text_format(scratch, "the instruction there is one that %s, and %s",
					  verdict_on(first->hazard), why));
	spot->address = (each ?: resort)->address;
	if (spot->address != first->address)
		remark(resolver, SDTPROBE_DETAIL,
		       "moved from %s to %s, past an instruction that %s", asked,
		       spot_describe(resolver->arena, spot), verdict_on(first->hazard));
	if (!each)
		mention_other_kernels(resolver, spot, resort);
	return NULL;
}

/* Even for one process that is past its start: the probe is in all that map the file. */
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
			const struct site *site)
{
	struct spot spot = { .target = target, .address = site->address };
	struct instruction instruction;

	if (target->is_kernel || resolver->opts.unsafe ||
	    !program_decode(target->program, site->address, &instruction))
		return NULL;
	warn_of_moving_code(resolver, target);
	if (event->is_return && process_wide_hazard(resolver, target))
		return unsafe(resolver, &spot,
			      text_format(resolver->arena,
					  "the cache has the kernel's return probe, and %s",
					  process_wide_hazard(resolver, target)));
	if (target->process)
		TRY(check_live_code(target->process, target->program, site->address));
	if (!suits_running_kernel(resolver, &instruction))
		return unsafe(resolver, &spot,
			      text_format(resolver->arena,
					  "the cache has it on an instruction that %s",
					  verdict_on(instruction.hazard)));
	mention_other_kernels(resolver, &spot, &instruction);
	return NULL;
}

static bool may_be_reentered(const struct spot *spot)
{
	struct program *program = spot->target->program;
	struct range extent;

	if (spot->kind == SPOT_INLINED)
		return vec_find(range, &spot->instance->ranges,
				program_may_jump_to(program, *range, spot->address));
	if (spot->symbol && spot->symbol->size)
		extent = (struct range){ spot->symbol->address,
					 spot->symbol->address + spot->symbol->size };
	else if (!program_extent(program, spot->address, &extent))
		return false;
	return program_may_jump_to(program, extent, spot->address);
}

/* Go's stack check jumps back to the entry too, and there the probe can simply follow it. */
static void check_reentry(struct resolver *resolver, struct spot *spot)
{
	bool is_go = spot->target->program->go_version;
	SCRATCH(scratch, resolver->arena);
	struct body body;

	/* Decoding every function that a wildcard matches would cost more than adding it. */
	if ((resolver->is_wildcard && !may_be_reentered(spot)) ||
	    !spot_body(scratch, spot, &body) || !body_jumps_to(&body, spot->address))
		return;
	if (spot->kind == SPOT_INLINED &&
	    !loops_back_from(&body, spot->address, &spot->instance->ranges))
		return;
	if (is_go && body_after_stack_check(&body, spot->address) != spot->address)
		spot->address = body_after_stack_check(&body, spot->address);
	else if (spot->kind == SPOT_INLINED)
		remark_on_site(
			resolver, SDTPROBE_WARNING, "looping copy",
			"the copy of %s at %s seems to begin with a loop; if so, each turn counts "
			"as a call",
			spot->instance->name, spot_describe(resolver->arena, spot));
	else
		remark_on_site(
			resolver, SDTPROBE_WARNING, "looping entry",
			"%s jumps back to its first instruction, so each turn of that loop counts "
			"as a call",
			spot_describe(resolver->arena, spot));
}

err_t make_safe(struct resolver *resolver, struct spot *spot)
{
	struct program *program = spot->target->program;
	const struct symbol *function = spot->symbol;
	struct instruction instruction;

	if (spot->target->is_kernel)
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
	if (is_at_entry(spot) || spot->kind == SPOT_INLINED)
		check_reentry(resolver, spot);
	if (resolver->opts.unsafe && !resolver->is_wildcard)
		return NULL;
	if (!binary_is_code(program->binary, spot->address))
		return unsafe(resolver, spot, "it is outside executable code");
	if (spot->kind == SPOT_CHOSEN && !(function && function->address == spot->address))
		TRY(check_boundary(resolver, spot));
	if (!binary_bytes_at(program->binary, spot->address).size)
		return fail(SDTPROBE_EFILE, "%s is truncated: its code is missing",
			    spot->target->name);
	if (!program_decode(program, spot->address, &instruction))
		return unsafe(resolver, spot, "the instruction there cannot be decoded");
	if (spot->kind == SPOT_MARKER && !instruction.is_padding &&
	    spot->target->arch->syntax == SYNTAX_ATT) {
		TRY(check_boundary(resolver, spot));
		remark_on_site(resolver, SDTPROBE_NOTE, "no nop",
			       "the instruction of %s:%s at %s is not the usual nop; probing it "
			       "all the same",
			       spot->marker->provider, spot->marker->name,
			       spot_describe(resolver->arena, spot));
	}
	return is_better_avoided(resolver, &instruction)
		       ? step_past_hazard(resolver, spot, &instruction)
		       : NULL;
}
