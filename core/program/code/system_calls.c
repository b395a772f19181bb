// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * That a program imports prctl() says little, since most only name their threads with it. What it
 * asks for is in a constant argument, and a compiler loads that just before the call:
 *
 *	mov  $59, %edi		PR_SET_SYSCALL_USER_DISPATCH
 *	...
 *	call prctl@plt
 *
 * So the code is searched for the bytes of that one instruction, and decoded from each match up to
 * the next call, to see which function gets the constant.
 */
#include "program/code/system_calls.h"

#include <sys/mman.h>

#include "base/search.h"
#include "program/code/calls.h"
#include "program/code/linkage.h"
#include "program/disk_cache.h"

/* x86-64's SYS_prctl and SYS_seccomp, whatever the host is, and two options of prctl(). */
#define PRCTL_CALL 157
#define SECCOMP_CALL 317
#define SET_SECCOMP 22
#define SET_USER_DISPATCH 59

#define MOST_STEPS_TO_CALL 24
/* How many bytes apart the instructions of one call may be, and those of one move of code. */
#define NEARBY 96
#define LONGEST_MOVER 1024

/* Numbered as x86 instructions encode them, not as DWARF does. */
enum x86_register {
	EAX = 0,
	ECX = 1,
	EDX = 2,
	ESI = 6,
	EDI = 7,
};

enum call_kind {
	OTHER_CALL,
	OF_PRCTL,
	OF_SYSCALL,	/* syscall(), or a wrapper like it */
	SYSCALL_ITSELF, /* the system call itself */
};

/* The encoding of "mov $constant, %into", for a constant of up to 24 bits. */
#define MOV_BYTES(into, constant)                                                          \
	((struct bytes){ (const uint8_t[]){ 0xb8 + (into), (constant)&0xff,                \
					    (constant) >> 8 & 0xff, (constant) >> 16, 0 }, \
			 5 })
#define SYSCALL_INSTRUCTION ((struct bytes){ (const uint8_t[]){ 0x0f, 0x05 }, 2 })

/*
 * Whether @needle is within the code from @before bytes ahead of @address to @after bytes past it.
 */
static bool lies_near(const struct program *program, vaddr_t address, size_t before, size_t after,
		      struct bytes needle)
{
	const struct segment *segment = binary_segment_at(program->binary, address);
	struct bytes code;

	before = segment ? MINIMUM(before, address - segment->address) : 0;
	code = binary_bytes_at(program->binary, address - before);
	code.size = MINIMUM(code.size, before + after);
	return find_bytes(code, needle);
}

static void add_places(struct arena *arena, const struct program *program, struct bytes needle,
		       struct addresses *places)
{
	struct code_sections sections = program_code(arena, program);

	vec_each(section, &sections) {
		const uint8_t *at = section->bytes.at, *end = at + section->bytes.size;

		for (; at < end && (at = find_bytes((struct bytes){ at, end - at }, needle)); at++)
			vec_push(arena, places, section->address + (at - section->bytes.at));
	}
}

/*
 * Where the code seems to load @constant into a register. Besides the usual move, assembly may use
 * the 64-bit one, and code that is built for size a push and a pop. These are only matches of
 * bytes, and may lie inside other instructions.
 */
static struct addresses places_loading(struct arena *arena, const struct program *program,
				       enum x86_register into, uint16_t constant)
{
	const uint8_t wide_move[] = { 0xc7, 0xc0 + into, constant & 0xff, constant >> 8, 0, 0 };
	const uint8_t push_and_pop[] = { 0x6a, constant & 0xff, 0x58 + into };
	struct addresses places = {};

	add_places(arena, program, MOV_BYTES(into, constant), &places);
	add_places(arena, program, (struct bytes){ wide_move, sizeof(wide_move) }, &places);
	if (constant <= INT8_MAX)
		add_places(arena, program, (struct bytes){ push_and_pop, sizeof(push_and_pop) },
			   &places);
	return places;
}

static bool is_system_call(const struct program *program, const struct instruction *instruction)
{
	return lies_near(program, instruction->address, 0, SYSCALL_INSTRUCTION.size,
			 SYSCALL_INSTRUCTION);
}

