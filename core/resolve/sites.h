/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From the spots of one subject to its sites. */
#pragma once

#include "resolve/spot.h"

/*
 * Binds the probe's values at each spot, and finds a safe instruction for it. A copy that cannot be
 * probed is left out with a warning, as long as some other can.
 */
err_t make_sites(struct resolver *resolver, const struct subject *subject, struct sites *sites);
