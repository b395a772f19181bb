/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Hints for values that were written as for bpftrace, or were meant as a second probe. */
#pragma once

#include "resolve/resolver.h"

/* Gives @error a hint with our form, if the variable @name that was not found is one of theirs. */
MUST_CHECK err_t with_hint_for_builtin(const struct resolver *resolver, const char *name,
				       err_t error);
/* The same for a whole value, which may have other such forms too. */
MUST_CHECK err_t with_hint_for_other_tools(struct resolver *resolver, const struct request *request,
					   err_t error);
