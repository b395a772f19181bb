// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The types of C++'s standard library. In each list of members' names libstdc++'s comes first, and
 * then libc++'s, which gained a trailing underscore around version 16. The fixture is whole.cc.
 */
#include "program/language/printers.h"

#define MOST_TUPLE_ELEMENTS 64

static bool recognise_characters(struct known_type *known)
{
	if (!take_element_from_data(known))
		return false;
	known->kind = known->element->size == 1 ? KNOWN_TEXT : KNOWN_SEQUENCE;
	return true;
}

/*
 * libc++ keeps a short string in the place of a long one's pointer, size and capacity. Before
 * version 15 the flag has no member, and is the first bit of the short size. In the alternate
 * layout, where that size comes last, it is another bit, and such a string is not recognised.
 */
static bool find_short_form(struct arena *arena, const struct type *type, struct known_type *known)
{
	struct member long_form, short_form, *size = &known->short_form.length;

	if (!find_nested_member(arena, type, "__l", &long_form) ||
	    !find_nested_member(arena, type, "__s", &short_form) ||
	    !find_within(arena, &long_form, "__data_", &known->data) ||
	    !find_within(arena, &long_form, "__size_", &known->length) ||
	    !find_within(arena, &short_form, "__data_", &known->short_form.data) ||
	    !find_within(arena, &short_form, "__size_", size))
		return false;
	if (find_within(arena, &short_form, "__is_long_", &known->flag))
		return true;
	known->flag = *size;
	known->flag.bit_size = 1;
	size->bit_size = 7;
	return !size->bit_offset++;
}

/* libstdc++'s old, reference-counted string has only the pointer, and so is taken up to its NUL. */
static bool recognise_string(struct arena *arena, const struct type *type, struct known_type *known)
{
	if (find_nested_member(arena, type, "_M_p", &known->data))
		return recognise_characters(known) &&
		       (find_nested_member(arena, type, "_M_string_length", &known->length) ||
			known->kind == KNOWN_TEXT);
	return find_short_form(arena, type, known) && recognise_characters(known);
}

static bool recognise_string_view(struct arena *arena, const struct type *type,
				  struct known_type *known)
{
	return find_nested_member(arena, type, "_M_str __data __data_", &known->data) &&
	       find_nested_member(arena, type, "_M_len __size __size_", &known->length) &&
	       recognise_characters(known);
}

/* vector<bool> has no such pair of pointers. */
static bool recognise_vector(struct arena *arena, const struct type *type, struct known_type *known)
{
	known->kind = KNOWN_SEQUENCE;
	return find_nested_member(arena, type, "_M_start __begin_", &known->data) &&
	       find_nested_member(arena, type, "_M_finish __end_", &known->end) &&
	       take_element_from_data(known) && known->element->size;
}

/* One whose extent is part of its type does not store it. */
static bool recognise_span(struct arena *arena, const struct type *type, struct known_type *known)
{
	struct template_arguments arguments;

	known->kind = KNOWN_SEQUENCE;
	if (!find_nested_member(arena, type, "_M_ptr __data __data_", &known->data) ||
	    !take_element_from_data(known))
		return false;
	if (find_nested_member(arena, type, "_M_extent_value __size __size_", &known->length))
		return true;
	known->has_fixed_length = type_template_arguments(type, &arguments) &&
				  arguments.count == 2 && arguments.at[1].kind == TEMPLATE_VALUE;
	known->fixed_length = known->has_fixed_length ? arguments.at[1].value : 0;
	return known->has_fixed_length;
}

static bool recognise_optional(struct arena *arena, const struct type *type,
			       struct known_type *known)
{
	known->kind = KNOWN_OPTIONAL;
	known->nothing = "nullopt";
	return find_nested_member(arena, type, "_M_value __val_", &known->data) &&
	       find_nested_member(arena, type, "_M_engaged __engaged_", &known->flag);
}