/* The call, tail call or system call that the code at @address runs into. */
static bool find_next_call(struct program *program, vaddr_t address, struct instruction *call)
{
	for (int steps = 0; steps < MOST_STEPS_TO_CALL && program_decode(program, address, call);
	     steps++) {
		if (call->flow != FLOW_NEXT || is_system_call(program, call))
			return call->flow != FLOW_BRANCH && call->flow != FLOW_RETURN;
		address = instruction_end(call);
	}
	return false;
}

static enum call_kind kind_of_next_call(struct program *program, vaddr_t address)
{
	struct instruction call;
	struct callee callee;

	if (!find_next_call(program, address, &call))
		return OTHER_CALL;
	if (is_system_call(program, &call))
		return SYSCALL_ITSELF;
	callee = callee_of(program, &call);
	if (callee.name && ends_with(callee.name, "prctl") && !ends_with(callee.name, "arch_prctl"))
		return OF_PRCTL;
	if (callee.name && strstr(callee.name, "syscall"))
		return OF_SYSCALL;
	/* Any other wrapper, as in a stripped static program, shows by its first instructions. */
	if (!callee.address || !lies_near(program, callee.address, 0, NEARBY, SYSCALL_INSTRUCTION))
		return OTHER_CALL;
	return lies_near(program, callee.address, 0, NEARBY, MOV_BYTES(EAX, PRCTL_CALL))
		       ? OF_PRCTL
		       : OF_SYSCALL;
}

/*
 * False only if the file has dynamic names and @name is not among them. Searching .dynstr is much
 * quicker than reading the symbols.
 */
static bool may_import(const struct program *program, const char *name)
{
	const struct section *names = binary_section(program->binary, ".dynstr");

	return !names || section_bytes(program->binary, names).size <= 1 ||
	       find_bytes(section_bytes(program->binary, names),
			  (struct bytes){ (const uint8_t *)name, strlen(name) });
}

static bool has_prctl_number_nearby(const struct program *program, vaddr_t address)
{
	return lies_near(program, address, NEARBY, NEARBY,
			 (struct bytes){ (const uint8_t[]){ PRCTL_CALL, 0, 0, 0 }, 4 });
}

/* By prctl(OPTION), by syscall(SYS_prctl, OPTION), or by the instruction itself. */
static bool uses_prctl_option(struct arena *arena, struct program *program, uint16_t option)
{
	struct addresses in_first_argument = places_loading(arena, program, EDI, option);
	struct addresses in_second_argument = places_loading(arena, program, ESI, option);
	bool may_call_prctl = may_import(program, "prctl");

	return vec_find(place, &in_first_argument,
			(may_call_prctl && kind_of_next_call(program, *place) == OF_PRCTL) ||
				(has_prctl_number_nearby(program, *place) &&
				 kind_of_next_call(program, *place) == SYSCALL_ITSELF)) ||
	       vec_find(place, &in_second_argument,
			has_prctl_number_nearby(program, *place) &&
				kind_of_next_call(program, *place) == OF_SYSCALL);
}

static bool uses_seccomp(struct arena *arena, struct program *program)
{
	struct addresses wrapped = places_loading(arena, program, EDI, SECCOMP_CALL);
	struct addresses direct = places_loading(arena, program, EAX, SECCOMP_CALL);

	return (may_import(program, "seccomp_load") && program_mentions(program, "seccomp_load")) ||
	       vec_find(place, &wrapped, kind_of_next_call(program, *place) == OF_SYSCALL) ||
	       vec_find(place, &direct, kind_of_next_call(program, *place) == SYSCALL_ITSELF) ||
	       uses_prctl_option(arena, program, SET_SECCOMP);
}

static bool is_worth_searching(const struct program *program)
{
	return program->binary->header.e_machine == EM_X86_64 && !program->go_version &&
	       !program_is_c_library(program);
}

static enum confinement search_for_confinement(struct program *program)
{
	SCRATCH(scratch, program->arena);

