/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What follows a value's colon: x:u32, name:string, flags:b3@2/32, bytes:x8[16]. */
#pragma once

#include "model/display.h"
#include "model/storage.h"
#include "syntax/term.h"

/* Whatever it leaves at 0 comes from the value's type in the source. */
struct type_suffix {
	struct storage storage;
	enum display_kind display;
};

err_t parse_type_suffix(const char *text, struct type_suffix *suffix);
