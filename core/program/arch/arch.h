/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One constant descriptor for each architecture. The probed file picks it, never the host. */
#pragma once

#include "base/reader.h"
#include "model/expression.h"

struct decoder;
struct instruction;
struct psabi;

/* How the assembler writes a marker's operands. */
enum operand_syntax {
	SYNTAX_ATT,	 /* %rdi  $5  8(%rdi)  sym+4(%rip) */
	SYNTAX_BRACKETS, /* x0  5  #5  [sp, 12] */
	SYNTAX_PARENS,	 /* a0  %r2  5  8(sp) */
	SYNTAX_POWER,	 /* 3  i5  8(31): a bare number is a register */
};

/* Registers go by their numbers, as model/machine.h describes. */
struct register_list {
	const int *at;
	size_t count;
};

static inline bool register_is_among(const struct register_list *registers, int number)
{
	return vec_find(each, registers, *each == number);
}

/* A calling convention. abi.c applies C's, and go_abi.c Go's. */
struct convention {
	struct register_list arguments; /* the integer ones, in order */
	int stack_offset; /* of the first stack argument, from the entry's sp; -1: unknown */

	/* C's only: */
	int result;
	int second_result; /* for the rest of a small struct, or NO_REGISTER */
	const struct psabi *rules;

	/* Go's only: */
	unsigned int float_count; /* how many floats travel in their own registers */
	int frame_offset;	  /* from the entry's sp to the first value on the stack */
};

struct relocation_types {
	unsigned int relative, indirect, global_data, jump_slot, word32, word64;
	/* 0 where we cannot find thread-local variables. The ELF TLS ABI describes them. */
	unsigned int tls_offset, tls_module, tls_descriptor;
};

struct arch {
	const char *name;
	unsigned int elf_machine;
	unsigned int word_size;
	unsigned int largest_page;
	/* The names of the general registers in struct pt_regs. Both lists end with NULL. */
	const char *const *registers;	    /* by DWARF number */
	const char *const *other_registers; /* those that have none */
	int stack_pointer;
	int frame_pointer;    /* NO_REGISTER where there is no find_stack_load */
	int program_counter;  /* NO_REGISTER if the kernel has no name for it */
	int link_register;    /* NO_REGISTER if a call pushes the return address */
	int entry_frame_size; /* the CFA less sp, at a function's entry */
	bool has_home_area;   /* a callee may save its arguments in the caller's frame */
	unsigned int first_vector, vector_count; /* DWARF numbers */
	const char *vector_prefix;
	struct convention c, go;
	int goroutine_register; /* where Go keeps its g, or NO_REGISTER */
	const char *const *syscall_prefixes;
	enum operand_syntax syntax;
	struct relocation_types relocations;
	bool (*decode)(struct decoder *decoder, struct bytes code, struct instruction *instruction);
	/*
	 * Where decoding is slow, a quick search of the bytes; else NULL. It is false only if no
	 * jump leads to @target, which counts from the start of @code.
	 */
	bool (*may_jump_to)(struct bytes code, uint64_t target);
	/*
	 * Goes with that: the next bytes from @from on that look like a jump to another section.
	 * Returns the offset at which to search on, or 0 if there are none.
	 */
	size_t (*find_long_jump)(struct bytes code, size_t from, int64_t *target);
	/* Likewise, or NULL: true only if @code starts with an instruction that has no hazard. */
	bool (*is_surely_harmless)(struct bytes code);
	/*
	 * Another such search, or NULL: the offset of the first bytes that may set the stack
	 * pointer from something other than itself or the frame pointer. The size of @code if there
	 * are none.
	 */
	size_t (*find_stack_load)(const struct arch *arch, struct bytes code);
};

/* NULL if unknown. */
const struct arch *arch_of_elf(unsigned int machine, unsigned int word_size);
const struct arch *arch_of_uname(const char *machine);
/* The same, but with the kernel's calling convention. */
const struct arch *arch_in_kernel(const struct arch *arch);

/* The prefix, if @symbol is the kernel's wrapper of a system call; else NULL. */
const char *arch_syscall_prefix(const struct arch *arch, const char *symbol);

static inline bool arch_has_link_register(const struct arch *arch)
{
	return arch->link_register != NO_REGISTER;
}

/* A general register, by a number from the descriptor or from one of the calls below. */
struct machine_register arch_register(const struct arch *arch, int number);
/* Whichever register a number in a file's DWARF means. */
struct machine_register arch_dwarf_register(struct arena *arena, const struct arch *arch,
					    uint64_t number);
bool arch_has_general_register(const struct arch *arch, uint64_t dwarf_number);
/* By its name in pt_regs. NO_REGISTER if there is none. */
int arch_register_number(const struct arch *arch, const char *name);

static inline const struct expr *register_expr(struct arena *arena, const struct arch *arch,
					       int number)
{
	return expr_register(arena, arch_register(arch, number));
}

/* The address @offset bytes above the stack pointer. */
static inline const struct expr *stack_address(struct arena *arena, const struct arch *arch,
					       int64_t offset)
{
	return expr_offset(arena, register_expr(arena, arch, arch->stack_pointer), offset);
}

/* Some or all of a general register. */
struct register_part {
	int number;
	unsigned int size;  /* in bytes */
	unsigned int shift; /* in bits: 8 for %ah */
};

/* Takes the kernel's names and the assembler's, such as di, rdi, edi, dil and w0. */
bool arch_find_register(const struct arch *arch, const char *name, struct register_part *part);
