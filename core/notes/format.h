/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Events as text, for the notes and the cache. Documentation/notes.md describes the format. */
#pragma once

#include "base/text.h"
#include "model/event.h"

#define NOTE_SUFFIX ".sdtnote"
#define LARGEST_NOTE ((size_t)32 << 20)

/* Leaves out the events that have no sites. */
const char *note_write(struct arena *arena, const struct events *events);
/*
 * Appends to @events, or adds nothing if the note is damaged or of a later
 * version. Cuts up @text.
 */
bool note_read(struct arena *arena, char *text, struct events *events);
