/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A datum is one value at one hit: typed, with its parts, and not yet text. */
#pragma once

#include "base/reader.h"
#include "model/display.h"
#include "sdtprobe.h"

enum datum_kind {
	DATUM_SCALAR,
	DATUM_TEXT,
	DATUM_SEQUENCE,
	DATUM_RECORD,
	DATUM_VARIANT,	 /* label, with one part: a sequence or a record of the variant's fields */
	DATUM_INTERFACE, /* label is the type of its one part */
	DATUM_NOTHING,	 /* label is what the language calls that */
	DATUM_BACKTRACE, /* it is yet to be made, from the hit's stack */

	/* These stand where there should be a value: */
	DATUM_FAULT,	   /* its memory could not be read, or it was divided by 0 */
	DATUM_UNAVAILABLE, /* it was known beforehand that this part cannot be had */
	DATUM_OMITTED,	   /* it lies past a limit */
};

struct datum {
	enum datum_kind kind;
	bool is_cut;	    /* it has more bytes or parts than these */
	unsigned int flaws; /* enum sdtprobe_flaw, of itself and of all its parts */
	const char *name;   /* as a value or a member; else NULL */
	const char *label;
	const struct display *display; /* of a scalar */
	uint64_t bits, high;	       /* high is for one of 128 bits */
	struct bytes text;
	struct VEC(struct datum) parts;
};

struct data VEC(struct datum);
