/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Hints for values that were written as for bpftrace, or were meant as a second probe. */
#pragma once

#include "resolve/resolver.h"

/* Gives @error a hint with our form, if @request looks like that. */
MUST_CHECK err_t with_hint_for_other_tools(struct resolver *resolver, const struct request *request,
					   err_t error);
