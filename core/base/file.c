// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LARGEST_TEXT_FILE ((size_t)256 << 20)

void close_scoped(void *fd)
{
	int saved = errno, *number = fd;

	if (*number >= 0)
		close(*number);
	*number = -1;
	errno = saved;
}

bool may_access(const char *path, int mode)
{
	struct stat status;

	return mode == F_OK ? !stat(path, &status) : !faccessat(AT_FDCWD, path, mode, AT_EACCESS);
}

/* An O_PATH descriptor, which names the file without opening it; or -1, with errno set. */
static int open_path_only(int root, const char *path)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT };
	int fd = root == OUR_ROOT ? open(path, O_PATH | O_CLOEXEC)
				  : (int)syscall(SYS_openat2, root, path, &how, sizeof(how));

	if (fd < 0)
		bail_out_if_exhausted();
	return fd;
}

err_t check_other_roots(void)
{
	SCOPED_FD(located, open_path_only(AT_FDCWD, "/"));

	/* An old kernel answers ENOSYS. A seccomp filter may answer that, or EPERM. */
	if (located >= 0 || (errno != ENOSYS && errno != EPERM))
		return NULL;
	return with_hint(
		fail(SDTPROBE_EKERNEL,
		     "the system call openat2 is not available, and paths cannot be kept "
		     "inside another root without it"),
		"it came with Linux 5.6; on a later kernel, a seccomp filter is refusing it");
}

static const char *kind_of(mode_t mode)
{
	if (S_ISDIR(mode))
		return "a folder";
	if (S_ISFIFO(mode))
		return "a FIFO";
	return S_ISSOCK(mode) ? "a socket" : "a device";
}

/* The type of the file system that holds as much of @path as can be reached. */
static unsigned long file_system_on_way_to(int root, const char *path)
{
	struct statfs system;
	char reached[PATH_MAX];

	snprintf(reached, sizeof(reached), "%s", path);
	for (char *end = strchr(reached, '\0'); end; end = strrchr(reached, '/')) {
		SCOPED_FD(located, (*end = '\0', open_path_only(root, reached)));

		if (located >= 0)
			return fstatfs(located, &system) ? 0 : system.f_type;
	}
	return 0;
}

/*
 * The error for the failure in errno. FUSE and NFS can refuse even root, and the file's own
 * permissions do not show why, so those cases are explained.
 */
static err_t cannot_open(int root, const char *path)
{
	unsigned long system;
	int number = errno;

	bail_out_if_exhausted();
	system = number == EACCES ? file_system_on_way_to(root, path) : 0;
	if (system == FUSE_SUPER_MAGIC && !geteuid())
		return with_hint(
			fail(SDTPROBE_EPERMISSION,
			     "cannot open %s: it is on another user's FUSE mount, which the "
			     "kernel closes even to root",
			     path),
			"have its owner mount it with allow_other, or run and probe a copy");
	if (system == NFS_SUPER_MAGIC && !geteuid())
		return with_hint(fail(SDTPROBE_EPERMISSION,
				      "cannot open %s: its NFS server refuses root", path),
				 "make it readable by all, or run and probe a copy");
	errno = number;
	return fail_errno("cannot open %s", path);
}

