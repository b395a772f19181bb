/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A record seen as a small copy of the machine: some numbers, and some stretches of memory at
 * known addresses. A formula's expressions are interpreted against it.
 *
 * A BPF program says which of its reads failed. But a uprobe event records a failed read as zeroes,
 * a kprobe event as whatever was in the buffer, and neither says so. A page is readable as a whole,
 * though, and each stretch's address is known. So there a read is judged in this order:
 *
 *	1. It failed if no memory can be at that address, as in the first page.
 *	2. For a uprobe, it is good if any byte that was recorded from its page is not zero.
 *	3. A witness decides. That is a string from the same page, which the kernel does record as
 *	   having failed.
 *	4. Otherwise the bytes are taken to be real. If the pointer was one that the language does
 *	   not vouch for, the value is marked as unverified.
 */
#pragma once

#include "base/map.h"
#include "model/datum.h"
#include "model/event.h"

/* The bytes that were captured for one field. None at all means that it could not be read. */
struct raw_value {
	struct bytes bytes;
	bool big_endian;
};

static inline uint64_t raw_number(struct raw_value value)
{
	struct reader reader = reader_of(value.bytes, value.big_endian);

	return read_number(&reader, MINIMUM(value.bytes.size, 8));
}

/* Memory that was read in full, or that could not be read. */
struct logged_read {
	uint64_t address;
	struct bytes bytes; /* of a failure, only the size */
	bool has_failed;
};

struct logged_reads VEC(struct logged_read);

/* One record. */
struct recorded {
	const struct fields *fields;
	const struct raw_value *values; /* one for each field */
	uint64_t site_address;		/* at run time */
	bool is_kernel;
	uint32_t pid, tid;
	const struct logged_reads *reads; /* in place of a formula's memory; or NULL */
	const struct call_so_far *call;	  /* or NULL */
};

struct snapshot {
	struct arena *arena;
	const struct recorded *recorded;
	struct VEC(struct stretch *) stretches;
	struct map verdicts; /* on the pages that have been judged */
	uint64_t element;    /* the value of EXPR_ELEMENT */
	enum datum_kind failure;
	bool is_in_doubt; /* a read has come to the last step above; the caller resets this */
};

struct snapshot snapshot_of(struct arena *arena, const struct recorded *recorded,
			    const struct formula *formula);
/* If it is false, *failure says whether something faulted, is unavailable, or was not recorded. */
bool snapshot_evaluate(struct snapshot *snapshot, const struct expr *expr, uint64_t *value,
		       enum datum_kind *failure);
/* As many of the @size bytes at @address as were recorded. If that is none, *failure says why. */
struct bytes snapshot_bytes(struct snapshot *snapshot, uint64_t address, size_t size,
			    enum datum_kind *failure);
/* Whether the record itself says that the byte at @address could not be read. */
bool snapshot_has_fault(const struct snapshot *snapshot, uint64_t address);
/* Whether all those bytes were recorded. */
bool snapshot_has(const struct snapshot *snapshot, uint64_t address, size_t size);
/* Judges the read of those bytes for @load, as above. False if it failed. */
bool snapshot_vouch(struct snapshot *snapshot, const struct expr *load, uint64_t address,
		    size_t size);
