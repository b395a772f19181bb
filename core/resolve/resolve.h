/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From a probe's syntax tree and its targets to a plan. */
#pragma once

#include "resolve/resolver.h"

/* Plans the events of resolver->spec, and hands those of each function to resolver->engine. */
err_t resolve_probe(struct resolver *resolver);
