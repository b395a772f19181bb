/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A probed file, as it was when the probe was made. Plans and notes both refer to it. */
#pragma once

#include "base/address.h"

struct named_range {
	vaddr_t address;
	uint64_t size;
	const char *name;
};

struct probed_file {
	const char *path;	 /* the real one, or a module's name; NULL for the kernel */
	const char *kernel_path; /* the same, or descriptor_path where the kernel cannot use that */
	const char *descriptor_path; /* /proc/self/fd/N, while we have it open; else NULL */
	const char *reach;	     /* a path that leads to it from our root, or NULL */
	const char *build_id;
	uint64_t device, inode, size, modified_ns;
	struct VEC(struct named_range) functions; /* by address; only if a value may point at one */
};

/* Among file->functions; or NULL. */
static inline const struct named_range *noted_function_at(const struct probed_file *file,
							  vaddr_t address)
{
	size_t after = vec_partition(each, &file->functions, each->address <= address);
	const struct named_range *function = after ? &file->functions.at[after - 1] : NULL;

	return function && address - function->address < MAXIMUM(function->size, 1) ? function
										    : NULL;
}
