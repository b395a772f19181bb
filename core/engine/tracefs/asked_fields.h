/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Values that are asked of an event which somebody else has made, live or in a recording. */
#pragma once

#include "engine/tracefs/decoder.h"
#include "resolve/bind/event_fields.h"

/* Whether it is at the return of a function or a system call. */
bool is_return_format(struct tep_event *format);

/* What bind_to_events() needs to know of it. @noted may be NULL. */
struct event_fields fields_to_ask(struct arena *arena, const struct record_layout *own,
				  struct tep_event *format, const struct event *noted);

/* A layout of the same records as @own, whose hits have the values that @site was bound to. */
struct record_layout layout_as_asked(struct arena *arena, const struct record_layout *own,
				     struct tep_event *format, const struct event *noted,
				     const struct site *site);
