/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * One constant descriptor for each source language, as there is one for each architecture. What
 * differs by language is here, so that resolve/ asks the descriptor and never tests for a language.
 */
#pragma once

#include "program/arch/abi.h"
#include "program/dwarf/debuginfo.h"
#include "program/elf/golang.h"
#include "program/language/printers.h"

/* A function, with what its language's rules need to know of it and of its file. */
struct function_facts {
	struct arena *arena;
	const struct arch *arch;
	const struct function_copy *copy; /* NULL without DWARF */
	const struct symbol *symbol;	  /* or NULL */
	vaddr_t entry;
	unsigned int go_version; /* 0 unless Go built the file */
	const struct function_table *go_table;
	bool has_returned; /* the probe fires in its caller, as the kernel's return probe does */
};

enum convention_kind {
	CONVENTION_C,
	/* Rust's is not specified. Simple arguments do come in C's registers, in C's order. */
	CONVENTION_LIKE_C,
	CONVENTION_OWN, /* Go's has other registers altogether */
};

struct language {
	/* Calls. The operations marked optional may be NULL. */
	enum convention_kind convention;
	/* The convention by which $argN counts. */
	err_t (*find_convention)(const struct function_facts *function,
				 const struct convention **convention);
	/* Optional: a warning if $argN is not what a reader of the source would expect, or NULL. */
	const char *(*argument_warning)(const struct function_facts *function);
	/* The parameter that is $arg<number> at the function's own entry, or NULL. */
	const struct variable *(*parameter_for_argument)(const struct function_facts *function,
							 const struct prototype *prototype,
							 uint64_t number);
	/* Optional: at the entry, corrects DWARF's locations wherever the convention is certain. */
	void (*place_parameters)(const struct function_facts *function,
				 struct prototype *prototype);
	/* Optional: refuses $retval if the result may be anywhere but in a register. */
	err_t (*check_result)(const struct function_facts *function, bool may_have_been_changed);
	/* Sets the type and location of $retval. Returns a warning about it, or NULL. */
	const char *(*place_result)(const struct function_facts *function,
				    const struct prototype *prototype, struct variable *result);
	/* Optional, where that is only the first register: all the results. False if not known. */
	bool (*place_all_results)(const struct function_facts *function,
				  const struct prototype *prototype, struct variable *results);

	/* Values. */
	printer_fn *recognise;
	/* A pointer is null or sound, and a dot follows any number of them. */
	bool has_safe_pointers;

	/* Returns. resolve/place/return_hazards.c explains the hazards. */
	const char *return_hazard; /* why the kernel's return probe is never safe, or NULL */
	bool may_be_any; /* nothing says which language it is, so it may be one that throws */
	/*
	 * Only where stacks move, so that the stack pointer does not identify a call: gives the
	 * register that identifies the goroutine, or NO_REGISTER.
	 */
	int (*flow_register)(const struct function_facts *function);

	/* What its compilers leave of lines and inlined calls. */
	bool may_be_assembler;	    /* which DWARF gives as C functions without parameters */
	bool marks_every_statement; /* gcc does, so a line without a mark has been moved */
	bool keeps_inlined_calls;   /* each leaves at least one instruction */
	bool never_unrolls;
	bool has_coroutines; /* whose bodies are moved to functions that no call enters */

	/* Names. */
	/* Optional: whether a function is a closure, where only its name shows that. */
	bool (*is_closure_name)(const char *name);
	bool has_packages; /* a global is PACKAGE.NAME, which reads like a member */
	/* What comes before the function's own name: "a::b::", "main." or "". */
	const char *(*enclosing_scope)(struct arena *arena, const struct function_copy *copy);
};

const struct language *language_with_id(enum language_id id);

/* As DWARF states it. @copy may be NULL. */
static inline const struct language *language_of_copy(const struct function_copy *copy)
{
	return language_with_id(copy ? copy->language : LANGUAGE_UNKNOWN);
}

static inline bool language_moves_stacks(const struct language *language)
{
	return language->flow_register;
}

/* The @number'th parameter, from 1, or NULL. */
const struct variable *parameter_by_position(const struct prototype *prototype, uint64_t number);
/* The parameter that C's convention passes whole in @slot, from abi_integer_argument(), or NULL. */
const struct variable *parameter_in_c_slot(const struct function_facts *function,
					   const struct prototype *prototype,
					   const struct location *slot);

/* Those of C's operations that Rust builds on. */
err_t find_c_convention(const struct function_facts *function,
			const struct convention **convention);
const char *place_c_result(const struct function_facts *function, const struct prototype *prototype,
			   struct variable *result);
const char *scope_with_colons(struct arena *arena, const struct function_copy *copy);

extern const struct language go_language, rust_language;
