/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where the calls of an inlined function begin. */
#pragma once

#include "resolve/spot.h"

/* Replaces the listed entries of inlined copies with the places that each call passes once. */
void move_to_call_starts(struct resolver *resolver, struct subject *subject);
