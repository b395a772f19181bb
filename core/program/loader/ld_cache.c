// SPDX-License-Identifier: LGPL-2.1-or-later
#include "program/loader/ld_cache.h"

#include "base/reader.h"

/*
 * Starts the header, which a table in the old format may precede. Offsets of strings count from it.
 */
#define MAGIC "glibc-ld.so.cache1.1"
#define HEADER_SIZE 48
#define LARGEST_CACHE ((size_t)16 << 20)

struct ld_cache ld_cache_read(struct arena *arena, int root, const char *path)
{
	struct ld_cache cache = {};
	struct bytes bytes, strings;
	TEXT(content, arena);
	struct reader reader;
	SCOPED_FD(fd, -1);
	uint64_t count;

	if (failed(open_regular(root, path, &fd)) ||
	    failed(read_fd(arena, fd, path, LARGEST_CACHE, &content)))
		return cache;
	bytes.at = memmem(content.at, content.count, MAGIC, strlen(MAGIC));
	if (!bytes.at)
		return cache;
	bytes.size = content.count - ((const char *)bytes.at - content.at);
	strings = string_table(bytes);
	reader = reader_at(bytes, strlen(MAGIC), HOST_IS_BIG_ENDIAN);
	count = read_number(&reader, 4);
	reader = reader_at(bytes, HEADER_SIZE, HOST_IS_BIG_ENDIAN);
	while (count-- && read_skip(&reader, 4) /* the flags */) {
		struct cached_library library;

		library.name = string_at(strings, read_number(&reader, 4));
		library.path = string_at(strings, read_number(&reader, 4));
		read_skip(&reader, 4); /* the least kernel version */
		library.needs_hwcaps = read_number(&reader, 8);
		if (library.name && library.path && !reader.overrun)
			vec_push(arena, &cache, library);
	}
	return cache;
}
