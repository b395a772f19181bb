/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which source lines a point means: FILE:LINE, FUNCTION:N, or those that match a pattern. */
#pragma once

#include "resolve/spot.h"

err_t find_file_lines(struct resolver *resolver, struct subjects *subjects);
/* Replaces the entries of a function with the spots of its line or pattern. */
err_t move_to_lines(struct resolver *resolver, struct subject *subject);
