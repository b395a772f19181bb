/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Warns of probes whose strings can panic the kernel.
 *
 * The kernel drops a uprobe's record that is larger than a page, with a WARN_ON_ONCE(). The traced
 * program decides how long its strings are, so under panic_on_warn it can bring the machine down.
 */
#pragma once

#include "engine/tracefs/tracefs.h"

/*
 * Warns if @arguments, as the kernel spells them, hold a string of unbounded length. Returns
 * whether it did. The caller checks that this kernel panics on a warning.
 */
bool warn_of_long_strings(const struct tracefs *tracefs, const char *probe, const char *arguments);
