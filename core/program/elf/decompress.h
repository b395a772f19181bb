/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "base/error.h"
#include "base/reader.h"

enum compression {
	COMPRESSION_NONE,
	COMPRESSION_ZLIB,
	COMPRESSION_GZIP,
	COMPRESSION_ZSTD,
	COMPRESSION_XZ,
};

/* By the magic number of a whole file. */
enum compression compression_of(struct bytes bytes);
/* A file whose expanded size is not known in advance. */
err_t decompress_stream(struct arena *arena, const char *name, struct bytes packed,
			struct bytes *expanded);
/* A section, zlib or zstd, that must come to exactly @size bytes. */
bool decompress_exactly(enum compression compression, struct bytes packed, void *out, size_t size);
