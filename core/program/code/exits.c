// SPDX-License-Identifier: LGPL-2.1-or-later
#include "program/code/exits.h"

#include "program/code/calls.h"

#define TABLE_WINDOW 10 /* how many instructions before a jump may hold the load from its table */
#define LONGEST_TAIL_CHAIN 3 /* how many tail calls in a row are followed */

/*
 * Whether an indirect jump is that of a switch, and so stays within the function. It is taken to be
 * if its target comes from an indexed load, and the function refers to a table whose first entry
 * leads into the function, either as an address or as a distance from the table.
 */
static bool is_switch(const struct body *body, const struct instruction *jump)
{
	struct program *program = body->program;
	size_t word = program->binary->machine.word_size;
	bool has_index = jump->reference.is_indexed;

	/* Go's compiler makes no indirect tail calls. */
	if (program->go_version)
		return true;
	for (const struct instruction *each = jump;
	     each > body->instructions.at && each > jump - TABLE_WINDOW && !has_index; each--)
		has_index =
			each[-1].reference.is_indexed && each[-1].reference.kind == REFERENCE_LOAD;
	if (!has_index || (jump->reference.kind && !jump->reference.is_indexed))
		return false;
	vec_each(each, &body->instructions) {
		vaddr_t table = each->reference.value;
		struct reader distances, addresses;

		if (each->reference.base != NO_REGISTER || !each->reference.kind ||
		    (jump->reference.base == NO_REGISTER && jump->reference.is_indexed &&
		     each != jump))
			continue;
		distances = addresses =
			binary_reader(program->binary, binary_bytes_at(program->binary, table));
		if (ranges_contain(&body->ranges,
				   table + sign_extend(read_number(&distances, 4), 32)) ||
		    ranges_contain(&body->ranges, read_number(&addresses, word)))
			return true;
	}
	return false;
}

/* Whether the function's frame is still set up at @address, which rules out a tail call. */
static bool has_frame_at(struct program *program, vaddr_t address)
{
	struct cfa_rule rule;

	return frames_cfa_at(program->frames, address, &rule) &&
	       rule.offset != program->binary->arch->entry_frame_size;
}

static bool leaves_unseen(const struct body *body, const struct instruction *instruction)
{
	if (jumps_directly(instruction))
		return !ranges_contain(&body->ranges, instruction->target);
	if (instruction->flow == FLOW_INDIRECT_JUMP)
		return !has_frame_at(body->program, instruction->address) &&
		       !is_switch(body, instruction);
	return instruction->flow == FLOW_CONDITIONAL_RETURN;
}

struct exits body_exits(const struct body *body)
{
	struct exits exits = {};

	vec_each(each, &body->instructions) {
		if (each->flow == FLOW_RETURN)
			vec_push(body->arena, &exits.returns, each->address);
		else if (leaves_unseen(body, each))
			vec_push(body->arena, &exits.unseen, each);
	}
	return exits;
}

bool is_known_to_read_return_address(const char *name)
{
	static const char *const known[] = {
		"setjmp",
		"sigsetjmp",
		"sigjmp_save",
		"vfork",
		"clone",
		"clone3",
		"getcontext",
		"swapcontext",
		"setcontext",
		"dlopen",
		"dlmopen",
		"dlsym",
		"dlvsym",
		"dl_iterate_phdr",
		"backtrace",
		"mcount",
		"fentry__",
		"dl_mcount_wrapper",
		"dl_mcount_wrapper_check",
		"pthread_exit",
		"thrd_exit",
		"pthread_unwind",
		"pthread_unwind_next",
		"restore_rt",
		"start_context",
		NULL,
	};

	return name &&
	       (after_prefix(name, "_Unwind_") || is_one_of(name + strspn(name, "_"), known));
}

/* Whether an x86 instruction loads the word just below the CFA, which is the return address. */
static bool loads_return_address(struct program *program, const struct instruction *instruction)
{
	const struct reference *reference = &instruction->reference;
	const struct arch *arch = program->binary->arch;
	struct cfa_rule rule;

	/*
	 * Only loads by way of sp or bp count. A function that realigns its stack keeps the CFA in
	 * another register and copies the return address through that, which is harmless.
	 */
	if (reference->kind != REFERENCE_LOAD || reference->is_indexed || reference->value < 0 ||
	    reference->destination == NO_REGISTER || reference->value % arch->word_size ||
	    (reference->base != arch_register_number(arch, "sp") &&
	     reference->base != arch_register_number(arch, "bp")))
		return false;
	/* Some of i386's __x86.get_pc_thunk.* have no rules, and nothing on the stack but that. */
	if (!frames_cfa_at(program->frames, instruction->address, &rule))
		return reference->base == arch->stack_pointer && !reference->value;
	return !rule.is_indirect && rule.base == reference->base &&
	       rule.offset - arch->word_size == reference->value;
}

static bool tail_chain_reads_address(struct program *program, vaddr_t entry, unsigned int depth,
				     struct arena *arena, struct map *seen)
{
	struct body body;

	if (depth > LONGEST_TAIL_CHAIN || !body_read(arena, program, entry, NULL, &body) ||
	    !set_add_number(arena, seen, body.ranges.at[0].start))
		return false;
	vec_each(each, &body.instructions) {
		struct callee callee = {};

		if ((jumps_directly(each) || each->flow == FLOW_INDIRECT_JUMP) &&
		    !ranges_contain(&body.ranges, each->target))
			callee = callee_of(program, each);
		/*
		 * With a link register, every function that calls another saves and reloads its
		 * return address. A load proves nothing there, so only the names are used.
		 */
		if ((!arch_has_link_register(program->binary->arch) &&
		     loads_return_address(program, each)) ||
		    is_known_to_read_return_address(callee.name) ||
		    (callee.address &&
		     tail_chain_reads_address(program, callee.address, depth + 1, arena, seen)))
			return true;
	}
	return false;
}

bool reads_return_address(struct program *program, vaddr_t entry)
{
	SCRATCH(scratch, program->arena);
	struct map seen = {};

	return tail_chain_reads_address(program, entry, 0, scratch, &seen);
}
