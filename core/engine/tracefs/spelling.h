/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How the kernel spells definitions, and its limits. Nothing here does I/O. */
#pragma once

#include "engine/tracefs/abilities.h"
#include "model/event.h"

#define LONGEST_EVENT_NAME 63
#define LONGEST_FIELD_NAME 32
#define MOST_FIELDS 128

const char *spell_storage(struct arena *arena, const struct storage *storage);
/* How many +OFFSET(...) are written around one another. */
unsigned int fetch_nesting(const struct fetch *fetch);
/* Fails if the kernel would not take the fetch with that storage. */
err_t spell_fetch(struct arena *arena, struct fetch_limits limits, const struct fetch *fetch,
		  const struct storage *storage, const char **text);
/* Whether a fetch gives a whole register's worth, which can be stored at any width. */
bool fetch_is_widenable(const char *text);
const char *spell_constant(struct arena *arena, uint64_t number);

/* "name=fetch:type ..." */
const char *spell_arguments(struct arena *arena, const struct event *event,
			    const struct site *site);
const char *spell_definition(struct arena *arena, const struct event *event,
			     const struct site *site);
/* The limits on a whole event, and that nothing in it could end or extend a command. */
err_t check_event(struct arena *arena, const struct event *event);

/* Whether the kernel's parser, which has no quoting, can take this path. */
bool is_plain_path(const char *path);
/* A C identifier of at most @limit characters, made from @name and ending in @suffix. */
const char *clean_name(struct arena *arena, const char *name, const char *suffix, size_t limit);
bool is_reserved_field(const char *name);
