// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The libtraceevent plugin that shows our events readably in perf script, trace-cmd report and
 * KernelShark. This file registers the handlers, and printer.c prints the records.
 *
 * These readers load plugins before they know the recording's events, and a handler is for one
 * exact name. So a handler is registered for every name in the notes: those beside the recording,
 * which may have come from another machine, and those of this system.
 *
 * perf 6.1 has a private libtraceevent, and exports only 24 of its symbols to plugins. The plugin
 * must use no others, and must not be linked to that library itself.
 */
#include <trace-seq.h>

#include "base/file.h"
#include "printer.h"

#define EXPORTED __attribute__((visibility("default")))
/* What a handler returns to have the reader print the record in its own way. */
#define USE_STOCK_OUTPUT 1

/* The notes on one name. Those beside the recording win, if one of them fits. */
struct handler {
	const char *group, *name;
	const struct events *beside, *system;
};

/* The state for one tep_handle. A reader may have several recordings open. */
struct plugin {
	struct plugin *next;
	struct tep_handle *tep;
	struct arena *arena;
	struct notes beside, system;
	struct VEC(struct handler *) handlers;
};

static struct plugin *loaded;

static int print_event(struct trace_seq *sequence, struct tep_record *record,
		       struct tep_event *format, void *data)
{
	const struct handler *handler = data;
	struct arena *volatile arena = NULL;
	volatile bool is_printed = false;

	sdtprobe_error_free(guarded(({
		TEXT(out, arena = arena_new());

		is_printed = print_record(&out, handler->beside, format, record) ||
			     print_record(&out, handler->system, format, record);
		if (is_printed)
			trace_seq_puts(sequence, text_string(&out));
		NULL;
	})));
	arena_free(arena);
	return is_printed ? 0 : USE_STOCK_OUTPUT;
}

/*
 * Guesses the path of the recording, and fills in @status for it. Nothing tells a plugin what is
 * being read, so this looks at the reader's command line: for -i or --input, else for a word that
 * names a file, else for the default files. Only the path's folder is used, so "trace.dat" does
 * for perf.data too.
 */
static const char *recording_path(struct arena *arena, struct stat *status)
{
	const char *found = NULL, *before = "";
	TEXT(words, arena);

	if (failed(read_file(arena, "/proc/self/cmdline", &words)))
		words.count = 0;
	for (const char *word = words.at; words.count && word < words.at + words.count;
	     word += strlen(word) + 1) {
		const char *attached = after_prefix(word, "--input=") ?: after_prefix(word, "-i");

		if (attached && *attached)
			found = attached;
		else if (equal(before, "-i") || equal(before, "--input") ||
			 (!found && word > words.at && !stat(word, status) &&
			  S_ISREG(status->st_mode)))
			found = word;
		before = word;
	}
	if (found)
		return stat(found, status) ? NULL : found;
	return !stat("trace.dat", status) || !stat("perf.data", status) ? "trace.dat" : NULL;
}

/* Registers a handler for each event in @notes whose name is not yet in @seen. */
static void register_notes(struct plugin *plugin, const struct notes *notes, struct map *seen)
{
	vec_each(event, &notes->events) {
		const char *group = (*event)->group, *name = (*event)->name;
		struct handler *handler;

		if (!set_add(plugin->arena, seen, event_key(plugin->arena, group, name)))
			continue;
		handler = arena_make(plugin->arena, struct handler, group, name,
				     notes_named(plugin->arena, &plugin->beside, group, name),
				     notes_named(plugin->arena, &plugin->system, group, name));
		vec_push(plugin->arena, &plugin->handlers, handler);
		tep_register_event_handler(plugin->tep, -1, group, name, print_event, handler);
	}
}

static err_t load(struct tep_handle *tep)
{
	struct arena *arena = arena_new();
	struct map seen = {};
	struct stat status;
	const char *recording;

	loaded = arena_make(arena, struct plugin, .next = loaded, .tep = tep, .arena = arena);
	recording = recording_path(arena, &status);
	if (recording)
		notes_load_beside(arena, recording, status.st_uid, &loaded->beside);
	notes_load(arena, notes_folder(), &loaded->system);
	register_notes(loaded, &loaded->beside, &seen);
	register_notes(loaded, &loaded->system, &seen);
	return NULL;
}

EXPORTED int TEP_PLUGIN_LOADER(struct tep_handle *tep);
EXPORTED void TEP_PLUGIN_UNLOADER(struct tep_handle *tep);

int TEP_PLUGIN_LOADER(struct tep_handle *tep)
{
	sdtprobe_error_free(guarded(load(tep)));
	return 0;
}

void TEP_PLUGIN_UNLOADER(struct tep_handle *tep)
{
	for (struct plugin **link = &loaded; *link; link = &(*link)->next) {
		struct plugin *plugin = *link;

		if (plugin->tep != tep)
			continue;
		/*
		 * The library searches its list from the newest handler. Removing them in that
		 * order keeps this from taking quadratic time.
		 */
		for (size_t i = plugin->handlers.count; i--;) {
			struct handler *handler = plugin->handlers.at[i];

			tep_unregister_event_handler(tep, -1, handler->group, handler->name,
						     print_event, handler);
		}
		*link = plugin->next;
		arena_free(plugin->arena);
		return;
	}
}
