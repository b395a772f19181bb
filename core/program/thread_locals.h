/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where a thread's own copies of variables are, as expressions over its thread pointer. */
#pragma once

#include "program/target.h"

/* The address of byte @offset of the file's TLS block. */
err_t find_thread_local(struct arena *arena, struct program *program, uint64_t offset,
			const struct expr **address);
/* The address of another file's thread-local @name, if @program's GOT leads to it. Else NULL. */
const struct expr *imported_thread_local(struct arena *arena, struct program *program,
					 const char *name);
/* The address of the C library's errno, as seen from code in @target. */
err_t find_errno(struct arena *arena, struct target_set *set, struct target *target,
		 const struct expr **address);
