// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A Go interface is two words. One leads to the runtime's descriptor of the dynamic type, and the
 * other points to the value. DWARF has the link address of each descriptor, which names the type.
 *
 * What to read must be settled before the type is known. So only the types below have their values
 * shown. All of them begin with a number or a string, and so share the same few reads. Any other
 * is shown as its pointer.
 */
#include "resolve/bind/interfaces.h"

#include "resolve/bind/select.h"
#include "resolve/bind/whole.h"

/* The first few are errors, and the others have no methods. */
#define ERROR_TYPES 4

static const struct {
	const char *name;
	const char *message; /* for a pointer to an error: the member that has its text */
} shown_types[] = {
	{ "*errors.errorString", "s" },
	{ "*fmt.wrapError", "msg" },
	{ "*fmt.wrapErrors", "msg" },
	{ "syscall.Errno", NULL },
	{ "string", NULL },
	{ "bool", NULL },
	{ "int", NULL },
	{ "int8", NULL },
	{ "int16", NULL },
	{ "int32", NULL },
	{ "int64", NULL },
	{ "uint", NULL },
	{ "uint8", NULL },
	{ "uint16", NULL },
	{ "uint32", NULL },
	{ "uint64", NULL },
	{ "uintptr", NULL },
	{ "float32", NULL },
	{ "float64", NULL },
};

/* Reading for types that the interface can hardly hold would cost each hit a row of page faults. */
static size_t count_shown(const struct walk *walk, const struct known_type *known)
{
	if (!known->has_method_table)
		return ARRAY_SIZE(shown_types);
	return equal(type_spelling(walk->object.type), "error") ? ERROR_TYPES : 0;
}

static void add_shown_types(const struct walk *walk, const struct go_types *types, size_t count,
			    const struct expr *data, uint32_t most_bytes, struct shape *interface)
{
	for (size_t i = 0; i < count; i++) {
		const char *message = shown_types[i].message;
		struct named_type named = go_type_named(types, shown_types[i].name);
		struct shape value;
		struct walk at;

		if (!named.type || (named.type->kind == TYPE_POINTER) != !!message)
			continue;
		at = walk_at(*walk, message ? type_inner(named.type) : named.type, data);
		if ((message && failed(walk_member(&at, message, false))) ||
		    (!type_is_scalar(at.object.type) && at.object.type->go_kind != GO_STRING))
			continue;
		value = whole_shape(&at);
		value.most = MINIMUM(value.most, most_bytes);
		value.tag = named.value;
		vec_push(walk->arena, &interface->parts, value);
	}
}

err_t interface_shape(const struct walk *walk, const struct known_type *known, uint32_t most_bytes,
		      struct shape *shape)
{
	struct target *target = walk->scope->spot->target;
	const struct symbol *first = symbols_find(target_symbols(target), "runtime.types");
	const struct go_types *types =
		debuginfo_go_types(target_debuginfo(target), first ? first->address : 0);
	struct shape interface = { .kind = SHAPE_INTERFACE, .display.enumerators = types->names };
	unsigned int word = walk->machine.word_size;
	const struct expr *head, *descriptor, *data;
	struct arena *arena = walk->arena;
	err_t error;

	TRY(select_member(walk, &known->flag, &head));
	descriptor = known->has_method_table
			     ? load_at(arena, head, (int64_t)known->type_offset, word, false)
			     : head;
	interface.expr =
		expr_binary(arena, OPERATOR_SUBTRACT, descriptor, expr_link_address(arena, 0));
	error = select_member(walk, &known->data, &data);
	if (error)
		data = expr_unavailable(arena, error_text(arena, error));
	else
		add_shown_types(walk, types, count_shown(walk, known), data, most_bytes,
				&interface);
	vec_push(arena, &interface.parts,
		 (struct shape){ .kind = SHAPE_SCALAR,
				 .is_default = true,
				 .display = { .kind = SHOW_HEX, .bits = 8 * word },
				 .expr = data });
	*shape = nullable_shape(arena, head, known->nothing, interface);
	return NULL;
}
