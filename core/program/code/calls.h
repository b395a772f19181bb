/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where calls lead, as far as one file shows. */
#pragma once

#include "program/code/body.h"

struct callee {
	const char *name; /* or NULL */
	vaddr_t address;  /* 0 if it is in another file, or not known */
};

/* Where a call or a jump leads, whether directly, through a PLT stub or through the GOT. */
struct callee callee_of(struct program *program, const struct instruction *instruction);
/* True if the callee is one like abort(), or is in this file and its code has no way out. */
bool call_never_returns(const struct body *caller, const struct instruction *call);
/*
 * Whether an exception may pass through the function at @entry: its calls lead to C++ or Rust, or
 * to the unwinder. Only a limited number of functions are followed, and no function pointers.
 */
bool calls_lead_to_unwinding(struct program *program, vaddr_t entry);
/*
 * The same for pthread_exit() and backtrace(). They walk the stack, and stop short at a return
 * address that a return probe has replaced.
 */
bool calls_lead_to_stack_walk(struct program *program, vaddr_t entry);
