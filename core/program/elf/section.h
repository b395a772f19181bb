/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sections that may be compressed: SHF_COMPRESSED with zlib or zstd, or the older .zdebug_*. */
#pragma once

#include "program/elf/binary.h"
#include "program/elf/decompress.h"

/* A section's content as the file stores it, after any compression header. */
struct packed_section {
	enum compression compression;
	struct bytes bytes;
	size_t size; /* once expanded */
};

/* Reads the compression header, if there is one. Fails if it claims an implausible size. */
err_t section_packing(const struct binary *binary, const struct section *section,
		      struct packed_section *packed);
/* Writes packed->size bytes to @out. False if the data is damaged. */
bool section_expand(const struct packed_section *packed, uint8_t *out);
/* Both steps in one. Empty if @section is NULL or damaged. */
struct bytes section_expanded(struct arena *arena, const struct binary *binary,
			      const struct section *section);
