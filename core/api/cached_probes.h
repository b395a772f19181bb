/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside api/: when a probe is answered from the cache, and what may be kept there. */
#pragma once

#include "model/event.h"
#include "resolve/resolve.h"

/* What the events of resolver->spec are kept under. */
const char *cache_key(const struct resolver *resolver);
/* Gives no events if the probe is not there, or can be resolved afresh. */
err_t take_from_cache(struct resolver *resolver, struct events *events);
/* Adds a hint to @error if the cache has the probe for another build of the file. */
err_t mention_other_builds(struct resolver *resolver, err_t error);
err_t check_cacheable(const struct resolver *resolver, const struct events *events);
