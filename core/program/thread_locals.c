// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The problem. DWARF and symbols give a thread-local variable as an offset in its file's TLS block.
 * Each thread has its own block, and a debugger finds it by calling into the loader. We cannot.
 *
 * An executable's block is at a fixed distance from the thread pointer: just below it on x86-64,
 * and just past a header of two words on arm64. A library's is wherever the loader put it. But the
 * library's own code has to find it too, so the loader leaves the answer in the library's GOT:
 *
 *	initial exec	TPOFF		a variable's distance from the thread pointer
 *	descriptor	TLSDESC		a function and its argument: that distance, if it is fixed
 *	dynamic		DTPMOD		the file's index in the thread's vector of blocks, the DTV
 *
 * The method is to read one such slot at the hit. Where a thread has no block yet, the address is
 * NO_ADDRESS, and the value is unreadable.
 */
#include "program/thread_locals.h"

#define WORD 8
/* No static block is this far from the thread pointer, and no heap this close to address 0. */
#define FARTHEST_STATIC_BLOCK (INT64_C(1) << 21)
#define NOTE_HEADER 16

#define refuse(...) fail(SDTPROBE_EREFUSED, __VA_ARGS__)

static const struct expr *word_at(struct arena *arena, const struct expr *base, int64_t offset)
{
	return expr_load(arena, expr_offset(arena, base, offset), WORD);
}

static const struct expr *with_number(struct arena *arena, enum binary_op op,
				      const struct expr *left, int64_t right)
{
	return expr_binary(arena, op, left, expr_constant(arena, right));
}

static const struct expr *only_if(struct arena *arena, const struct expr *condition,
				  const struct expr *address)
{
	return expr_choice(arena, condition, address, expr_constant(arena, NO_ADDRESS));
}

static const struct expr *from_thread_pointer(struct arena *arena, const struct expr *distance)
{
	return expr_binary(arena, OPERATOR_ADD, expr_node(arena, .kind = EXPR_THREAD_POINTER),
			   distance);
}

static bool has_block_below(const struct binary *binary)
{
	return binary->arch->elf_machine == EM_X86_64;
}

/* A block's first byte keeps the misalignment that its segment has in the file. */
static const struct expr *block_of_executable(struct arena *arena, const struct binary *binary)
{
	const GElf_Phdr *tls = &binary->tls;
	uint64_t mask = MAXIMUM(tls->p_align, 1) - 1, header = 2 * (uint64_t)WORD;
	uint64_t distance = has_block_below(binary)
				    ? -(tls->p_memsz + (-(tls->p_vaddr + tls->p_memsz) & mask))
				    : header + ((tls->p_vaddr - header) & mask);

	return from_thread_pointer(arena, expr_constant(arena, (int64_t)distance));
}

/* The variable that a TPOFF or a TLSDESC slot at the run-time address @slot is for. */
static const struct expr *by_distance(struct arena *arena, const struct expr *slot,
				      bool is_descriptor)
{
	const struct expr *distance = word_at(arena, slot, is_descriptor ? WORD : 0);

	if (!is_descriptor)
		return from_thread_pointer(arena, distance);
	return only_if(arena,
		       with_number(arena, OPERATOR_LESS,
				   expr_offset(arena, distance, FARTHEST_STATIC_BLOCK),
				   2 * FARTHEST_STATIC_BLOCK),
		       from_thread_pointer(arena, distance));
}

/* glibc's DTV has entries of two words, its length before them, and -1 for a block not yet made. */
static const struct expr *by_module(struct arena *arena, const struct binary *binary,
				    const struct expr *module)
{
	const struct expr *vector = word_at(arena, expr_node(arena, .kind = EXPR_THREAD_POINTER),
					    has_block_below(binary) ? WORD : 0);
	const struct expr *block =
		word_at(arena,
			expr_binary(arena, OPERATOR_ADD, vector,
				    with_number(arena, OPERATOR_MULTIPLY, module, 2L * WORD)),
			0);

	return only_if(
		arena,
		expr_binary(arena, OPERATOR_LESS, expr_offset(arena, module, -1),
			    word_at(arena, vector, -2L * WORD)),
		only_if(arena,
			expr_binary(arena, OPERATOR_LESS_SIGNED, expr_constant(arena, 0), block),
			block));
}

static bool needs_glibc(struct program *program)
{
	struct strings needed = dynamic_strings(program->arena, program->binary, DT_NEEDED);

	return vec_find(name, &needed,
			after_prefix(*name, "ld-linux") || equal(*name, "libc.so.6"));
}

/* A slot without a symbol is best, since no other file can have taken its variable over. */
static const struct slot *own_slot(struct program *program, unsigned int type)
{
	const struct slots *slots = program_slots(program);

	return vec_find(each, slots, each->type == type && !each->symbol)
		       ?: vec_find(each, slots, each->type == type && !each->is_imported);
}

static err_t check_known(const struct binary *binary)
{
	if (binary->arch->relocations.tls_offset && binary->machine.word_size == WORD)
		return NULL;
	return refuse("it is thread-local, and those are found only in 64-bit programs for x86 and "
		      "Arm");
}

