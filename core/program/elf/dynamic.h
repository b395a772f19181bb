/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A file's relocations and dynamic entries: what a loader would do with it. */
#pragma once

#include "program/elf/binary.h"

/* A word that the loader fills in, as one dynamic relocation describes it. */
struct slot {
	vaddr_t address;
	const char *symbol; /* whose address it gets, or NULL */
	vaddr_t value;	    /* that address or TLS offset, if it is in this file; else 0 */
	bool is_plt;	    /* it is a JUMP_SLOT relocation, for a PLT stub */
	bool is_got;	    /* it is a GLOB_DAT relocation */
	bool is_imported;   /* another file defines its symbol */
	uint32_t type;	    /* of the relocation */
};

struct slots VEC(struct slot);

/* Sorted by address. */
struct slots slots_read(struct arena *arena, const struct binary *binary);
/* The link-time address that the word at @address will hold, or 0. */
vaddr_t pointer_at(const struct binary *binary, const struct slots *slots, vaddr_t address);
/* NULL if no slot starts at @address. */
const struct slot *slot_at(const struct slots *slots, vaddr_t address);

/* The strings of the dynamic entries with @tag, such as DT_NEEDED. */
struct strings dynamic_strings(struct arena *arena, const struct binary *binary, int64_t tag);

/* Whether it is a program, and not a library. */
bool binary_is_executable(const struct binary *binary);
/* Whether the loader patches the code itself, as it must in a library built without -fPIC. */
bool has_text_relocations(const struct binary *binary);

/*
 * Applies a module's relocations to @copy, which holds the bytes of @section. Only absolute 32-bit
 * and 64-bit ones are supported.
 */
err_t relocate_section(const struct binary *binary, const struct section *section, uint8_t *copy,
		       size_t size);
