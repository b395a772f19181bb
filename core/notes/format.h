/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Events as text, for the notes and the cache. Documentation/notes.md describes the format. */
#pragma once

#include "base/text.h"
#include "model/event.h"

#define NOTE_SUFFIX ".sdtnote"
#define LARGEST_NOTE ((size_t)32 << 20)

/* The text of a note on @events. Those that have no sites are left out. */
const char *note_write(struct arena *arena, const struct events *events);
/*
 * Appends the events of a note to @events. Returns false, and adds nothing, if the note is damaged
 * or of a later version. @text is cut up in place, and the events point into it.
 */
bool note_read(struct arena *arena, char *text, struct events *events);
