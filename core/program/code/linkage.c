// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The symbol of an IFUNC, such as glibc's strlen, is not the function. It is a resolver, which the
 * loader calls to pick an implementation for the processor, so a probe on it would miss every call.
 * The probes belong on the implementations, and a stripped file has no symbols for those. But the
 * resolver has to compute their addresses:
 *
 *	lea    strlen_sse2(%rip), %rax
 *	test   $AVX2, cpu_features(%rip)
 *	lea    strlen_avx2(%rip), %rdx
 *	cmovne %rdx, %rax
 *	ret
 *
 * So we go through its instructions, ignoring the conditions, and collect each address that may be
 * the start of a function. An address of data is followed too, as the functions may be in the GOT
 * or in a table, and so are jumps and calls to helpers.
 *
 * A PLT stub poses a similar problem. It has no symbol, and is known only by the GOT slot that it
 * jumps through, whose relocation names the function. On arm64:
 *
 *	adrp   x16, 0x20000		the upper half of the address
 *	ldr    x17, [x16, #0x18]	the slot is at 0x20018
 *	add    x16, x16, #0x18
 *	br     x17
 *
 * As here, most architectures take two instructions to build an address. struct tracker serves both
 * jobs by remembering the upper half that each register was given.
 */
#include "program/code/linkage.h"

#define REGISTER_COUNT 32
/* Limits: calls followed from a resolver, words read from a table, and instructions in a stub. */
#define DEEPEST_HELPER 2
#define LONGEST_TABLE 64
#define LONGEST_STUB 5
/* On POWER, r2 holds the TOC pointer, which points this far into .got. */
#define POWER_TOC_BIAS 0x8000

/* Follows the addresses that straight-line code builds up in registers. */
struct tracker {
	struct program *program;
	vaddr_t known[REGISTER_COUNT]; /* the upper half in each register, or 0 */
	vaddr_t default_base;	       /* for any other register: i386 may keep its GOT in any */
};

static struct tracker tracker_for(struct program *program)
{
	const struct binary *binary = program->binary;
	const struct section *got = binary_section(binary, ".got");
	const struct section *plt_got = binary_section(binary, ".got.plt") ?: got;
	struct tracker tracker = { .program = program };

	if (binary->header.e_machine == EM_386 && plt_got)
		tracker.default_base = plt_got->header.sh_addr;
	if (binary->header.e_machine == EM_PPC64 && got)
		tracker.known[2] = got->header.sh_addr + POWER_TOC_BIAS;
	return tracker;
}

/*
 * The complete address that the instruction computes or loads from, or 0. An upper half is only
 * remembered, for the instructions that follow.
 */
static vaddr_t referenced_address(struct tracker *tracker, const struct instruction *instruction)
{
	const struct reference *reference = &instruction->reference;
	const struct binary *binary = tracker->program->binary;
	vaddr_t base = 0, address;

	if (!reference->kind || reference->kind == REFERENCE_STORE ||
	    (reference->kind == REFERENCE_CONSTANT && binary->header.e_type != ET_EXEC))
		return 0;
	if (reference->base != NO_REGISTER)
		base = tracker->known[reference->base % REGISTER_COUNT] ?: tracker->default_base;
	address = low_bits(base + reference->value, 8 * binary->machine.word_size);
	if (reference->base != NO_REGISTER && !base)
		address = 0;
	/* Code on other paths may still use an upper half, so only another one replaces it. */
	if (reference->kind == REFERENCE_PARTIAL && reference->destination != NO_REGISTER &&
	    !(binary->header.e_machine == EM_PPC64 && reference->destination == 2))
		tracker->known[reference->destination % REGISTER_COUNT] = address;
	return reference->kind == REFERENCE_PARTIAL ? 0 : address;
}

struct resolver_scan {
	struct program *program;
	struct arena *scratch;
	struct addresses *found;
	struct map seen;	/* the functions that have been scanned */
	const char *outside;	/* where an implementation outside this file is, or NULL */
	bool reads_loader_data; /* the resolver uses glibc's _rtld_global_ro */
};

/* Accepts an address in code, unless it is known to be in mid-function or to be a resolver. */
static bool add_if_function(struct resolver_scan *scan, vaddr_t address)
{
	struct program *program = scan->program;
	const struct symbol *symbol;
	struct range extent;

	if (!binary_is_code(program->binary, address) ||
	    (program_extent(program, address, &extent) && extent.start != address))
		return false;
	symbol = symbols_function_at(program_symbols(program), address);
	if (symbol && symbol->kind == SYMBOL_IFUNC)
		return false;
	if (symbol)
		address = symbol_entry(symbol);
	if (!vec_find(each, scan->found, *each == address))
		vec_push(program->arena, scan->found, address);
	return true;
}

/* Looks for implementations in the data at @address: one pointer, or perhaps a table of them. */
static void follow_data(struct resolver_scan *scan, vaddr_t address, bool may_be_table)
{
	const struct binary *binary = scan->program->binary;
	const struct slots *slots = program_slots(scan->program);
	struct reader text = binary_reader(binary, binary_bytes_at(binary, address));
	size_t word = binary->machine.word_size, gaps = 0;

	/* A resolver that looks a function up in the vDSO passes a version, such as "LINUX_2.6". */
	if (may_be_table && after_prefix(read_string(&text), "LINUX_"))
		scan->outside = "the vDSO";
	if (!may_be_table) {
		const struct slot *slot = slot_at(slots, address);

		scan->reads_loader_data |= slot && equal(slot->symbol, "_rtld_global_ro");
		add_if_function(scan, pointer_at(binary, slots, address));
		return;
	}
	/*
	 * A table's entries may hold a name or flags beside each function. So it is taken to end
	 * only after three words that are not functions, or where the symbols say that it does.
	 */
	for (size_t i = 0; i < LONGEST_TABLE && gaps < 3; i++) {
		const struct symbol *object;
		struct symbol_refs starting = symbols_starting_before(
			program_symbols(scan->program), address + i * word, false);

		object = starting.count ? starting.at[0] : NULL;
		if (i && object &&
		    (object->address > address ||
		     (object->address == address && i * word >= object->size)))
			break;
		gaps = add_if_function(scan, pointer_at(binary, slots, address + i * word))
			       ? 0
			       : gaps + 1;
	}
}

static void scan_resolver(struct resolver_scan *scan, vaddr_t entry, unsigned int depth)
{
	struct tracker tracker = tracker_for(scan->program);
	size_t before = scan->found->count;
	struct body body;

	if (depth > DEEPEST_HELPER || !set_add_number(scan->scratch, &scan->seen, entry) ||
	    !body_read(scan->scratch, scan->program, entry, NULL, &body))
		return;
	vec_each(each, &body.instructions) {
		vaddr_t address = referenced_address(&tracker, each);

		if (!address || each->flow != FLOW_NEXT || ranges_contain(&body.ranges, address))
			continue;
		if (each->reference.kind == REFERENCE_LOAD || !add_if_function(scan, address))
			follow_data(scan, address,
				    each->reference.kind != REFERENCE_LOAD ||
					    each->reference.is_indexed);
	}
	/*
	 * Jumps are always followed. The resolver's calls are followed only if it has shown no
	 * function itself, and so leaves the choice to a helper. Otherwise they just query the CPU.
	 */
	vec_each(each, &body.instructions)
		if (each->target && !ranges_contain(&body.ranges, each->target) &&
		    (each->flow != FLOW_CALL || scan->found->count == before || depth))
			scan_resolver(scan, each->target, depth + 1);
}

err_t ifunc_implementations(struct program *program, vaddr_t resolver, struct addresses *found)
{
	SCRATCH(scratch, program->arena);
	struct resolver_scan scan = { .program = program, .scratch = scratch, .found = found };

	*found = (struct addresses){};
	scan_resolver(&scan, resolver, 0);
	/*
	 * Newer glibc looks the vDSO's functions up in advance. A resolver that consults the
	 * loader, and has only one function of its own to offer, chooses between that and the
	 * loader's pointer.
	 */
	if (scan.reads_loader_data && found->count == 1)
		scan.outside = "the vDSO";
	if (scan.outside)
		return fail(SDTPROBE_EREFUSED,
			    "it is an IFUNC that resolves to %s, which cannot be probed",
			    scan.outside);
	if (!found->count)
		return with_hint(
			fail(SDTPROBE_EREFUSED,
			     "it is an IFUNC, and its resolver does not show its implementations"),
			"name an implementation itself");
	return NULL;
}

/* A stub loads one slot and jumps through it. *end is the address after that jump. */
static const struct slot *stub_slot(struct program *program, vaddr_t address, vaddr_t *end)
{
	struct tracker tracker = tracker_for(program);
	const struct slot *slot = NULL;
	struct instruction instruction;

	for (int i = 0; i < LONGEST_STUB && program_decode(program, address, &instruction); i++) {
		vaddr_t used = referenced_address(&tracker, &instruction);

		if (used && !slot)
			slot = slot_at(program_slots(program), used);
		*end = address = instruction_end(&instruction);
		if (instruction.flow != FLOW_NEXT)
			return instruction.flow == FLOW_INDIRECT_JUMP || !instruction.target ? slot
											     : NULL;
	}
	return NULL;
}

static bool is_plt(const struct section *section)
{
	return after_prefix(section->name, ".plt") && (section->header.sh_flags & SHF_EXECINSTR);
}

struct plt_stubs plt_stubs(struct program *program)
{
	struct plt_stubs stubs = {};

	vec_each(section, &program->binary->sections) {
		size_t size = section_bytes(program->binary, section).size;
		bool is_short =
			equal(section->name, ".plt.got") && section->header.sh_addralign <= 8;
		vaddr_t start = section->header.sh_addr, end = start;

		/* Stubs start at multiples of 16 or 8 bytes. A longer one covers several steps. */
		for (vaddr_t at = start; is_plt(section) && at - start < size;
		     at += is_short ? 8 : 16) {
			const struct slot *slot = at >= end ? stub_slot(program, at, &end) : NULL;

			if (slot && slot->symbol)
				vec_push(program->arena, &stubs, (struct plt_stub){ at, slot });
			else
				end = at;
		}
	}
	return stubs;
}

const struct slot *stub_slot_at(struct program *program, vaddr_t address)
{
	vaddr_t end;

	return vec_find(section, &program->binary->sections,
			is_plt(section) &&
				address - section->header.sh_addr < section->header.sh_size)
		       ? stub_slot(program, address, &end)
		       : NULL;
}
