// SPDX-License-Identifier: LGPL-2.1-or-later
#include "model/snapshot.h"

#include "model/interpreter.h"

/* No architecture has smaller pages. Where they are larger, there is only less proof. */
#define PAGE_SIZE 4096
/* Programs get no higher addresses, unless they ask for them or tag them. */
#define USUAL_ADDRESS_BITS 48

struct stretch {
	uint64_t address;
	size_t field;
	struct raw_value value;
	unsigned int unit; /* how many bytes the kernel read at a time */
	bool has_failed, is_witness;
};

/* The top page holds the kernel's error pointers, and its poisons begin with 0xdead. */
static bool can_be_memory(const struct snapshot *snapshot, uint64_t address)
{
	if (address + PAGE_SIZE < 2 * (uint64_t)PAGE_SIZE || is_no_address(address))
		return false;
	return !snapshot->recorded->is_kernel || !(address >> 56) || address >> 60 == 0xf ||
	       is_static_address(address);
}

static const struct stretch *stretch_at(const struct snapshot *snapshot, uint64_t address)
{
	const struct stretch *best = NULL;

	vec_each(each, &snapshot->stretches) {
		const struct stretch *stretch = *each;

		if (!stretch->is_witness &&
		    address - stretch->address < stretch->value.bytes.size &&
		    (!best || (best->has_failed && !stretch->has_failed)))
			best = stretch;
	}
	return best;
}

/* Copies the bytes to @copy, if that is not NULL, and returns how many there are. */
static size_t gather(const struct snapshot *snapshot, uint64_t address, size_t size, uint8_t *copy)
{
	size_t done = 0;

	while (done < size) {
		const struct stretch *stretch = stretch_at(snapshot, address + done);
		size_t skipped, taken;

		if (!stretch || stretch->has_failed)
			break;
		skipped = address + done - stretch->address;
		taken = MINIMUM(size - done, stretch->value.bytes.size - skipped);
		if (copy)
			memcpy(copy + done, stretch->value.bytes.at + skipped, taken);
		done += taken;
	}
	return done;
}

static enum datum_kind why_missing(const struct snapshot *snapshot, uint64_t address)
{
	const struct stretch *stretch = stretch_at(snapshot, address);

	return (stretch && stretch->has_failed) || !can_be_memory(snapshot, address)
		       ? DATUM_FAULT
		       : DATUM_OMITTED;
}

bool snapshot_has_fault(const struct snapshot *snapshot, uint64_t address)
{
	const struct stretch *stretch = stretch_at(snapshot, address);

	return snapshot->recorded->reads && stretch && stretch->has_failed;
}

bool snapshot_has(const struct snapshot *snapshot, uint64_t address, size_t size)
{
	return gather(snapshot, address, size, NULL) == size;
}

struct bytes snapshot_bytes(struct snapshot *snapshot, uint64_t address, size_t size,
			    enum datum_kind *failure)
{
	uint8_t *copy;

	size = gather(snapshot, address, size, NULL);
	copy = arena_alloc(snapshot->arena, size + 1, 1);
	if (!size)
		*failure = why_missing(snapshot, address);
	return (struct bytes){ copy, gather(snapshot, address, size, copy) };
}

static bool has_set_byte(const struct stretch *stretch, uint64_t start, uint64_t size)
{
	const struct bytes *bytes = &stretch->value.bytes;
	uint64_t first = start > stretch->address ? start - stretch->address : 0;

	for (uint64_t i = first; i < bytes->size && stretch->address + i - start < size; i++)
		if (bytes->at[i])
			return true;
	return false;
}

/* If a pointer on its way fails, some kernels leave a string with the place of the next one. */
static bool was_read(const struct snapshot *snapshot, const struct stretch *witness)
{
	const struct recorded *recorded = snapshot->recorded;

	for (size_t i = witness->field + 1; i < recorded->fields->count; i++)
		if (recorded->values[i].bytes.size &&
		    recorded->values[i].bytes.at == witness->value.bytes.at)
			return false;
	return witness->value.bytes.size;
}

enum verdict {
	PAGE_UNPROVEN,
	PAGE_READ,
	PAGE_FAILED
};

static enum verdict judge_afresh(const struct snapshot *snapshot, uint64_t page)
{
	enum verdict verdict = PAGE_UNPROVEN;

	if (!can_be_memory(snapshot, page))
		return PAGE_FAILED;
	vec_each(each, &snapshot->stretches) {
		const struct stretch *stretch = *each;

		if (stretch->has_failed)
			continue;
		if (stretch->is_witness
			    ? stretch->address - page < PAGE_SIZE && was_read(snapshot, stretch)
			    : !snapshot->recorded->is_kernel &&
				      has_set_byte(stretch, page, PAGE_SIZE))
			return PAGE_READ;
		if (stretch->is_witness && stretch->address - page < PAGE_SIZE)
			verdict = PAGE_FAILED;
	}
	if (verdict == PAGE_UNPROVEN && !snapshot->recorded->is_kernel &&
	    page >> USUAL_ADDRESS_BITS && !is_static_address(page))
		return PAGE_FAILED;
	return verdict;
}

/* That reads all the record, and a formula may have thousands of loads from one page. */
static enum verdict judge_page(struct snapshot *snapshot, uint64_t page)
{
	const enum verdict *known = map_get_number(&snapshot->verdicts, page);
	enum verdict verdict;

	if (known)
		return *known;
	verdict = judge_afresh(snapshot, page);
	*map_place_number(snapshot->arena, &snapshot->verdicts, page) =
		arena_make(snapshot->arena, enum verdict, verdict);
	return verdict;
}

