/**
 * Rowcall's settings as plain records, and the rules for their values.
 * It touches no other package of Rowcall.
 */
@NullMarked
package dev.rowcall.internal.settings;

import org.jspecify.annotations.NullMarked;
