// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Values, from their text through binding, lowering and a note to a hit, or to BPF code. The input
 * is a letter that picks a place in the fixtures, which are in the current folder; then values, a
 * NUL and a record.
 */
#include "engine/bpf/handlers.h"
#include "engine/tracefs/lowering.h"
#include "engine/tracefs/spelling.h"
#include "hits.h"
#include "notes/format.h"
#include "resolve/resolve.h"

static const struct abilities abilities = USUAL_ABILITIES;

static const struct place {
	const char *file, *point;
} places[] = {
	{ "whole.gcc-O2", "place" },	   { "whole.gcc-O0", "inspect" },
	{ "whole.clang-O2", "move_to" },   { "whole.gcc-nopie", "send_bytes" },
	{ "whole.gcc-O2", "both%return" }, { "whole.clang-O2", "mix" },
};

/* What the tool itself writes, it must read back as it was. */
static void check_note(struct arena *arena, struct event *event)
{
	const char *text = note_write(arena, &(struct events){ .at = &event, .count = 1 });
	struct events read = {};

	if (!note_read(arena, text_copy(arena, text), &read) ||
	    !equal(note_write(arena, &read), text))
		abort();
}

static err_t resolve_at(const struct context *context, const struct place *place,
			const char *values, struct engine *engine)
{
	struct arena *arena = context->arena;
	struct target_set *set = arena_make(arena, struct target_set, .group = "g");
	struct resolver resolver = resolver_for(context, set, engine, NULL);
	struct probe_spec *spec = arena_alloc(arena, 1, sizeof(*spec));
	struct binary *binary;

	resolver.spec = spec;
	TRY(parse_probe(arena, text_format(arena, "%s %s", place->point, values), spec));
	if (failed(binary_open(context, OUR_ROOT, place->file, &binary)))
		abort();
	vec_push(arena, &set->all, user_target_new(binary, NULL));
	return resolve_probe(&resolver);
}

static bool jumps_outside(const struct function *function, const struct bpf_insn *insn)
{
	return BPF_CLASS(insn->code) == BPF_JMP &&
	       (size_t)(insn - function->code.at + insn->off) >= function->code.count;
}

static err_t write_bpf(const struct context *context, const struct place *place, const char *values)
{
	struct bpf_lowering lowering = bpf_lowering_start(context, NULL);
	struct shared_state shared = { .layout = &(struct kernel_layout){} };
	struct arena *arena = context->arena;
	const struct generator *generator = generator_new(arena, &shared, false);

	TRY(resolve_at(context, place, values, &lowering.engine));
	vec_each(lowered, &lowering.events) {
		struct stop stop = { .site = lowered->captures->site };
		struct functions functions = {};

		vec_push(arena, &stop.recorded, lowered->captures);
		functions_add(arena, &functions, write_handler(generator, &stop));
		vec_each(each, &functions)
			if (!(*each)->is_too_long &&
			    vec_find(insn, &(*each)->code, jumps_outside(*each, insn)))
				abort();
	}
	return NULL;
}

static err_t exercise(const struct context *context, const struct place *place, const char *values,
		      bool keeps_events, struct bytes record)
{
	struct lowering lowering = lowering_start(context, &abilities, keeps_events);
	struct arena *arena = context->arena;

	if (!keeps_events)
		sdtprobe_error_free(write_bpf(context, place, values));
	TRY(resolve_at(context, place, values, &lowering.engine));
	lowering_finish(&lowering);
	vec_each(lowered, &lowering.events) {
		vec_each(site, &lowered->event->sites) {
			const char *line = spell_definition(arena, lowered->event, site);

			if (strpbrk(line, "\n#") || strlen(line) > 4094)
				abort();
		}
		/* Only a trace has a task's ids, and it writes no note. */
		if (keeps_events || (!strstr(values, "$pid") && !strstr(values, "$tid")))
			check_note(arena, lowered->event);
		show_hit(arena, lowered->event, record);
	}
	return NULL;
}

/* A small letter asks for an added event, and its capital for a trace on both engines. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	SCOPED_ARENA(arena, arena_new());
	struct context context = { .arena = arena };
	const char *text = text_slice(arena, (const char *)data, size);

	if (*text)
		sdtprobe_error_free(
			guarded(exercise(&context, &places[(*data + 31U) % 32 % ARRAY_SIZE(places)],
					 text + 1, *data & 32, after_text(data, size))));
	return 0;
}
