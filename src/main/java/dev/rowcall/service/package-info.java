/**
 * Rowcall as a service of its own: the main class, the embedded database and the demo.
 * It is in the exec jar only, and may touch all other packages.
 */
@NullMarked
package dev.rowcall.service;

import org.jspecify.annotations.NullMarked;
