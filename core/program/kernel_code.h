/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The running kernel's instructions, from /proc/kcore, for when no file of it is installed. */
#pragma once

#include "program/code/body.h"

struct kernel_code;

err_t kernel_code_open(struct arena *arena, const struct arch *arch, struct kernel_code **code);
/* Where the direct calls and jumps of @function, a symbol of kallsyms, lead outside it. */
struct addresses kernel_code_targets(struct arena *arena, const struct kernel_code *code,
				     const struct symbol *function);