	if (!is_worth_searching(program))
		return UNCONFINED;
	if (uses_prctl_option(scratch, program, SET_USER_DISPATCH))
		return CONFINED_BY_DISPATCH;
	return uses_seccomp(scratch, program) ? CONFINED_BY_SECCOMP : UNCONFINED;
}

enum confinement find_confinement(struct program *program)
{
	if (!program->confinement)
		program->confinement = search_for_confinement(program);
	return program->confinement;
}

static bool body_calls(const struct body *body, const char *name)
{
	return vec_find(each, &body->instructions,
			each->flow == FLOW_CALL &&
				after_prefix(callee_of(body->program, each).name ?: "", name));
}

/*
 * The calls that can replace code. Either memory that was filled beforehand is moved over it, or
 * fresh pages are mapped over it and then filled. A just-in-time compiler makes memory executable
 * too, but has no use for a fixed address.
 */
static const struct {
	const char *function;
	int flags; /* the fourth argument */
} replacements[] = {
	{ "mremap", MREMAP_MAYMOVE | MREMAP_FIXED },
	{ "mmap", MAP_FIXED | MAP_ANONYMOUS | MAP_PRIVATE },
	{ "mmap", MAP_FIXED | MAP_ANONYMOUS | MAP_SHARED },
	{ "mmap", MAP_FIXED | MAP_ANONYMOUS | MAP_PRIVATE | MAP_HUGETLB },
};

/*
 * Whether the call may leave the file. In a file that imports versioned symbols, a direct call does
 * so only through a PLT stub. Ruling the others out spares callee_of() a lookup by address, for
 * which a large program's symbols would have to be sorted.
 */
static bool calls_library(struct program *program, const struct instruction *call)
{
	return !call->target || !binary_section(program->binary, ".gnu.version_r") ||
	       stub_slot_at(program, call->target);
}

/*
 * Whether the load of PROT_READ | PROT_EXEC at @address is for mprotect(), in a function that also
 * makes the call replacements[@method]. The quickest tests come first.
 */
static bool replaces_code(struct program *program, vaddr_t address, size_t method)
{
	SCRATCH(scratch, program->arena);
	struct instruction call;
	struct body body;

	return lies_near(program, address, LONGEST_MOVER, LONGEST_MOVER,
			 MOV_BYTES(ECX, replacements[method].flags)) &&
	       find_next_call(program, address, &call) && calls_library(program, &call) &&
	       ends_with(callee_of(program, &call).name ?: "", "mprotect") &&
	       body_read(scratch, program, address, NULL, &body) &&
	       body_calls(&body, replacements[method].function);
}

static vaddr_t search_for_code_mover(struct program *program)
{
	SCRATCH(scratch, program->arena);
	struct addresses places = {};

	add_places(scratch, program, MOV_BYTES(EDX, PROT_READ | PROT_EXEC), &places);
	for (size_t method = 0; places.count && method < ARRAY_SIZE(replacements); method++) {
		const vaddr_t *found =
			may_import(program, replacements[method].function)
				? vec_find(place, &places, replaces_code(program, *place, method))
				: NULL;

		if (found)
			return *found;
	}
	return 0;
}

/* The disk cache keeps the answer for a large file. Raise the number if the search changes. */
#define MOVER_PART "mover.1"
#define SMALLEST_CACHED_FILE ((size_t)8 << 20)

/* This runs for every probe, so files that cannot call mprotect() are not searched. */
vaddr_t find_code_mover(struct program *program)
{
	const struct binary *binary = program->binary;
	struct disk_cache *cache = NULL;
	vaddr_t mover;

	if (!may_import(program, "mprotect") || !is_worth_searching(program))
		return 0;
	/* Without versioned imports the answer depends on whether a debug file is installed. */
	if (binary->is_mapped && binary->image.size >= SMALLEST_CACHED_FILE &&
	    binary_section(binary, ".gnu.version_r"))
		cache = disk_cache_open(binary->context, binary->build_id,
					file_identity(program->arena, &binary->status));
	if (disk_cache_get_value(cache, MOVER_PART, &mover, sizeof(mover)))
		return mover;
	mover = search_for_code_mover(program);
	disk_cache_put_value(cache, MOVER_PART, &mover, sizeof(mover));
	return mover;
}
