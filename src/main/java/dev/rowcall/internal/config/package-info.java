/**
 * The properties under {@code rowcall.}, and the rules that those properties and other input must meet. This package
 * uses no other package of Rowcall.
 */
@NullMarked
package dev.rowcall.internal.config;

import org.jspecify.annotations.NullMarked;
