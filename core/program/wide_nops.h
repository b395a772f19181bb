/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which x86-64 nops the running kernel turns into a call when they are probed. */
#pragma once

#include "base/arena.h"

enum rewritten_nop {
	REWRITES_UNKNOWN, /* not asked yet */
	REWRITES_NO_NOP,
	REWRITES_NOP5,	/* the harmful kind: its call overwrites the red zone */
	REWRITES_NOP10, /* the mended kind */
};

/* Never REWRITES_UNKNOWN: a kernel that cannot be asked is taken for the harmful kind. */
enum rewritten_nop running_kernel_rewrites(struct arena *arena);
