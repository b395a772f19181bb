/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside bind/: the expression for an object's bits, within its location. */
#pragma once

#include "resolve/bind/object.h"

/* The object's first @width bits, as a number. */
err_t select_bits(const struct walk *walk, unsigned int width, const struct expr **expr);
/* The load of its first @size bytes, for a string or an array. It must be in memory. */
err_t select_memory(const struct walk *walk, unsigned int size, const struct expr **expr);

/* Its address, likewise. */
err_t select_address(const struct walk *walk, const struct expr **address);
/* The object is a word, and this is that word as an address. */
err_t select_pointer(const struct walk *walk, const struct expr **pointer);
/* If the object is a pointer that the compiler did away with, what it points to; else NULL. */
const struct pointee *select_pointee(const struct walk *walk);

/* A load from the memory that @object is in. */
const struct expr *object_load(struct arena *arena, const struct object *object,
			       const struct expr *address, int64_t offset, unsigned int size);
/* A load of @size bytes at @address + @offset, perhaps from user memory. */
const struct expr *load_at(struct arena *arena, const struct expr *address, int64_t offset,
			   unsigned int size, bool is_user);
