/**
 * Wires Rowcall into a Spring Boot application, and starts and stops it.
 * It declares no bean of a type that the host or Spring Boot would also provide.
 */
@NullMarked
package dev.rowcall.autoconfigure;

import org.jspecify.annotations.NullMarked;
