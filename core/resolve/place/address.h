/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Places given as a number: 0xADDRESS, and FUNCTION+OFFSET. */
#pragma once

#include "resolve/spot.h"

err_t find_address(struct resolver *resolver, struct subjects *subjects);
/* From the entry of a function. */
err_t move_by_offset(struct resolver *resolver, struct subject *subject);
