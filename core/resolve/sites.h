/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From the spots of one subject to its sites. */
#pragma once

#include "resolve/bind/call_values.h"

/*
 * Binds the probe's values at each spot, and finds a safe instruction for it. A copy that cannot be
 * probed is left out with a warning, as long as some other can.
 *
 * Where calls are paired, @call has their ends, and is otherwise NULL. The starts must be made
 * first, and are added to it.
 */
err_t make_sites(struct resolver *resolver, const struct subject *subject, struct call_spots *call,
		 struct sites *sites);
