// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Values, from their text through binding, lowering and a note to a hit, or to BPF code. The input
 * is a letter that picks a place in the fixtures, which are in the current folder; then values, a
 * NUL and a record. A digit before the letter makes it one of the questions.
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

struct input {
	enum sdtprobe_purpose purpose;
	const struct place *place;
	const char *values;
	struct bytes record;
};

static err_t resolve_at(const struct context *context, const struct input *input,
			struct engine *engine)
{
	struct arena *arena = context->arena;
	struct target_set *set = arena_make(arena, struct target_set, .group = "g");
	struct resolver resolver = resolver_for(
		context, set, engine, &(struct sdtprobe_plan_opts){ .purpose = input->purpose });
	struct probe_spec *spec = arena_alloc(arena, 1, sizeof(*spec));
	struct binary *binary;

	TRY(parse_probe(arena, text_format(arena, "%s %s", input->place->point, input->values),
			spec));
	resolver_set_spec(&resolver, spec);
	if (failed(binary_open(context, OUR_ROOT, input->place->file, &binary)))
		abort();
	vec_push(arena, &set->all, user_target_new(binary, NULL));
	return resolve_probe(&resolver);
}

static bool jumps_outside(const struct function *function, const struct bpf_insn *insn)
{
	return BPF_CLASS(insn->code) == BPF_JMP &&
	       (size_t)(insn - function->code.at + insn->off) >= function->code.count;
}

static err_t write_bpf(const struct context *context, const struct input *input)
{
	struct bpf_lowering lowering = bpf_lowering_start(context, NULL);
	struct shared_state shared = { .layout = &(struct kernel_layout){},
				       .purpose = input->purpose };
	struct arena *arena = context->arena;
	const struct generator *generator = generator_new(arena, &shared, false);

	TRY(resolve_at(context, input, &lowering.engine));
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

static err_t exercise(const struct context *context, const struct input *input)
{
	bool keeps_events = input->purpose == SDTPROBE_FOR_EVENTS;
	struct lowering lowering = lowering_start(context, &abilities, keeps_events);
	struct arena *arena = context->arena;

	if (!keeps_events)
		sdtprobe_error_free(write_bpf(context, input));
	TRY(resolve_at(context, input, &lowering.engine));
	lowering_finish(&lowering);
	vec_each(lowered, &lowering.events) {
		vec_each(site, &lowered->event->sites) {
			const char *line = spell_definition(arena, lowered->event, site);

			if (strpbrk(line, "\n#") || strlen(line) > 4094)
				abort();
		}
		/* Only a trace has a task's ids or a call's two ends, and it writes no note. */
		if (keeps_events ||
		    (!is_question(input->purpose) && !strstr(input->values, "$pid") &&
		     !strstr(input->values, "$tid")))
			check_note(arena, lowered->event);
		show_hit(arena, lowered->event, input->record);
	}
	return NULL;
}

/* A small letter asks for an added event, and its capital for a trace on both engines. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	SCOPED_ARENA(arena, arena_new());
	struct context context = { .arena = arena };
	const char *text = text_slice(arena, (const char *)data, size);
	struct input input = { .record = after_text(data, size) };

	if (is_digit(*text))
		input.purpose = SDTPROBE_FOR_CALLS + *text++ % 4;
	else
		input.purpose = *text & 32 ? SDTPROBE_FOR_EVENTS : SDTPROBE_FOR_TRACE;
	if (!*text)
		return 0;
	input.place = &places[((uint8_t)*text + 31U) % 32 % ARRAY_SIZE(places)];
	input.values = text + 1;
	sdtprobe_error_free(guarded(exercise(&context, &input)));
	return 0;
}
