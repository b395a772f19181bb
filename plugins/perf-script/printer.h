/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Prints one record from the notes that fit it. */
#pragma once

#include <event-parse.h>

#include "notes/store.h"

/* False if no note fits, and the reader should print the record its own way. */
bool print_record(struct text *out, const struct events *noted, struct tep_event *format,
		  const struct tep_record *record);
