/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside resolve/: one requested argument at one spot. */
#pragma once

#include "resolve/spot.h"

/* Follows the request's steps from @value, which may have no type. */
err_t fetch_value(struct resolver *resolver, struct spot *spot, const struct request *request,
		  const struct variable *value, struct argument *argument);
/* Raw text, $argN, $retval and $caller. */
err_t fetch_raw(struct resolver *resolver, struct spot *spot, const struct request *request,
		struct argument *argument);
/* A marker's operand, from 1, with the type that its note gives. */
err_t marker_argument(struct resolver *resolver, struct spot *spot, uint64_t number,
		      struct variable *value);
/* Replaces link-time addresses, and checks the argument against the kernel. */
err_t finish_argument(struct resolver *resolver, struct spot *spot, struct argument *argument);
