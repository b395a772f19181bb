/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Growing arrays of any type, in an arena.
 *
 *	struct ranges VEC(struct range);
 *	struct ranges ranges = {};
 *
 *	vec_push(arena, &ranges, (struct range){ 16, 32 });
 *	vec_each(range, &ranges)
 *		total += range->end - range->start;
 *
 * Growing may move the items, so pointers to them do not survive a push. A macro's @item is the
 * name of a variable that it declares, which points to each item in turn. The macros evaluate @vec
 * more than once.
 */
#pragma once

#include <stdlib.h>

#include "base/arena.h"

#define VEC(type)                   \
	{                           \
		type *at;           \
		size_t count, room; \
	}

struct strings VEC(const char *);

/* Makes room for @wanted items in all. Afterwards (vec)->at is never NULL. */
#define vec_reserve(arena, vec, wanted)                                                         \
	do {                                                                                    \
		size_t wanted_ = (wanted), item_ = sizeof(typeof(*(vec)->at));                  \
		if (!(vec)->at || wanted_ > (vec)->room) {                                      \
			size_t room_ = MAXIMUM(wanted_, 2 * (vec)->room + 2);                   \
			(vec)->at = arena_resize(arena, (void *)(vec)->at, (vec)->room * item_, \
						 room_ * item_);                                \
			(vec)->room = room_;                                                    \
		}                                                                               \
	} while (0)

#define vec_push(arena, vec, ...)                           \
	do {                                                \
		typeof(*(vec)->at) pushed_ = (__VA_ARGS__); \
		vec_reserve(arena, vec, (vec)->count + 1);  \
		(vec)->at[(vec)->count++] = pushed_;        \
	} while (0)

#define vec_last(vec) (&(vec)->at[(vec)->count - 1])

#define vec_each(item, vec) \
	for (typeof(*(vec)->at) *item = (vec)->at; item && item < (vec)->at + (vec)->count; item++)

#define vec_sort(vec, compare)                                                             \
	do {                                                                               \
		if ((vec)->count > 1)                                                      \
			qsort((void *)(vec)->at, (vec)->count, sizeof(typeof(*(vec)->at)), \
			      compare);                                                    \
	} while (0)

/* Keeps the items for which @condition, an expression over @item, holds. */
#define vec_keep(item, vec, condition)                      \
	do {                                                \
		size_t kept_ = 0;                           \
		vec_each(item, vec)                         \
			if (condition)                      \
				(vec)->at[kept_++] = *item; \
		(vec)->count = kept_;                       \
	} while (0)

/* The first item for which @condition holds, or NULL. */
#define vec_find(item, vec, condition)             \
	({                                         \
		typeof(*(vec)->at) *found_ = NULL; \
		vec_each(item, vec)                \
			if (condition) {           \
				found_ = item;     \
				break;             \
			}                          \
		found_;                            \
	})

/* Binary search: how many items satisfy @is_before. Those that do must all come first. */
#define vec_partition(item, vec, is_before)                             \
	({                                                              \
		size_t low_ = 0, high_ = (vec)->count;                  \
		while (low_ < high_) {                                  \
			size_t middle_ = low_ + (high_ - low_) / 2;     \
			typeof(*(vec)->at) *item = &(vec)->at[middle_]; \
			if (is_before)                                  \
				low_ = middle_ + 1;                     \
			else                                            \
				high_ = middle_;                        \
		}                                                       \
		low_;                                                   \
	})
