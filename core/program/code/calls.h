/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where calls lead, as far as one file shows. */
#pragma once

#include "program/code/body.h"

struct callee {
	const char *name; /* or NULL */
	vaddr_t address;  /* 0 if it is in another file, or not known */
};

/* Of a call or a jump: direct, through a PLT stub or through the GOT. */
struct callee callee_of(struct program *program, const struct instruction *instruction);
bool call_never_returns(const struct body *caller, const struct instruction *call);
/* Whether calls lead from the function to C++ or Rust, or to the unwinder. */
bool calls_lead_to_unwinding(struct program *program, vaddr_t entry);
/* The same for pthread_exit() and backtrace(), which a changed return address stops short. */
bool calls_lead_to_stack_walk(struct program *program, vaddr_t entry);
