// SPDX-License-Identifier: LGPL-2.1-or-later
#include "report/frames.h"

#include "base/escape.h"
#include "base/json.h"
#include "program/dwarf/naming.h"

/* Each inlined call is at the line that its callee says it was called from. */
static void add_inlined(struct arena *arena, struct code_place *place, struct sdtprobe_frame *frame)
{
	struct debuginfo *debuginfo = target_debuginfo(place->target);
	const struct function_copy *function =
		debuginfo ? debuginfo_function_at(debuginfo, place->address) : NULL;
	const struct function_copy *innermost = function;
	struct function_copies inlines;
	struct source_place at;

	if (!function)
		return;
	inlines = copies_inlined_in(function);
	vec_each(copy, &inlines)
		if (ranges_contain(&(*copy)->ranges, place->address))
			innermost = *copy;
	at = line_at(function, place->address);
	for (const struct function_copy *copy = innermost; copy->parent; copy = copy->parent) {
		struct sdtprobe_frame inlined = *frame;

		inlined.function = source_name_of_copy(arena, copy, false);
		inlined.source = at.path;
		inlined.line = at.line;
		inlined.is_inlined = true;
		vec_push(arena, &place->frames, inlined);
		at = call_site_of_copy(copy);
	}
	frame->source = at.path;
	frame->line = at.line;
}

static void name_place(struct symboliser *symboliser, struct code_place *place)
{
	struct arena *arena = symboliser->context->arena;
	struct target *target = place->target;
	/*
	 * A signal's handler returns to the very start of a function, which no call comes before.
	 */
	vaddr_t within = place->address + (place->is_call && place->rule && place->rule->is_signal);
	const struct symbol *symbol = target ? symbols_function_at(target_symbols(target), within)
					     : kernel_function_at(symboliser, within);
	struct sdtprobe_frame frame = { .offset = place->address + place->is_call,
					.is_kernel = place->is_kernel };

	if (symbol) {
		frame.function = symboliser_name(symboliser, symbol);
		frame.offset -= symbol->address;
	}
	frame.file = target ? target->name : symbol ? symbol->file : NULL;
	if (target)
		add_inlined(arena, place, &frame);
	vec_push(arena, &place->frames, frame);
}

void text_add_frame(struct text *text, const struct sdtprobe_frame *frame)
{
	const char *name = frame->function ?: frame->file ? base_name(frame->file) : NULL;

	text_add_printable(text, name ?: "");
	if (!frame->is_inlined && (frame->offset || !name))
		text_addf(text, "%s0x%jx", name ? "+" : "", (uintmax_t)frame->offset);
}

static void add_json_frame(struct text *text, const struct sdtprobe_frame *frame)
{
	json_open(text, NULL, '{');
	json_text(text, "function", frame->function);
	json_number(text, "offset", frame->offset);
	json_text(text, "file", frame->file);
	json_text(text, "source", frame->source);
	if (frame->line)
		json_number(text, "line", frame->line);
	else
		json_raw(text, "line", "null");
	json_bool(text, "inlined", frame->is_inlined);
	if (frame->is_kernel)
		json_bool(text, "kernel", true);
	text_add_char(text, '}');
}

void name_backtrace(struct arena *arena, struct symboliser *symboliser,
		    const struct backtrace *backtrace, bool is_json, struct sdtprobe_value *value)
{
	struct VEC(const struct sdtprobe_frame *) frames = {};
	TEXT(text, arena);

	vec_each(place, &backtrace->places) {
		if (!(*place)->frames.count)
			name_place(symboliser, *place);
		vec_each(frame, &(*place)->frames)
			vec_push(arena, &frames, frame);
	}
	text_add(&text, is_json ? "[" : "");
	vec_each(frame, &frames) {
		if (!is_json)
			text_separate(&text, " < ");
		(is_json ? add_json_frame : text_add_frame)(&text, *frame);
	}
	text_add(&text, is_json ? "]" : !backtrace->is_cut ? "" : frames.count ? " < ..." : "...");
	value->text = text_string(&text);
	value->flaws = backtrace->is_cut ? SDTPROBE_CUT : 0;
	value->frames = frames.at;
	value->frame_count = frames.count;
}
