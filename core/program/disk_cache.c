// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Each part is a file in one folder, called BUILDID-HASH-PART.sdtcache. It has the content first,
 * so that this can be mapped, and then a trailer.
 *
 * A wrong byte of DWARF could put a probe in the middle of an instruction. So a part is used only
 * if all of this holds:
 *
 * - The folder and the file belong to this user, and nobody else can write to them.
 * - The trailer's label has this format's version, the part's name and the source's identity. A
 *   build id alone would not do, since anybody can give a file the build id of another.
 * - The trailer's checksum is that of the content. This is checked at each use, and so a write
 *   needs no fsync().
 *
 * A part gets its name only when it is complete, so an interrupted write leaves nothing behind.
 */
#include "program/disk_cache.h"

#include <errno.h>
#include <fcntl.h>
#include <libdeflate.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/map.h"

/* Raise it with any change to the trailer, or to what a part holds. */
#define FORMAT_VERSION 1
#define SUFFIX ".sdtcache"
#define USUAL_LIMIT_MB 2048
/* One write takes at most this share of the space that is free. */
#define FREE_SPACE_DIVISOR 4
/* The page cache keeps what one write() gives it in one piece, and maps a piece as a whole. */
#define WRITE_SIZE ((size_t)128 << 10)
#define READ_SIZE ((size_t)64 << 10)
/* A use is recorded in the file's time, but not so often that each query has to write. */
#define USE_RESOLUTION_S 600
/* What root's folders appear to belong to in a user namespace. */
#define UNMAPPED_USER 65534

struct disk_cache {
	const struct context *context;
	int folder;
	const char *stem; /* of its files' names */
	const char *identity;
};

struct trailer {
	char label[252];
	uint32_t checksum;
};

struct file_name {
	char text[NAME_MAX + 1];
};

static bool is_ours_alone(const struct stat *status)
{
	return status->st_uid == geteuid() && !(status->st_mode & (S_IWGRP | S_IWOTH));
}

/*
 * Makes the folders that are missing, but does not pass through one of another user. Under sudo,
 * HOME may still be the caller's, who could then choose where root writes.
 */
static int open_own_folder(struct arena *arena, const char *path)
{
	const int flags = O_PATH | O_DIRECTORY | O_CLOEXEC;
	struct strings names = text_split(arena, path, "/");
	SCOPED_FD(folder, open(*path == '/' ? "/" : ".", flags));
	struct stat status;

	vec_each(name, &names) {
		int inner;

		if (fstat(folder, &status) ||
		    (status.st_uid && status.st_uid != geteuid() && status.st_uid != UNMAPPED_USER))
			return -1;
		inner = openat(folder, *name, flags);
		if (inner < 0 && errno == ENOENT &&
		    !(mkdirat(folder, *name, 0700) && errno != EEXIST))
			inner = openat(folder, *name, flags);
		close_scoped(&folder);
		folder = inner;
	}
	return fstat(folder, &status) || !is_ours_alone(&status) ? -1 : openat(folder, ".", flags);
}

struct disk_cache *disk_cache_open(const struct context *context, const char *build_id,
				   const char *identity)
{
	const char *path = context->opts.disk_cache;
	struct arena *arena = context->arena;
	int folder;

	if (!path || !*path)
		return NULL;
	folder = open_own_folder(arena, path);
	if (folder < 0) {
		say(context, SDTPROBE_DETAIL,
		    "not using the disk cache: %s cannot be made, or is not this user's alone",
		    path);
		return NULL;
	}
	arena_own_fd(arena, folder);
	return arena_make(arena, struct disk_cache, context, folder,
			  text_format(arena, "%.64s-%016jx", build_id ?: "none",
				      (uintmax_t)stable_hash(identity)),
			  identity);
}

