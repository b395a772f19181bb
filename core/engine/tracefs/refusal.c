// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Explains why the kernel refused a definition. A write gives only an errno. The kernel puts some
 * reasons in error_log, and the rest are inferred from the errno and from the other definitions.
 */
#include "engine/tracefs/refusal.h"

#include <errno.h>
#include <tracefs.h>

#include "engine/tracefs/spelling.h"

/*
 * The reason in the last entry of error_log, or NULL unless that entry is about @definition. An
 * entry reads "[time] trace_uprobe: error: REASON\n  Command: LINE\n  ^".
 */
static const char *logged_reason(struct arena *arena, const char *definition)
{
	char *entry = tracefs_error_last(NULL);
	const char *reason;

	if (!entry)
		return NULL;
	arena_defer(arena, free, entry);
	reason = strstr(entry, "error: ");
	/* The entry may be somebody else's. Compare only the start, as long commands are cut. */
	if (!reason ||
	    !strstr(entry, text_slice(arena, definition, MINIMUM(strlen(definition), 120))))
		return NULL;
	reason += strlen("error: ");
	return text_slice(arena, reason, strcspn(reason, "\n"));
}

static bool is_same_file(const struct listed_site *listed, const struct probed_file *file)
{
	struct stat status;

	return !stat(listed->place, &status) && status.st_ino == file->inode &&
	       status.st_dev == file->device;
}

/*
 * The kernel wants all uprobes on one instruction to have the same semaphore, or none, and reports
 * a clash only in dmesg. Returns a hint that names the other event, or NULL.
 */
static const char *semaphore_clash(struct change *change, const struct event_site *site)
{
	const struct listed_site *other = NULL;
	struct listed_sites now;

	if (failed(tracefs_list(change->arena, change->tracefs, &now)))
		return NULL;
	/* Take the last, since the first may be one of our own temporary id holders (ids.h). */
	vec_each(each, &now)
		if (each->kind == UPROBE && each->offset.bytes == site->offset.bytes &&
		    each->semaphore.bytes != site->semaphore.bytes &&
		    is_same_file(each, site->file))
			other = each;
	return other ? text_format(change->arena,
				   "%s:%s is on the same instruction, and the two do not agree on "
				   "a marker's semaphore",
				   other->group, other->name)
		     : NULL;
}

static const char *likely_cause(struct change *change, const struct event *event,
				const struct event_site *site, int number)
{
	if (number == ENODEV)
		return "the kernel has run out of event ids: delete some events";
	if (!event->is_kernel)
		return number == EINVAL ? semaphore_clash(change, site) : NULL;
	if (number == EILSEQ)
		return "that place is inside an instruction";
	if (number == EPERM)
		return "kprobes are not allowed while the kernel is in lockdown";
	if (number == EINVAL)
		return "kprobes are not allowed in blacklisted or untraceable code, or on a jump "
		       "label, static call or BUG";
	return NULL;
}

err_t explain_refusal(struct change *change, const struct event *event,
		      const struct event_site *site, int number)
{
	struct arena *arena = change->arena;
	const char *definition = spell_definition(arena, event, site);
	const char *logged = logged_reason(arena, definition),
		   *cause = likely_cause(change, event, site, number);
	err_t error = fail(SDTPROBE_EKERNEL, "the kernel refused %s:%s at %s: %s%s%s%s",
			   event->group, event->name, site->point, logged ?: strerror(number),
			   logged ? " (" : "", logged ? strerror(number) : "", logged ? ")" : "");

	return cause ? with_hint(error, "%s", cause)
		     : with_hint(error, "the definition was: %s", definition);
}
