/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sizes and makes the ring and the maps of a trace, once its handlers say what they need. */
#pragma once

#include "engine/bpf/source.h"

err_t make_source_maps(struct bpf_source *source, const struct stops *stops,
		       const struct sdtprobe_trace_opts *opts);