const char *file_identity(struct arena *arena, const struct stat *status)
{
	return text_format(arena, "device %ju inode %ju size %jd changed %jd.%09ld",
			   (uintmax_t)status->st_dev, (uintmax_t)status->st_ino,
			   (intmax_t)status->st_size, (intmax_t)status->st_ctim.tv_sec,
			   status->st_ctim.tv_nsec);
}

static struct file_name name_of(const struct disk_cache *cache, const char *part)
{
	struct file_name name;

	snprintf(name.text, sizeof(name.text), "%s-%s" SUFFIX, cache->stem, part);
	return name;
}

static struct trailer trailer_of(const struct disk_cache *cache, const char *part,
				 uint32_t checksum)
{
	struct trailer trailer = { .checksum = checksum };

	snprintf(trailer.label, sizeof(trailer.label), "sdtprobe disk cache %d, %s of %s, %s",
		 FORMAT_VERSION, part, cache->identity, cache->stem);
	return trailer;
}

/*
 * This reads and does not map. So a bad sector is an error and no SIGBUS, and the pages that the
 * query has no use for do not count as the process's memory.
 */
static bool is_intact(const struct disk_cache *cache, const char *part, int fd, size_t size)
{
	struct trailer stored, expected;
	uint8_t piece[READ_SIZE];
	uint32_t checksum = 0;

	for (size_t at = 0; at < size; at += READ_SIZE) {
		size_t count = MINIMUM(READ_SIZE, size - at);

		if (pread(fd, piece, count, (off_t)at) != (ssize_t)count)
			return false;
		checksum = libdeflate_crc32(checksum, piece, count);
	}
	expected = trailer_of(cache, part, checksum);
	return pread(fd, &stored, sizeof(stored), (off_t)size) == sizeof(stored) &&
	       !memcmp(&stored, &expected, sizeof(stored));
}

/* Gives the size of the content, or 0 if there is none that can be trusted. */
static size_t open_part(const struct disk_cache *cache, const char *part, int *fd)
{
	struct stat status;

	*fd = openat(cache->folder, name_of(cache, part).text,
		     O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	if (*fd < 0 || fstat(*fd, &status) || !S_ISREG(status.st_mode) || !is_ours_alone(&status) ||
	    status.st_size <= (off_t)sizeof(struct trailer) ||
	    !is_intact(cache, part, *fd, status.st_size - sizeof(struct trailer)))
		return 0;
	if (time(NULL) - status.st_mtime > USE_RESOLUTION_S)
		futimens(*fd, NULL);
	return status.st_size - sizeof(struct trailer);
}

struct bytes disk_cache_read(const struct disk_cache *cache, struct arena *arena, const char *part)
{
	SCOPED_FD(fd, -1);
	size_t size = open_part(cache, part, &fd);
	void *at = size ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0) : MAP_FAILED;

	if (at == MAP_FAILED)
		return (struct bytes){};
	arena_own_mapping(arena, at, size);
	return (struct bytes){ at, size };
}

/* A failure may have taken away the memory that was there, so there is no going on. */
static void map_over(struct bytes place, int fd)
{
	if (mmap((void *)place.at, place.size, PROT_READ, MAP_PRIVATE | MAP_FIXED, fd, 0) ==
	    MAP_FAILED)
		out_of_memory();
}

bool disk_cache_map(const struct disk_cache *cache, const char *part, struct bytes place)
{
	SCOPED_FD(fd, -1);

	if (open_part(cache, part, &fd) != place.size)
		return false;
	map_over(place, fd);
	return true;
}

struct stored_part {
	const char *name;
	uint64_t size;
	time_t used;
};

static int by_last_use(const void *a, const void *b)
{
	const struct stored_part *left = a, *right = b;

	return COMPARE(left->used, right->used) ?: strcmp(left->name, right->name);
}

