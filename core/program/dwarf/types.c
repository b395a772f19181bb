// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Presents DWARF's types as the struct type of model/type.h.
 *
 * Making a type steps over its typedefs and qualifiers and reads its kind and size. The types that
 * it points to or has as members are made only when asked for, since following them all would read
 * much of the program's DWARF, and would loop. type_details.c has names, template arguments and
 * variants.
 */
#include "program/dwarf/types.h"

#define DW_AT_GO_KIND 0x2900

static const struct type_source dwarf_source;

bool array_dimension(Dwarf_Die *array, unsigned int dimension, uint64_t *length)
{
	Dwarf_Die child;

	dwarf_each_child(&child, array) {
		if (dwarf_tag(&child) != DW_TAG_subrange_type || dimension--)
			continue;
		/* With neither attribute the sum wraps to 0, which stands for an unknown length. */
		*length = die_number(&child, DW_AT_count,
				     die_number(&child, DW_AT_upper_bound, UINT64_MAX) + 1);
		return true;
	}
	*length = 0;
	return false;
}

static bool is_typedef_or_qualifier(int tag)
{
	return tag == DW_TAG_typedef || tag == DW_TAG_const_type || tag == DW_TAG_volatile_type ||
	       tag == DW_TAG_restrict_type || tag == DW_TAG_atomic_type;
}

bool peel_type(Dwarf_Die *die)
{
	for (int depth = 0; depth < DEEPEST_TYPE; depth++) {
		if (dwarf_hasattr(die, DW_AT_signature))
			die_reference(die, DW_AT_signature, die);
		if (!is_typedef_or_qualifier(dwarf_tag(die)))
			break;
		if (!die_reference(die, DW_AT_type, die))
			return false;
	}
	return true;
}

static void describe_encoding(struct type *type, uint64_t encoding)
{
	type->is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
	type->is_complex = encoding == DW_ATE_complex_float;
	type->is_code_point = encoding == DW_ATE_UTF && type->size == 4;
	if (encoding == DW_ATE_boolean)
		type->kind = TYPE_BOOL;
	else if (encoding == DW_ATE_float)
		type->kind = TYPE_FLOAT;
	else if (type->is_signed || encoding == DW_ATE_unsigned ||
		 encoding == DW_ATE_unsigned_char || encoding == DW_ATE_UTF ||
		 encoding == DW_ATE_address)
		type->kind = TYPE_INTEGER;
}

/* Goes by the enum's encoding, or its underlying type's, or else by a negative enumerator. */
static bool enum_is_signed(Dwarf_Die *die)
{
	uint64_t encoding = die_number(die, DW_AT_encoding, 0);
	Dwarf_Attribute value;
	Dwarf_Die other;

	if (!encoding && die_reference(die, DW_AT_type, &other) && peel_type(&other))
		encoding = die_number(&other, DW_AT_encoding, 0);
	if (encoding)
		return encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
	dwarf_each_child(&other, die)
		if (dwarf_attr(&other, DW_AT_const_value, &value) &&
		    constant_of(&value, true, 64) < 0)
			return true;
	return false;
}

/* DW_TAG_LLVM_annotation, by which clang records btf_type_tag attributes such as __user. */
#define DW_TAG_ANNOTATION 0x6000

static bool points_to_user(Dwarf_Die *pointer)
{
	Dwarf_Die child;

	dwarf_each_child(&child, pointer)
		if (dwarf_tag(&child) == DW_TAG_ANNOTATION &&
		    equal(die_string(&child, DW_AT_const_value), "user"))
			return true;
	return false;
}

/*
 * clang says how a class is passed, and gcc does not. There, any method or base class might be what
 * makes the class non-trivial, so it leaves the matter in doubt.
 */
static enum passing passing_of(Dwarf_Die *die)
{
	uint64_t convention = die_number(die, DW_AT_calling_convention, 0);
	Dwarf_Die child;

	if (convention)
		return convention == DW_CC_pass_by_reference ? PASSED_BY_REFERENCE
							     : PASSED_BY_VALUE;
	dwarf_each_child(&child, die)
		if (dwarf_tag(&child) == DW_TAG_subprogram ||
		    dwarf_tag(&child) == DW_TAG_inheritance)
			return PASSED_IN_DOUBT;
	return PASSED_AS_ITS_MEMBERS_ALLOW;
}

/* DW_AT_go_kind holds a reflect.Kind. An interface has it on a typedef of the runtime's struct. */
static enum go_kind go_kind_of(Dwarf_Die *die)
{
	const char *name = dwarf_diename(die);

	switch (die_number(die, DW_AT_GO_KIND, 0)) {
	case 23:
		return GO_SLICE;
	case 24:
		return GO_STRING;
	default:
		return equal(name, "runtime.iface") || equal(name, "runtime.eface") ? GO_INTERFACE
										    : GO_OTHER;
	}
}

/*
 * A C++ pointer to a data member is an offset, with -1 for null. A pointer to a method is two
 * words: the function, and an adjustment to this.
 */
