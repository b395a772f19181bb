// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Keeps the notes in a folder, one file each.
 *
 * Root reads and writes here, and other users must not be able to redirect that or to plant a note.
 * So the path is walked one name at a time, checking who owns each link, and all later work goes
 * through the folder's descriptor.
 */
#include "notes/store.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"

#define DEFAULT_FOLDER "/var/lib/sdtprobe"
/* The folder is pruned when it has more notes or bytes than this. */
#define MOST_NOTES 1000
#define MOST_NOTE_BYTES ((off_t)32 << 20)
#define MOST_LINKS 16

struct stored {
	const char *name;
	struct stat status;
};

struct stored_notes VEC(struct stored);

const char *notes_folder(void)
{
	const char *folder = secure_getenv("SDTPROBE_NOTES");

	return folder && *folder ? folder : DEFAULT_FOLDER;
}

static bool is_ours(const struct stat *status)
{
	return !status->st_uid || status->st_uid == geteuid();
}

/*
 * Moves *fd along @path, following only links that are ours or root's. With @create it makes the
 * folders that are missing. On failure errno is set, to ELOOP for a link that was refused.
 */
static bool walk_path(struct arena *arena, int *fd, const char *path, bool create, int *links_left)
{
	struct strings names = text_split(arena, path, "/");

	if (*path == '/') {
		close_scoped(fd);
		*fd = open("/", O_PATH | O_CLOEXEC);
	}
	vec_each(name, &names) {
		struct stat status;
		int next;

		if (*fd < 0)
			return false;
		if (fstatat(*fd, *name, &status, AT_SYMLINK_NOFOLLOW) &&
		    (!create || errno != ENOENT || (mkdirat(*fd, *name, 0755) && errno != EEXIST) ||
		     fstatat(*fd, *name, &status, AT_SYMLINK_NOFOLLOW)))
			return false;
		if (S_ISLNK(status.st_mode)) {
			const char *target = read_link(
				arena, text_format(arena, "/proc/self/fd/%d/%s", *fd, *name));

			errno = ELOOP;
			if (!is_ours(&status) || !target || !(*links_left)-- ||
			    !walk_path(arena, fd, target, false, links_left))
				return false;
			continue;
		}
		next = openat(*fd, *name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
		close_scoped(fd);
		*fd = next;
	}
	return *fd >= 0;
}

static err_t cannot_open_folder(const char *path, bool create)
{
	bail_out_if_exhausted();
	if (errno == ELOOP)
		return fail(SDTPROBE_EPERMISSION, "%s is reached through another user's link",
			    path);
	return fail_errno("cannot %s %s", create ? "make" : "open", path);
}

err_t open_private_folder(struct arena *arena, const char *path, bool create, int *fd)
{
	SCOPED_FD(at, open(".", O_PATH | O_CLOEXEC));
	int links_left = MOST_LINKS;
	struct stat status;

	/* A user with capabilities could make the default folder, but root would never trust it. */
	if (create && geteuid() && after_prefix(path, DEFAULT_FOLDER) &&
	    !may_access(DEFAULT_FOLDER, F_OK))
		return fail(SDTPROBE_EPERMISSION,
			    DEFAULT_FOLDER " does not exist, and must belong to root");
	if (!walk_path(arena, &at, path, create, &links_left) || fstat(at, &status))
		return cannot_open_folder(path, create);
	if (!is_ours(&status) || (status.st_mode & S_IWOTH) ||
	    ((status.st_mode & S_IWGRP) && status.st_gid != getegid()))
		return fail(SDTPROBE_EPERMISSION, "%s can be written by other users", path);
	*fd = openat(at, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return *fd < 0 ? cannot_open_folder(path, false) : NULL;
}

bool notes_read_file(struct arena *arena, int folder, const char *name, struct events *events)
{
	TEXT(content, arena);
	struct stat status;
	SCOPED_FD(fd, -1);

	if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) || !S_ISREG(status.st_mode))
		return false;
	fd = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0)
		bail_out_if_exhausted();
	return fd >= 0 && !failed(read_fd(arena, fd, name, LARGEST_NOTE, &content)) &&
	       note_read(arena, content.at, events);
}

