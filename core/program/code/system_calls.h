/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Searches an x86-64 file for system calls that make probing it harmful or useless. Nothing is
 * reported for other architectures, for Go, or for the C library itself.
 */
#pragma once

#include "program/code/program.h"

enum confinement {
	UNCONFINED = 1,
	CONFINED_BY_SECCOMP,
	CONFINED_BY_DISPATCH, /* syscall user dispatch, as emulators use it */
};

/*
 * How the program may forbid itself system calls. That matters because on some kernels a return
 * probe has the program make one (program/trampoline.h).
 */
enum confinement find_confinement(struct program *program);
/*
 * Some programs replace their own code by anonymous memory, to get huge pages, and uprobes do not
 * reach that. Returns an address within the function that does so, or 0.
 */
vaddr_t find_code_mover(struct program *program);
