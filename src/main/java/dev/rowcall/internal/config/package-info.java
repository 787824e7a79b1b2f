/**
 * The properties under {@code rowcall.}, and the rules that they and other input must meet.
 * It uses no other package of Rowcall.
 */
@NullMarked
package dev.rowcall.internal.config;

import org.jspecify.annotations.NullMarked;