err_t open_regular(int root, const char *path, int *fd)
{
	SCOPED_FD(located, open_path_only(root, path));
	struct stat status;
	char fd_path[32];

	if (located < 0 || fstat(located, &status))
		return cannot_open(root, path);
	if (!S_ISREG(status.st_mode))
		return fail(SDTPROBE_EFILE, "%s is %s, not a regular file", path,
			    kind_of(status.st_mode));
	/*
	 * Going through /proc opens the very file that was checked, even if the path has changed.
	 */
	snprintf(fd_path, sizeof(fd_path), "/proc/self/fd/%d", located);
	*fd = open(fd_path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	/* A build chroot may have no /proc. */
	if (*fd < 0 && errno == ENOENT && root == OUR_ROOT)
		*fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	return *fd < 0 ? cannot_open(root, path) : NULL;
}

bool exists_in_root(int root, const char *path)
{
	SCOPED_FD(located, open_path_only(root, path));

	return located >= 0;
}

const char *read_link(struct arena *arena, const char *path)
{
	char target[PATH_MAX];
	ssize_t length = readlink(path, target, sizeof(target));

	return length > 0 ? text_slice(arena, target, length) : NULL;
}

static const char *path_of_fd(struct arena *arena, int fd)
{
	return read_link(arena, text_format(arena, "/proc/self/fd/%d", fd));
}

const char *real_path(struct arena *arena, int root, const char *path)
{
	const char *found, *prefix, *inside;
	char resolved[PATH_MAX];
	SCOPED_FD(located, -1);

	if (root == OUR_ROOT)
		return realpath(path, resolved) ? text_copy(arena, resolved) : path;
	located = open_path_only(root, path);
	found = path_of_fd(arena, located);
	prefix = path_of_fd(arena, root);
	if (!found || !prefix)
		return path;
	/* The links in /proc show paths from our root, so the other root's own path is cut off. */
	inside = after_prefix(found, prefix);
	return inside && *inside == '/' ? inside : found;
}

err_t read_fd(struct arena *arena, int fd, const char *name, size_t limit, struct text *content)
{
	struct stat status;
	ssize_t count;

	*content = (struct text){ .arena = arena };
	/* The size is only a first guess: files in /proc and tracefs report 0. */
	if (!fstat(fd, &status) && (size_t)status.st_size <= limit)
		vec_reserve(arena, content, status.st_size + 2048);
	do {
		vec_reserve(arena, content, content->count + 1024);
		count = read(fd, content->at + content->count, content->room - content->count - 1);
		if (count < 0 && errno != EINTR)
			return fail_errno("cannot read %s", name);
		content->count += MAXIMUM(count, 0);
		if (content->count > limit)
			return fail(SDTPROBE_EFILE, "%s is larger than %zu MiB", name, limit >> 20);
	} while (count);
	content->at[content->count] = '\0';
	return NULL;
}

err_t read_file(struct arena *arena, const char *path, struct text *content)
{
	SCOPED_FD(fd, -1);

	TRY(open_regular(OUR_ROOT, path, &fd));
	return read_fd(arena, fd, path, LARGEST_TEXT_FILE, content);
}

char *try_read_in_root(struct arena *arena, int root, const char *path)
{
	TEXT(content, arena);
	SCOPED_FD(fd, -1);

	return failed(open_regular(root, path, &fd)
			      ?: read_fd(arena, fd, path, LARGEST_TEXT_FILE, &content))
		       ? NULL
		       : content.at;
}

char *try_read_file(struct arena *arena, const char *path)
{
	return try_read_in_root(arena, OUR_ROOT, path);
}

bool write_all(int fd, const void *bytes, size_t count)
{
	for (size_t done = 0; done < count;) {
		ssize_t written = write(fd, (const char *)bytes + done, count - done);

		if (written < 0 && errno != EINTR)
			return false;
		done += MAXIMUM(written, 0);
	}
	return true;
}

static void close_folder(void *folder)
{
	if (folder)
		closedir(folder);
}

struct strings list_folder(struct arena *arena, const char *path)
{
	struct strings names = {};
	DIR *folder = opendir(path);
	ON_SCOPE_EXIT(folder, close_folder, folder);

	if (!folder) {
		bail_out_if_exhausted();
		return names;
	}
	for (struct dirent *entry; (entry = readdir(folder));)
		if (!equal(entry->d_name, ".") && !equal(entry->d_name, ".."))
			vec_push(arena, &names, text_copy(arena, entry->d_name));
	strings_sort_unique(&names);
	return names;
}

char *next_line(char **rest)
{
	return *rest && **rest ? strsep(rest, "\n") : NULL;
}

bool same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

struct strings words_in_file(struct arena *arena, const char *path)
{
	return text_split(arena, try_read_file(arena, path) ?: "", " \n");
}
