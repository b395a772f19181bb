/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Reads glibc's ld.so.cache, which maps libraries' names to their paths. No library offers that,
 * and ldconfig cannot be run inside another root.
 */
#pragma once

#include "base/file.h"

struct cached_library {
	const char *name, *path;
	bool needs_hwcaps; /* only some processors get this build */
};

/* A library's newest version comes first, and each version's baseline build last. */
struct ld_cache VEC(struct cached_library);

/* Empty if the file is missing, unreadable or not in the current format. */
struct ld_cache ld_cache_read(struct arena *arena, int root, const char *path);
