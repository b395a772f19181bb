/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Explains why the kernel refused a definition. */
#pragma once

#include "engine/tracefs/change.h"

/* What the kernel's error number and its error_log say of a refused site. */
err_t explain_refusal(struct change *change, const struct event *event,
		      const struct event_site *site, int number);