static err_t find_block(struct arena *arena, struct program *program, const struct expr **block)
{
	const struct binary *binary = program->binary;
	const struct relocation_types *types = &binary->arch->relocations;
	const struct slot *slot;

	TRY(check_known(binary));
	if (binary_is_executable(binary)) {
		*block = block_of_executable(arena, binary);
		return NULL;
	}
	slot = own_slot(program, types->tls_offset) ?: own_slot(program, types->tls_descriptor);
	if (slot) {
		*block = expr_offset(arena,
				     by_distance(arena, expr_link_address(arena, slot->address),
						 slot->type == types->tls_descriptor),
				     (int64_t)-slot->value);
		return NULL;
	}
	slot = own_slot(program, types->tls_module);
	if (!slot)
		return refuse("it is thread-local, and nothing in its library leads to it");
	if (!needs_glibc(program))
		return refuse("it is thread-local in a library, and only glibc's layout is known");
	*block = by_module(arena, binary,
			   word_at(arena, expr_link_address(arena, slot->address), 0));
	return NULL;
}

err_t find_thread_local(struct arena *arena, struct program *program, uint64_t offset,
			const struct expr **address)
{
	TRY(find_block(arena, program, address));
	*address = expr_offset(arena, *address, (int64_t)offset);
	return NULL;
}

const struct expr *imported_thread_local(struct arena *arena, struct program *program,
					 const char *name)
{
	const struct relocation_types *types = &program->binary->arch->relocations;
	const struct slots *slots = program_slots(program);
	const struct slot *slot =
		vec_find(each, slots,
			 equal(each->symbol, name) && (each->type == types->tls_offset ||
						       each->type == types->tls_module ||
						       each->type == types->tls_descriptor));
	const struct expr *place;

	if (!slot || failed(check_known(program->binary)))
		return NULL;
	place = expr_link_address(arena, slot->address);
	if (slot->type != types->tls_module)
		return by_distance(arena, place, slot->type == types->tls_descriptor);
	/* The word after the module's index is the variable's offset in that module's block. */
	return needs_glibc(program)
		       ? expr_binary(arena, OPERATOR_ADD,
				     by_module(arena, program->binary, word_at(arena, place, 0)),
				     word_at(arena, place, WORD))
		       : NULL;
}

static const struct symbol *errno_symbol(struct target *target)
{
	const struct symbol *symbol = symbols_find(target_symbols(target), "errno");

	return symbol && symbol->kind == SYMBOL_THREAD_LOCAL ? symbol : NULL;
}

static struct target *library_with_errno(const struct targets *targets, const struct arch *arch)
{
	struct target **found =
		vec_find(each, targets,
			 (*each)->arch == arch && program_is_c_library((*each)->program) &&
				 errno_symbol(*each));

	return found ? *found : NULL;
}

/* The start-up code of every program and library has the loader bind one of these at once. */
static const struct expr *load_bias_of_libc(struct arena *arena, struct target *user,
					    struct target *libc)
{
	static const char *const names[] = { "__libc_start_main", "__cxa_finalize" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		const struct slot *slot = target_got_slot(user, names[i]);
		const struct symbol *symbol = symbols_find(target_symbols(libc), names[i]);

		if (slot && symbol)
			return expr_offset(
				arena, word_at(arena, expr_link_address(arena, slot->address), 0),
				(int64_t)-symbol->address);
	}
	return NULL;
}

/*
 * A process may run with another libc than the one that was found for it, or with that function
 * interposed. So the first bytes of the build id are compared at each hit.
 */
static err_t find_errno_in_libc(struct arena *arena, struct target *user, struct target *libc,
				const struct expr **address)
{
	const struct binary *binary = libc->program->binary;
	const struct section *note = binary_section(binary, ".note.gnu.build-id");
	const struct slot *slot = own_slot(libc->program, binary->arch->relocations.tls_offset);
	const struct expr *bias = load_bias_of_libc(arena, user, libc), *is_that_libc;
	struct reader id =
		reader_at(section_bytes(binary, note), NOTE_HEADER, binary->machine.big_endian);

	if (!note || !slot || !bias)
		return refuse("nothing in %s leads to the errno of %s", user->name, libc->name);
	is_that_libc =
		with_number(arena, OPERATOR_EQUAL,
			    word_at(arena, bias, (int64_t)note->header.sh_addr + NOTE_HEADER),
			    (int64_t)read_number(&id, WORD));
	*address = expr_offset(
		arena,
		only_if(arena, is_that_libc,
			by_distance(arena, expr_offset(arena, bias, (int64_t)slot->address),
				    false)),
		(int64_t)(errno_symbol(libc)->address - slot->value));
	return NULL;
}

err_t find_errno(struct arena *arena, struct target_set *set, struct target *target,
		 const struct expr **address)
{
	struct target *libc;

	if (target->is_kernel)
		return refuse("errno is the C library's; the kernel returns its errors as results");
	TRY(check_known(target->program->binary));
	if (errno_symbol(target)) {
		*address = expr_thread_local(arena, errno_symbol(target)->address);
		return NULL;
	}
	libc = library_with_errno(&set->all, target->arch);
	if (!libc && set->others) {
		struct targets needed = set->others(set, "errno");

		libc = library_with_errno(&needed, target->arch);
	}
	if (!libc)
		return refuse("%s neither has a symbol for errno nor is linked with glibc",
			      target->name);
	return find_errno_in_libc(arena, target, libc, address);
}
