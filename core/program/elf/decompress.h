/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Decompression in memory, of whole files (modules, MiniDebugInfo) and of ELF sections. */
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

/* Judges by the magic number at the start of a file. zlib has none, and is never the answer. */
enum compression compression_of(struct bytes bytes);
/* Expands a file whose size is not known in advance, up to a limit. @name is for messages. */
err_t decompress_stream(struct arena *arena, const char *name, struct bytes packed,
			struct bytes *expanded);
/* Expands a section into @out. False if it is damaged, or does not come to exactly @size bytes. */
bool decompress_exactly(enum compression compression, struct bytes packed, void *out, size_t size);
