/**
 * Rowcall as a standalone service: the main class, the embedded database and the demo. This package is only in the exec
 * jar, and may use all other packages.
 */
@NullMarked
package dev.rowcall.service;

import org.jspecify.annotations.NullMarked;
