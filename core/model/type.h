/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The types of the probed program, in one form whether they come from DWARF or from BTF.
 *
 * A struct type describes what is left once typedefs and qualifiers are removed: a "const size_t"
 * is an unsigned integer. Its kind and size are plain fields. What leads to other types, or costs
 * time to read, is asked of its type_source when needed. One source type may be made many times, so
 * comparing the addresses of two says nothing.
 */
#pragma once

#include "model/display.h"

enum type_kind {
	TYPE_VOID,
	TYPE_INTEGER,
	TYPE_CHAR, /* plain char only; signed char and unsigned char are integers */
	TYPE_BOOL,
	TYPE_ENUM,
	TYPE_FLOAT,
	TYPE_POINTER,
	TYPE_REFERENCE,
	TYPE_ARRAY,
	TYPE_STRUCT, /* unions and classes too */
	TYPE_FUNCTION,
	TYPE_OTHER, /* vectors, complex numbers, whatever is damaged */
};

/*
 * How a struct is passed to a function. C++ passes a hidden reference in place of a class whose
 * destructor, copy constructor or move constructor is not trivial.
 */
enum passing {
	PASSED_AS_ITS_MEMBERS_ALLOW, /* by value, unless the type of a member forbids it */
	PASSED_BY_VALUE,	     /* the compiler says so */
	PASSED_BY_REFERENCE,	     /* the compiler says so */
	PASSED_IN_DOUBT, /* the compiler does not say, and the class has methods or bases */
};

struct type;

/* A data member or a base class. */
struct member {
	const char *name; /* NULL if anonymous, or a base class */
	const struct type *type;
	uint64_t bit_offset;	/* from the start of the struct, in memory order */
	unsigned int bit_size;	/* of a bitfield; else 0 */
	unsigned int alignment; /* if the source asks for one; else 0 */
	bool is_virtual_base;	/* its offset is known only at run time */
};

struct members VEC(struct member);

enum template_argument_kind {
	TEMPLATE_TYPE,
	TEMPLATE_VALUE, /* an integer, character, bool or enumerator of up to 64 bits */
	TEMPLATE_OTHER, /* such as an address or a template; listed so that positions stay right */
};

/* An argument of a C++ template or a Rust generic: the int or the 3 of std::array<int, 3>. */
struct template_argument {
	/* The parameter's name, which all the arguments of a pack share. NULL if it has none. */
	const char *name;
	enum template_argument_kind kind;
	const struct type *type; /* the argument itself, or the type of its value; never NULL */
	int64_t value;		 /* for TEMPLATE_VALUE; sign-extended only if the type is signed */
};

struct template_arguments VEC(struct template_argument);

/*
 * One alternative of a tagged union. In Rust it has a single member, which bears the variant's name
 * ("Some") and is a struct of the variant's fields.
 */
struct variant {
	/* The discriminant's value for this variant; sign-extended only if its type is signed. */
	int64_t value;
	/*
	 * The variant has no value of its own, and applies when no other does. Rust uses this for a
	 * niche: Option<&T> is None if the pointer is 0, and otherwise Some. rustc also gives no
	 * value to a variant that can never exist, so there may be several: Result<u8, Infallible>
	 * has two.
	 */
	bool is_default;
	struct members members; /* their offsets count from the start of the whole type */
};

/* The alternatives of a tagged union, such as a Rust enum with fields, and how to tell which. */
struct variant_part {
	/* It may overlap a variant's fields. Its type is NULL if only one variant can exist. */
	struct member discriminant;
	struct VEC(struct variant) variants;
	bool exists; /* so that one without variants, which can have no value, is known for that */
};

/* The operations that DWARF, BTF and plain types each implement. */
struct type_source {
	/* What a pointer points to, or an array's element. */
	const struct type *(*inner)(const struct type *type);
	/* For TYPE_STRUCT only. False if the struct is only declared. */
	bool (*members)(const struct type *type, struct members *members);
	/* NULL in a source that keeps declarations and definitions apart for good. */
	const struct type *(*definition)(const struct type *type);
	/* For TYPE_ENUM only. */
	struct enumerators (*enumerators)(const struct type *type);
	const char *(*spelling)(const struct type *type);
	const char *(*name)(const struct type *type, bool with_scopes);
	/* These two are NULL in a source that cannot describe such things. */
	bool (*template_arguments)(const struct type *type, struct template_arguments *arguments);
	bool (*variant_part)(const struct type *type, struct variant_part *part);
};

/* What Go means by a type that it describes as a struct. A function's results are ours. */
enum go_kind {
	GO_OTHER,
	GO_STRING,
	GO_SLICE,
	GO_INTERFACE,
	GO_RESULTS
};

