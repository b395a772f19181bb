/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Opening and reading files whose paths cannot be trusted, here or inside a container.
 *
 * A parameter called @root is the folder that stands for "/" while a path is resolved: either
 * OUR_ROOT, or a descriptor of another process's root folder.
 */
#pragma once

#include <sys/stat.h>

#include "base/error.h"
#include "base/text.h"

/* Closes the int that @fd points to, unless it is negative, and makes it -1. Preserves errno. */
void close_scoped(void *fd);
/* Declares a descriptor that is closed at the end of the block. It may be assigned later. */
#define SCOPED_FD(name, value) \
	int name = (value);    \
	ON_SCOPE_EXIT(name, close_scoped, &name)

/* Like access(), but honours the capabilities of a user other than root, which that ignores. */
bool may_access(const char *path, int mode);

/* The @root that resolves paths in the ordinary way. */
#define OUR_ROOT (-1)

/* Any other root needs openat2(). Fails, with the reason, if that system call is not available. */
err_t check_other_roots(void);

/*
 * Opens a regular file for reading. Anything else is refused without being opened, since that
 * can block or act on a device. Symbolic links cannot leave @root.
 */
err_t open_regular(int root, const char *path, int *fd);
bool exists_in_root(int root, const char *path);
/* Where @path leads, as seen from within @root; @path itself if it leads nowhere. */
const char *real_path(struct arena *arena, int root, const char *path);
/* A link's target, or NULL. */
const char *read_link(struct arena *arena, const char *path);

/* Reads to the end, and adds a NUL. More than @limit bytes is an error. @name is for messages. */
err_t read_fd(struct arena *arena, int fd, const char *name, size_t limit, struct text *content);
err_t read_file(struct arena *arena, const char *path, struct text *content);
/* The file's text, or NULL if it cannot be read. */
char *try_read_file(struct arena *arena, const char *path);
char *try_read_in_root(struct arena *arena, int root, const char *path);
/* False, with errno set, on failure. */
bool write_all(int fd, const void *bytes, size_t count);

/* The names in a folder, sorted and without "." and ".."; none if it cannot be read. */
struct strings list_folder(struct arena *arena, const char *path);
/* Cuts the next line off *rest, in place. NULL at the end, or if *rest is NULL. */
char *next_line(char **rest);
bool same_file(const struct stat *a, const struct stat *b);
/* Split at blanks and newlines. None if the file cannot be read. */
struct strings words_in_file(struct arena *arena, const char *path);
