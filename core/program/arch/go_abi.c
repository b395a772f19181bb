// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Each scalar within a value takes the next integer or floating-point register. A value goes on
 * the stack as a whole if they run out, or if it holds an array of several elements. Results start
 * again from the first register. The caller's frame has the parameters that are on the stack, then
 * such results, and then room to spill the other parameters. i386 has no such registers.
 */
#include "program/arch/go_abi.h"

#include <elf.h>

#include "program/arch/psabi.h"

struct assignment {
	struct arena *arena;
	const struct arch *arch;
	struct go_frame *frame;
	size_t integers, floats;
	uint64_t stack, spill;
};

/* Returns the offset of the value in an area that has @used bytes so far. */
static uint64_t reserve(struct assignment *state, uint64_t *used, uint64_t size, uint64_t alignment)
{
	uint64_t offset = round_up_to(*used, MINIMUM(alignment, state->arch->word_size));

	state->frame->has_padding |= offset != *used;
	*used = offset + size;
	return offset;
}

static bool fits_registers(const struct assignment *state, const struct layout *layout)
{
	const struct convention *go = &state->arch->go;
	size_t available = go->arguments.count;

	return available && layout->type->size && !layout->has_more && !layout->has_long_array &&
	       state->integers + layout->count - layout->float_count <= available &&
	       state->floats + layout->float_count <= go->float_count;
}

/* Only x86-64's vector registers can be read, so the others' need no number. */
static struct location in_next(struct assignment *state, enum scalar_kind kind)
{
	const struct arch *arch = state->arch;
	struct cursor floats = { .arena = state->arena, .arch = arch, .floats = state->floats };

	if (kind != SCALAR_FLOAT)
		return location_value(register_expr(state->arena, arch,
						    arch->go.arguments.at[state->integers++]));
	state->floats++;
	return arch->elf_machine == EM_X86_64 ? in_next_vector_register(&floats)
					      : in_vector_register(state->arena);
}

static struct location in_registers(struct assignment *state, const struct layout *layout)
{
	struct location pieces = { .kind = LOCATION_PIECES };
	uint64_t end = 0;

	for (const struct scalar *each = layout->scalars; each < layout->scalars + layout->count;
	     each++) {
		struct location place = in_next(state, each->kind);

		if (each->bit_size == 8 * layout->type->size)
			return place;
		if (each->bit_offset > end)
			vec_push(state->arena, &pieces.pieces,
				 (struct piece){ location_missing("it is padding"),
						 each->bit_offset - end });
		vec_push(state->arena, &pieces.pieces, (struct piece){ place, each->bit_size });
		end = each->bit_offset + each->bit_size;
	}
	return pieces;
}

/* NULL if a type is not known well enough. */
static struct location *assign(struct assignment *state, const struct variables *values,
			       bool are_spilled)
{
	struct location *places = arena_alloc(state->arena, values->count + 1, sizeof(*places));
	const struct arch *arch = state->arch;

	state->integers = state->floats = 0;
	for (size_t i = 0; i < values->count; i++) {
		uint64_t size = values->at[i].type->size;
		struct layout layout;

		layout_of(values->at[i].type, &layout);
		if (layout.is_unknown)
			return NULL;
		if (fits_registers(state, &layout)) {
			places[i] = in_registers(state, &layout);
			if (are_spilled)
				reserve(state, &state->spill, size, layout.widest);
		} else {
			uint64_t offset = reserve(state, &state->stack, size, layout.widest);

			places[i] = location_memory(stack_address(
				state->arena, arch, arch->go.frame_offset + (int64_t)offset));
		}
	}
	reserve(state, &state->stack, 0, arch->word_size);
	return places;
}

bool go_place(struct arena *arena, const struct arch *arch, const struct prototype *prototype,
	      struct go_frame *frame)
{
	struct assignment state = { .arena = arena, .arch = arch, .frame = frame };

	*frame = (struct go_frame){};
	frame->parameters = assign(&state, &prototype->parameters, true);
	frame->results = assign(&state, &prototype->results, false);
	reserve(&state, &state.spill, 0, arch->word_size);
	frame->size = state.stack + state.spill;
	return frame->parameters && frame->results;
}
