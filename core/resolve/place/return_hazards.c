// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Return hazards: when the kernel's return probe would harm the program.
 *
 * At a function's entry the kernel saves the return address, and writes that of its own trampoline
 * over it on the stack. When the function returns it lands there, the hit is recorded, and the
 * kernel sends it on to the saved address. So while the function runs, its stack holds a lie:
 *
 *	main+0x21	what the call pushed
 *	[uprobes]	what is there under a return probe
 *
 * Whatever reads or moves that word then fails. A C++ exception finds no handler and aborts. Go
 * dies when it copies a growing stack. A coroutine that switches stacks returns in an order that
 * the kernel does not expect, and gets SIGILL. setjmp and dlsym use their return address
 * themselves. And on newer kernels the trampoline makes a system call, which a sandbox may forbid.
 *
 * None of this shows at run time before it strikes, so the file is searched for signs: its
 * language, what it imports, and what the function calls. A sign does not refuse the probe. It
 * makes returns.c probe the function's return instructions instead, which is harmless but misses
 * tail calls.
 */
#include "resolve/place/return_hazards.h"

#include <unistd.h>

#include "base/process.h"
#include "program/code/calls.h"
#include "program/code/exits.h"
#include "program/code/linkage.h"
#include "program/code/stacks.h"
#include "program/code/system_calls.h"
#include "program/process.h"

static bool is_named_as_reading_its_return(struct spot *spot)
{
	struct symbol_refs aliases =
		symbols_starting_before(target_symbols(spot->target), spot->address, true);

	const struct slot *slot = stub_slot_at(spot->target->program, spot->address);

	if (slot)
		return is_known_to_read_return_address(slot->symbol);
	return spot->symbol &&
	       vec_find(alias, &aliases, is_known_to_read_return_address((*alias)->name));
}

static bool holds_text(const struct binary *binary, const char *text)
{
	struct bytes constants = section_bytes(binary, binary_section(binary, ".rodata"));

	return constants.size && memmem(constants.at, constants.size, text, strlen(text));
}

/*
 * Whether the file holds C++ or Rust that can throw. Exception tables alone do not show that, since
 * C with -fexceptions has them too. A static runtime without symbols is known by its strings.
 */
static bool has_exceptions(struct program *program)
{
	return program_mentions(program, "__gxx_personality_v0") ||
	       program_mentions(program, "__cxa_throw") ||
	       program_mentions(program, "rust_eh_personality") ||
	       (binary_section(program->binary, ".gcc_except_table") &&
		(strings_contain(&program_symbols(program)->imports, "_Unwind_RaiseException") ||
		 holds_text(program->binary, "St9exception") ||
		 holds_text(program->binary, "RUST_BACKTRACE")));
}

/* A library that defines the function, as libc does, offers it without using it. */
static bool uses(struct program *program, const char *name)
{
	const struct symbol *own = symbols_find(program_symbols(program), name);

	return program_mentions(program, name) &&
	       (!own || program->binary->header.e_type == ET_EXEC ||
		!dynamic_strings(program->arena, program->binary, DT_SONAME).count);
}

static bool uses_contexts(struct program *program)
{
	return uses(program, "swapcontext") || uses(program, "makecontext") ||
	       program_mentions(program, "jump_fcontext");
}

static bool is_executable(const struct program *program)
{
	return program->binary->interpreter && !program_is_c_library(program);
}

/*
 * A function's callees may be in any file of the process. But many libraries can enter a stack or a
 * context and never do, so from another library only a coroutine's swap counts.
 */
static bool switches_stacks(struct program *file, bool is_probed)
{
	if (!is_probed && !is_executable(file))
		return find_stack_switching(file) == STACK_SWAPPED;
	return uses_contexts(file) || find_stack_switching(file) >= STACK_ENTERED;
}

static bool may_switch_stacks(struct program *file, bool is_probed)
{
	return is_probed ? find_stack_switching(file) == STACK_JUMPED_TO : uses_contexts(file);
}

static bool dispatches_system_calls(struct program *file, UNUSED bool is_probed)
{
	return find_confinement(file) == CONFINED_BY_DISPATCH;
}

static bool filters_system_calls(struct program *file, UNUSED bool is_probed)
{
	return find_confinement(file) == CONFINED_BY_SECCOMP;
}

/* The first file for which @holds, among the probed one and those that share a process with it. */
static const struct program *find_in_process(struct resolver *resolver, const struct target *target,
					     bool (*holds)(struct program *file, bool is_probed))
{
	const struct stat *probed = &target->program->binary->status;
	const struct programs *neighbours;
	struct program **found;

	if (holds(target->program, true))
		return target->program;
	neighbours = target_set_neighbours(resolver->targets);
	found = vec_find(each, neighbours,
			 !same_file(&(*each)->binary->status, probed) && holds(*each, false));
	return found ? *found : NULL;
}

