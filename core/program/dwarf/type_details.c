// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A type's name, template arguments and variants: what it takes to recognise a library's type and
 * to show its values as the language means them. rustc describes Option<&u8> like this:
 *
 *   DW_TAG_namespace "core"
 *     DW_TAG_namespace "option"
 *       DW_TAG_structure_type "Option<&u8>"
 *         DW_TAG_variant_part, whose DW_AT_discr refers to the next DIE
 *           DW_TAG_member: a u64 at offset 0
 *           DW_TAG_variant, with DW_AT_discr_value 0
 *             DW_TAG_member "None"
 *           DW_TAG_variant, without a value, and so the default
 *             DW_TAG_member "Some", of the type below
 *         DW_TAG_structure_type "Some"
 *           DW_TAG_template_type_parameter "T": &u8
 *           DW_TAG_member "__0": a &u8 at offset 0
 *
 * Each answer is worked out on first use and kept. A list is given whole or not at all, since an
 * argument or a variant that was left out would make the caller pick the wrong one.
 */
#include "program/dwarf/types.h"

/* Bounds the work on damaged DWARF: the arguments, or the variants and members, of one type. */
#define MOST_ENTRIES 16384

/* The DIE that the type had when it was made. Reading the members may replace type->die. */
static Dwarf_Die original_die(const struct dwarf_type *type)
{
	Dwarf_Die die = type->declared;

	peel_type(&die);
	return die;
}

const char *name_of_dwarf_type(const struct type *type, bool with_scopes)
{
	struct dwarf_type *self = as_dwarf_type(type);
	const char *name;
	Dwarf_Die die;

	/* The name of an array's DIE is not that of its inner dimensions. */
	if (type->kind == TYPE_VOID || self->dimension)
		return NULL;
	die = original_die(self);
	name = dwarf_diename(&die);
	if (!name || !*name)
		return NULL;
	if (!with_scopes)
		return name;
	if (!self->qualified_name)
		self->qualified_name =
			die_source_name(self->debuginfo->arena, self->debuginfo, &die);
	return self->qualified_name;
}

/* Finds the DIE that has a struct's children. False if only a declaration is to be had. */
static bool defining_die(const struct dwarf_type *type, Dwarf_Die *die)
{
	*die = original_die(type);
	return !dwarf_hasattr(die, DW_AT_declaration) || find_type_definition(type->debuginfo, die);
}

/* The size in bits of a form of constant that does not say whether it is signed; otherwise 0. */
static unsigned int bits_of_form(unsigned int form)
{
	switch (form) {
	case DW_FORM_data1:
		return 8;
	case DW_FORM_data2:
		return 16;
	case DW_FORM_data4:
		return 32;
	case DW_FORM_data8:
		return 64;
	default:
		return 0;
	}
}

/* A 128-bit constant is a block in the target's byte order. False if it needs over 64 bits. */
static bool read_wide_constant(const struct debuginfo *debuginfo, const Dwarf_Block *block,
			       bool is_signed, int64_t *value)
{
	bool big_endian = debuginfo->binary->machine.big_endian;
	struct reader reader = reader_of((struct bytes){ block->data, block->length }, big_endian);
	uint64_t first = read_number(&reader, 8), second = read_number(&reader, 8);
	uint64_t high = big_endian ? first : second;

	*value = (int64_t)(big_endian ? second : first);
	return block->length == 16 && high == (is_signed && *value < 0 ? UINT64_MAX : 0);
}

/* Reads a constant of an integer-like @type. False for any other type or form. */
static bool read_integer(const struct debuginfo *debuginfo, Dwarf_Attribute *attribute,
			 const struct type *type, int64_t *value)
{
	unsigned int form = dwarf_whatform(attribute);
	Dwarf_Block block;

	if (type->kind != TYPE_INTEGER && type->kind != TYPE_CHAR && type->kind != TYPE_BOOL &&
	    type->kind != TYPE_ENUM)
		return false;
	if (!dwarf_formblock(attribute, &block))
		return read_wide_constant(debuginfo, &block, type->is_signed, value);
	if (!bits_of_form(form) && form != DW_FORM_sdata && form != DW_FORM_udata &&
	    form != DW_FORM_implicit_const)
		return false;
	*value = constant_of(attribute, type->is_signed, 8 * MINIMUM(type->size, 8));
	return true;
}

static bool is_template_parameter(int tag)
{
	return tag == DW_TAG_template_type_parameter || tag == DW_TAG_template_value_parameter ||
	       tag == DW_TAG_GNU_template_template_param;
}

static bool add_argument(struct dwarf_type *type, Dwarf_Die *parameter, const char *name)
{
	struct template_argument argument = { .name = name,
					      .kind = TEMPLATE_OTHER,
					      .type = type_of(type->debuginfo, parameter) };
	Dwarf_Attribute constant;

	if (dwarf_tag(parameter) == DW_TAG_template_type_parameter)
		argument.kind = TEMPLATE_TYPE;
	else if (dwarf_attr(parameter, DW_AT_const_value, &constant) &&
		 argument.type->size <= sizeof(argument.value) &&
		 read_integer(type->debuginfo, &constant, argument.type, &argument.value))
		argument.kind = TEMPLATE_VALUE;
	vec_push(type->debuginfo->arena, &type->arguments, argument);
	return type->arguments.count <= MOST_ENTRIES;
}