err_t notes_write_file(struct arena *arena, int folder, const char *name, const char *content)
{
	const char *temporary = text_format(arena, ".new-%d", getpid());
	size_t size = strlen(content);
	SCOPED_FD(fd, -1);
	const char *path;
	int number;

	if (size > LARGEST_NOTE)
		return fail(SDTPROBE_EFILE, "it would be larger than %zu MiB", LARGEST_NOTE >> 20);
	unlinkat(folder, temporary, 0);
	fd = openat(folder, temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
	if (fd >= 0 && write_all(fd, content, size) && !renameat(folder, temporary, folder, name))
		return NULL;
	number = errno;
	unlinkat(folder, temporary, 0);
	path = read_link(arena, text_format(arena, "/proc/self/fd/%d", folder));
	errno = number;
	return fail_errno("cannot write %s in %s", name, path ?: "its folder");
}

static int newest_first(const void *a, const void *b)
{
	const struct timespec *left = &((const struct stored *)a)->status.st_mtim;
	const struct timespec *right = &((const struct stored *)b)->status.st_mtim;

	return COMPARE(right->tv_sec, left->tv_sec) ?: COMPARE(right->tv_nsec, left->tv_nsec);
}

static struct stored_notes list_notes(struct arena *arena, int folder)
{
	struct strings names = list_folder(arena, text_format(arena, "/proc/self/fd/%d", folder));
	struct stored_notes notes = {};

	vec_each(name, &names) {
		struct stored note = { .name = *name };

		if (ends_with(*name, NOTE_SUFFIX) &&
		    !fstatat(folder, *name, &note.status, AT_SYMLINK_NOFOLLOW))
			vec_push(arena, &notes, note);
	}
	vec_sort(&notes, newest_first);
	return notes;
}

/*
 * Reads the newest notes, up to a limit in bytes. With @owner, only ours, root's
 * and that user's.
 */
static void load_folder(struct arena *arena, int folder, const uid_t *owner, struct notes *notes)
{
	struct stored_notes stored = list_notes(arena, folder);
	size_t known = notes->events.count;
	off_t bytes = 0;

	vec_keep(note, &stored, !owner || is_ours(&note->status) || note->status.st_uid == *owner);
	vec_each(note, &stored) {
		bytes += MINIMUM(note->status.st_size, (off_t)LARGEST_NOTE);
		if (bytes < 4 * MOST_NOTE_BYTES)
			notes_read_file(arena, folder, note->name, &notes->events);
	}
	for (size_t i = known; i < notes->events.count; i++) {
		struct event *event = notes->events.at[i];
		void **named = map_place(arena, &notes->by_name,
					 event_key(arena, event->group, event->name));

		if (!*named)
			*named = arena_alloc(arena, 1, sizeof(struct events));
		vec_push(arena, (struct events *)*named, event);
	}
}

void notes_load(struct arena *arena, const char *path, struct notes *notes)
{
	SCOPED_FD(folder, -1);

	if (!failed(open_private_folder(arena, path, false, &folder)))
		load_folder(arena, folder, NULL, notes);
}

void notes_load_beside(struct arena *arena, const char *path, uid_t owner, struct notes *notes)
{
	const char *beside = folder_of(arena, path);
	const char *folders[] = { beside, text_format(arena, "%s/sdtprobe", beside) };

	for (size_t i = 0; i < ARRAY_SIZE(folders); i++) {
		SCOPED_FD(folder, open(folders[i], O_RDONLY | O_DIRECTORY | O_CLOEXEC));

		if (folder >= 0)
			load_folder(arena, folder, &owner, notes);
	}
}

const struct events *notes_named(struct arena *arena, const struct notes *notes, const char *group,
				 const char *name)
{
	static const struct events none;

	return map_get(&notes->by_name, event_key(arena, group, name)) ?: &none;
}

/*
 * Whether the note is the first to describe some live event, and must be kept. Notes come newest
 * first, and @described collects the events seen so far. If older notes on an event were kept too,
 * adding one name again and again would fill the disk.
 */
static bool describes_live_event(struct arena *arena, int folder, const char *name,
				 const struct map *live, struct map *described)
{
	SCRATCH(scratch, arena);
	struct events events = {};
	bool is_needed = false;

	notes_read_file(scratch, folder, name, &events);
	vec_each(event, &events) {
		const char *key = event_key(scratch, (*event)->group, (*event)->name);

		is_needed |= map_get(live, key) && set_add(arena, described, text_copy(arena, key));
	}
	return is_needed;
}

static void prune(struct arena *arena, int folder, const struct map *live)
{
	struct stored_notes stored = list_notes(arena, folder);
	struct map described = {};
	size_t count = 0;
	off_t bytes = 0;

	vec_each(note, &stored)
		bytes += note->status.st_size;
	if (stored.count <= MOST_NOTES && bytes <= MOST_NOTE_BYTES)
		return;
	/*
	 * Pruning reads every note, so go down to three quarters of the limits to make it rare. The
	 * newest note always stays.
	 */
	bytes = 0;
	vec_each(note, &stored) {
		bool is_needed = describes_live_event(arena, folder, note->name, live, &described);

		bytes += note->status.st_size;
		if (count++ && !is_needed &&
		    (count > MOST_NOTES * 3 / 4 || bytes > MOST_NOTE_BYTES / 4 * 3))
			unlinkat(folder, note->name, 0);
	}
}

err_t notes_save(struct arena *arena, const struct events *events, const struct map *live)
{
	SCRATCH(scratch, arena);
	const char *content = note_write(scratch, events);
	SCOPED_FD(folder, -1);

	TRY(open_private_folder(scratch, notes_folder(), true, &folder));
	/* A note is named after its checksum, which is the last column of its text. */
	TRY(notes_write_file(scratch, folder,
			     text_format(scratch, "%.16s" NOTE_SUFFIX, strrchr(content, '\t') + 1),
			     content));
	prune(scratch, folder, live);
	return NULL;
}

const struct event_site *notes_site(struct arena *arena, const struct notes *notes,
				    const char *group, const char *name, const char *kernel_path,
				    struct file_offset offset)
{
	const struct events *named = notes_named(arena, notes, group, name);

	vec_each(event, named) {
		const struct event_site *site =
			vec_find(each, &(*event)->sites,
				 each->offset.bytes == offset.bytes &&
					 equal(each->file->kernel_path, kernel_path));

		if (site)
			return site;
	}
	return NULL;
}

const char *file_staleness(const struct probed_file *file)
{
	struct stat status;

	if (!file->reach)
		return NULL;
	/* A path through /proc/PID goes when the process ends, which says nothing of the file. */
	if (stat(file->reach, &status))
		return errno == ENOENT && equal(file->reach, file->path)
			       ? "the file has been deleted or moved"
			       : NULL;
	if (status.st_ino != file->inode || status.st_dev != file->device)
		return "the file has been replaced, and the probe stays on the old one";
	if ((uint64_t)status.st_size != file->size ||
	    nanoseconds(status.st_mtim) != file->modified_ns)
		return "the file has changed, and the probe may corrupt it: delete the probe";
	return NULL;
}
