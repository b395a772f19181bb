/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The arguments of a system call. Its wrapper, such as __x64_sys_openat, takes only a pointer to
 * the caller's saved registers, and BTF says no more. But the running kernel has each argument's
 * name and type in the format of the event syscalls:sys_enter_openat.
 */
#pragma once

#include "program/target.h"

struct system_call_argument {
	const char *name;
	const char *type; /* as C writes it */
	/* Where it is in struct pt_regs: that member, or with an index an element of it. */
	const char *member;
	int index;	/* or -1 */
	bool is_narrow; /* the caller is a 32-bit program */
};

struct system_call_arguments VEC(struct system_call_argument);

/* None if @wrapper is no such function, or if the running kernel does not describe it. */
struct system_call_arguments system_call_arguments(struct arena *arena, struct target *target,
						   const char *wrapper);
