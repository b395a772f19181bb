/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The kernel drops a uprobe's record that is larger than a page, and warns as it does so. The
 * traced program decides how long its strings are, so under panic_on_warn it can bring the machine
 * down.
 */
#pragma once

#include "engine/tracefs/tracefs.h"

/* Warns if that can happen with these arguments, as the kernel spells them. Returns whether it did.
 */
bool warn_of_long_strings(const struct tracefs *tracefs, const char *probe, const char *arguments);
