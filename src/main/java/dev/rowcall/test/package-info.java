/**
 * The test kit: {@link dev.rowcall.test.TestJob} for unit tests, and {@link dev.rowcall.test.RowcallTester} for tests on a
 * real database. It needs no test library, and may touch all of Rowcall but the service.
 */
@NullMarked
package dev.rowcall.test;

import org.jspecify.annotations.NullMarked;