static bool load_arguments(struct dwarf_type *type)
{
	Dwarf_Die die, child, element;

	if (!defining_die(type, &die))
		return false;
	dwarf_each_child(&child, &die) {
		int tag = dwarf_tag(&child);

		if (tag <= 0 || (is_template_parameter(tag) &&
				 !add_argument(type, &child, dwarf_diename(&child))))
			return false;
		if (tag != DW_TAG_GNU_template_parameter_pack)
			continue;
		dwarf_each_child(&element, &child)
			if (!is_template_parameter(dwarf_tag(&element)) ||
			    !add_argument(type, &element, dwarf_diename(&child)))
				return false;
	}
	return true;
}

bool template_arguments_of_dwarf_type(const struct type *type, struct template_arguments *arguments)
{
	struct dwarf_type *self = as_dwarf_type(type);

	if (type->kind != TYPE_STRUCT)
		return true;
	if (self->arguments_state == NOT_LOADED)
		self->arguments_state = load_arguments(self) ? LOADED : LOAD_FAILED;
	if (self->arguments_state == LOADED)
		*arguments = self->arguments;
	return self->arguments_state == LOADED;
}

/*
 * LLVM writes a signed discriminant value in the smallest form that holds it as a signed number.
 * For an i32, -1 is the one byte 0xff and 255 takes two bytes, so the sign is at the top of the
 * form, and not of the type as with other constants. (rustc 1.95; Signed in variants.rs.)
 */
static bool read_discriminant_value(const struct dwarf_type *type, Dwarf_Attribute *attribute,
				    int64_t *value)
{
	const struct type *discriminant = type->variant_part.discriminant.type;

	if (!discriminant || !read_integer(type->debuginfo, attribute, discriminant, value))
		return false;
	if (discriminant->is_signed)
		*value = sign_extend(*value, bits_of_form(dwarf_whatform(attribute)));
	return true;
}

/* @entries counts the variants and members that have been read for this type. */
static bool add_variant(struct dwarf_type *type, Dwarf_Die *die, size_t *entries)
{
	struct arena *arena = type->debuginfo->arena;
	struct variant variant = {};
	Dwarf_Attribute value;
	Dwarf_Die child;

	/* Lists of values, like the nested variant parts below, are Ada's. Rust has neither. */
	if (++*entries > MOST_ENTRIES || dwarf_hasattr(die, DW_AT_discr_list))
		return false;
	variant.is_default = !dwarf_attr(die, DW_AT_discr_value, &value);
	if (!variant.is_default && !read_discriminant_value(type, &value, &variant.value))
		return false;
	dwarf_each_child(&child, die) {
		int tag = dwarf_tag(&child);

		if (tag <= 0 || tag == DW_TAG_variant_part || ++*entries > MOST_ENTRIES)
			return false;
		if (tag == DW_TAG_member)
			vec_push(arena, &variant.members, member_of_die(type->debuginfo, &child));
	}
	vec_push(arena, &type->variant_part.variants, variant);
	return true;
}

static bool read_variant_part(struct dwarf_type *type, Dwarf_Die *part)
{
	Dwarf_Die discriminant, child;
	size_t entries = 0;

	type->variant_part.exists = true;
	if (dwarf_hasattr(part, DW_AT_discr)) {
		if (!die_reference(part, DW_AT_discr, &discriminant) ||
		    dwarf_tag(&discriminant) != DW_TAG_member)
			return false;
		type->variant_part.discriminant = member_of_die(type->debuginfo, &discriminant);
	}
	dwarf_each_child(&child, part) {
		int tag = dwarf_tag(&child);

		if (tag <= 0 || (tag == DW_TAG_variant && !add_variant(type, &child, &entries)))
			return false;
	}
	return true;
}

static bool load_variants(struct dwarf_type *type)
{
	unsigned int parts = 0;
	Dwarf_Die die, child;

	if (!defining_die(type, &die))
		return false;
	dwarf_each_child(&child, &die) {
		int tag = dwarf_tag(&child);

		if (tag <= 0 ||
		    (tag == DW_TAG_variant_part && (parts++ || !read_variant_part(type, &child))))
			return false;
	}
	return true;
}

bool variant_part_of_dwarf_type(const struct type *type, struct variant_part *part)
{
	struct dwarf_type *self = as_dwarf_type(type);

	if (type->kind != TYPE_STRUCT)
		return true;
	if (self->variants_state == NOT_LOADED)
		self->variants_state = load_variants(self) ? LOADED : LOAD_FAILED;
	if (self->variants_state == LOADED)
		*part = self->variant_part;
	return self->variants_state == LOADED;
}