struct type {
	const struct type_source *source;
	enum type_kind kind;
	uint64_t size;		/* in bytes; 0 if unknown */
	uint64_t length;	/* of an array; 0 if unknown */
	unsigned int alignment; /* of a struct, if the source asks for one; else 0 */
	enum passing passing;
	enum go_kind go_kind;
	bool is_signed;
	bool is_byte_swapped; /* stored in the opposite of the machine's byte order */
	bool is_user;	      /* a pointer marked __user */
	bool is_union;
	bool is_declaration;	    /* a struct whose size and members are not given here */
	bool is_code_point;	    /* an integer that the language takes for a Unicode character */
	bool is_complex, is_vector; /* kinds of TYPE_OTHER */
};

/* A question for DWARF or BTF: what has this name? */
struct type_query {
	const char *name;
	const char *keyword; /* struct, class, union or enum; NULL for any type */
	bool is_enumerator;  /* an enumerator is wanted, and not a type */
};

struct named_type {
	const struct type *type; /* NULL if nothing has the name; of an enumerator, its enum */
	int64_t value;		 /* of an enumerator */
	bool is_ambiguous;	 /* several things have the name, and they differ */
};

/* Where to stop following types within types. Damaged ones may loop. */
#define DEEPEST_TYPE 32

/* Stand-ins for values that have no source type: a number, or a pointer to bytes. */
const struct type *type_plain(struct arena *arena, enum type_kind kind, uint64_t size,
			      bool is_signed);

/* For a cast or for &: no debug information need have described this pointer. */
const struct type *type_pointer_to(struct arena *arena, const struct type *inner,
				   unsigned int word_size, bool is_user);
/* One of C's own types, such as "unsigned int". @type has all but its source. */
const struct type *type_basic(struct arena *arena, struct type type, const char *name);

/* Several results of a Go function, as one value. */
const struct type *type_of_results(struct arena *arena, const struct members *results);

/* For a struct that is only declared, its definition in another unit if there is one. */
static inline const struct type *type_completed(const struct type *type)
{
	return type->is_declaration && type->source->definition ? type->source->definition(type)
								: type;
}

static inline const struct type *type_inner(const struct type *type)
{
	return type->source->inner(type);
}

/* The type as it was declared, typedefs included, for listings and messages: "struct file*". */
static inline const char *type_spelling(const struct type *type)
{
	return type->source->spelling(type);
}

/*
 * The name that the compiler gave the type itself, such as "file" or "Option<i32>". NULL if it is
 * anonymous, as void and C's pointers and arrays are. A typedef's name does not count: for size_t
 * this is the name of an integer type, and type_spelling() gives "size_t".
 */
static inline const char *type_name(const struct type *type)
{
	return type->source->name(type, false);
}

/*
 * type_name() with the namespaces, classes and functions around it: "core::option::Option<i32>".
 * Go makes the package part of the name itself, so there both are "main.T".
 */
static inline const char *type_qualified_name(const struct type *type)
{
	return type->source->name(type, true);
}

/*
 * Gives the template arguments in order, with each parameter pack replaced by its elements. False,
 * and none, if they cannot be known: the struct is only declared, or its description is damaged.
 *
 * Compilers leave some out. rustc lists an enum's arguments on the struct of each variant instead,
 * Go lists none, and g++ omits those whose parameter was first declared without a name: it gives
 * none for std::tuple, but all for its base class.
 */
static inline bool type_template_arguments(const struct type *type,
					   struct template_arguments *arguments)
{
	*arguments = (struct template_arguments){};
	return !type->source->template_arguments ||
	       type->source->template_arguments(type, arguments);
}

/*
 * Gives the variants of a tagged union, whose members are not among the struct's own. Any other
 * type has none. False, and none, if they cannot be known: the struct is only declared, its
 * description is damaged, or a variant is chosen by something other than one 64-bit value.
 */
static inline bool type_variant_part(const struct type *type, struct variant_part *part)
{
	*part = (struct variant_part){};
	return !type->source->variant_part || type->source->variant_part(type, part);
}

/* Such as Rust's () and its closures that capture nothing. It has one value, and needs no place. */
static inline bool type_takes_no_room(const struct type *type)
{
	return !type->size &&
	       (type->kind == TYPE_INTEGER || (type->kind == TYPE_STRUCT && !type->is_declaration));
}

/* Whether it is a number of any kind, a pointer or a reference. */
static inline bool type_is_scalar(const struct type *type)
{
	return type->kind >= TYPE_INTEGER && type->kind <= TYPE_REFERENCE;
}

static inline bool type_is_indirect(const struct type *type)
{
	return type->kind == TYPE_POINTER || type->kind == TYPE_REFERENCE;
}