static void describe_member_pointer(struct dwarf_type *self)
{
	Dwarf_Die member;
	bool is_method = die_reference(&self->die, DW_AT_type, &member) && peel_type(&member) &&
			 dwarf_tag(&member) == DW_TAG_subroutine_type;

	self->type.size = (uint64_t)self->debuginfo->binary->machine.word_size << is_method;
	self->type.kind = is_method ? TYPE_OTHER : TYPE_INTEGER;
	self->type.is_signed = !is_method;
}

static const struct type *inner_at_depth(struct dwarf_type *outer, unsigned int depth);

/* Fills in self->type from the DIE. @depth counts nested arrays, which damage may make endless. */
static void describe(struct dwarf_type *self, unsigned int depth)
{
	struct type *type = &self->type;
	Dwarf_Die *die = &self->die;
	int tag = dwarf_tag(die);

	type->kind = TYPE_OTHER;
	type->size = die_number(die, DW_AT_byte_size, 0);
	if (tag == DW_TAG_base_type) {
		describe_encoding(type, die_number(die, DW_AT_encoding, 0));
		type->is_byte_swapped =
			die_number(die, DW_AT_endianity, 0) ==
			(self->debuginfo->binary->machine.big_endian ? DW_END_little : DW_END_big);
		/*
		 * Only plain char is text. signed char and unsigned char mostly hold small numbers.
		 */
		if (type->size == 1 && equal(dwarf_diename(die), "char"))
			type->kind = TYPE_CHAR;
	} else if (tag == DW_TAG_enumeration_type) {
		type->kind = TYPE_ENUM;
		type->is_signed = enum_is_signed(die);
	} else if (tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type ||
		   tag == DW_TAG_rvalue_reference_type) {
		type->kind = tag == DW_TAG_pointer_type ? TYPE_POINTER : TYPE_REFERENCE;
		type->size = self->debuginfo->binary->machine.word_size;
		type->is_user = points_to_user(die);
	} else if (tag == DW_TAG_structure_type || tag == DW_TAG_union_type ||
		   tag == DW_TAG_class_type) {
		type->kind = TYPE_STRUCT;
		type->is_union = tag == DW_TAG_union_type;
		type->alignment = die_number(die, DW_AT_alignment, 0);
		type->passing = passing_of(die);
		type->is_declaration = dwarf_hasattr(die, DW_AT_declaration);
		type->go_kind = go_kind_of(die);
	} else if (tag == DW_TAG_array_type && !dwarf_hasattr(die, DW_AT_GNU_vector)) {
		type->kind = TYPE_ARRAY;
		array_dimension(die, self->dimension, &type->length);
		type->size = type->length * inner_at_depth(self, depth + 1)->size;
	} else if (tag == DW_TAG_array_type) {
		uint64_t length;

		array_dimension(die, 0, &length);
		type->is_vector = true;
		type->size = type->size ?: length * inner_at_depth(self, depth + 1)->size;
	} else if (tag == DW_TAG_ptr_to_member_type) {
		describe_member_pointer(self);
	} else if (tag == DW_TAG_subroutine_type && dwarf_hasattr(die, DW_AT_GO_KIND)) {
		/* A func value is a pointer to a closure, whose type nothing describes. */
		type->kind = TYPE_POINTER;
		type->size = self->debuginfo->binary->machine.word_size;
	} else if (tag == DW_TAG_subroutine_type) {
		type->kind = TYPE_FUNCTION;
	}
}

/* @declared is NULL for void. */
static const struct type *make_type(struct debuginfo *debuginfo, Dwarf_Die *declared,
				    unsigned int dimension, unsigned int depth)
{
	struct dwarf_type *self =
		arena_make(debuginfo->arena, struct dwarf_type, .type.source = &dwarf_source,
			   .debuginfo = debuginfo, .dimension = dimension);

	if (declared) {
		self->declared = self->die = *declared;
		if (depth <= DEEPEST_TYPE && peel_type(&self->die))
			describe(self, depth);
	}
	return &self->type;
}

static const struct type *inner_at_depth(struct dwarf_type *outer, unsigned int depth)
{
	uint64_t length;
	Dwarf_Die inner;

	if (outer->type.kind == TYPE_ARRAY &&
	    array_dimension(&outer->die, outer->dimension + 1, &length))
		return make_type(outer->debuginfo, &outer->die, outer->dimension + 1, depth);
	return make_type(outer->debuginfo,
			 die_reference(&outer->die, DW_AT_type, &inner) ? &inner : NULL, 0, depth);
}

static const struct type *inner_of(const struct type *type)
{
	return inner_at_depth(as_dwarf_type(type), 0);
}

const struct type *type_of(struct debuginfo *debuginfo, Dwarf_Die *holder)
{
	Dwarf_Die die;

	return make_type(debuginfo, die_reference(holder, DW_AT_type, &die) ? &die : NULL, 0, 0);
}

