/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Prints one record of a recording, with the help of the notes on its event. */
#pragma once

#include <event-parse.h>

#include "notes/store.h"

/*
 * Appends the record's values and place to @out, as in "n=3 [work+0x0]". @noted are all the noted
 * events of its name. False if none fits, and the reader should print the record its own way.
 */
bool print_record(struct text *out, const struct events *noted, struct tep_event *format,
		  const struct tep_record *record);
