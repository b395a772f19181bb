/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the BPF engine can capture, and the reason for what it cannot. */
#pragma once

#include "model/engine.h"

/*
 * The shape by which capture->value is recorded and shown. In it the parts that cannot be had are
 * unavailable, and capture->caveat says so. Fails if that is all of them.
 */
err_t capturable_shape(struct arena *arena, struct capture *capture, struct shape *kept);
/* Whether generated code can work the number out. The rest is possible only in user space. */
bool is_computable_in_kernel(const struct expr *expr);
