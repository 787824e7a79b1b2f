/**
 * What Actuator shows: depths, meters and health. It never shows a job's data.
 * It reads from the packages below it, and changes nothing.
 */
@NullMarked
package dev.rowcall.internal.actuator;

import org.jspecify.annotations.NullMarked;