const struct type *type_of_die(struct debuginfo *debuginfo, Dwarf_Die *die)
{
	return make_type(debuginfo, die, 0, 0);
}

static const struct type *definition_of(const struct type *type)
{
	struct dwarf_type *self = as_dwarf_type(type);
	Dwarf_Die die = self->die;

	return !dwarf_hasattr(&die, DW_AT_declaration) ||
			       find_type_definition(self->debuginfo, &die)
		       ? type_of_die(self->debuginfo, &die)
		       : type;
}

/*
 * Reads a member's offset, which is a constant or an expression that adds a constant. False for any
 * other expression: that is how a virtual base is found, whose offset is known only at run time.
 */
static bool read_byte_offset(Dwarf_Die *die, uint64_t *offset)
{
	Dwarf_Attribute attribute;
	Dwarf_Block block;
	struct reader reader;

	*offset = 0;
	if (!dwarf_attr(die, DW_AT_data_member_location, &attribute))
		return true;
	if (dwarf_formblock(&attribute, &block)) {
		*offset = constant_of(&attribute, false, 64);
		return true;
	}
	reader = reader_of((struct bytes){ block.data, block.length }, false);
	if (read_number(&reader, 1) != DW_OP_plus_uconst)
		return false;
	*offset = read_uleb128(&reader);
	return !reader.left;
}

/* The alignment that the source asks for, on the member or on a typedef of its type; else 0. */
static unsigned int member_alignment(Dwarf_Die die)
{
	for (int depth = 0; depth < DEEPEST_TYPE && !dwarf_hasattr(&die, DW_AT_alignment); depth++)
		if (!die_reference(&die, DW_AT_type, &die) ||
		    !is_typedef_or_qualifier(dwarf_tag(&die)))
			return 0;
	return die_number(&die, DW_AT_alignment, 0);
}

struct member member_of_die(struct debuginfo *debuginfo, Dwarf_Die *die)
{
	struct member member = { .name = dwarf_diename(die),
				 .type = type_of(debuginfo, die),
				 .alignment = member_alignment(*die),
				 .bit_size = MINIMUM(die_number(die, DW_AT_bit_size, 0), 1024) };
	Dwarf_Attribute attribute;
	uint64_t bytes;

	member.is_virtual_base = !read_byte_offset(die, &bytes);
	member.bit_offset = 8 * bytes + die_number(die, DW_AT_data_bit_offset, 0);
	/* The older DW_AT_bit_offset counts from the most significant bit of the storage unit. */
	if (dwarf_attr(die, DW_AT_bit_offset, &attribute)) {
		uint64_t from_top = constant_of(&attribute, true, 64);
		uint64_t unit_bits = 8 * die_number(die, DW_AT_byte_size, member.type->size);

		member.bit_offset += debuginfo->binary->machine.big_endian
					     ? from_top
					     : unit_bits - from_top - member.bit_size;
	}
	return member;
}

static bool members_of(const struct type *type, struct members *members)
{
	struct dwarf_type *holder = as_dwarf_type(type);
	Dwarf_Die child;

	if (!holder->has_members) {
		if (dwarf_hasattr(&holder->die, DW_AT_declaration) &&
		    !find_type_definition(holder->debuginfo, &holder->die))
			return false;
		holder->has_members = true;
		/* A member that is only declared is a static one, and not part of the object. */
		dwarf_each_child(&child, &holder->die)
			if (dwarf_tag(&child) == DW_TAG_inheritance ||
			    (dwarf_tag(&child) == DW_TAG_member &&
			     !dwarf_hasattr(&child, DW_AT_declaration)))
				vec_push(holder->debuginfo->arena, &holder->members,
					 member_of_die(holder->debuginfo, &child));
	}
	*members = holder->members;
	return true;
}

static struct enumerators enumerators_of(const struct type *type)
{
	struct enumerators enumerators = {};
	Dwarf_Attribute value;
	Dwarf_Die child;

	dwarf_each_child(&child, &as_dwarf_type(type)->die)
		if (dwarf_diename(&child) && dwarf_attr(&child, DW_AT_const_value, &value))
			vec_push(as_dwarf_type(type)->debuginfo->arena, &enumerators,
				 (struct enumerator){ dwarf_diename(&child),
						      constant_of(&value, type->is_signed,
								  8 * MINIMUM(type->size, 8)) });
	return enumerators;
}

static const char *spelling_of(const struct type *type)
{
	struct dwarf_type *self = as_dwarf_type(type);

	return spell_type(self->debuginfo->arena, self->declared.addr ? &self->declared : NULL,
			  self->dimension);
}

static const struct type_source dwarf_source = { .inner = inner_of,
						 .members = members_of,
						 .definition = definition_of,
						 .enumerators = enumerators_of,
						 .spelling = spelling_of,
						 .name = name_of_dwarf_type,
						 .template_arguments =
							 template_arguments_of_dwarf_type,
						 .variant_part = variant_part_of_dwarf_type };
