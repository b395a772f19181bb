/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* When a compiler has departed from the calling convention, so that it must not be trusted. */
#pragma once

#include "resolve/spot.h"

/* Whether the arguments are where the convention of the spot's language puts them. */
bool spot_follows_convention(struct spot *spot);
/* The same, and that convention is C's. */
bool uses_c_convention(struct spot *spot);
/* Whether the compiler was free to drop or reorder the function's parameters and its result. */
bool may_have_been_changed(struct spot *spot);
/* For such a function: whether its code shows that it has lost its result. */
bool never_sets_result(struct arena *arena, struct spot *spot);
