/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* SDT markers, read from the ELF notes that <sys/sdt.h> leaves in .note.stapsdt. */
#pragma once

#include "program/elf/binary.h"

struct marker {
	const char *provider, *name;
	const char *operands; /* in the assembler's syntax, as in "-4@%edi 8@-16(%rbp)" */
	vaddr_t address;      /* of the marker's nop */
	vaddr_t semaphore;    /* a counter by which the program sees that it is traced, or 0 */
};

struct markers VEC(struct marker);

/* One for each site that the linker kept, with its addresses corrected for prelinking. */
err_t markers_read(struct arena *arena, const struct binary *binary, struct markers *markers);
/* Why the kernel would not raise the semaphore where the program reads it, or NULL. */
const char *semaphore_problem(const struct binary *binary, vaddr_t semaphore);
