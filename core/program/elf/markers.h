/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* SDT markers, from the notes that <sys/sdt.h> leaves. */
#pragma once

#include "program/elf/binary.h"

struct marker {
	const char *provider, *name, *operands;
	vaddr_t address;
	vaddr_t semaphore; /* or 0 */
};

struct markers VEC(struct marker);

/* One for each site that the linker kept, with addresses as they are now. */
err_t markers_read(struct arena *arena, const struct binary *binary, struct markers *markers);
/* Why the kernel would not raise the semaphore where the program reads it, or NULL. */
const char *semaphore_problem(const struct binary *binary, vaddr_t semaphore);
