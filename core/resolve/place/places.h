/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The first step of resolving: from the point of a probe to its spots. */
#pragma once

#include "resolve/spot.h"

/* One subject for each function or marker that the point names, with the spots of its entries. */
err_t find_subjects(struct resolver *resolver, struct subjects *subjects);
/* Applies the point's offset, line or pattern to those. %return is left to move_to_returns(). */
err_t refine_subject(struct resolver *resolver, struct subject *subject);
