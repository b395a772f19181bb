// SPDX-License-Identifier: LGPL-2.1-or-later
#include "program/code/calls.h"

#include "program/code/exits.h"
#include "program/code/linkage.h"
#include "program/elf/names.h"

#define MOST_FOLLOWED 64

struct callee callee_of(struct program *program, const struct instruction *instruction)
{
	const struct reference *reference = &instruction->reference;
	const struct symbol *symbol;
	const struct slot *slot = NULL;
	struct callee callee;

	if (instruction->target)
		slot = stub_slot_at(program, instruction->target);
	else if (reference->kind == REFERENCE_LOAD && reference->base == NO_REGISTER &&
		 !reference->is_indexed)
		slot = slot_at(program_slots(program), reference->value);
	callee = slot ? (struct callee){ slot->symbol, slot->value }
		      : (struct callee){ NULL, instruction->target };
	symbol = callee.address && !callee.name
			 ? symbols_function_at(program_symbols(program), callee.address)
			 : NULL;
	callee.name = symbol ? symbol->name : callee.name;
	return callee;
}

/* Unoptimised Rust calls through a register that the instruction before has loaded. */
static struct callee callee_in_body(const struct body *body, const struct instruction *call)
{
	const struct instruction *before = body_at(body, call->address - 1);
	struct instruction direct = *call;

	if (call->target || call->reference.kind || call->reference.destination == NO_REGISTER ||
	    !before || before->reference.destination != call->reference.destination ||
	    before->reference.base != NO_REGISTER || before->reference.is_indexed ||
	    body_jumps_to(body, call->address))
		return callee_of(body->program, call);
	if (before->reference.kind == REFERENCE_ADDRESS)
		direct.target = before->reference.value;
	direct.reference = before->reference;
	return callee_of(body->program, &direct);
}

static bool has_no_exit(struct program *program, vaddr_t entry)
{
	SCRATCH(scratch, program->arena);
	struct exits exits;
	struct body body;

	/* The last instruction must not run on into other code. */
	if (!body_read(scratch, program, entry, NULL, &body) || body.undecoded ||
	    !body.instructions.count || vec_last(&body.instructions)->flow == FLOW_NEXT)
		return false;
	exits = body_exits(&body);
	return !exits.returns.count && !exits.unseen.count;
}

bool call_never_returns(const struct body *caller, const struct instruction *call)
{
	static const char *const known[] = {
		"abort",
		"exit",
		"_exit",
		"longjmp",
		"siglongjmp",
		"__longjmp_chk",
		"pthread_exit",
		"__assert_fail",
		"__stack_chk_fail",
		"__cxa_throw",
		"__cxa_rethrow",
		"_Unwind_Resume",
		"_ZSt9terminatev",
		NULL,
	};
	struct callee callee = callee_in_body(caller, call);
	struct program *program = caller->program;

	if (is_one_of(callee.name, known) ||
	    (after_prefix(callee.name ?: "", "_ZSt") && strstr(callee.name, "__throw_")))
		return true;
	if (callee.address && set_add_number(program->arena, &program->examined, callee.address) &&
	    has_no_exit(program, callee.address))
		set_add_number(program->arena, &program->never_returning, callee.address);
	return map_get_number(&program->never_returning, callee.address);
}

static bool may_unwind(const char *name)
{
	return name && (is_mangled(name) || after_prefix(name, "_Unwind_") ||
			equal(name, "__cxa_throw") || equal(name, "__cxa_rethrow"));
}

/*
 * Searches the calls and tail calls from @entry, breadth first, for a callee whose name passes
 * @is_wanted. That is also called with NULL. At most @most_followed functions are read.
 */
static bool calls_lead_to(struct program *program, vaddr_t entry,
			  bool (*is_wanted)(const char *name), size_t most_followed)
{
	SCRATCH(scratch, program->arena);
	struct addresses functions = {};
	struct map seen = {};

	vec_push(scratch, &functions, entry);
	for (size_t i = 0; i < MINIMUM(functions.count, most_followed); i++) {
		struct body body;

		if (!body_read(scratch, program, functions.at[i], NULL, &body))
			continue;
		vec_each(each, &body.instructions) {
			struct callee callee = {};

			if (each->flow != FLOW_NEXT && !ranges_contain(&body.ranges, each->target))
				callee = callee_of(program, each);
			if (is_wanted(callee.name))
				return true;
			if (callee.address && set_add_number(scratch, &seen, callee.address))
				vec_push(scratch, &functions, callee.address);
		}
	}
	return false;
}

bool calls_lead_to_unwinding(struct program *program, vaddr_t entry)
{
	return calls_lead_to(program, entry, may_unwind, MOST_FOLLOWED);
}

static bool ends_thread(const char *name)
{
	return equal(name, "pthread_exit") || equal(name, "thrd_exit");
}

static bool takes_backtrace(const char *name)
{
	return equal(name, "backtrace");
}

bool calls_lead_to_stack_walk(struct program *program, vaddr_t entry)
{
	const struct strings *imports = &program_symbols(program)->imports;

	/* Ending a thread unwinds it to run cleanups, and a file without this table has none. */
	if (binary_section(program->binary, ".gcc_except_table") &&
	    vec_find(name, imports, ends_thread(*name)) &&
	    calls_lead_to(program, entry, ends_thread, MOST_FOLLOWED))
		return true;
	/* Stay close: in a large program, some error path leads to backtrace() from everywhere. */
	return vec_find(name, imports, takes_backtrace(*name)) &&
	       calls_lead_to(program, entry, takes_backtrace, MOST_FOLLOWED / 16);
}
