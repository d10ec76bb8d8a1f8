/** The brand that tells the kinds of number apart. It does not exist at run time. */
declare const format: unique symbol;

/** An integer that stands for itself ÷ 2^20. Any safe integer is one. */
export type Fixed = number & { readonly [format]: 'fixed' };

/** An integer that stands for itself ÷ 2^26, from -1 to 1: a component of a rotation or a direction. */
export type Unit = number & { readonly [format]: 'unit' };

/** An ordinary number, such as 9.81. It is a compile error to pass a `Fixed` or a `Unit` as one. */
export type Real = number & { readonly [format]?: never };