/*
 * A word that lies across the end of the last readable page is read up to there by a uprobe
 * on x86. Elsewhere only its first byte may be, and by a kprobe none.
 */
static bool may_be_torn(struct snapshot *snapshot, uint64_t last)
{
	const struct stretch *stretch = stretch_at(snapshot, last);
	uint64_t word = stretch ? last - (last - stretch->address) % stretch->unit : 0;

	return stretch && (word < last || snapshot->recorded->is_kernel) &&
	       word % PAGE_SIZE + stretch->unit > PAGE_SIZE &&
	       (snapshot->recorded->is_kernel ||
		!has_set_byte(stretch, word + 1, stretch->unit - 1)) &&
	       judge_page(snapshot, (word | (PAGE_SIZE - 1)) + 1) != PAGE_READ;
}

bool snapshot_vouch(struct snapshot *snapshot, const struct expr *load, uint64_t address,
		    size_t size)
{
	uint64_t first = address & -(uint64_t)PAGE_SIZE;

	if (snapshot->recorded->reads)
		return !snapshot_has_fault(snapshot, address);
	for (uint64_t page = first; page - first < address - first + size; page += PAGE_SIZE) {
		enum verdict verdict = judge_page(snapshot, page);

		if (verdict == PAGE_FAILED)
			return false;
		snapshot->is_in_doubt |= verdict == PAGE_UNPROVEN && load->is_unchecked;
	}
	snapshot->is_in_doubt |= may_be_torn(snapshot, address + size - 1);
	return true;
}

static bool read_memory(const struct expr *load, uint64_t address, uint64_t *value, void *data)
{
	struct snapshot *snapshot = data;
	uint8_t bytes[8];
	size_t size = MINIMUM(load->width / 8U, sizeof(bytes));
	size_t found = gather(snapshot, address, size, bytes);

	if (found < size) {
		snapshot->failure = why_missing(snapshot, address + found);
		return false;
	}
	*value = raw_number((struct raw_value){ { bytes, size },
						snapshot->recorded->reads
							? HOST_IS_BIG_ENDIAN
							: snapshot->recorded->values->big_endian });
	return snapshot_vouch(snapshot, load, address, size);
}

static bool read_leaf(const struct expr *leaf, uint64_t *value, void *data)
{
	struct snapshot *snapshot = data;
	const struct recorded *recorded = snapshot->recorded;
	uint64_t field = leaf->number;

	if (leaf->kind == EXPR_ELEMENT) {
		*value = snapshot->element;
	} else if (leaf->kind == EXPR_SITE_ADDRESS) {
		*value = recorded->site_address;
	} else if (leaf->kind == EXPR_PID || leaf->kind == EXPR_TID) {
		*value = leaf->kind == EXPR_PID ? recorded->pid : recorded->tid;
	} else if (needs_call_start(leaf)) {
		return read_call_leaf(recorded->call, leaf, value);
	} else if (leaf->kind == EXPR_RECORDED && field < recorded->fields->count) {
		*value = low_bits(raw_number(recorded->values[field]),
				  8 * recorded->fields->at[field].storage.size);
		return recorded->values[field].bytes.size;
	} else {
		snapshot->failure = DATUM_OMITTED;
		return false;
	}
	return true;
}

bool snapshot_evaluate(struct snapshot *snapshot, const struct expr *expr, uint64_t *value,
		       enum datum_kind *failure)
{
	snapshot->failure = expr->kind == EXPR_UNAVAILABLE ? DATUM_UNAVAILABLE : DATUM_FAULT;
	if (expr_interpret(expr, &(struct hit_state){ read_leaf, read_memory, snapshot }, value))
		return true;
	*failure = snapshot->failure;
	return false;
}

/* A member far into a struct has a plausible address even if the pointer is NULL. */
static bool locate(struct snapshot *snapshot, const struct expr *address, struct stretch *stretch)
{
	struct sum sum = expr_as_sum(address);
	enum datum_kind failure;
	uint64_t base = 0;

	if (sum.base && !snapshot_evaluate(snapshot, sum.base, &base, &failure))
		return false;
	stretch->address = base + sum.offset;
	stretch->has_failed = !can_be_memory(snapshot, sum.base ? base : stretch->address);
	return true;
}

struct snapshot snapshot_of(struct arena *arena, const struct recorded *recorded,
			    const struct formula *formula)
{
	struct snapshot snapshot = { .arena = arena, .recorded = recorded };

	if (recorded->reads)
		vec_each(read, recorded->reads)
			vec_push(arena, &snapshot.stretches,
				 arena_make(arena, struct stretch, .address = read->address,
					    .value.bytes = read->bytes, .unit = 1,
					    .has_failed = read->has_failed));
	/* An address may be read from an earlier stretch, and never from a later one. */
	vec_each(memory, &formula->memory) {
		const struct storage *storage = &recorded->fields->at[memory->field].storage;
		struct stretch stretch = { .field = memory->field,
					   .value = recorded->values[memory->field],
					   .unit = storage->size ?: 1,
					   .is_witness = is_string_storage(storage) ||
							 is_named_by_kernel(storage) };

		if (locate(&snapshot, memory->address, &stretch))
			vec_push(arena, &snapshot.stretches,
				 arena_copy(arena, &stretch, sizeof(stretch)));
	}
	/* Pages that were judged on the way have not had the evidence of the later stretches. */
	snapshot.verdicts = (struct map){};
	return snapshot;
}
