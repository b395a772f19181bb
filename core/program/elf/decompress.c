// SPDX-License-Identifier: LGPL-2.1-or-later
#include "program/elf/decompress.h"

#include <libdeflate.h>
#include <lzma.h>
#include <zstd.h>
#include <zstd_errors.h>

/* Enough for MiniDebugInfo and for modules: Debian's largest, with DWARF, is 400 MiB. */
#define LARGEST_STREAM ((size_t)512 << 20)
#define XZ_WORKING_MEMORY ((uint64_t)256 << 20)

enum outcome {
	EXPANDED,
	NEEDS_ROOM,
	DAMAGED,
};

enum compression compression_of(struct bytes bytes)
{
	struct reader reader = reader_of(bytes, true);
	uint32_t magic = read_number(&reader, 4);

	if (magic == 0xfd377a58)
		return COMPRESSION_XZ;
	if (magic == 0x28b52ffd)
		return COMPRESSION_ZSTD;
	return magic >> 16 == 0x1f8b ? COMPRESSION_GZIP : COMPRESSION_NONE;
}

static enum outcome inflate_into(bool is_gzip, struct bytes packed, void *out, size_t *size)
{
	struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
	enum libdeflate_result result;

	if (!inflater)
		out_of_memory();
	result = (is_gzip ? libdeflate_gzip_decompress : libdeflate_zlib_decompress)(
		inflater, packed.at, packed.size, out, *size, size);
	libdeflate_free_decompressor(inflater);
	return !result ? EXPANDED : result == LIBDEFLATE_INSUFFICIENT_SPACE ? NEEDS_ROOM : DAMAGED;
}

/* *size is the room at @out before the call, and the expanded size after it. */
static enum outcome expand(enum compression compression, struct bytes packed, void *out,
			   size_t *size)
{
	uint64_t memory = XZ_WORKING_MEMORY;
	size_t read = 0, room = *size;
	lzma_ret result;

	switch (compression) {
	case COMPRESSION_ZSTD:
		*size = ZSTD_decompress(out, room, packed.at, packed.size);
		if (!ZSTD_isError(*size))
			return EXPANDED;
		return ZSTD_getErrorCode(*size) == ZSTD_error_dstSize_tooSmall ? NEEDS_ROOM
									       : DAMAGED;
	case COMPRESSION_XZ:
		*size = 0;
		result = lzma_stream_buffer_decode(&memory, 0, NULL, packed.at, &read, packed.size,
						   out, size, room);
		return result == LZMA_OK	  ? EXPANDED
		       : result == LZMA_BUF_ERROR ? NEEDS_ROOM
						  : DAMAGED;
	default:
		return inflate_into(compression == COMPRESSION_GZIP, packed, out, size);
	}
}

bool decompress_exactly(enum compression compression, struct bytes packed, void *out, size_t size)
{
	size_t expanded = size;

	return expand(compression, packed, out, &expanded) == EXPANDED && expanded == size;
}

/*
 * A stream is expanded in one go, into a buffer this many times its size. Code and symbols shrink
 * only about tenfold, and the pages of the buffer that stay untouched cost nothing.
 */
#define LARGEST_RATIO 200

err_t decompress_stream(struct arena *arena, const char *name, struct bytes packed,
			struct bytes *expanded)
{
	size_t room = packed.size < LARGEST_STREAM / LARGEST_RATIO
			      ? MAXIMUM(packed.size * LARGEST_RATIO, (size_t)16 << 20)
			      : LARGEST_STREAM;
	uint8_t *out = arena_resize(arena, NULL, 0, room);
	size_t size = room;

	switch (expand(compression_of(packed), packed, out, &size)) {
	case EXPANDED:
		*expanded = (struct bytes){ arena_resize(arena, out, room, size), size };
		return NULL;
	case NEEDS_ROOM:
		return fail(SDTPROBE_EFILE,
			    "%s expands from %zu bytes to more than %zu MiB, the limit", name,
			    packed.size, room >> 20);
	default:
		return fail(SDTPROBE_EFILE, "%s is damaged: it cannot be decompressed", name);
	}
}
