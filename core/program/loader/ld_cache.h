/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* glibc's ld.so.cache. No library reads it, and ldconfig cannot be run inside another root. */
#pragma once

#include "base/file.h"

struct cached_library {
	const char *name, *path;
	bool needs_hwcaps; /* only some processors get this build */
};

/* A library's newest version comes first, and each version's baseline build last. */
struct ld_cache VEC(struct cached_library);

/* Empty if there is none. */
struct ld_cache ld_cache_read(struct arena *arena, int root, const char *path);
