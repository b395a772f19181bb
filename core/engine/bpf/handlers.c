// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A handler saves what later sites will need of this entry, and then runs each of its own sites as
 * site_code.c describes. Nothing in it says which stop it is for, so stops that record alike share
 * one handler.
 */
#include "engine/bpf/handlers.h"

#include "engine/bpf/site_code.h"
#include "engine/bpf/words.h"

bool stop_has_word(const struct stop *stop, bool (*test)(const struct expr *word))
{
	return vec_find(capture, &stop->recorded, vec_find(word, &(*capture)->words, test(*word)));
}

static void emit_savings(const struct generator *generator, struct function *code,
			 const struct stop *stop)
{
	struct exprs saved = {};

	vec_each(capture, &stop->later) {
		vec_each(word, &(*capture)->words) {
			if ((*word)->kind != EXPR_ENTRY_VALUE ||
			    vec_find(each, &saved, (*each)->reg.number == (*word)->reg.number))
				continue;
			vec_push(generator->arena, &saved, *word);
			emit_saving(generator->shared, code, stop->site->arch, *word);
		}
	}
}

const struct function *write_handler(const struct generator *generator, const struct stop *stop)
{
	struct function *code = function_new(generator->arena, "handle_hit");

	emit_move(code, WORK, R1);
	emit_move(code, SAVED, R2);
	emit_put_number(code, IN_WORKSPACE(vectors), 0);
	emit_savings(generator, code, stop);
	vec_each(capture, &stop->recorded)
		emit_site(generator, code, *capture, capture - stop->recorded.at);
	emit_return(code, 0);
	return code;
}