/* A definition that is made offline, or for the cache, may be taken to any kernel. */
static enum trampoline trampoline_of(struct resolver *resolver)
{
	if (resolver->policy.is_portable)
		return TRAMPOLINE_CALLS;
	if (!resolver->trampoline)
		resolver->trampoline = running_kernel_trampoline(resolver->arena);
	return resolver->trampoline;
}

/* A command inherits our own filter. */
static bool is_filtered_already(const struct resolver *resolver)
{
	const struct process *process = resolver->targets->process;

	if (process)
		return has_seccomp_filter(resolver->arena, process->thread);
	return !resolver->policy.keeps_events && has_seccomp_filter(resolver->arena, getpid());
}

static bool may_make_no_system_call(struct resolver *resolver, const struct target *target)
{
	if (target->arch->elf_machine != EM_X86_64)
		return false;
	if (find_in_process(resolver, target, dispatches_system_calls))
		return trampoline_of(resolver) != TRAMPOLINE_TRAPS;
	return (is_filtered_already(resolver) ||
		find_in_process(resolver, target, filters_system_calls)) &&
	       trampoline_of(resolver) == TRAMPOLINE_CALLS;
}

static const char *find_process_wide_hazard(struct resolver *resolver, const struct target *target)
{
	const struct program *switcher = find_in_process(resolver, target, switches_stacks);

	if (switcher)
		return switcher == target->program
			       ? "the program switches stacks"
			       : text_format(resolver->arena, "%s switches stacks",
					     base_name(switcher->binary->path));
	return may_make_no_system_call(resolver, target)
		       ? "the program may forbid itself the system call that it needs"
		       : NULL;
}

const char *process_wide_hazard(struct resolver *resolver, struct target *target)
{
	const char *known = map_get_number(&resolver->hazards, (uintptr_t)target);

	if (!known) {
		known = find_process_wide_hazard(resolver, target) ?: "";
		*map_place_number(resolver->arena, &resolver->hazards, (uintptr_t)target) =
			(void *)known;
	}
	return *known ? known : NULL;
}

/* The first test is remembered, and nearly always settles it. */
bool process_switches_stacks(struct resolver *resolver, struct target *target)
{
	return process_wide_hazard(resolver, target) &&
	       find_in_process(resolver, target, switches_stacks);
}

static bool leaves_only_by_returns(struct spot *spot, bool must_call)
{
	SCRATCH(scratch, spot->target->context->arena);
	struct exits exits;
	struct body body;

	if (!spot_body(scratch, spot, &body) || body.undecoded)
		return false;
	exits = body_exits(&body);
	return exits.returns.count && !exits.unseen.count &&
	       (!must_call || vec_find(each, &body.instructions, each->flow == FLOW_CALL));
}

/*
 * For a C function in a file that can throw. Any call might reach a C++ callback, which is reason
 * enough where the return instructions are as good as the kernel's probe.
 */
static bool may_call_a_thrower(struct spot *spot)
{
	return calls_lead_to_unwinding(spot->target->program, spot->address) ||
	       leaves_only_by_returns(spot, true);
}

/*
 * These seldom strike, so they only count where the return instructions cost nothing: they miss no
 * return, and it is for a trace, whose events nobody sees.
 */
static const char *remote_hazard(struct resolver *resolver, struct spot *spot)
{
	void **known = map_place_number(resolver->arena, &resolver->remote_hazards,
					(uintptr_t)spot->target);

	/*
	 * A hit on a signal stack above the thread's own makes the kernel forget pending returns.
	 */
	if (!*known && uses(spot->target->program, "sigaltstack"))
		*known = "the program handles signals on another stack";
	if (!*known)
		*known = find_in_process(resolver, spot->target, may_switch_stacks)
				 ? "the program may switch stacks"
				 : "";
	return *(const char *)*known && leaves_only_by_returns(spot, false) ? *known : NULL;
}

const char *return_probe_hazard(struct resolver *resolver, struct spot *spot)
{
	struct program *program = spot->target->program;
	const struct language *language = spot_language(spot);

	if (language->return_hazard)
		return language->return_hazard;
	if (has_exceptions(program) && (language->may_be_any || may_call_a_thrower(spot)))
		return "an exception may pass through it";
	if (calls_lead_to_stack_walk(program, spot->address))
		return "what it calls walks the stack";
	if (process_wide_hazard(resolver, spot->target))
		return process_wide_hazard(resolver, spot->target);
	if (is_named_as_reading_its_return(spot) || reads_return_address(program, spot->address))
		return "its return address is put to use";
	return resolver->policy.keeps_events ? NULL : remote_hazard(resolver, spot);
}