/* One of no elements has something else in the place of the array. */
static bool recognise_array(struct arena *arena, const struct type *type, struct known_type *known)
{
	bool has_elements = find_nested_member(arena, type, "_M_elems __elems_", &known->data) &&
			    known->data.type->kind == TYPE_ARRAY &&
			    !ends_with(type_name(type), " 0>") &&
			    !ends_with(type_name(type), " 0UL>");

	known->kind = has_elements ? KNOWN_WRAPPER : KNOWN_TUPLE;
	return true;
}

/* A unique_ptr has its pointer before its deleter, which may be a pointer too. */
static bool recognise_pointer(struct arena *arena, const struct type *type,
			      struct known_type *known)
{
	known->kind = KNOWN_POINTER;
	known->nothing = "nullptr";
	known->is_to_array = strstr(type_name(type), "[],") || ends_with(type_name(type), "[]>");
	if (!find_nested_member(arena, type, "_M_ptr _M_t __ptr_", &known->data))
		return false;
	if (known->data.type->kind == TYPE_STRUCT &&
	    !find_within(arena, &known->data, "_M_head_impl __value_", &known->data))
		return false;
	return take_element_from_data(known);
}

/* Each element is in a base class that bears its index. An empty one may be a base of that. */
static bool find_tuple_element(const struct member *holder, const char *const *names,
			       unsigned int *visits, struct member *found)
{
	const char *name = type_name(holder->type) ?: "";
	bool is_leaf = after_prefix(name, names[0]) || after_prefix(name, names[1]) ||
		       after_prefix(name, names[2]) || after_prefix(name, names[3]);
	struct members members = {};

	if (holder->type->kind != TYPE_STRUCT || ++*visits > 2 * MOST_TUPLE_ELEMENTS + 2 ||
	    (*visits > 1 && !is_leaf && !after_prefix(name, "_Tuple_impl<") &&
	     !after_prefix(name, "__tuple_impl<")) ||
	    !holder->type->source->members(holder->type, &members))
		return false;
	vec_each(member, &members) {
		struct member inner = *member;

		inner.bit_offset += holder->bit_offset;
		*found = inner;
		if (is_leaf || find_tuple_element(&inner, names, visits, found))
			return true;
	}
	return false;
}

static bool recognise_tuple(struct arena *arena, const struct type *type, struct known_type *known)
{
	known->kind = KNOWN_TUPLE;
	for (size_t i = 0; i < MOST_TUPLE_ELEMENTS; i++) {
		const char *names[] = { text_format(arena, "_Head_base<%zu,", i),
					text_format(arena, "_Head_base<%zuUL,", i),
					text_format(arena, "__tuple_leaf<%zu,", i),
					text_format(arena, "__tuple_leaf<%zuUL,", i) };
		struct member element;

		if (!find_tuple_element(&(struct member){ .type = type }, names,
					&(unsigned int){ 0 }, &element))
			return i;
		vec_push(arena, &known->parts, element);
	}
	return false;
}

bool recognise_cxx(struct arena *arena, const struct type *type, struct known_type *known)
{
	static const struct {
		const char *name;
		printer_fn *recognise;
	} printers[] = {
		{ "basic_string<", recognise_string },
		{ "basic_string_view<", recognise_string_view },
		{ "vector<", recognise_vector },
		{ "span<", recognise_span },
		{ "optional<", recognise_optional },
		{ "array<", recognise_array },
		{ "unique_ptr<", recognise_pointer },
		{ "shared_ptr<", recognise_pointer },
		{ "tuple<", recognise_tuple },
	};
	const char *name = type->kind == TYPE_STRUCT ? type_name(type) : NULL;

	/* The scopes are slow to find, so the bare name is tried first. */
	for (size_t i = 0; name && i < ARRAY_SIZE(printers); i++)
		if (after_prefix(name, printers[i].name))
			return after_prefix(type_qualified_name(type), "std::") &&
			       printers[i].recognise(arena, type, known);
	return false;
}