/* The folder may have been chosen badly, so only files with our suffix are ever removed. */
static void shrink_to(const struct disk_cache *cache, uint64_t most)
{
	SCRATCH(scratch, cache->context->arena);
	struct strings names =
		list_folder(scratch, text_format(scratch, "/proc/self/fd/%d", cache->folder));
	struct VEC(struct stored_part) parts = {};
	uint64_t total = 0;
	struct stat status;

	vec_each(name, &names) {
		if (!ends_with(*name, SUFFIX) ||
		    fstatat(cache->folder, *name, &status, AT_SYMLINK_NOFOLLOW))
			continue;
		vec_push(scratch, &parts,
			 (struct stored_part){ *name, status.st_size, status.st_mtime });
		total += status.st_size;
	}
	vec_sort(&parts, by_last_use);
	vec_each(part, &parts)
		if (total > most && !unlinkat(cache->folder, part->name, 0))
			total -= part->size;
}

bool disk_cache_make_room(const struct disk_cache *cache, size_t size)
{
	const struct context *context = cache->context;
	uint64_t limit =
		(uint64_t)MINIMUM(context->opts.disk_cache_mb ?: USUAL_LIMIT_MB, UINT32_MAX) << 20;
	/* This allows for a trailer on each part, if the caller splits the bytes up. */
	uint64_t needed = (uint64_t)size + size / 1024 + sizeof(struct trailer);
	struct statvfs disk;
	struct rlimit largest_file;

	if (needed <= limit)
		shrink_to(cache, limit - needed);
	/* A write past RLIMIT_FSIZE would kill the process. */
	if (needed <= limit && !fstatvfs(cache->folder, &disk) &&
	    needed <= (uint64_t)disk.f_bavail * disk.f_frsize / FREE_SPACE_DIVISOR &&
	    !getrlimit(RLIMIT_FSIZE, &largest_file) && needed <= largest_file.rlim_cur)
		return true;
	say(context, SDTPROBE_DETAIL, "the disk cache in %s has no room for %zu KiB more",
	    context->opts.disk_cache, size >> 10);
	return false;
}

static bool write_part(const struct disk_cache *cache, const char *part, struct bytes content,
		       int *fd)
{
	struct file_name name = name_of(cache, part), unnamed;
	struct trailer trailer;
	uint32_t checksum = 0;

	*fd = openat(cache->folder, ".", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
	for (size_t at = 0; at < content.size; at += WRITE_SIZE) {
		size_t count = MINIMUM(WRITE_SIZE, content.size - at);

		if (!write_all(*fd, content.at + at, count))
			return false;
		checksum = libdeflate_crc32(checksum, content.at + at, count);
	}
	trailer = trailer_of(cache, part, checksum);
	if (!write_all(*fd, &trailer, sizeof(trailer)))
		return false;
	snprintf(unnamed.text, sizeof(unnamed.text), "/proc/self/fd/%d", *fd);
	unlinkat(cache->folder, name.text, 0);
	return !linkat(AT_FDCWD, unnamed.text, cache->folder, name.text, AT_SYMLINK_FOLLOW);
}

void disk_cache_write(const struct disk_cache *cache, const char *part, struct bytes content)
{
	SCOPED_FD(fd, -1);

	write_part(cache, part, content, &fd);
}

bool disk_cache_move(const struct disk_cache *cache, const char *part, struct bytes content)
{
	SCOPED_FD(fd, -1);

	if (!write_part(cache, part, content, &fd))
		return false;
	map_over(content, fd);
	return true;
}

bool disk_cache_get_value(const struct disk_cache *cache, const char *part, void *value,
			  size_t size)
{
	SCOPED_FD(fd, -1);

	return cache && open_part(cache, part, &fd) == size &&
	       pread(fd, value, size, 0) == (ssize_t)size;
}

void disk_cache_put_value(const struct disk_cache *cache, const char *part, const void *value,
			  size_t size)
{
	if (cache && disk_cache_make_room(cache, size))
		disk_cache_write(cache, part, (struct bytes){ value, size });
}
