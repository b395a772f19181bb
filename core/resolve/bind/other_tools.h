/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside resolve/: values that were written as for another tool, or were not meant as values. */
#pragma once

#include "resolve/resolve.h"

/* Gives @error a hint with our form, if @request looks like that. */
MUST_CHECK err_t with_habit_hint(struct resolver *resolver, const struct request *request,
				 err_t error);
