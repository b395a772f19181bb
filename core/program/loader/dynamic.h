/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the dynamic loader would do with a file. */
#pragma once

#include "program/elf/binary.h"

/* A word that the loader fills in. */
struct slot {
	vaddr_t address;
	const char *symbol; /* or NULL */
	vaddr_t value;	    /* if this file defines it; else 0 */
	bool is_plt, is_got;
};

struct slots VEC(struct slot);

/* Sorted by address. */
struct slots slots_read(struct arena *arena, const struct binary *binary);
/* The link-time address that the word at @address will hold, or 0. */
vaddr_t pointer_at(const struct binary *binary, const struct slots *slots, vaddr_t address);
const struct slot *slot_at(const struct slots *slots, vaddr_t address);

/* The strings of the dynamic entries with @tag, such as DT_NEEDED. */
struct strings dynamic_strings(struct arena *arena, const struct binary *binary, int64_t tag);

/*
 * Whether the loader changes the code itself, as it must where a library was
 * built without -fPIC.
 */
bool has_text_relocations(const struct binary *binary);

/* Applies a module's relocations to @copy, which holds the bytes of @section. */
err_t relocate_section(const struct binary *binary, const struct section *section, uint8_t *copy,
		       size_t size);
