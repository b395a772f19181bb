/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One constant descriptor for each architecture. The probed file picks it, never the host. */
#pragma once

#include "base/reader.h"
#include "base/text.h"

struct decoder;
struct instruction;
struct psabi;

enum operand_syntax {
	SYNTAX_ATT,	 /* %rdi  $5  8(%rdi)  sym+4(%rip) */
	SYNTAX_BRACKETS, /* x0  5  #5  [sp, 12] */
	SYNTAX_PARENS,	 /* a0  %r2  5  8(sp) */
	SYNTAX_POWER,	 /* 3  i5  8(31): a bare number is a register */
};

/* Register lists end with NULL, and hold the kernel's names. */
struct convention {
	const char *const *arguments;
	const char *result;
	const char *second_result; /* for the rest of a small struct, or NULL */
	int stack_offset; /* of the first stack argument, from the entry's sp; -1: unknown */
	const struct psabi *rules; /* of a C convention */
	unsigned int float_count;  /* of Go's: how many floats travel in their own registers */
	int frame_offset; /* of Go's: from the entry's sp to the first value on the stack */
};

struct relocation_types {
	unsigned int relative, indirect, global_data, jump_slot, word32, word64;
};

struct arch {
	const char *name;
	unsigned int elf_machine;
	unsigned int word_size;
	unsigned int largest_page;
	const char *const *registers;	    /* by DWARF number */
	const char *const *other_registers; /* that the kernel also knows */
	const char *stack_pointer;
	const char *frame_pointer;   /* NULL where there is no find_stack_load */
	const char *program_counter; /* NULL if probes cannot read it */
	const char *link_register;   /* NULL if a call pushes the return address */
	int entry_frame_size;	     /* the CFA less sp, at a function's entry */
	bool has_home_area;	     /* a callee may save its arguments in the caller's frame */
	unsigned int first_vector, vector_count; /* DWARF numbers */
	const char *vector_prefix;
	struct convention c, go;
	const char *goroutine_register;
	const char *const *syscall_prefixes;
	enum operand_syntax syntax;
	struct relocation_types relocations;
	bool (*decode)(struct decoder *decoder, struct bytes code, struct instruction *instruction);
	/* A sieve for where decoding is slow, or NULL. @target counts from the start of @code. */
	bool (*may_jump_to)(struct bytes code, uint64_t target);
	/*
	 * Another, or NULL: the offset of the first bytes that may set the stack pointer from
	 * something other than itself or the frame pointer. The size of @code if there are none.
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

/* The kernel's name for a register that probes can read, or NULL. */
const char *arch_dwarf_register(const struct arch *arch, uint64_t number);
/* The DWARF number for a kernel name, or -1. */
int arch_register_number(const struct arch *arch, const char *name);

struct register_part {
	const char *name; /* the kernel's */
	unsigned int size;
	unsigned int shift; /* in bits: 8 for %ah */
};

/* Takes the kernel's names and the assembler's, such as di, rdi, edi, dil and w0. */
bool arch_find_register(const struct arch *arch, const char *name, struct register_part *part);
