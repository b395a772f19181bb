/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Lists what can be probed: functions (-F), markers (-S), lines (-L) and variables (-V). Each calls
 * @each for every item. Names are spelt so that they can be given back in a probe.
 */
#pragma once

#include "resolve/resolver.h"

err_t browse_functions(struct resolver *resolver, const struct sdtprobe_list_opts *opts,
		       sdtprobe_function_fn *each, void *data);
err_t browse_markers(struct resolver *resolver, const struct sdtprobe_list_opts *opts,
		     sdtprobe_marker_fn *each, void *data);
err_t browse_lines(struct resolver *resolver, const char *range, sdtprobe_line_fn *each,
		   void *data);
err_t browse_variables(struct resolver *resolver, const char *point,
		       const struct sdtprobe_list_opts *opts, sdtprobe_scope_fn *each, void *data);
