/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What an x86-64 file asks of the kernel that bears on probing it. Nothing is found in others. */
#pragma once

#include "program/code/program.h"

enum confinement {
	UNCONFINED = 1,
	CONFINED_BY_SECCOMP,
	CONFINED_BY_DISPATCH, /* syscall user dispatch, as emulators use it */
};

/* How the program may forbid itself system calls. */
enum confinement find_confinement(struct program *program);
/* A place in the function that puts anonymous memory in the place of code, or 0. */
vaddr_t find_code_mover(struct program *program);
